package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/stream"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

// A window is the run of statements, in the function that owns a file, during
// which data may wait in its buffer. Planning it puts a flush on every way out.
type window struct {
	*buffering
	owner    inspector.Cursor
	stmts    []inspector.Cursor
	flush    string // the call, as the owner spells it
	deferred bool   // a deferred flush covers this file's returns
	hook     string // names the package-level flush, if a callee needs one
	walked   map[inspector.Cursor]bool
}

// newWindow spans the statements of block that write, after the one that holds from.
func (b *buffering) newWindow(block, from inspector.Cursor) *window {
	w := &window{buffering: b, owner: index.Func(from), deferred: true, walked: map[inspector.Cursor]bool{}}
	list := index.Statements(block)
	first := slices.IndexFunc(list, func(stmt inspector.Cursor) bool { return stmt.Index() > from.Index() && b.trace.MovesIn(stmt) })
	if first < 0 {
		return w
	}
	last := len(list) - 1
	for !b.trace.MovesIn(list[last]) {
		last--
	}
	// Keep a call and the check of its error together.
	if last+1 < len(list) {
		if check, ok := w.errorCheck(list[last+1]); ok && b.checks(check, list[last]) {
			last++
		}
	}
	w.stmts = list[first : last+1]
	return w
}

func (w *window) deferral() string {
	if !w.trace.Checked {
		return "defer " + w.flush
	}
	return "defer " + w.flush + " // keeps what was written before a failure"
}

func (w *window) last() inspector.Cursor { return w.stmts[len(w.stmts)-1] }

func (w *window) contains(c inspector.Cursor) bool {
	return slices.ContainsFunc(w.stmts, func(stmt inspector.Cursor) bool { return stmt.Contains(c) })
}

// tolerates reports whether a use that keeps the bare file cannot meet waiting data.
func (w *window) tolerates(use inspector.Cursor) bool {
	if use.Index() > w.last().Index() && !w.contains(use) || stream.Deferred(use) {
		return true
	}
	if use.ParentEdgeKind() != edge.SelectorExpr_X || index.Func(use) != w.owner {
		return false
	}
	switch w.Callee(use.Parent().Parent().Node()) {
	case "(*os.File).Name", "(*os.File).Close", "(*os.File).Chmod":
		return true
	case "(*os.File).Stat", "(*os.File).Truncate":
		return !w.contains(use)
	}
	return false
}

func (w *window) plan() {
	if w.deferred {
		w.fix.InsertBefore(w.stmts[0], w.deferral())
	}
	if clean := w.list(w.stmts, false); clean || w.Leaves(w.last()) {
		return
	}
	next, more := w.last().NextSibling()
	outermost := w.last().Parent() == index.Body(w.owner)
	switch {
	case w.endless(w.last()):
	case outermost && !more && w.Signature(w.owner).Results().Len() > 0:
		// The last statement is a terminating one.
	case more && isReturn(next) && w.Pure(next.Node()): // a call would come before a deferred flush
		w.leave(next)
	case outermost && !more && w.deferred && !w.trace.Checked:
	default:
		w.fix.InsertAfter(w.last(), w.checkedFlush(w.last(), w.last().Node().End()))
	}
}

func isReturn(stmt inspector.Cursor) bool {
	_, ok := stmt.Node().(*ast.ReturnStmt)
	return ok
}

// endless reports whether stmt is a loop that control never passes.
func (w *window) endless(stmt inspector.Cursor) bool {
	if labeled, ok := stmt.Node().(*ast.LabeledStmt); ok {
		stmt = stmt.Child(labeled.Stmt)
	}
	if loop, ok := stmt.Node().(*ast.ForStmt); !ok || loop.Cond != nil {
		return false
	}
	jumps := index.Jumps(index.Body(stmt))
	if !slices.ContainsFunc(jumps, func(jump inspector.Cursor) bool { return !isContinue(jump) }) {
		w.fix.Decline(obstacle.Exits, "the loop") // it runs until it is killed, which would lose the buffer
	}
	return !slices.ContainsFunc(jumps, func(jump inspector.Cursor) bool {
		return !isReturn(jump) && !isContinue(jump) && index.Destination(jump) == stmt
	})
}

// list plans a list of statements, and reports whether the buffer is empty after it.
func (w *window) list(stmts []inspector.Cursor, clean bool) bool {
	for _, stmt := range stmts {
		if !clean || w.trace.MovesIn(stmt) {
			clean = w.stmt(stmt)
		}
	}
	return clean
}

// block plans the statements of a block or case, once.
func (w *window) block(c inspector.Cursor) {
	if w.walked[c] {
		return
	}
	w.walked[c] = true
	// Once a write has failed, a flush would fail too.
	check, ok := w.errorCheck(c.Parent())
	w.list(index.Statements(c), ok && c.ParentEdgeKind() == edge.IfStmt_Body && w.isWrite(check.source))
}

// stmt plans one statement, and reports whether it put a flush before it.
func (w *window) stmt(stmt inspector.Cursor) bool {
	moves, own := w.trace.MovesIn(stmt), index.Func(stmt) == w.owner
	switch stmt.Node().(type) {
	case *ast.DeferStmt:
		if own && !moves {
			if w.Effects.In(stmt.Node())&(stream.Hazards|effects.Panics) != 0 || w.Mentions(stmt, w.open.Var) {
				w.fix.InsertAfter(stmt, "defer "+w.flush) // to run before it
			}
			return false
		}
	case *ast.BranchStmt:
		if to := index.Destination(stmt); own && (!to.Valid() || !w.contains(to)) {
			w.flushBefore(stmt)
			return true
		}
	case *ast.ExprStmt:
		if check, ok := w.errorCheck(stmt); ok && w.Effects.In(stmt.Node())&stream.Hazards != 0 {
			w.guard(stmt, check)
			return false
		}
	}
	hazard, closes := w.scan(stmt)
	switch {
	case hazard == 0 && !closes:
		if own && isReturn(stmt) {
			w.leave(stmt)
			return true
		}
		return false
	case hazard != 0 && (moves || !w.cold(stmt)): // time.Sleep(d), between two writes
		w.fix.Decline(effectObstacle(hazard), w.culprit(stmt, hazard))
	case moves: // save(f, f.Close())
		w.fix.Decline(obstacle.Order, w.open.Var.Name()+".Close")
	default:
		w.flushBefore(stmt)
	}
	return true
}

// scan plans the blocks within c and the functions that it passes the file to,
// and returns what the rest of it does.
func (w *window) scan(c inspector.Cursor) (hazard effects.Effect, closes bool) {
	c.Inspect(nil, func(inner inspector.Cursor) bool {
		if inner != c && index.Listed(inner) {
			w.block(inner.Parent())
			return false
		}
		closes = closes || slices.Contains(w.kept, inner) && w.trace.Uses[inner]&stream.Closes != 0
		entered := false
		for fn, calls := range w.trace.Entered {
			if slices.Contains(calls, inner) {
				entered = true
				w.block(index.Body(fn))
			}
		}
		switch {
		case entered:
		case w.isWrite(inner):
			// fmt.Fprintln(f, x) runs x.String, which may exit.
			hazard |= w.Effects.Formatting(inner.Node().(*ast.CallExpr)) & stream.Hazards
		case !w.enterExiting(inner):
			hazard |= w.Effects.At(inner.Node()) & stream.Hazards
		}
		return true
	})
	return hazard, closes
}

// enterExiting plans the function that c calls, if that may exit but may also return.
func (w *window) enterExiting(c inspector.Cursor) bool {
	if _, call := c.Node().(*ast.CallExpr); !call || w.Effects.At(c.Node())&effects.Exits == 0 || w.cold(index.Stmt(c)) || index.Delayed(c) {
		return false
	}
	targets := w.Callees(c)
	for _, fn := range targets {
		w.block(index.Body(fn))
	}
	return len(targets) > 0
}

// isWrite reports whether c is a call that fails only if writing the file does.
func (w *window) isWrite(c inspector.Cursor) bool {
	if !slices.Contains(w.trace.Transfers, c) {
		return false
	}
	switch w.Callee(c.Node()) {
	case "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln", "io.WriteString", "(io.Writer).Write", "(*os.File).Write", "(*os.File).WriteString":
		return true
	}
	return false
}

// cold reports whether stmt is on a path that gives up, where a flush costs nothing.
func (w *window) cold(stmt inspector.Cursor) bool {
	last, _ := stmt.Parent().LastChild()
	if _, branch := last.Node().(*ast.BranchStmt); branch || !w.Leaves(last) {
		return false
	}
	return w.Leaves(stmt) || w.failing(stmt) || !isReturn(last) && stmt.Parent().ParentEdgeKind() != edge.FuncDecl_Body
}

// flushBefore empties the buffer before stmt.
func (w *window) flushBefore(stmt inspector.Cursor) {
	if w.owner.Contains(stmt) && index.Func(stmt) == w.owner && !w.failing(stmt) {
		w.fix.InsertBefore(stmt, w.checkedFlush(stmt, stmt.Node().Pos()))
	} else {
		w.fix.InsertBefore(stmt, w.flushAt(stmt))
	}
}

// flushAt returns the call that flushes the buffer at stmt, which may be in a callee.
func (w *window) flushAt(stmt inspector.Cursor) string {
	if w.contains(stmt) {
		return w.flush
	}
	for _, carrier := range w.trace.Carriers {
		v := carrier.Var
		if _, spelled := carrier.Value.Path(); spelled && v.Kind() != types.LocalVar && w.editor.Lookup(stmt.Node().Pos(), v.Name()) == v {
			return w.flushOf(carrier, stmt)
		}
	}
	return w.flushHook() + "()"
}

// flushHook lets a function that exits reach a buffer that it is not given. A
// package-level variable is fit for that only in a program with one goroutine.
func (w *window) flushHook() string {
	if w.hook != "" {
		return w.hook
	}
	if w.Types.Name() != "main" || !w.trace.Sequential() {
		w.fix.Decline(obstacle.Exits, functionName(w.stmts[0]))
	}
	w.hook = w.fix.Global(w.owner, "flushOutput")
	w.fix.InsertBefore(index.Decl(w.owner), fmt.Sprintf(
		"// %s writes out buffered output. Call it before an exit, which runs no deferred calls.\nvar %[1]s = func() error { return nil }\n", w.hook))
	value, method := strings.CutSuffix(w.flush, "()")
	if !method {
		value = "func() error { return " + w.flush + " }"
	}
	w.fix.InsertBefore(w.stmts[0], w.hook+" = "+value)
	return w.hook
}

// guard plans a call such as check(err), which exits if its argument is not nil.
func (w *window) guard(stmt inspector.Cursor, check errorCheck) {
	call, arg := stmt.Node().(*ast.ExprStmt).X.(*ast.CallExpr), check.operand.Node()
	if hazard, closes := w.scan(check.operand); hazard != 0 || closes {
		w.fix.Decline(effectObstacle(hazard), w.culprit(check.operand, hazard))
	}
	switch {
	case w.isWrite(check.source):
	case w.Var(arg) != nil:
		w.fix.ReplaceRange(call.Pos(), call.End(), fmt.Sprintf("if %s != nil {\n%s\n%s\n}", w.fix.Text(arg), w.flushAt(stmt), w.fix.Text(call)))
	case len(call.Args) == 1:
		w.fix.ReplaceRange(call.Pos(), arg.Pos(), "if err := ")
		w.fix.ReplaceRange(arg.End(), call.End(), fmt.Sprintf("; err != nil {\n%s\n%s(err)\n}", w.flushAt(stmt), w.fix.Text(call.Fun)))
	default:
		w.fix.Abandon()
	}
}
