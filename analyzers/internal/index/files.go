package index

import (
	"go/ast"
	"go/build"
	"go/build/constraint"
	"go/scanner"
	"go/token"
	"go/types"
	"go/version"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
)

// A file holds what limits the rewriting of one source file.
type file struct {
	syntax      *ast.File
	version     string // such as "go1.21"; empty outside a module
	editable    bool
	constrained bool // built for some platforms or tags only
}

func describe(pass *analysis.Pass, f *ast.File) file {
	name := pass.Fset.File(f.FileStart).Name()
	d := file{syntax: f, version: pass.TypesInfo.FileVersions[f], constrained: constrainedName(name)}
	if d.version == "" && pass.Module != nil && pass.Module.Path != "" {
		d.version = "go1.16" // what the go command assumes of a go.mod with no go line
	}
	for _, group := range f.Comments {
		if group.Pos() > f.Package {
			break
		}
		for _, c := range group.List {
			expr, err := constraint.Parse(c.Text)
			if err != nil {
				continue
			}
			d.constrained = true
			// The type checker raises "//go:build go1.18" to 1.21, which suits
			// syntax but not library calls.
			if v := constraint.GoVersion(expr); v != "" {
				d.version = v
				if version.Compare(pass.Pkg.GoVersion(), v) > 0 && version.Compare(v, "go1.21") < 0 {
					d.version = slices.MinFunc([]string{pass.Pkg.GoVersion(), "go1.21"}, version.Compare)
				}
			}
		}
	}
	vendored := slices.Contains(strings.Split(filepath.ToSlash(name), "/"), "vendor") &&
		(pass.Module == nil || pass.Module.Path == "" || pass.Module.Version != "" || strings.HasPrefix(pass.Pkg.Path(), "vendor/"))
	d.editable = !ast.IsGenerated(f) && !vendored
	return d
}

// constrainedName reports whether a name such as x_linux.go limits a file to
// some platforms.
func constrainedName(name string) bool {
	nowhere := build.Context{OpenFile: func(string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader("package p")), nil
	}}
	matches, _ := nowhere.MatchFile("", filepath.Base(name))
	return !matches
}

func (p *Package) file(pos token.Pos) file {
	for _, f := range p.files {
		if f.syntax.FileStart <= pos && pos <= f.syntax.FileEnd {
			return f
		}
	}
	return file{}
}

// File returns the file of this package that holds pos, or nil.
func (p *Package) File(pos token.Pos) *ast.File { return p.file(pos).syntax }

// Editable reports whether pos lies in a file that people edit: one that is
// neither generated (as cgo's output is) nor vendored.
func (p *Package) Editable(pos token.Pos) bool { return p.file(pos).editable }

// Allows reports whether the code at pos may use the language and library of a
// Go release, such as "go1.21".
func (p *Package) Allows(pos token.Pos, release string) bool {
	v := p.file(pos).version
	return v == "" || version.Compare(v, release) >= 0
}

// Portable reports whether obj has the same declaration in every build that
// includes the code at pos, as far as can be told.
func (p *Package) Portable(obj types.Object, pos token.Pos) bool {
	if obj.Pkg() == nil {
		return true
	}
	if path := obj.Pkg().Path(); path == "syscall" || strings.HasPrefix(path, "golang.org/x/sys/") {
		return false
	}
	home := p.file(obj.Pos())
	return !home.constrained || home.syntax == p.File(pos)
}

// Unseen reports whether name occurs in a file of the package that is not being
// analysed: a test, or a file for another platform. A name that starts with a
// dot is looked for as a selector.
func (p *Package) Unseen(name string) bool { return p.unseen()[name] }

// scanUnseen reads the directory, since no driver lists a package's test files
// while it analyses the package without them.
func (p *Package) scanUnseen() map[string]bool {
	names := map[string]bool{}
	if len(p.files) == 0 {
		return names
	}
	seen, dir := map[string]bool{}, ""
	for _, f := range p.files {
		name := p.Fset.Position(f.syntax.Package).Filename
		seen[filepath.Base(name)] = true
		if f.editable {
			dir = filepath.Dir(name)
		}
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if seen[entry.Name()] || filepath.Ext(entry.Name()) != ".go" {
			continue
		}
		// A file that cannot be read cannot be compiled either.
		src, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		var s scanner.Scanner
		s.Init(token.NewFileSet().AddFile("", -1, len(src)), src, nil, 0)
		var previous token.Token
		for _, tok, text := s.Scan(); tok != token.EOF; _, tok, text = s.Scan() {
			if tok == token.IDENT {
				names[text] = true
				if previous == token.PERIOD {
					names["."+text] = true
				}
			}
			previous = tok
		}
	}
	return names
}
