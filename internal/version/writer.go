package version

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// A writer changes a tree, given the physical paths of the working tree. It
// refuses to write through a link that leaves the tree.
type writer struct {
	*tree
	root *os.Root
}

func (t *tree) edit(change func(*writer) error) error {
	root, err := os.OpenRoot(t.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return change(&writer{t, root})
}

func (w *writer) name(path string) string { return move(path, w.from.root, ".") }

func (w *writer) remove(path string) error {
	if !exists(move(path, w.from.root, w.dir)) {
		return nil
	}
	return w.root.RemoveAll(w.name(path))
}

// fill writes the checkout's files, and then those laid over it.
func (w *writer) fill(ctx context.Context, laid gotool.Overlay, scratch string) error {
	c := w.from
	for path := range c.entries {
		if _, differs := c.files[path]; !differs && ctx.Err() == nil {
			if err := w.copyEntry(path); err != nil {
				return err
			}
		}
	}
	for path, data := range c.files {
		var err error
		switch {
		case data == nil:
		case c.entries[path].mode == linkMode:
			err = w.link(path, string(data))
		default:
			err = w.write(path, data)
		}
		if err != nil {
			return err
		}
	}
	if err := w.copyUnversioned(ctx, laid, scratch); err != nil {
		return err
	}
	for path, data := range laid {
		if !source.Within(c.root, path) {
			continue
		}
		err := w.remove(path)
		if err == nil && data != nil {
			err = w.write(path, data)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// copyUnversioned adds what no commit holds, such as a downloaded corpus. A
// directory that may be huge is linked, unless it has Go code or test data, where
// a link would not do: go:embed and filepath.WalkDir do not follow one.
func (w *writer) copyUnversioned(ctx context.Context, laid gotool.Overlay, scratch string) error {
	c := w.from
	needed := pathSet{}
	for _, paths := range []gotool.Overlay{laid, c.files} {
		for path := range paths {
			needed.addWithAncestors(path)
		}
	}
	for path := range c.inputs {
		needed.addWithAncestors(path)
	}
	starts := c.unversioned
	if c.entries == nil { // the working tree itself
		starts = pathSet{c.root: true}
	}
	for start := range starts {
		err := filepath.WalkDir(start, func(path string, d fs.DirEntry, err error) error {
			if err != nil || ctx.Err() != nil {
				return context.Cause(ctx) // what cannot be read here cannot be read by a test
			}
			_, differs := c.files[path]
			switch {
			case d.Name() == ".git" || path == scratch || differs || c.holds(path):
			case c.unversioned.holder(path) != "" && !needed[path] && (!d.IsDir() || !inTestdata(w.name(path))):
				// This fails where the commit has something of its own.
				_ = w.symlink(path, path)
			case d.IsDir():
				return nil
			default:
				return w.copyEntry(path)
			}
			if d.IsDir() {
				return fs.SkipDir
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// copyEntry copies a file or a link of the working tree.
func (w *writer) copyEntry(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist): // left out of a sparse checkout
		return nil
	case err != nil:
		return err
	case info.Mode()&fs.ModeSymlink != 0:
		return w.link(path, linkTarget(path))
	case !info.Mode().IsRegular():
		return nil
	}
	from, err := os.Open(path)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := w.create(path, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func (w *writer) write(path string, data []byte) error {
	mode := fs.FileMode(0o666)
	if w.from.entries[path].mode == executableMode {
		mode = 0o777
	}
	file, err := w.create(path, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

func (w *writer) create(path string, mode fs.FileMode) (*os.File, error) {
	if err := w.root.MkdirAll(filepath.Dir(w.name(path)), 0o777); err != nil {
		return nil, err
	}
	return w.root.OpenFile(w.name(path), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode|0o200)
}

// link makes a symbolic link, which leads to the copy's own file if its target is in the repository.
func (w *writer) link(path, target string) error {
	target = absolute(filepath.Dir(path), target)
	if source.Within(w.from.root, target) {
		target, _ = filepath.Rel(filepath.Dir(path), target) // both are absolute
	}
	return w.symlink(path, target)
}

func (w *writer) symlink(path, target string) error {
	if err := w.root.MkdirAll(filepath.Dir(w.name(path)), 0o777); err != nil {
		return err
	}
	if err := w.root.Symlink(target, w.name(path)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
