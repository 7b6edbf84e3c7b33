package version

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// A tree is a version's files, copied into a scratch directory.
//
// The directories above the repository are made again around the copy, with a
// link to everything else that they hold. So a relative path that leaves the
// repository, in a replace line, an #include or a test, leads where it did, and
// a go.work above the repository takes in the copy.
type tree struct {
	from *checkout
	dir  string // stands for from.root
}

func (t *tree) place(path string) string {
	if source.Within(t.dir, path) { // the scratch directory may lie in the repository
		return path
	}
	if physical := t.from.spelling.physical(path); source.Within(t.from.root, physical) {
		return move(physical, t.from.root, t.dir)
	}
	return path
}

func (t *tree) origin(path string) string {
	if !source.Within(t.dir, path) {
		return path
	}
	return t.from.spelling.logical(move(path, t.dir, t.from.root))
}

// copy writes v's files to a new tree.
func (v *Version) copy(ctx context.Context) (*tree, error) {
	c := v.checkout
	var err error
	if c == nil {
		if c, err = v.asOnDisk(ctx); err != nil {
			return nil, err
		}
	}
	top, err := os.MkdirTemp(v.Scratch, "copy")
	if err == nil {
		top, err = filepath.EvalSymlinks(top)
	}
	if err != nil {
		return nil, err
	}
	t := &tree{from: c, dir: filepath.Join(top, strings.TrimPrefix(c.root, filepath.VolumeName(c.root)))}
	if err := os.MkdirAll(t.dir, 0o777); err != nil {
		return nil, err
	}
	t.linkSurroundings()
	laid := gotool.Overlay{}
	for path, data := range v.laid {
		laid[c.spelling.physical(path)] = data
	}
	return t, t.edit(func(w *writer) error { return w.fill(ctx, laid, filepath.Dir(top)) })
}

func (t *tree) linkSurroundings() {
	for real, copied := t.from.root, t.dir; real != filepath.Dir(real); {
		real, copied = filepath.Dir(real), filepath.Dir(copied)
		// What cannot be listed or linked is most likely not needed, and else the build says so.
		entries, _ := os.ReadDir(real)
		for _, e := range entries {
			if e.Name() != ".git" {
				_ = os.Symlink(filepath.Join(real, e.Name()), filepath.Join(copied, e.Name()))
			}
		}
	}
}

// enter returns the tool working in the copy.
func (t *tree) enter(ctx context.Context, tool gotool.Tool) (gotool.Tool, error) {
	if err := t.mkdir(tool.Dir); err != nil {
		return tool, err
	}
	inside := tool.In(t.place(tool.Dir))
	if work := tool.Env.GOWORK; filepath.IsAbs(work) {
		moved, err := t.moveWorkspace(work)
		if err != nil {
			return tool, err
		}
		// Go finds for itself a workspace that is in the repository, unless it is told of another.
		if moved != "" && (!source.Within(t.dir, moved) || os.Getenv("GOWORK") == work) {
			inside = inside.WithEnv("GOWORK=" + moved)
		}
	}
	return inside.Reload(ctx)
}

// moveWorkspace writes a go.work that uses the copy's modules in place of the
// working tree's, however it names them. It returns "" if the version has none.
func (t *tree) moveWorkspace(work string) (string, error) {
	placed := t.place(work)
	data, err := os.ReadFile(placed)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	file, err := modfile.ParseWork(work, data, nil)
	if err != nil {
		return "", err
	}
	if placed == work {
		// It is outside the repository. Its directory's double has its vendor directory and checksums.
		rel, _ := filepath.Rel(t.from.root, t.from.spelling.physical(filepath.Dir(work)))
		dir := filepath.Join(t.dir, rel)
		if !source.Within(dir, t.dir) {
			dir = filepath.Dir(t.dir)
		}
		placed = filepath.Join(dir, "go.work")
	}
	for _, use := range file.Use {
		target := absolute(filepath.Dir(work), use.Path)
		t.from.spelling.add(target)
		use.Syntax.Token[len(use.Syntax.Token)-1] = modfile.AutoQuote(t.place(target))
	}
	// It may be a link to the user's own file.
	if err := os.RemoveAll(placed); err != nil {
		return "", err
	}
	return placed, os.WriteFile(placed, modfile.Format(file.Syntax), 0o666)
}

// mkdir makes a directory that the version may lack.
func (t *tree) mkdir(dir string) error {
	if exists(t.place(dir)) {
		return nil
	}
	return t.edit(func(w *writer) error { return w.root.MkdirAll(w.name(t.from.spelling.physical(dir)), 0o777) })
}

// hide removes the files that have nil contents.
func (t *tree) hide(files gotool.Overlay) error {
	return t.edit(func(w *writer) error {
		for path, data := range files {
			if data != nil || isDir(move(path, t.from.root, t.dir)) {
				continue
			}
			if err := w.remove(path); err != nil {
				return err
			}
		}
		return nil
	})
}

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
			case c.unversioned.holder(path) != "" && !needed[path] && !(d.IsDir() && inTestdata(w.name(path))):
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
