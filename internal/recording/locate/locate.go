// Package locate finds the source files that a profile names, although it was
// built with -trimpath, in a container or on another machine.
package locate

import (
	"context"
	"os"
	"path"
	"path/filepath"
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
	files    map[string]*File // by recorded name
	read     map[string]*File // by path; nil if it cannot be read
	packages map[string]string
	roots    []string // if not nil, no file outside these is read
}

// NewFinder returns a finder that looks in the run, if there is one; at the
// recorded path; and then under the working directory, its module, the
// module cache and GOROOT.
func NewFinder(run *store.Run) *Finder {
	return &Finder{
		run: run,
		// These calls to go only list, and are over before anyone could cancel them.
		tool:  sync.OnceValues(func() (gotool.Tool, error) { return gotool.Find(context.Background(), ".", nil) }),
		files: map[string]*File{}, read: map[string]*File{}, packages: map[string]string{},
	}
}

// Prefer makes the finder look under some directories before anywhere but the run.
func (f *Finder) Prefer(dirs []string) { f.dirs = dirs }

// Find returns the file in which a profile places a function, or nil. With no
// function, it does not search.
func (f *Finder) Find(function, recorded string) *File {
	if f.files[recorded] == nil && recorded != "" {
		f.files[recorded] = f.search(function, recorded)
	}
	if file := f.files[recorded]; file != nil && f.belongs(file, function) {
		return file
	}
	return nil
}

func (f *Finder) search(function, recorded string) *File {
	if f.run != nil {
		if name, text, ok := f.run.Source(recorded); ok {
			return newFile(name, text, Stored)
		}
	}
	if file := f.first(function, endings(recorded, f.dirs, gotool.Env{})); file != nil {
		return file
	}
	if filepath.IsAbs(recorded) {
		if file := f.open(recorded, InPlace); file != nil {
			return file
		}
	}
	if function == "" {
		return nil
	}
	tool, _ := f.tool() // without Go, the working directory is still worth a look
	if file := f.first(function, endings(recorded, localRoots(tool.Env), tool.Env)); file != nil {
		return file
	}
	if dir := f.packageDir(source.Symbol(function).Package()); dir != "" {
		return f.first(function, []string{filepath.Join(dir, path.Base(recorded))})
	}
	return nil
}

// first returns the first of some files that may hold a function. Many packages
// have a util.go, so a name that fits is not enough.
func (f *Finder) first(function string, names []string) *File {
	for _, name := range names {
		if file := f.open(name, Elsewhere); file != nil && file.mayHold(function) {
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
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() && info.Size() <= maxSize && f.mayRead(name) {
		if text, err := os.ReadFile(name); err == nil {
			file = newFile(name, text, origin)
			file.modified = info.ModTime()
		}
	}
	f.read[name] = file
	return file
}

// localRoots returns the working directory, and its module and workspace.
func localRoots(env gotool.Env) []string {
	roots := []string{"."}
	for _, file := range []string{env.GOMOD, env.GOWORK} {
		if strings.HasSuffix(file, "go.mod") || strings.HasSuffix(file, "go.work") {
			roots = append(roots, filepath.Dir(file), filepath.Join(filepath.Dir(file), "vendor"))
		}
	}
	return roots
}

// endings joins each ending of a recorded path, the longest first, to each root
// and to the toolchain's own directories.
func endings(recorded string, roots []string, env gotool.Env) (names []string) {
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
			if env.GOMODCACHE != "" {
				names = append(names, filepath.Join(env.GOMODCACHE, modulePath+"@"+rest))
			}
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
		if env.GOROOT != "" {
			names = append(names, filepath.Join(env.GOROOT, "src", ending))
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
		if packages, err := tool.WithEnv("GOPROXY=off").List(context.Background(), importPath); err == nil {
			dir = packages[0].Dir
		}
	}
	f.packages[importPath] = dir
	return dir
}

// Editable reports whether a file is the user's, rather than a dependency's or Go's own.
func (f *Finder) Editable(file *File) bool {
	tool, err := f.tool()
	return err == nil && !source.Within(tool.Env.GOROOT, file.Path) && !source.Within(tool.Env.GOMODCACHE, file.Path) &&
		!strings.Contains(filepath.ToSlash(file.Path), "/vendor/")
}
