package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func fuseLoopRule() *analysis.Analyzer {
	return newRule("fuseloop", `hand values to the loop that wants them, without a slice or an adaptor between

	for _, n := range g.neighbours(v)    =>    for n := range g.neighboursSeq(v)
	for x := range Filter(seq, keep)     =>    for x := range seq { if keep(x) { … } }

A function that fills a slice gets a twin that yields the values, or before
Go 1.23 passes them to a function. A slice that one loop fills for the next goes,
and the two become one. The producer must have no effects, and the loop must
leave its inputs alone. An iterator of the package is written out in place.`, fuseLoop)
}

func fuseLoop(p *pass) {
	for loop := range p.Root.Preorder((*ast.RangeStmt)(nil)) {
		n := loop.Node().(*ast.RangeStmt)
		if n.Tok == token.ASSIGN || !index.Listed(index.Labeled(loop)) || index.HasGoto(loop) {
			continue
		}
		switch index.Core(p.Info.TypeOf(n.X)).(type) {
		case *types.Signature:
			p.inlineIterator(loop)
		case *types.Slice:
			if !index.IsBlank(n.Key) {
				continue
			}
			source := loop.Child(n.X)
			d, declared := p.Declaration(p.Var(n.X))
			if previous, _ := loop.PrevSibling(); declared && d.Value.Valid() && d.Type == nil && previous == d.Stmt && len(p.Uses(d.Var)) == 1 {
				source = d.Value
			} else if declared {
				p.fuseAdjacent(d, loop)
			}
			if _, isCall := source.Node().(*ast.CallExpr); isCall {
				p.yieldFromTwin(source, loop)
			}
		}
	}
}

// requireNoLatePanic checks that a producer cannot panic once it has handed over a
// value, since by then the loop would have begun its work.
func (p *pass) requireNoLatePanic(fix *edit.Fix, appends []inspector.Cursor, producer inspector.Cursor) {
	first := appends[0]
	for loop := index.Loop(first); loop.Valid() && producer.Contains(loop); loop = index.Loop(loop) {
		first = index.Body(loop)
		if counted, ok := loop.Node().(*ast.ForStmt); ok && counted.Cond != nil {
			first = loop.Child(counted.Cond)
		}
	}
	for c := range producer.Preorder() {
		e, ok := c.Node().(ast.Expr)
		if ok && c.Index() >= first.Index() && p.Info.Types[e].Value == nil && !p.Info.Types[e].IsType() && !p.cannotFail(c, producer, 0) &&
			!p.wasFollowed(c, first) {
			fix.AssumeOfInput("Evaluating %s never panics.", types.ExprString(e))
			return
		}
	}
}

func (p *pass) wasFollowed(c, before inspector.Cursor) bool {
	sel, ok := c.Node().(*ast.SelectorExpr)
	return ok && p.Info.Selections[sel] != nil && p.isFollowedBefore(c, before)
}

// fuseAdjacent handles a slice that one loop fills, and that only the next loop reads.
func (p *pass) fuseAdjacent(d index.Declaration, loop inspector.Cursor) bool {
	appends := p.appendsTo(d.Var)
	filler, ok := loop.PrevSibling()
	if !ok || len(appends) != 1 || len(p.Uses(d.Var)) != 3 || index.Loop(appends[0]) != filler || d.Stmt.Parent() != loop.Parent() || !p.startsAsEmptySlice(d) {
		return false
	}
	n, add, body := loop.Node().(*ast.RangeStmt), appends[0], index.Body(loop)
	p.consider(n.X, kindAllocation, d.Stmt.Node(), add.Node())
	// The body's break and continue will be those of the first loop.
	if len(index.Jumps(body)) > 0 && !endsTurn(add, filler) || slices.ContainsFunc(index.Jumps(index.Body(filler)), func(jump inspector.Cursor) bool {
		return isReturn(jump) || index.Destination(jump) != filler
	}) {
		return p.decline(obstacle.ControlFlow, d.Var.Name())
	}
	if !p.assignsOnlyOwn(filler, add) {
		return p.decline(obstacle.Effects, "the first loop")
	}
	fix := p.editor.Fix("Make the two loops one")
	// The append is the one effect that the first loop is allowed.
	for _, part := range append(around(filler, add), addedBy(add).Node()) {
		p.requirePure(fix, part)
	}
	if ranged, ok := filler.Node().(*ast.RangeStmt); ok && index.Blocks(p.Info.TypeOf(ranged.X)) {
		fix.Decline(obstacle.Effects, types.ExprString(ranged.X))
	}
	p.requireInputs(fix, p.inputsApartFrom(filler, d.Var), "what the first loop reads", body.Node())
	p.requireNoLatePanic(fix, appends, filler)

	value, text := p.Var(n.Value), edit.Inside(fix.Text(body.Node()))
	if !p.editor.Movable(body.Node(), add.Node().Pos(), value) || len(p.Info.Scopes[n.Body].Names()) > 0 && !endsTurn(add, filler) {
		fix.Decline(obstacle.Shadowed, "")
	}
	text = p.bindElement(fix, value, addedBy(add), body, add) + text
	above, after := fix.Cut(d.Stmt)
	fix.Replace(add.Node(), text)
	// Cutting the loop would take the comments around it.
	if p.editor.Leading(loop) != nil || above+after != "" {
		fix.Decline(obstacle.Comment, "")
	}
	fix.Overwrite(filler.Node().End(), n.End(), "")
	p.suggest(n.X, kindAllocation, d.Var.Name()+" is filled by one loop only to be read by the next", fix, d.Stmt.Node(), add.Node())
	return true
}

// around returns all the code of outer, except for inner and what holds it.
func around(outer, inner inspector.Cursor) (code []ast.Node) {
	for c := inner; c != outer; c = c.Parent() {
		for sibling := range c.Parent().Children() {
			if sibling != c {
				code = append(code, sibling.Node())
			}
		}
	}
	return code
}

// endsTurn reports whether stmt is the last thing that a turn of loop does, in no switch.
func endsTurn(stmt, loop inspector.Cursor) bool {
	for c := stmt; c != loop; c = c.Parent() {
		if _, more := c.NextSibling(); index.Listed(c) && (more || c.ParentEdgeKind() != edge.BlockStmt_List) {
			return false
		}
	}
	return true
}

// assignsOnlyOwn reports whether a loop assigns nothing but its own variables, except in one statement.
func (p *pass) assignsOnlyOwn(loop, except inspector.Cursor) bool {
	for c := range loop.Preorder((*ast.Ident)(nil), (*ast.SelectorExpr)(nil), (*ast.IndexExpr)(nil), (*ast.StarExpr)(nil)) {
		v := p.Var(c.Node())
		own := v != nil && loop.Node().Pos() <= v.Pos() && v.Pos() < loop.Node().End()
		if !own && !except.Contains(c) && !index.IsBlank(c.Node().(ast.Expr)) && p.Access(c) != index.Read {
			return false
		}
	}
	return !index.Has(loop, (*ast.DeferStmt)(nil))
}

// bindElement spells the statement that gives a loop's variable the value at c, for a body that moves to place.
func (p *pass) bindElement(fix *edit.Fix, v *types.Var, c, body, place inspector.Cursor) string {
	if v == nil || v.Name() == "_" {
		if !p.Effects.Pure(c.Node()) || p.losesUse(c) {
			fix.Abandon()
		}
		return ""
	}
	// Before Go 1.22, all turns share the variable.
	if p.Captured(v) || !p.Private(v) || !types.Identical(v.Type(), p.TypeOf(c)) {
		fix.Decline(obstacle.Captured, v.Name())
	}
	scope := p.Info.Scopes[p.File(place.Node().Pos())].Innermost(place.Node().Pos())
	if slices.ContainsFunc(p.Info.Scopes[body.Node()].Names(), func(name string) bool { return name == v.Name() || scope.Lookup(name) != nil }) {
		fix.Decline(obstacle.Shadowed, v.Name())
	}
	if fix.Text(c.Node()) == v.Name() && p.Fixed(v) {
		return ""
	}
	if _, more := place.NextSibling(); more || scope.Lookup(v.Name()) != nil {
		fix.Decline(obstacle.Shadowed, v.Name())
	}
	return v.Name() + " := " + fix.Text(c.Node()) + "\n"
}
