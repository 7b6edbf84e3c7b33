package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"

	"github.com/whet/whet/analyzers/internal/index"
)

func equalFoldRule() *analysis.Analyzer {
	return newRule("equalfold", `text converted to one case only to be compared

Use EqualFold, which does not allocate, if its answer suits: it differs for a few letters, such as ſ, İ and the final sigma.`, equalFold)
}

// equalFold finds ToLower(a) == ToLower(b) and ToLower(a) == "constant", and
// their ToUpper and bytes.Equal forms.
func equalFold(p *pass) {
	for _, c := range p.Calls("strings.ToLower", "strings.ToUpper", "bytes.ToLower", "bytes.ToUpper") {
		name := p.Callee(c.Node())
		c = index.Outer(c)
		var left, right ast.Expr
		if op, ok := c.Parent().Node().(*ast.BinaryExpr); ok && (op.Op == token.EQL || op.Op == token.NEQ) {
			left, right = op.X, op.Y
		} else if c.ParentEdgeKind() == edge.CallExpr_Args && p.passedTo(c, "bytes.Equal") {
			args := c.Parent().Node().(*ast.CallExpr).Args
			left, right = args[0], args[1]
		} else {
			continue
		}
		other := right
		if c.Node() == right {
			other = left
		}
		// Of two conversions, only the first is reported.
		if _, constant := p.String(other); constant || other == right && p.Callee(other) == name {
			pkg, _, _ := strings.Cut(name, ".")
			p.advise(c.Parent().Node(), kindAllocation, fmt.Sprintf("%s may copy its argument, which %s.EqualFold would compare in place", name, pkg))
		}
	}
}
