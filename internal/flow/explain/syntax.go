package explain

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
)

// A sourceFile is a file's text and, if it is Go, its syntax.
type sourceFile struct {
	name      string
	lines     []string
	fset      *token.FileSet
	functions []*ast.FuncDecl
	syntax    *ast.File // nil for a file that a //line directive names
}

// sourceFiles reads each file once.
type sourceFiles struct {
	overlay gotool.Overlay
	read    map[string]*sourceFile
}

func (files sourceFiles) get(name string) *sourceFile {
	if files.read[name] != nil {
		return files.read[name]
	}
	text, _ := files.overlay.ReadFile(filepath.FromSlash(name)) // a decision is still worth showing without its line
	f := &sourceFile{name: name, fset: token.NewFileSet(), lines: strings.Split(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n")}
	if syntax, err := parser.ParseFile(f.fset, name, text, parser.SkipObjectResolution); err == nil {
		f.syntax = syntax
		for _, decl := range syntax.Decls {
			if function, ok := decl.(*ast.FuncDecl); ok {
				f.functions = append(f.functions, function)
			}
		}
	}
	files.read[name] = f
	return f
}

func (f *sourceFile) line(n int) string {
	if n < 1 || n > len(f.lines) {
		return ""
	}
	return f.lines[n-1]
}

func (f *sourceFile) span(node ast.Node) (first, last int) {
	return f.fset.Position(node.Pos()).Line, f.fset.Position(node.End()).Line
}

// functionAt names the function that holds a line. The log tells only where
// functions begin, so its guess is wrong for the variables between them.
func (f *sourceFile) functionAt(line int, guess string) string {
	if f.syntax == nil {
		return cmp.Or(guess, "init")
	}
	i, found := slices.BinarySearchFunc(f.functions, line, func(function *ast.FuncDecl, line int) int {
		first, last := f.span(function)
		return cmp.Compare(min(max(line, first), last), line)
	})
	if !found {
		return "init"
	}
	return functionName(f.functions[i])
}

// functionName spells a name as the compiler does, as in "(*T).M".
func functionName(function *ast.FuncDecl) string {
	if function.Recv == nil || len(function.Recv.List) == 0 {
		return function.Name.Name
	}
	receiver, _ := receiverOf(function)
	return receiver + "." + function.Name.Name
}

func receiverOf(function *ast.FuncDecl) (name string, generic bool) {
	pointer := false
	for node := range ast.Preorder(function.Recv.List[0].Type) {
		switch node := node.(type) {
		case *ast.StarExpr:
			pointer = true
		case *ast.IndexExpr, *ast.IndexListExpr:
			generic = true
		case *ast.Ident:
			name = cmp.Or(name, node.Name)
		}
	}
	if pointer {
		name = "(*" + name + ")"
	}
	return name, generic
}

func isGeneric(function *ast.FuncDecl) bool {
	if function.Recv == nil || len(function.Recv.List) == 0 {
		return function.Type.TypeParams != nil
	}
	_, generic := receiverOf(function)
	return generic
}
