package locate

import (
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/source"
)

// Confine is for output that others may see, from a recording that anyone may
// have made. Beside a run's own copies, the finder then gives only source files
// under dirs, the working directory, its module, the module cache and GOROOT.
func (f *Finder) Confine(dirs []string) {
	tool, _ := f.tool() // without Go, there are fewer places
	f.roots = []string{}
	for _, dir := range slices.Concat(dirs, localRoots(tool.Env), []string{tool.Env.GOMODCACHE, tool.Env.GOROOT}) {
		if root := resolved(dir); dir != "" && root != "" {
			f.roots = append(f.roots, root)
		}
	}
	clear(f.files)
	clear(f.read)
}

// Confined reports whether [Finder.Confine] was called.
func (f *Finder) Confined() bool { return f.roots != nil }

// resolved returns the absolute path that a name leads to, or "".
func resolved(name string) string {
	name, err := filepath.Abs(name)
	if err == nil {
		name, err = filepath.EvalSymlinks(name)
	}
	if err != nil {
		return ""
	}
	return name
}

// mayRead goes by where a link leads, and not by what it is called.
func (f *Finder) mayRead(name string) bool {
	if !f.Confined() {
		return true
	}
	target := resolved(name)
	kind := filepath.Ext(target)
	return (kind == ".go" || kind == ".s") && kind == filepath.Ext(name) &&
		slices.ContainsFunc(f.roots, func(root string) bool { return source.Within(root, target) })
}

// belongs reports whether a file may be given as a function's. One of the
// user's must declare it. Go's own are public, and link many under other names.
func (f *Finder) belongs(file *File, function string) bool {
	if !f.Confined() || file.Origin == Stored || function == "" || !file.isGo() {
		return true
	}
	return len(file.declarations(function)) > 0 || !f.Editable(file)
}
