package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// An errorCheck is "if err != nil {…}", or a call such as check(err) of a
// function that consists of one.
type errorCheck struct {
	stmt    inspector.Cursor
	operand inspector.Cursor // the error
	source  inspector.Cursor // the call that it comes from; not valid if unknown
}

func (p *pass) errorCheck(stmt inspector.Cursor) (errorCheck, bool) {
	check := errorCheck{stmt: stmt}
	switch n := stmt.Node().(type) {
	case *ast.IfStmt:
		cond, ok := n.Cond.(*ast.BinaryExpr)
		if !ok || cond.Op != token.NEQ || !p.Info.Types[cond.Y].IsNil() || p.Var(cond.X) == nil {
			return check, false
		}
		check.operand = stmt.Child(cond).Child(cond.X)
	case *ast.ExprStmt:
		if check.operand = p.guardedArgument(stmt.Child(n.X)); !check.operand.Valid() {
			return check, false
		}
	default:
		return check, false
	}
	check.source = p.errorSource(check)
	return check, isError(p.TypeOf(check.operand))
}

func isError(t types.Type) bool { return types.Identical(t, types.Universe.Lookup("error").Type()) }

// guardedArgument returns the argument that must not be nil for call to do anything.
func (p *pass) guardedArgument(call inspector.Cursor) inspector.Cursor {
	n, ok := call.Node().(*ast.CallExpr)
	if !ok {
		return inspector.Cursor{}
	}
	if fn, ok := p.Called(call); ok {
		if body := index.Statements(index.Body(fn)); len(body) == 1 {
			if test, ok := body[0].Node().(*ast.IfStmt); ok && test.Init == nil && test.Else == nil {
				inner, ok := p.errorCheck(body[0])
				for i, arg := range n.Args {
					others := slices.Delete(slices.Clone(n.Args), i, i+1)
					if ok && p.Param(fn, call.Child(arg)) == p.Var(inner.operand.Node()) &&
						!slices.ContainsFunc(others, func(e ast.Expr) bool { return !p.Stable(e) }) {
						return call.Child(arg)
					}
				}
			}
		}
	}
	return inspector.Cursor{}
}

func (p *pass) errorSource(check errorCheck) inspector.Cursor {
	v := p.Var(check.operand.Node())
	if v == nil {
		return check.operand
	}
	before, ok := check.stmt.PrevSibling()
	if n, isIf := check.stmt.Node().(*ast.IfStmt); isIf && n.Init != nil {
		before, ok = check.stmt.Child(n.Init), true
	}
	if ok {
		if assign, ok := before.Node().(*ast.AssignStmt); ok && len(assign.Rhs) == 1 && p.Var(assign.Lhs[len(assign.Lhs)-1]) == v {
			return before.Child(assign.Rhs[0])
		}
	}
	return inspector.Cursor{}
}

// checks reports whether stmt assigns the error that check looks at.
func (p *pass) checks(check errorCheck, stmt inspector.Cursor) bool {
	err := p.Var(check.operand.Node())
	return err != nil && (p.ChangedIn(err, stmt.Node().Pos(), stmt.Node().End()) || check.source.Valid() && stmt.Contains(check.source))
}

// checksMove reports whether check looks at the error of code that writes the file.
func (w *window) checksMove(check errorCheck) bool {
	if check.source.Valid() {
		return w.trace.MovesIn(check.source)
	}
	before, ok := check.stmt.PrevSibling()
	return ok && w.trace.MovesIn(before) && w.checks(check, before)
}

// failing reports whether stmt is on a path that reports a failure already.
func (w *window) failing(stmt inspector.Cursor) bool {
	last, _ := stmt.Parent().LastChild()
	passesOn := false
	switch n := last.Node().(type) {
	case *ast.ExprStmt:
		if call, ok := n.X.(*ast.CallExpr); ok && w.Leaves(last) {
			status, constant := int64(1), true
			if w.Callee(call) == "os.Exit" {
				status, constant = w.Int(call.Args[0])
			}
			return constant && status != 0
		}
	case *ast.ReturnStmt:
		if len(n.Results) == 0 {
			break
		}
		result := n.Results[len(n.Results)-1]
		if name := w.Callee(result); name == "fmt.Errorf" || name == "errors.New" {
			return true
		}
		if w.Info.Types[result].IsNil() {
			return false
		}
		passesOn = isError(w.Info.TypeOf(result))
	}
	check, ok := w.errorCheck(stmt.Parent().Parent())
	return ok && stmt.Parent().ParentEdgeKind() == edge.IfStmt_Body && (passesOn || w.checksMove(check))
}

// leave plans a return of the owner.
func (w *window) leave(stmt inspector.Cursor) {
	ret := stmt.Node().(*ast.ReturnStmt)
	reports := w.trace.Checked && !w.failing(stmt)
	switch {
	case !reports && w.deferred:
	case w.trace.MovesIn(stmt):
		w.splitReturn(stmt)
	case reports && w.returnsError() && len(ret.Results) == 1 && w.Info.Types[ret.Results[0]].IsNil():
		w.fix.Replace(ret.Results[0], w.flush)
	default:
		w.flushBefore(stmt)
	}
}

func (w *window) returnsError() bool {
	results := w.Signature(w.owner).Results()
	return results.Len() > 0 && isError(results.At(results.Len()-1).Type())
}

// splitReturn makes room for a flush in "return encode(f)".
func (w *window) splitReturn(stmt inspector.Cursor) {
	ret := stmt.Node().(*ast.ReturnStmt)
	if len(ret.Results) != 1 {
		w.fix.Abandon()
		return
	}
	value := ret.Results[0]
	if isError(w.Info.TypeOf(value)) && w.returnsError() && w.deferred {
		w.fix.ReplaceRange(ret.Pos(), value.Pos(), "if err := ")
		w.fix.Insert(value.End(), "; err != nil {\nreturn err\n}\nreturn "+w.flush)
		return
	}
	var names []string
	for result := range w.Signature(w.owner).Results().Variables() {
		name := "result"
		if isError(result.Type()) {
			name = "writeErr"
		}
		names = append(names, w.fix.Local(w.owner, name))
	}
	w.fix.ReplaceRange(ret.Pos(), value.Pos(), strings.Join(names, ", ")+" := ")
	w.fix.InsertAfter(stmt, w.checkedFlush(stmt, ret.Pos())+"\nreturn "+strings.Join(names, ", "))
}

// checkedFlush returns statements for the owner that flush at pos, beside stmt, and treat a
// failure as the program treats a failed write. A program that ignores failed
// writes goes on ignoring them.
func (w *window) checkedFlush(stmt inspector.Cursor, pos token.Pos) string {
	if !w.trace.Checked {
		return w.flush
	}
	var writes, opens []errorCheck
	for c := range w.Root.Preorder((*ast.IfStmt)(nil), (*ast.ExprStmt)(nil)) {
		switch check, ok := w.errorCheck(c); {
		case ok && w.contains(c) && w.checksMove(check):
			writes = slices.Insert(writes, 0, check) // the last is the nearest in meaning
		case !ok || !check.source.Valid():
		case w.trace.MovesIn(check.source) && w.Leaves(index.Body(c)), slices.Contains(w.trace.Transfers, check.source):
			writes = append(writes, check)
		case check.source == w.open.Call || slices.Contains(w.trace.Owners, check.source):
			opens = append(opens, check)
		}
	}
	if text, ok := w.imitate(writes, stmt, pos); ok {
		return text
	}
	if w.returnsError() {
		results := w.Signature(w.owner).Results()
		var values []string
		for i := range results.Len() - 1 {
			values = append(values, w.fix.Zero(pos, results.At(i).Type()))
		}
		return fmt.Sprintf("if err := %s; err != nil {\nreturn %s\n}", w.flush, strings.Join(append(values, "err"), ", "))
	}
	text, ok := w.imitate(opens, stmt, pos)
	if !ok {
		w.fix.Abandon()
	}
	return text
}

// imitate checks a flush with the first of the checks that makes sense at pos.
func (w *window) imitate(checks []errorCheck, stmt inspector.Cursor, pos token.Pos) (string, bool) {
	for _, check := range checks {
		err := w.Var(check.operand.Node())
		if n, ok := check.stmt.Node().(*ast.ExprStmt); ok {
			call := *n.X.(*ast.CallExpr)
			var args []string
			movable := w.editor.Movable(call.Fun, pos)
			for _, arg := range call.Args {
				if arg == check.operand.Node() {
					args = append(args, w.flush)
				} else {
					args, movable = append(args, w.fix.Text(arg)), movable && w.editor.Movable(arg, pos)
				}
			}
			if movable {
				return w.fix.Text(call.Fun) + "(" + strings.Join(args, ", ") + ")", true
			}
			continue
		}
		body := check.stmt.ChildAt(edge.IfStmt_Body, -1)
		foreign := index.Func(body) != w.owner
		strays := slices.ContainsFunc(index.Jumps(body), func(jump inspector.Cursor) bool {
			return !isReturn(jump) && (!isContinue(jump) || index.Destination(jump) != index.Loop(stmt) || w.contains(index.Loop(stmt)))
		})
		if w.trace.MovesIn(body) || !w.editor.Movable(body.Node(), pos, err) || strays ||
			foreign && (index.Has(body, (*ast.ReturnStmt)(nil)) || !w.Leaves(body)) {
			continue
		}
		assign := ":="
		if err.Kind() == types.ResultVar && !foreign {
			if w.editor.Lookup(pos, err.Name()) != err {
				continue
			}
			assign = "=" // a bare return may follow
		}
		return fmt.Sprintf("if %[1]s %s %s; %[1]s != nil %[4]s", err.Name(), assign, w.flush, w.fix.Text(body.Node())), true
	}
	return "", false
}

func isContinue(jump inspector.Cursor) bool {
	branch, ok := jump.Node().(*ast.BranchStmt)
	return ok && branch.Tok == token.CONTINUE
}
