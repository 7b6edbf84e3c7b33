package program

import (
	"bytes"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/source"
)

// A Layout relates the file names in a build's profiles to its packages.
type Layout struct {
	Scope source.Scope
	Own   []*gotool.Package // the packages in Scope

	packages map[string]*gotool.Package // by directory, as a profile spells it
	links    links
}

func newLayout(targets, deps []*gotool.Package, links links) Layout {
	l := Layout{packages: map[string]*gotool.Package{}, links: links}
	for _, pkg := range deps {
		if pkg.Dir == "" || strings.HasSuffix(pkg.ImportPath, ".test") {
			continue
		}
		plain := *pkg // a variant for tests is named "p [q.test]"
		plain.ImportPath, _, _ = strings.Cut(pkg.ImportPath, " ")
		dirs := []string{filepath.ToSlash(pkg.Dir), trimmedDir(&plain)}
		if l.packages[dirs[0]] != nil {
			continue
		}
		l.packages[dirs[0]], l.packages[dirs[1]] = &plain, &plain
		if isOwn(&plain, targets) {
			l.Scope.Dirs, l.Own = append(l.Scope.Dirs, dirs...), append(l.Own, &plain)
		}
	}
	return l
}

// trimmedDir returns a package's directory as -trimpath spells it.
func trimmedDir(pkg *gotool.Package) string {
	switch m := pkg.Module; {
	case pkg.NamedByFiles():
		return "."
	case m != nil && m.Version != "":
		return m.Path + "@" + m.Version + strings.TrimPrefix(pkg.ImportPath, m.Path)
	}
	return pkg.ImportPath
}

// isOwn reports whether the user can be expected to change pkg: it is in the
// workspace, in a module replaced by a directory, or part of what they named.
func isOwn(pkg *gotool.Package, targets []*gotool.Package) bool {
	return pkg.Local() || slices.ContainsFunc(targets, func(target *gotool.Package) bool {
		return source.Within(target.Dir, pkg.Dir) && pkg.Module == nil && pkg.Goroot == target.Goroot ||
			pkg.Module != nil && target.Module != nil && pkg.Module.Path == target.Module.Path
	})
}

// Package returns the package of a file named in a profile, or nil.
func (l Layout) Package(file string) *gotool.Package { return l.packages[path.Dir(file)] }

// Origin returns a file that the build reads by the name that the user knows.
func (l Layout) Origin(file string) string { return l.links.origin(file) }

// WithOrigins returns text with each file name as [Layout.Origin] gives it.
func (l Layout) WithOrigins(text []byte) []byte {
	for link, target := range l.links.targets {
		text = bytes.ReplaceAll(text, []byte(link), []byte(target))
	}
	return text
}

// Recorded returns the name that a recording gives one of the build's files.
func (l Layout) Recorded(file string, trimpath bool) string {
	file = filepath.ToSlash(file)
	if pkg := l.Package(file); pkg != nil && trimpath {
		return trimmedDir(pkg) + "/" + path.Base(file)
	}
	return file
}
