package analyzers

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
)

func earlyExitRule() *analysis.Analyzer {
	return newRule("earlyexit", `stop a search at its answer

	for _, x := range list {    =>    for _, x := range list {
		if x == want {                    if x == want {
			found = true                      found = true
		}                                     break

The loop may do nothing but set that variable to that constant. If a later turn
might panic, or calls code that cannot be seen, the rewrite is a suggestion.`, earlyExit)
}

func earlyExit(p *pass) {
	for c := range p.Root.Preorder((*ast.AssignStmt)(nil)) {
		flag, value := p.setsConstant(c.Node())
		loop := index.Loop(c)
		if _, more := c.NextSibling(); more || !p.Private(flag) || !loop.Valid() || !index.Listed(c) || c.Parent() == index.Body(loop) {
			continue
		}
		if !p.onlySets(loop, flag, value) {
			continue
		}
		for outer := index.Loop(loop); outer.Valid() && p.onlySets(outer, flag, value); outer = index.Loop(outer) {
			loop = outer
		}
		p.consider(c.Node(), kindCompute, loop.Node())
		fix := p.editor.Fix("Stop at the answer")
		p.requirePure(fix, loop.Node())
		p.requireNoPanic(fix, loop, loop)
		fix.InsertAfter(c, p.breakFrom(fix, c, loop))
		p.suggest(c.Node(), kindCompute, "the loop goes on after "+flag.Name()+" is settled", fix, loop.Node())
	}
}

// onlySets reports whether all that a loop assigns, apart from its own variables, is
// one constant to flag, and whether it can end only by running out.
func (p *pass) onlySets(loop inspector.Cursor, flag *types.Var, value ast.Expr) bool {
	n := loop.Node()
	own := func(v *types.Var) bool { return v != nil && n.Pos() <= v.Pos() && v.Pos() < n.End() }
	// A loop that only ends when the flag is set stops already.
	if counted, ok := n.(*ast.ForStmt); own(flag) || ok && (counted.Cond == nil || slices.Contains(p.Objects(counted.Cond), types.Object(flag))) {
		return false
	}
	for c := range loop.Preorder() {
		switch part := c.Node().(type) {
		case *ast.ReturnStmt, *ast.DeferStmt, *ast.GoStmt, *ast.SelectStmt, *ast.SendStmt:
			if index.Func(c) == index.Func(loop) {
				return false
			}
		case *ast.BranchStmt:
			// A break may be the early exit itself.
			if to := index.Destination(c); part.Tok == token.GOTO || part.Tok != token.FALLTHROUGH && (!loop.Contains(to) || to == loop && part.Tok == token.BREAK) {
				return false
			}
		case *ast.RangeStmt:
			if index.Blocks(p.Info.TypeOf(part.X)) {
				return false
			}
		case *ast.Ident, *ast.SelectorExpr, *ast.IndexExpr, *ast.StarExpr:
			if c.ParentEdgeKind() == edge.SelectorExpr_Sel || index.IsBlank(part.(ast.Expr)) || own(p.Var(part)) {
				continue
			}
			if access := p.Access(c); access == index.Assigned || access == index.Modified {
				v, other := p.setsConstant(c.Parent().Node())
				if v != flag || !constant.Compare(p.Info.Types[other].Value, token.EQL, p.Info.Types[value].Value) {
					return false
				}
			}
		}
	}
	return index.Is(flag.Type(), types.IsConstType)
}

// breakFrom spells the statement that leaves loop from c, and labels the loop if need be.
func (p *pass) breakFrom(fix *edit.Fix, c, loop inspector.Cursor) string {
	for inner := range c.Enclosing((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.SwitchStmt)(nil), (*ast.TypeSwitchStmt)(nil)) {
		if inner == loop {
			return "break"
		}
		break
	}
	if labeled, ok := loop.Parent().Node().(*ast.LabeledStmt); ok {
		return "break " + labeled.Label.Name
	}
	label := fix.Local(index.Func(loop), "search")
	fix.Insert(loop.Node().Pos(), label+":\n")
	return "break " + label
}
