package version

import (
	"context"
	"errors"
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
	for original, copied := t.from.root, t.dir; original != filepath.Dir(original); {
		original, copied = filepath.Dir(original), filepath.Dir(copied)
		// What cannot be listed or linked is most likely not needed, and else the build says so.
		entries, _ := os.ReadDir(original)
		for _, e := range entries {
			if e.Name() != ".git" {
				_ = os.Symlink(filepath.Join(original, e.Name()), filepath.Join(copied, e.Name()))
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
	for _, use := range file.Use {
		target := absolute(filepath.Dir(work), use.Path)
		t.from.spelling.add(target)
		setPath(use.Syntax, t.place(target))
	}
	if placed != work {
		return placed, t.edit(func(w *writer) error { return w.write(t.from.spelling.physical(work), modfile.Format(file.Syntax)) })
	}
	// Above the repository, the double of its directory has its vendor directory and checksums.
	rel, _ := filepath.Rel(t.from.root, t.from.spelling.physical(filepath.Dir(work)))
	dir := filepath.Join(t.dir, rel)
	if !source.Within(dir, t.dir) {
		dir = filepath.Dir(t.dir)
		for _, replace := range file.Replace {
			if replace.New.Version == "" {
				setPath(replace.Syntax, t.place(absolute(filepath.Dir(work), replace.New.Path)))
			}
		}
	}
	placed = filepath.Join(dir, "go.work")
	// What is there is a link to the user's own file.
	if err := os.Remove(placed); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return placed, os.WriteFile(placed, modfile.Format(file.Syntax), 0o666)
}

// setPath changes the directory that ends a use or replace line.
func setPath(line *modfile.Line, dir string) { line.Token[len(line.Token)-1] = modfile.AutoQuote(dir) }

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
