package source

import (
	"go/ast"
	"regexp"
	"strings"
)

// AsWritten returns the [Symbol.Name] of the closure on a line of text, without
// what the reader did not write. The compiler puts the callers that a closure
// was inlined into before its name, and cgo wraps calls in closures of its own.
func AsWritten(name string, text []byte, line int) string {
	outline := NewOutline(text)
	function := outline.DeclarationAt(line)
	if function == nil {
		return name
	}
	declared := DeclaredName(function)
	at := strings.LastIndex("."+name, "."+declared+".func")
	if at < 0 { // the text may be of another version
		return name
	}
	for node := range ast.Preorder(function) {
		if _, isLiteral := node.(*ast.FuncLit); !isLiteral {
			continue
		}
		if first, last := outline.Span(node); first <= line && line <= last {
			return declared + regexp.MustCompile(`^(\.(func)?\d+)*`).FindString(name[at+len(declared):])
		}
	}
	return declared
}
