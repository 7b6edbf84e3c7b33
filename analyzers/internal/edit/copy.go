package edit

import (
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
)

// Copy returns the source of an expression or a statement, with the text that swap
// gives for any part of it. Comments are kept, except within those parts.
func (f *Fix) Copy(n ast.Node, swap func(ast.Node) (string, bool)) string {
	// Printing and parsing again gives a tree of the same shape, whose positions are offsets in the text.
	prefix := "package p; func _() { "
	if _, ok := n.(ast.Expr); ok {
		prefix += "_ = "
	}
	text := f.Text(n)
	file, err := parser.ParseFile(token.NewFileSet(), "", prefix+text+"\n}", parser.SkipObjectResolution)
	if err != nil {
		f.Abandon()
		return text
	}
	var copied ast.Node = file.Decls[0].(*ast.FuncDecl).Body.List[0]
	if _, ok := n.(ast.Expr); ok {
		copied = copied.(*ast.AssignStmt).Rhs[0]
	}
	originals, copies := parts(n), parts(copied)
	var out strings.Builder
	done := 0
	for i, part := range originals {
		if len(copies) != len(originals) || reflect.TypeOf(part) != reflect.TypeOf(copies[i]) {
			f.Abandon()
			return text
		}
		start, end := int(copies[i].Pos()-file.FileStart)-len(prefix), int(copies[i].End()-file.FileStart)-len(prefix)
		if start < done {
			continue
		}
		if replacement, ok := swap(part); ok {
			out.WriteString(text[done:start] + replacement)
			if done = end; replacement == "" && strings.HasPrefix(text[end:], "\n") {
				done++
			}
		}
	}
	return out.String() + text[done:]
}

// parts lists n and all within it, except for what the printer may drop.
func parts(n ast.Node) (list []ast.Node) {
	for part := range ast.Preorder(n) {
		switch part.(type) {
		case *ast.CommentGroup, *ast.Comment, *ast.ParenExpr, *ast.EmptyStmt:
		default:
			list = append(list, part)
		}
	}
	return list
}

// Inside returns the lines of a block's source, without its braces.
func Inside(block string) string { return strings.TrimSpace(block[1 : len(block)-1]) }
