package source

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strings"
)

// An Outline says where a Go file's functions lie. A file with syntax errors, as
// one that is being edited has, gives as much of an outline as can be parsed.
type Outline struct {
	Syntax       *ast.File
	Declarations []*ast.FuncDecl // in order
	Broken       bool            // it has errors, or is not Go at all

	fset *token.FileSet
}

// NewOutline parses a file's text.
func NewOutline(text []byte) *Outline {
	o := &Outline{fset: token.NewFileSet()}
	// Given nil, the parser would read a file of the given name.
	syntax, err := parser.ParseFile(o.fset, "", string(text), parser.SkipObjectResolution)
	o.Syntax, o.Broken = syntax, err != nil
	for _, decl := range syntax.Decls {
		if function, ok := decl.(*ast.FuncDecl); ok {
			o.Declarations = append(o.Declarations, function)
		}
	}
	return o
}

// Position returns the line and column of a place in the syntax.
func (o *Outline) Position(pos token.Pos) token.Position { return o.fset.Position(pos) }

// Span returns the first and last lines of a node.
func (o *Outline) Span(node ast.Node) (first, last int) {
	return o.Position(node.Pos()).Line, o.Position(node.End()).Line
}

// DeclarationAt returns the declared function that holds a line, or nil.
func (o *Outline) DeclarationAt(line int) *ast.FuncDecl {
	i, found := slices.BinarySearchFunc(o.Declarations, line, func(function *ast.FuncDecl, line int) int {
		first, last := o.Span(function)
		return cmp.Compare(min(max(line, first), last), line)
	})
	if !found {
		return nil
	}
	return o.Declarations[i]
}

// LoopAt returns the innermost for or range statement around a line, within the
// function that holds the line, or nil.
func (o *Outline) LoopAt(line int) (loop ast.Stmt) {
	fn := o.DeclarationAt(line)
	if fn == nil {
		return nil
	}
	ast.Inspect(fn, func(node ast.Node) bool {
		if node == nil {
			return false
		}
		if first, last := o.Span(node); line < first || line > last {
			return false
		}
		switch node := node.(type) {
		case *ast.FuncLit:
			loop = nil
		case *ast.ForStmt:
			loop = node
		case *ast.RangeStmt:
			loop = node
		}
		return true
	})
	return loop
}

// DeclaredName returns a function's name as [Symbol.Name] spells it.
func DeclaredName(fn *ast.FuncDecl) string {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return fn.Name.Name
	}
	receiver, _, _ := strings.Cut(types.ExprString(fn.Recv.List[0].Type), "[")
	return strings.TrimPrefix(receiver, "*") + "." + fn.Name.Name
}
