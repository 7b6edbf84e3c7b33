package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"

	"github.com/whet/whet/analyzers/internal/index"
)

func chanQueueRule() *analysis.Analyzer {
	return newRule("chanqueue", `a channel used as a queue by one goroutine

Append to a slice and take from its front, which needs no lock.`, chanQueue)
}

// chanQueue finds buffered channels that never leave the function that makes
// them, not even into a closure, so that no other goroutine can reach them.
func chanQueue(p *pass) {
	for _, c := range p.Calls("make") {
		call := c.Node().(*ast.CallExpr)
		if _, ok := p.Info.TypeOf(call).Underlying().(*types.Chan); !ok || len(call.Args) < 2 {
			continue
		}
		if v := p.holder(c); v != nil && v.Kind() == types.LocalVar {
			if operations, ok := p.queueOperations(v); ok {
				p.advise(call, kindChannelWait, fmt.Sprintf("only one goroutine uses the channel %s, yet every send and receive takes its lock", v.Name()), operations...)
			}
		}
	}
}

func (p *pass) queueOperations(v *types.Var) (operations []ast.Node, repeated bool) {
	def, _ := p.Def(v)
	for _, use := range p.Uses(v) {
		receive, _ := use.Parent().Node().(*ast.UnaryExpr)
		switch {
		case index.Func(use) != index.Func(def):
			return nil, false
		case use.ParentEdgeKind() == edge.SendStmt_Chan:
			repeated = repeated || index.InLoop(use)
		case use.ParentEdgeKind() == edge.RangeStmt_X, receive != nil && receive.Op == token.ARROW, p.passedTo(use, "len", "cap", "close"):
		default:
			return nil, false
		}
		operations = append(operations, use.Node())
	}
	return operations, repeated
}
