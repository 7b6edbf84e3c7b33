package rewrite

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// A ChangedError reports a file that was edited after whet read it.
type ChangedError struct {
	File string
}

func (e *ChangedError) Error() string {
	return e.File + " changed while whet was working on it"
}

// Stale returns a [ChangedError] if a file is no longer what p was made from.
func (p Patch) Stale() error {
	for _, path := range p.Files() {
		current, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !sameContents(current, p.files[path].before) {
			return &ChangedError{path}
		}
	}
	return nil
}

// Write applies p to the user's files: to all of them, or to none if one has
// changed since it was read or cannot be written. Each file is replaced by a
// rename, so no reader sees half of it. Permissions and symbolic links stay.
func (p Patch) Write() error {
	var staged []stagedFile
	defer func() {
		for _, s := range staged {
			s.discard()
		}
	}()
	for _, path := range p.Files() {
		s, err := stage(path, p.files[path].after)
		if err != nil {
			return err
		}
		staged = append(staged, s)
	}
	if err := p.Stale(); err != nil {
		return err
	}
	for i, s := range staged {
		if err := s.commit(); err != nil {
			return errors.Join(err, p.restore(p.Files()[:i]))
		}
	}
	return nil
}

func (p Patch) restore(paths []string) error {
	var errs []error
	for _, path := range paths {
		s, err := stage(path, p.files[path].before)
		if err == nil {
			err = s.commit()
			s.discard()
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("restoring %s: %w", path, err))
		}
	}
	return errors.Join(errs...)
}

// A stagedFile is a file's next contents, waiting beside it.
type stagedFile struct {
	path string
	temp string // empty if the file is to be removed
}

func stage(path string, contents []byte) (stagedFile, error) {
	if contents == nil {
		return stagedFile{path: path}, nil
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		if mode = info.Mode().Perm(); mode&0o200 == 0 {
			return stagedFile{}, fmt.Errorf("%s is read-only", path)
		}
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return stagedFile{}, err
		}
	} else if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return stagedFile{}, err
	}
	// The go command ignores names that begin with a dot.
	f, err := os.CreateTemp(filepath.Dir(path), ".whet-*")
	if err != nil {
		return stagedFile{}, err
	}
	s := stagedFile{path, f.Name()}
	_, err = f.Write(contents)
	if err = errors.Join(err, f.Chmod(mode), f.Sync(), f.Close()); err != nil {
		s.discard()
		return stagedFile{}, err
	}
	return s, nil
}

func (s stagedFile) commit() error {
	if s.temp == "" {
		return os.Remove(s.path)
	}
	return os.Rename(s.temp, s.path)
}

func (s stagedFile) discard() {
	if s.temp != "" {
		os.Remove(s.temp)
	}
}
