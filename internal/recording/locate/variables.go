package locate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Initialiser returns the file, named as a profile would name it, in which a
// package initialises a variable on the given line. If no file does, or several
// do, it returns the recorded file and line 0.
func (f *Finder) Initialiser(function, recorded string, line int) (string, int) {
	file := f.Find(function, recorded)
	if file == nil {
		return recorded, line
	}
	dir := filepath.Dir(file.Path)
	entries, _ := os.ReadDir(dir) // with no directory there are no others
	var fitting []string
	if file.initialises(line) {
		fitting = append(fitting, path.Base(recorded))
	}
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), ".go") || entry.Name() == path.Base(recorded) {
			continue
		}
		if other := f.open(filepath.Join(dir, entry.Name()), Elsewhere); other != nil && other.initialises(line) {
			fitting = append(fitting, entry.Name())
		}
	}
	if len(fitting) != 1 {
		return recorded, 0
	}
	return path.Join(path.Dir(recorded), fitting[0]), line
}

// initialises reports whether a line is part of a package-level variable whose value takes work to make.
func (f *File) initialises(line int) bool {
	if f.variables == nil {
		f.variables = [][2]int{}
		fset := token.NewFileSet()
		syntax, _ := parser.ParseFile(fset, f.Path, f.Text, parser.SkipObjectResolution) // as much as parses will do
		for _, decl := range syntax.Decls {
			if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.VAR {
				for _, spec := range decl.Specs {
					if spec, ok := spec.(*ast.ValueSpec); ok && slices.ContainsFunc(spec.Values, takesWork) {
						f.variables = append(f.variables, [2]int{fset.Position(spec.Pos()).Line, fset.Position(spec.End()).Line})
					}
				}
			}
		}
	}
	return slices.ContainsFunc(f.variables, func(lines [2]int) bool { return lines[0] <= line && line <= lines[1] })
}

// takesWork is false of a value such as 42 or time.Second, on which no sample can fall.
func takesWork(value ast.Expr) bool {
	switch value.(type) {
	case *ast.BasicLit, *ast.Ident, *ast.SelectorExpr:
		return false
	}
	return true
}
