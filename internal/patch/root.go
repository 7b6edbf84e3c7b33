package patch

import (
	"os"
	"path/filepath"

	"github.com/whet/whet/internal/source"
)

// Root returns the directory that the paths in p's diff should be relative to,
// for someone working in dir. That is the top of the git work tree, as with git
// diff, and outside one the nearest directory that holds dir and every file.
func (p Patch) Root(dir string) string {
	for _, path := range p.Files() {
		for !source.Within(dir, path) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
	return WorkTree(dir)
}

// WorkTree returns the top of the git work tree that holds dir, or else dir. As
// git does, it follows symbolic links, so the top need not be above dir by name.
func WorkTree(dir string) string {
	for top := physical(dir); ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return asSeenFrom(dir, top)
		}
		if filepath.Dir(top) == top {
			return dir
		}
	}
}

// physical resolves the symbolic links in as much of a path as exists.
func physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(physical(filepath.Dir(path)), filepath.Base(path))
}

// asSeenFrom spells a physical path by way of the links that lead to dir. The go
// command applies an overlay only to that spelling.
func asSeenFrom(dir, path string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if rel, err := filepath.Rel(physical(dir), path); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(dir, rel)
		}
	}
	return path
}

// nameFrom returns a file's name in a diff. Git does not patch through a link.
func nameFrom(root, path string) (string, error) {
	if source.Within(physical(root), physical(path)) {
		root, path = physical(root), physical(path)
	}
	return filepath.Rel(root, path)
}
