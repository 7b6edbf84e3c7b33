package version

import (
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/source"
)

// A spelling translates between the two names of a file that is reached through
// a symbolic link. Git uses the physical path, with every link resolved. The go
// command uses the logical one, by which it was led there, and applies an
// overlay only to that.
type spelling []alias

type alias struct{ logical, physical string }

// add records a directory as the go command names it.
func (s *spelling) add(dir string) {
	physical, err := filepath.EvalSymlinks(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return
	}
	if !slices.ContainsFunc(*s, func(a alias) bool { return a.physical == physical }) {
		*s = append(*s, alias{dir, physical})
	}
}

// addAncestors records a directory and all those above it.
func (s *spelling) addAncestors(dir string) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		s.add(dir)
	}
}

func (s spelling) logical(path string) string {
	return s.translate(path, func(a alias) (from, to string) { return a.physical, a.logical })
}

func (s spelling) physical(path string) string {
	return s.translate(path, func(a alias) (from, to string) { return a.logical, a.physical })
}

// translate moves a path by the alias of the nearest directory above it.
func (s spelling) translate(path string, direction func(alias) (from, to string)) string {
	var nearest, target string
	for _, a := range s {
		if from, to := direction(a); len(from) > len(nearest) && source.Within(from, path) {
			nearest, target = from, to
		}
	}
	return move(path, nearest, target)
}

// move returns the place under to of a path under from. Other paths stay.
func move(path, from, to string) string {
	if !source.Within(from, path) {
		return path
	}
	rel, _ := filepath.Rel(from, path) // Within found it
	return filepath.Join(to, rel)
}

// A pathSet holds files and directories.
type pathSet map[string]bool

// holder returns the member that is path or a directory above it, or "".
func (s pathSet) holder(path string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if s[path] {
			return path
		}
	}
	return ""
}

// addWithAncestors adds a path and every directory above it.
func (s pathSet) addWithAncestors(path string) {
	for ; !s[path]; path = filepath.Dir(path) {
		s[path] = true
	}
}
