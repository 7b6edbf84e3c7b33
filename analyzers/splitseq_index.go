package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
)

// walkByValue handles the parts at c if one loop reads them as parts[i], and
// uses i for nothing else. It reports whether that is so.
func (p *pass) walkByValue(c inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	d, ok := p.Declaration(p.TargetVar(c))
	if !ok || d.Value != c || d.Type != nil || len(p.Uses(d.Var)) < 2 || p.Captured(d.Var) || !p.Allows(call.Pos(), "go1.24") {
		return false
	}
	uses := p.Uses(d.Var)
	loop, i := p.indexLoop(uses[0])
	if i == nil || index.Loop(loop) != index.Loop(c) || !p.splitsLazily(call, loop) {
		return false
	}
	body := index.Body(loop)
	other := func(use inspector.Cursor) bool {
		element, ok := use.Parent().Node().(*ast.IndexExpr)
		return !ok || p.Var(element.X) != d.Var || p.Var(element.Index) != i || p.Access(use.Parent()) != index.Read
	}
	if slices.ContainsFunc(uses[1:], other) || slices.ContainsFunc(p.Uses(i), func(use inspector.Cursor) bool { return body.Contains(use) && other(use) }) {
		return false
	}

	fix := p.editor.Fix("Range over %sSeq", p.Callee(call))
	names := []string{"part", edit.Join(d.Var.Name(), "part")}
	if singular, ok := strings.CutSuffix(d.Var.Name(), "s"); ok && token.IsIdentifier(singular) && len(singular) > 2 {
		names = slices.Insert(names, 0, singular)
	}
	part := fix.Local(loop, names...)
	fix.Replace(call.Fun, fix.Text(call.Fun)+"Seq")
	fix.ReplaceRange(loop.Node().Pos(), body.Node().Pos(), "for "+part+" := range "+d.Var.Name()+" ")
	for _, use := range uses[1:] {
		fix.Replace(use.Parent().Node(), part)
	}
	p.suggest(call, kindAllocation, p.Callee(call)+" allocates a slice that is only ranged over", fix)
	return true
}

// indexLoop returns the loop and its index, if the slice at c heads
// "for i := range c" or "for i := 0; i < len(c); i++".
func (p *pass) indexLoop(c inspector.Cursor) (inspector.Cursor, *types.Var) {
	if c.ParentEdgeKind() == edge.RangeStmt_X {
		if n := c.Parent().Node().(*ast.RangeStmt); n.Tok == token.DEFINE && n.Value == nil {
			return c.Parent(), p.Var(n.Key)
		}
	}
	length := c.Parent()
	if p.Callee(length.Node()) != "len" || length.Parent().ParentEdgeKind() != edge.ForStmt_Cond {
		return inspector.Cursor{}, nil
	}
	loop := length.Parent().Parent()
	trips, counted := p.trips(loop)
	init, _ := loop.Node().(*ast.ForStmt).Init.(*ast.AssignStmt)
	if !counted || trips.of != length.Node() || init.Tok != token.DEFINE || !p.IsInt(init.Rhs[0], 0) || trips.offset != 0 {
		return inspector.Cursor{}, nil
	}
	return loop, p.Var(init.Lhs[0])
}
