package analyzers

import (
	"go/ast"
	"go/token"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func deferLoopRule() *analysis.Analyzer {
	return newRule("deferloop", `defer in a loop

Move the loop's body into a function, so that each deferred call runs at the end of its iteration.`, deferLoop)
}

func deferLoop(p *pass) {
	for c := range p.Root.Preorder((*ast.DeferStmt)(nil)) {
		if p.repeated(c) && !leavesLoop(c) {
			p.advise(c.Node(), kindAllocation, "this defer allocates on every iteration, and holds what it would release until the function returns")
		}
	}
}

// leavesLoop reports whether a return or a break is sure to follow the statement
// at c in the same iteration, as in a loop that retries until it succeeds.
func leavesLoop(c inspector.Cursor) bool {
	loop := index.Loop(c)
	for ; c != loop; c = c.Parent() {
		if !index.Listed(c) {
			continue
		}
		last, _ := c.Parent().LastChild()
		switch stmt := last.Node().(type) {
		case *ast.ReturnStmt:
			return true
		case *ast.BranchStmt:
			if stmt.Tok == token.CONTINUE {
				return false
			}
			for target := range last.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil),
				(*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil), (*ast.SelectStmt)(nil)) {
				if stmt.Label != nil || target == loop {
					return true
				}
				break
			}
		}
	}
	return false
}
