package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func readyFirstRule() *analysis.Analyzer {
	return newRule("readyfirst", `start a timer only if there is a need to wait

	select {                        select {
	case v := <-ch:           =>    case v := <-ch:
		use(v)                          use(v)
	case <-time.After(d):           default:
		…                               select { /* as before */ }
	}                               }

A case that is ready at once could have been chosen by the old select too.`, readyFirst)
}

func readyFirst(p *pass) {
	for _, c := range p.Calls("time.After", "time.NewTimer") {
		// The timer's channel is received from where it is made, or through a variable.
		timer, receive := p.TargetVar(c), c.Parent()
		if timer != nil {
			i := slices.IndexFunc(p.Uses(timer), func(use inspector.Cursor) bool { return isTimeoutCase(channelOf(use).Parent()) })
			if i < 0 {
				continue
			}
			receive = channelOf(p.Uses(timer)[i]).Parent()
		}
		if isTimeoutCase(receive) && p.mayRepeat(c) {
			p.tryWithoutTimer(c, timer, receive.Parent().Parent())
		}
	}
}

// channelOf returns t.C for the t of t.C, and otherwise the use itself.
func channelOf(use inspector.Cursor) inspector.Cursor {
	if sel, ok := use.Parent().Node().(*ast.SelectorExpr); ok && sel.Sel.Name == "C" {
		return use.Parent()
	}
	return use
}

// isTimeoutCase reports whether c is the receive in "case <-ch:".
func isTimeoutCase(c inspector.Cursor) bool {
	receive, ok := c.Node().(*ast.UnaryExpr)
	return ok && receive.Op == token.ARROW && c.Parent().ParentEdgeKind() == edge.CommClause_Comm
}

// stopsTimer reports whether n is the statement timer.Stop(), deferred or not.
func (p *pass) stopsTimer(n ast.Node, timer *types.Var) bool {
	var call ast.Expr
	switch n := n.(type) {
	case *ast.ExprStmt:
		call = n.X
	case *ast.DeferStmt:
		call = n.Call
	}
	return timer != nil && call != nil && p.Callee(call) == "(*time.Timer).Stop" && slices.Contains(p.Objects(call), types.Object(timer))
}

func (p *pass) tryWithoutTimer(made inspector.Cursor, timer *types.Var, timeout inspector.Cursor) {
	const longest = 25 // lines of a select that is worth having twice
	wait := timeout.Parent().Parent()
	clauses := wait.Node().(*ast.SelectStmt).Body.List
	lines := p.driver.Fset.File(wait.Node().Pos())
	// One that is in a default case has been tried without its timer already.
	outer, _ := wait.Parent().Node().(*ast.CommClause)
	if len(clauses) < 2 || outer != nil && outer.Comm == nil || lines.Line(wait.Node().End())-lines.Line(wait.Node().Pos()) > longest ||
		slices.ContainsFunc(clauses, func(s ast.Stmt) bool { return s.(*ast.CommClause).Comm == nil }) {
		return
	}
	p.consider(made.Node(), kindAllocation, made.Node(), wait.Node())
	fix := p.editor.Fix("Try the other cases before starting the timer")
	duration := made.Node().(*ast.CallExpr).Args[0]
	// A label cannot be declared twice, and break L would leave the wrong select.
	if index.Has(wait, (*ast.LabeledStmt)(nil)) || !index.Listed(wait) || index.HasGoto(wait) {
		fix.Decline(obstacle.ControlFlow, "the select")
	}
	// time.After(backoff.Next())
	p.requirePure(fix, duration)
	// With no time to wait, the timer was ready at once too, and won some of the time.
	if n, constant := p.Int(duration); !constant || n <= 0 {
		fix.Assume("Nothing relies on the timeout's being chosen when %s is not positive and another case is ready.", types.ExprString(duration))
	}
	for clause := range wait.ChildAt(edge.SelectStmt_Body, -1).Children() {
		if clause == timeout {
			continue
		}
		// case ch <- next(): would call next twice.
		for call := range clause.ChildAt(edge.CommClause_Comm, -1).Preorder((*ast.CallExpr)(nil)) {
			if p.Callee(call.Node()) != "(context.Context).Done" && !p.Pure(call.Node()) {
				fix.Decline(obstacle.Effects, types.ExprString(call.Node().(ast.Expr)))
			}
		}
		// case out <- <-in: would receive twice.
		if send, ok := clause.Node().(*ast.CommClause).Comm.(*ast.SendStmt); ok && !p.Pure(send.Value) {
			fix.Decline(obstacle.Effects, types.ExprString(send.Value))
		}
	}
	ready := fix.Copy(wait.Node(), func(n ast.Node) (string, bool) { return "", n == timeout.Node() || p.stopsTimer(n, timer) })
	var start []string
	if timer != nil {
		for _, stmt := range p.timerStatements(made, timer, timeout) {
			if !stmt.Valid() || !p.editor.Movable(stmt.Node(), wait.Node().Pos(), timer) || !p.sameAt(duration, made.Node().Pos(), wait.Node().Pos()) {
				fix.Decline(obstacle.Use, timer.Name())
				break
			}
			above, after := fix.Cut(stmt)
			start = append(start, above+fix.Text(stmt.Node())+after+"\n")
		}
	}
	fix.Insert(wait.Node().Pos(), strings.TrimSpace(strings.TrimSuffix(ready, "}"))+"\ndefault: // only now is a timer needed\n"+strings.Join(start, ""))
	fix.Insert(wait.Node().End(), "\n}")
	p.suggest(made.Node(), kindAllocation, "a timer is started even if another case is ready", fix, made.Node(), wait.Node())
}

// timerStatements returns the statements before a select that start and stop its
// timer. One is not valid if the timer has another use, or may have run for a while.
func (p *pass) timerStatements(made inspector.Cursor, timer *types.Var, timeout inspector.Cursor) []inspector.Cursor {
	wait, declaration, refused := timeout.Parent().Parent(), index.Stmt(made), []inspector.Cursor{{}}
	if d, ok := p.Declaration(timer); !ok || d.Value != made || declaration.Parent() != wait.Parent() {
		return refused
	}
	moved := []inspector.Cursor{declaration}
	for stmt, _ := declaration.NextSibling(); stmt != wait; stmt, _ = stmt.NextSibling() {
		deferred, ok := stmt.Node().(*ast.DeferStmt)
		switch {
		case p.stopsTimer(stmt.Node(), timer):
			moved = append(moved, stmt)
		case !ok || len(deferred.Call.Args) > 0:
			return refused
		}
	}
	for _, use := range p.Uses(timer) {
		stmt := index.Stmt(use)
		stops := p.stopsTimer(stmt.Node(), timer) && index.Listed(stmt) && wait.Contains(use)
		if !stops && !timeout.Contains(use) && !slices.Contains(moved, stmt) {
			return refused
		}
	}
	return moved
}
