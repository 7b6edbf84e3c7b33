package analyzers

import (
	"go/ast"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
)

func splitSeqRule() *analysis.Analyzer {
	return newRule("splitseq", `iterate over the parts of a string without building a slice of them`, splitSeq)
}

func splitSeq(p *pass) {
	for _, c := range p.Calls("strings.Split", "strings.Fields") {
		call := c.Node().(*ast.CallExpr)
		sel, ok := call.Fun.(*ast.SelectorExpr)
		if !ok || c.ParentEdgeKind() != edge.RangeStmt_X || !p.Allows(call.Pos(), "go1.24") {
			continue
		}
		loop := c.Parent().Node().(*ast.RangeStmt)
		if key, ok := loop.Key.(*ast.Ident); !ok || key.Name != "_" || loop.Value == nil {
			continue
		}
		fix := p.editor.Fix("Range over %sSeq", p.Callee(call))
		fix.ReplaceRange(loop.Key.Pos(), loop.Value.Pos(), "")
		fix.Insert(sel.End(), "Seq")
		p.suggest(call, kindAllocation, strings.TrimSpace(p.Callee(call))+" allocates a slice that is only ranged over", fix)
	}
}
