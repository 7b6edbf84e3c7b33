package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"regexp"
	"strings"
)

// AsWritten returns the [Symbol.Name] of the closure on a line of text, without
// what the reader did not write. The compiler puts the callers that a closure
// was inlined into before its name, and cgo wraps calls in closures of its own.
func AsWritten(name string, text []byte, line int) string {
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", text, parser.SkipObjectResolution)
	if err != nil {
		return name
	}
	declared, inLiteral := "", false
	ast.Inspect(file, func(n ast.Node) bool {
		if n == nil || line < fset.Position(n.Pos()).Line || fset.Position(n.End()).Line < line {
			return false
		}
		switch n := n.(type) {
		case *ast.FuncDecl:
			declared = DeclaredName(n)
		case *ast.FuncLit:
			inLiteral = true
		}
		return true
	})
	at := strings.LastIndex("."+name, "."+declared+".func")
	switch {
	case declared == "" || at < 0: // the text may be of another version
		return name
	case !inLiteral:
		return declared
	}
	return declared + regexp.MustCompile(`^(\.(func)?\d+)*`).FindString(name[at+len(declared):])
}

// DeclaredName returns a function's name as [Symbol.Name] spells it.
func DeclaredName(fn *ast.FuncDecl) string {
	if fn.Recv == nil || len(fn.Recv.List) == 0 {
		return fn.Name.Name
	}
	receiver, _, _ := strings.Cut(types.ExprString(fn.Recv.List[0].Type), "[")
	return strings.TrimPrefix(receiver, "*") + "." + fn.Name.Name
}
