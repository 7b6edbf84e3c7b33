package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/internal/effects"
)

// requireNoPanic makes the fix assume that the code at c does not panic, unless it cannot.
func (p *pass) requireNoPanic(fix *edit.Fix, c, scope inspector.Cursor) {
	if culprit := p.mayPanic(c, scope); culprit != nil {
		fix.AssumeOfInput("Evaluating %s never panics.", types.ExprString(culprit))
	}
}

// mayPanic returns an expression within c that may panic, or nil. Beyond what package
// effects knows, it heeds tests such as p != nil and i < len(s) that lie within scope.
func (p *pass) mayPanic(c, scope inspector.Cursor) ast.Expr { return p.firstPanic(c, scope, 0) }

func (p *pass) firstPanic(code, scope inspector.Cursor, depth int) ast.Expr {
	for c := range code.Preorder() {
		if e, ok := c.Node().(ast.Expr); ok && p.Info.Types[e].Value == nil && !p.Info.Types[e].IsType() && !p.cannotFail(c, scope, depth) {
			return e
		}
	}
	return nil
}

// cannotFail judges one operation, without its operands.
func (p *pass) cannotFail(c, scope inspector.Cursor, depth int) bool {
	switch n := c.Node().(type) {
	case *ast.SelectorExpr:
		sel := p.Info.Selections[n]
		if sel == nil || !sel.Indirect() || sel.Kind() == types.MethodVal && len(sel.Index()) == 1 && !copiesReceiver(sel) {
			return true
		}
		return len(sel.Index()) == 1 && p.isTested(c.Child(n.X), scope, token.NEQ, func(e ast.Expr) bool { return p.Info.Types[e].IsNil() }) ||
			p.isFollowedBefore(c, scope)
	case *ast.IndexExpr:
		switch t := index.Core(p.Info.TypeOf(n.X)).(type) {
		case *types.Map:
			return !effects.MayHoldInterface(t.Key()) && p.Access(c) == index.Read
		case *types.Signature:
			return true
		case *types.Array:
			if p.Info.Types[n.Index].Value != nil || t.Len() > 0xff && isByte(p.Info.TypeOf(n.Index)) {
				return true
			}
		}
		return p.isWithin(c.Child(n.Index), n.X, scope)
	case *ast.BinaryExpr:
		switch n.Op {
		case token.QUO, token.REM, token.SHL, token.SHR:
			return p.Info.Types[n.Y].Value != nil || index.Is(p.Info.TypeOf(n), types.IsFloat)
		case token.EQL, token.NEQ:
			return p.alwaysComparable(p.Info.TypeOf(n.X)) || p.alwaysComparable(p.Info.TypeOf(n.Y)) || p.Info.Types[n.Y].IsNil()
		}
	case *ast.TypeAssertExpr:
		return n.Type == nil || isTuple(p.Info.TypeOf(n))
	case *ast.SliceExpr:
		return n.Low == nil && n.High == nil && !isPointer(p.Info.TypeOf(n.X))
	case *ast.StarExpr:
		return false
	case *ast.CallExpr:
		return p.callCannotFail(c, depth)
	}
	return true
}

// isFollowedBefore reports whether the pointer of a selector was followed before scope began.
func (p *pass) isFollowedBefore(c, scope inspector.Cursor) bool {
	n := c.Node().(*ast.SelectorExpr)
	v := p.Var(n.X)
	return p.Fixed(v) && len(p.Info.Selections[n].Index()) == 1 && !index.HasGoto(c) && slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool {
		sel, ok := use.Parent().Node().(*ast.SelectorExpr)
		stmt := index.Stmt(use)
		return ok && sel.End() <= scope.Node().Pos() && p.Info.Selections[sel].Kind() == types.FieldVal && stmt.Parent().Contains(c) && alwaysRuns(stmt, use)
	})
}

func (p *pass) callCannotFail(c inspector.Cursor, depth int) bool {
	call := c.Node().(*ast.CallExpr)
	if x, ok := p.Conversion(call); ok {
		_, fromSlice := index.Core(p.Info.TypeOf(x)).(*types.Slice)
		_, toSlice := index.Core(p.Info.TypeOf(call)).(*types.Slice)
		return !fromSlice || toSlice || index.Is(p.Info.TypeOf(call), types.IsString) // not to an array
	}
	switch name := p.Callee(call); name {
	case "len", "cap", "min", "max", "append", "copy", "new":
		return true
	case "make":
		return isMap(index.Core(p.Info.TypeOf(call))) || !slices.ContainsFunc(call.Args[1:], func(size ast.Expr) bool { return !p.isSize(size) }) &&
			(len(call.Args) < 3 || p.IsInt(call.Args[1], 0))
	}
	const maxDepth = 3 // also ends a recursion
	if fn, ok := p.Called(c); ok {
		return depth < maxDepth && p.firstPanic(index.Body(fn), fn, depth+1) == nil || p.Effects.CannotPanic(call)
	}
	// These packages take any text and any number, but for a count, a base or a function.
	if fn := typeutil.StaticCallee(p.Info, call); fn != nil && fn.Pkg() != nil && fn.Signature().Recv() == nil && p.Pure(&ast.CallExpr{Fun: call.Fun, Args: call.Args}) {
		total := slices.Contains([]string{"strings", "bytes", "math", "strconv", "path", "path/filepath", "unicode/utf8", "cmp"}, fn.Pkg().Path())
		if total && fn.Name() != "Repeat" && !strings.HasPrefix(fn.Name(), "Format") || fn.Pkg().Path() == "unicode" && len(call.Args) == 1 {
			return true
		}
	}
	if sel, ok := call.Fun.(*ast.SelectorExpr); ok && strings.HasPrefix(p.Callee(call), "(*regexp.Regexp).Match") && p.Var(sel.X) != nil {
		stores, all := p.Stores(p.Var(sel.X))
		return all && len(stores) == 1 && p.Callee(stores[0]) == "regexp.MustCompile"
	}
	return p.Effects.CannotPanic(call)
}

// isSize reports whether x is made of lengths and constants, and is never negative.
func (p *pass) isSize(x ast.Expr) bool {
	if sum, ok := ast.Unparen(x).(*ast.BinaryExpr); ok && (sum.Op == token.ADD || sum.Op == token.MUL || sum.Op == token.QUO && p.Stable(x)) {
		return p.isSize(sum.X) && p.isSize(sum.Y)
	}
	n, constant := p.Int(x)
	return constant && n >= 0 || p.Callee(x) == "len" && p.Pure(x)
}

// alwaysComparable reports whether comparing any value with one of type t cannot panic. An interface
// qualifies if only this package can implement it, and does so only with such types.
func (p *pass) alwaysComparable(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	if !ok {
		return !effects.MayHoldInterface(t)
	}
	if !slices.ContainsFunc(slices.Collect(iface.Methods()), func(m *types.Func) bool { return !m.Exported() && m.Pkg() == p.Types }) {
		return false
	}
	for _, obj := range p.Info.Defs {
		if name, ok := obj.(*types.TypeName); ok && !types.IsInterface(name.Type()) && !name.IsAlias() {
			if (!types.Comparable(name.Type()) || effects.MayHoldInterface(name.Type())) && types.Implements(name.Type(), iface) {
				return false
			}
		}
	}
	return true
}

// isTested reports whether the variable at c is reached only after a test "v op bound" within scope.
func (p *pass) isTested(c, scope inspector.Cursor, op token.Token, isBound func(ast.Expr) bool) bool {
	v := p.Var(c.Node())
	var shows func(ast.Expr) bool
	shows = func(e ast.Expr) bool {
		test, ok := ast.Unparen(e).(*ast.BinaryExpr)
		return ok && (test.Op == token.LAND && (shows(test.X) || shows(test.Y)) || test.Op == op && p.Var(test.X) == v && isBound(test.Y))
	}
	for inner := c; inner != scope && p.Private(v) && inner.ParentEdgeKind() != edge.FuncLit_Body; inner = inner.Parent() {
		var condition ast.Expr
		since := inner.Node()
		switch parent := inner.Parent().Node().(type) {
		case *ast.IfStmt:
			if inner.Node() == parent.Body {
				condition = parent.Cond
			}
		case *ast.ForStmt:
			// In the post statement of a list's loop, "p = p.next" reads before it assigns.
			if inner.Node() == parent.Body || inner.Node() == parent.Post {
				condition, since = parent.Cond, parent.Body
			}
		case *ast.BinaryExpr:
			if parent.Op == token.LAND && inner.Node() == parent.Y {
				condition = parent.X
			}
		}
		if condition != nil && shows(condition) && !p.ChangedIn(v, since.Pos(), since.End()) {
			return true
		}
	}
	return false
}

// isWithin reports whether the index at c counts up through container, in a loop within scope.
func (p *pass) isWithin(c inspector.Cursor, container ast.Expr, scope inspector.Cursor) bool {
	i := p.Var(c.Node())
	for loop := index.Loop(c); i != nil && loop.Valid() && scope.Contains(loop); loop = index.Loop(loop) {
		body := index.Body(loop).Node()
		if p.counterOf(loop.Node()) != i || p.ChangedIn(i, body.Pos(), body.End()) || !p.Private(i) {
			continue
		}
		var counted ast.Expr
		switch n := loop.Node().(type) {
		case *ast.ForStmt:
			counted = p.countsThrough(n)
		case *ast.RangeStmt:
			if counted = n.X; p.Callee(n.X) == "len" {
				counted = ast.Unparen(n.X).(*ast.CallExpr).Args[0]
			}
		}
		return counted != nil && p.Same(counted, container) && isPath(container) && !isPointer(p.Info.TypeOf(container)) &&
			!slices.ContainsFunc(p.Objects(container), func(obj types.Object) bool {
				v, ok := obj.(*types.Var)
				return ok && (p.ChangedIn(v, body.Pos(), body.End()) || !p.isOutOfReach(v) && p.Effects.MayAssign(body, v))
			})
	}
	return false
}
