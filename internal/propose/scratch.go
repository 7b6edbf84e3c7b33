package propose

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/source"
)

// A scratchCopy holds some of the user's directories, each under its own absolute
// path, so that relative paths between them still hold. Nothing in it links to the
// user's files, since a command would write through the link.
type scratchCopy struct {
	top   string
	roots []string // none lies in another

	code  map[string][]byte      // the Go files as they were written, by the user's path
	other map[string]fs.FileInfo // likewise
}

// Data files are copied so that the command can run the workload, which the proof
// does not depend on. So past these sizes they are left out.
const (
	largestCopied = 64 << 20
	totalCopied   = 1 << 30
)

func (s *scratchCopy) place(path string) string {
	return filepath.Join(s.top, strings.TrimPrefix(path, filepath.VolumeName(path)))
}

// newScratchCopy copies directories to top as a patch leaves them, except for
// the directory skip.
func newScratchCopy(ctx context.Context, top string, dirs []string, skip string, p patch.Patch) (*scratchCopy, error) {
	s := &scratchCopy{top: top, code: map[string][]byte{}, other: map[string]fs.FileInfo{}}
	for _, dir := range slices.Sorted(slices.Values(dirs)) {
		if !slices.ContainsFunc(s.roots, func(root string) bool { return source.Within(root, dir) }) {
			s.roots = append(s.roots, dir)
		}
	}
	room := int64(totalCopied)
	err := s.walk(func(root string) string { return root }, func(path string, d fs.DirEntry) error {
		if d.IsDir() && path == skip {
			return fs.SkipDir
		}
		info, err := os.Stat(path)
		switch {
		case err != nil, ctx.Err() != nil: // a link may lead nowhere
			return context.Cause(ctx)
		case d.IsDir():
			return os.MkdirAll(s.place(path), 0o777)
		case info.IsDir():
			s.copyLink(path)
			return nil
		case !info.Mode().IsRegular(), !isGo(path) && info.Size() > min(largestCopied, room):
			return nil
		}
		room -= info.Size()
		if data, err := os.ReadFile(path); err == nil { // what whet cannot read, the workload cannot
			return s.write(path, data, info.Mode().Perm())
		}
		return nil
	})
	for path, data := range p.Overlay() {
		err = errors.Join(err, s.write(path, data, 0o666))
	}
	return s, err
}

func isGo(path string) bool { return filepath.Ext(path) == ".go" }

// walk visits what lies at(root) for each root, by its path in the user's tree.
func (s *scratchCopy) walk(at func(root string) string, visit func(path string, d fs.DirEntry) error) error {
	for _, root := range s.roots {
		// Unlike filepath.WalkDir, this follows a root that is a link.
		err := fs.WalkDir(os.DirFS(at(root)), ".", func(name string, d fs.DirEntry, err error) error {
			switch {
			case err != nil:
				return nil // a directory that cannot be listed holds nothing to build
			case d.IsDir() && (d.Name() == ".git" || d.Name() == "node_modules"):
				return fs.SkipDir
			case d.Name() == ".git": // which would lead git to the user's repository
				return nil
			}
			return visit(filepath.Join(root, filepath.FromSlash(name)), d)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copyLink copies a link to a directory, if it stays within the copy.
func (s *scratchCopy) copyLink(path string) {
	target, _ := os.Readlink(path)
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(path), target)
	}
	if slices.ContainsFunc(s.roots, func(root string) bool { return source.Within(root, target) }) {
		_ = os.Symlink(s.place(target), s.place(path)) // Windows may not allow it
	}
}

// write puts a file in the copy, or removes it if data is nil.
func (s *scratchCopy) write(path string, data []byte, mode fs.FileMode) (err error) {
	placed := s.place(path)
	if data == nil {
		delete(s.code, path)
		return os.RemoveAll(placed)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(placed), 0o777), os.WriteFile(placed, data, mode|0o200)); err != nil {
		return err
	}
	if isGo(path) {
		s.code[path] = data
	} else {
		s.other[path], err = os.Stat(placed)
	}
	return err
}

// changes returns the Go files that have been written, made or removed since the
// copy was made, with nil for the last, and the other files that were written or removed.
func (s *scratchCopy) changes() (code map[string][]byte, other []string, err error) {
	code = map[string][]byte{}
	for path := range s.code {
		code[path] = nil
	}
	err = s.walk(s.place, func(path string, d fs.DirEntry) error {
		if !isGo(path) || !d.Type().IsRegular() {
			return nil
		}
		data, err := os.ReadFile(s.place(path))
		code[path] = data
		if was, ok := s.code[path]; ok && bytes.Equal(was, data) {
			delete(code, path)
		}
		return err
	})
	for path, was := range s.other {
		if now, err := os.Stat(s.place(path)); err != nil || now.Size() != was.Size() || !now.ModTime().Equal(was.ModTime()) {
			other = append(other, path)
		}
	}
	return code, other, err
}

// translate has the paths in a text lead to the copy.
func (s *scratchCopy) translate(text string) string {
	var pairs []string
	for _, root := range s.roots {
		pairs = append(pairs, root+string(filepath.Separator), s.place(root)+string(filepath.Separator))
	}
	return strings.NewReplacer(pairs...).Replace(text)
}
