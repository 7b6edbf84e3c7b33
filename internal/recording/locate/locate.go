// Package locate finds the source files that a profile names, although it was
// built with -trimpath, in a container or on another machine.
package locate

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/mod/module"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/store"
)

// A Finder finds files, and remembers them.
type Finder struct {
	run      *store.Run // may be nil
	dirs     []string
	tool     func() (gotool.Tool, error)
	ctx      context.Context
	files    map[string]*File // by recorded name
	read     map[string]*File // by path; nil if it cannot be read
	packages map[string]string
}

// NewFinder returns a finder that looks in the run, if there is one; at the
// recorded path; and then under dirs, the working directory, its module, the
// module cache and GOROOT.
func NewFinder(ctx context.Context, run *store.Run, dirs []string) *Finder {
	return &Finder{
		run: run, dirs: dirs, ctx: ctx,
		tool:  sync.OnceValues(func() (gotool.Tool, error) { return gotool.Find(ctx, ".", nil) }),
		files: map[string]*File{}, read: map[string]*File{}, packages: map[string]string{},
	}
}

// Find returns the file in which a profile places a function, or nil.
func (f *Finder) Find(function, recorded string) *File {
	if f.files[recorded] == nil && recorded != "" {
		f.files[recorded] = f.search(function, recorded)
	}
	return f.files[recorded]
}

func (f *Finder) search(function, recorded string) *File {
	if f.run != nil {
		if name, text, ok := f.run.Source(recorded); ok {
			return newFile(name, text, Stored)
		}
	}
	if filepath.IsAbs(recorded) {
		if file := f.open(recorded, InPlace); file != nil {
			return file
		}
	}
	for _, name := range f.candidates(recorded) {
		// Many packages have a util.go, so a name that fits is not enough.
		if file := f.open(name, Elsewhere); file != nil && file.mayHold(function) {
			return file
		}
	}
	if dir := f.packageDir(source.Symbol(function).Package()); dir != "" {
		if file := f.open(filepath.Join(dir, path.Base(recorded)), Elsewhere); file != nil && file.mayHold(function) {
			return file
		}
	}
	return nil
}

// maxSize is several times the largest generated Go files in common use.
const maxSize = 64 << 20

func (f *Finder) open(name string, origin Origin) *File {
	file, tried := f.read[name]
	if tried {
		return file
	}
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() <= maxSize {
		if text, err := os.ReadFile(name); err == nil {
			file = newFile(name, text, origin)
			file.modified = info.ModTime()
		}
	}
	f.read[name] = file
	return file
}

// candidates joins each ending of a recorded path to each root, the longest first.
func (f *Finder) candidates(recorded string) (names []string) {
	tool, _ := f.tool() // without Go, the working directory is still worth a look
	roots := slices.Clone(f.dirs)
	if dir, err := os.Getwd(); err == nil {
		roots = append(roots, dir)
	}
	for _, file := range []string{tool.Env.GOMOD, tool.Env.GOWORK} {
		if strings.HasSuffix(file, "go.mod") || strings.HasSuffix(file, "go.work") {
			roots = append(roots, filepath.Dir(file), filepath.Join(filepath.Dir(file), "vendor"))
		}
	}
	elements := strings.Split(path.Clean(strings.ReplaceAll(recorded, `\`, "/")), "/")
	for i := range elements {
		ending := path.Join(elements[i:]...)
		if !filepath.IsLocal(ending) {
			continue
		}
		// The cache has the very version, so it comes before vendor.
		if modulePath, rest, versioned := strings.Cut(ending, "@"); versioned {
			if escaped, err := module.EscapePath(modulePath); err == nil {
				modulePath = escaped
			}
			names = append(names, filepath.Join(tool.Env.GOMODCACHE, modulePath+"@"+rest))
			if plain, err := module.UnescapePath(modulePath); err == nil {
				_, rest, _ = strings.Cut(rest, "/")
				ending = path.Join(plain, rest)
			}
		}
		for _, root := range roots {
			if name, err := filepath.Abs(filepath.Join(root, ending)); err == nil {
				names = append(names, name)
			}
		}
		if tool.Env.GOROOT != "" {
			names = append(names, filepath.Join(tool.Env.GOROOT, "src", ending))
		}
	}
	return names
}

// packageDir asks the go command, which knows of replaced modules and of the
// other members of a workspace.
func (f *Finder) packageDir(importPath string) string {
	dir, asked := f.packages[importPath]
	if asked || !strings.Contains(importPath, ".") || module.CheckImportPath(importPath) != nil {
		return dir
	}
	if tool, err := f.tool(); err == nil {
		if packages, err := tool.WithEnv("GOPROXY=off").List(f.ctx, importPath); err == nil {
			dir = packages[0].Dir
		}
	}
	f.packages[importPath] = dir
	return dir
}

// Editable reports whether a file is the user's, rather than a dependency's or Go's own.
func (f *Finder) Editable(file *File) bool {
	tool, err := f.tool()
	within := func(dir string) bool { return source.Relative(dir, file.Path) != file.Path }
	return err == nil && !within(tool.Env.GOROOT) && !within(tool.Env.GOMODCACHE) && !strings.Contains(filepath.ToSlash(file.Path), "/vendor/")
}
