package store

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A Run is a stored run. It never changes.
type Run struct {
	ID  string
	Dir string // the run's own directory; Manifest.Dir is where it was made
	Manifest
}

// OpenRun opens the run in dir, which need not be in a store.
func OpenRun(dir string) (*Run, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	run := &Run{ID: filepath.Base(dir), Dir: dir}
	// A later format may give any other field another type.
	var header struct{ Format int }
	if err := run.ReadJSON(manifestName, &header); err != nil {
		return nil, err
	}
	switch {
	case header.Format > Format:
		return nil, fmt.Errorf("%s is in stored-run format %d and this whet reads up to %d; upgrade whet", dir, header.Format, Format)
	case header.Format < 1:
		return nil, fmt.Errorf("%s is not a stored run: its %s has no format version", dir, manifestName)
	}
	if err := run.ReadJSON(manifestName, &run.Manifest); err != nil {
		return nil, err
	}
	return run, nil
}

// Path returns the full name of one of the run's files.
func (r *Run) Path(name string) string { return filepath.Join(r.Dir, filepath.FromSlash(name)) }

// Has reports whether the run holds the named file.
func (r *Run) Has(name string) bool { return exists(r.Path(name)) }

// maxFile bounds the files that are read whole. Profiles and traces are not.
const maxFile = 256 << 20

// ReadFile reads one of the run's files. A run may come from someone else, so
// neither name nor a link can lead out of its directory.
func (r *Run) ReadFile(name string) ([]byte, error) {
	root, err := os.OpenRoot(r.Dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if info, err := root.Stat(name); err == nil && (!info.Mode().IsRegular() || info.Size() > maxFile) {
		return nil, fmt.Errorf("%s is not a plain file within the limit of %d MiB", name, maxFile>>20)
	}
	return root.ReadFile(name)
}

// ReadJSON decodes one of the run's files into v.
func (r *Run) ReadJSON(name string, v any) error {
	data, err := r.ReadFile(name)
	if err == nil {
		err = json.Unmarshal(data, v)
	}
	if err != nil {
		return fmt.Errorf("the run in %s has a damaged %s: %w; record it again", r.Dir, name, err)
	}
	return nil
}

// Source returns a sampled source file as it was, by its name in the
// recording, and the place that it was copied from.
func (r *Run) Source(file string) (path string, text []byte, ok bool) {
	source, ok := r.Sources[file]
	if !ok {
		return "", nil, false
	}
	text, err := r.ReadFile(source.Copy)
	return source.Path, text, err == nil
}

// Size returns the bytes in the run's files.
func (r *Run) Size() int64 {
	var size int64
	_ = filepath.WalkDir(r.Dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil // what cannot be read counts as nothing
	})
	return size
}
