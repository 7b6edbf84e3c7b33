package index

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/internal/effects"
)

// Stable reports whether e cannot panic, and has a value that no call can change.
func (p *Package) Stable(e ast.Expr) bool {
	if p.Info.Types[e].Value != nil {
		return true
	}
	switch e := e.(type) {
	case *ast.Ident:
		return p.Private(p.Var(e)) && !p.sharedWithOwner(e)
	case *ast.ParenExpr:
		return p.Stable(e.X)
	case *ast.SelectorExpr:
		sel := p.Info.Selections[e]
		return sel != nil && sel.Kind() == types.FieldVal && !sel.Indirect() && p.Stable(e.X)
	case *ast.UnaryExpr:
		return e.Op != token.ARROW && e.Op != token.AND && p.Stable(e.X)
	case *ast.BinaryExpr:
		switch e.Op {
		case token.ADD, token.SUB, token.MUL, token.AND, token.OR, token.XOR:
			return p.Stable(e.X) && p.Stable(e.Y)
		case token.QUO, token.REM, token.SHL, token.SHR:
			return p.Stable(e.X) && p.Info.Types[e.Y].Value != nil
		}
	case *ast.CallExpr:
		if x, ok := p.Conversion(e); ok {
			return Is(p.Info.TypeOf(x), types.IsConstType) && Is(p.Info.TypeOf(e), types.IsConstType) && p.Stable(x)
		}
		if p.Callee(e) == "len" {
			_, slice := Core(p.Info.TypeOf(e.Args[0])).(*types.Slice)
			return (slice || Is(p.Info.TypeOf(e.Args[0]), types.IsString)) && p.Stable(e.Args[0])
		}
	}
	return false
}

// sharedWithOwner reports whether id is in a function literal, and names a variable
// that the enclosing function assigns: perhaps under a lock, while the literal runs.
func (p *Package) sharedWithOwner(id *ast.Ident) bool {
	v := p.Var(id)
	def, _ := p.Def(v)
	return slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool { return use.Node() == id && Func(use) != Func(def) }) && !p.Fixed(v)
}

// Pure reports whether evaluating e changes nothing. It may still panic.
func (p *Package) Pure(e ast.Node) bool {
	pure := true
	ast.Inspect(e, func(n ast.Node) bool {
		pure = pure && !p.effect(n)
		_, literal := n.(*ast.FuncLit)
		return pure && !literal
	})
	return pure
}

// effect reports whether n itself, operands aside, may change something.
func (p *Package) effect(n ast.Node) bool {
	switch n := n.(type) {
	case *ast.UnaryExpr:
		return n.Op == token.ARROW
	case *ast.CallExpr:
		return !p.Info.Types[n.Fun].IsType() && !p.pureCall(n)
	}
	return false
}

// pureCall reports whether call is of a builtin or standard function that
// computes its result from its arguments and does nothing else.
func (p *Package) pureCall(call *ast.CallExpr) bool {
	switch callee := typeutil.Callee(p.Info, call).(type) {
	case *types.Builtin:
		return slices.Contains([]string{"len", "cap", "min", "max", "make", "new", "real", "imag", "complex"}, callee.Name())
	case *types.Func:
		behaviour := effects.Standard(callee)
		if recv := callee.Signature().Recv(); !behaviour.Computes() || recv != nil && effects.HoldsCode(recv.Type()) {
			return false
		}
		return !slices.ContainsFunc(call.Args, func(arg ast.Expr) bool {
			// fmt.Sprint(x) runs the String method of x, if it is of a type that can have one.
			_, basic := types.Unalias(p.Info.TypeOf(arg)).(*types.Basic)
			return !basic && len(behaviour.Calls) > 0 || effects.HoldsCode(p.Info.TypeOf(arg))
		})
	}
	return false
}

// EffectAfter reports whether the statement that holds c evaluates something
// impure to the right of c. The language does not order a plain read of a
// variable against such a call, so a rewrite must not move the read into or
// out of a call.
func (p *Package) EffectAfter(c inspector.Cursor) bool {
	for ; ; c = c.Parent() {
		if _, ok := c.Node().(ast.Expr); !ok {
			return false
		}
		if binary, ok := c.Parent().Node().(*ast.BinaryExpr); ok && (binary.Op == token.LAND || binary.Op == token.LOR) {
			continue
		}
		for next, ok := c.NextSibling(); ok; next, ok = next.NextSibling() {
			if _, ok := next.Node().(ast.Expr); ok && !p.Pure(next.Node()) {
				return true
			}
		}
	}
}

// Leaves reports whether control never passes from stmt to the next statement.
func (p *Package) Leaves(stmt inspector.Cursor) bool { return p.leaves(stmt, 0) }

func (p *Package) leaves(stmt inspector.Cursor, depth int) bool {
	switch n := stmt.Node().(type) {
	case *ast.ReturnStmt, *ast.BranchStmt:
		return true
	case *ast.BlockStmt, *ast.CaseClause:
		last, ok := stmt.LastChild()
		return ok && p.leaves(last, depth)
	case *ast.IfStmt:
		return n.Else != nil && p.leaves(stmt.Child(n.Body), depth) && p.leaves(stmt.Child(n.Else), depth)
	case *ast.ExprStmt:
		name := p.Callee(n.X)
		if name == "panic" || p.neverReturns(n.X) {
			return true
		}
		const maxWrappers = 3 // also ends a recursion
		if name != "" && depth < maxWrappers {
			fn, ok := p.Called(stmt.Child(n.X).Unparen())
			return ok && !Has(fn, (*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil), (*ast.DeferStmt)(nil)) && p.leaves(Body(fn), depth+1)
		}
	}
	return false
}

// neverReturns reports whether e calls a standard function such as os.Exit or log.Panic.
func (p *Package) neverReturns(e ast.Expr) bool {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok {
		return false
	}
	callee := typeutil.StaticCallee(p.Info, call)
	return callee != nil && effects.Standard(callee).Stops()
}

// Destination returns the loop, switch or select that a break or continue
// refers to. The result is not valid for a goto.
func Destination(branch inspector.Cursor) inspector.Cursor {
	n := branch.Node().(*ast.BranchStmt)
	if n.Tok == token.GOTO {
		return inspector.Cursor{}
	}
	for c := range branch.Enclosing() {
		if n.Label != nil {
			if labeled, ok := c.Parent().Node().(*ast.LabeledStmt); ok && labeled.Label.Name == n.Label.Name {
				return c
			}
			continue
		}
		switch c.Node().(type) {
		case *ast.ForStmt, *ast.RangeStmt:
			return c
		case *ast.SwitchStmt, *ast.TypeSwitchStmt, *ast.SelectStmt:
			if n.Tok != token.CONTINUE {
				return c
			}
		}
	}
	return inspector.Cursor{}
}

// Jumps returns the statements within c that return from c's function, or that
// branch to a statement that is not strictly within c.
func Jumps(c inspector.Cursor) []inspector.Cursor {
	var jumps []inspector.Cursor
	for jump := range c.Preorder((*ast.ReturnStmt)(nil), (*ast.BranchStmt)(nil)) {
		if Func(jump) != Func(c) {
			continue
		}
		if _, ok := jump.Node().(*ast.BranchStmt); ok {
			if to := Destination(jump); to.Valid() && to != c && c.Contains(to) {
				continue
			}
		}
		jumps = append(jumps, jump)
	}
	return jumps
}

// HasGoto reports whether the declaration that holds c has a goto, which can
// make a loop, or skip a statement, where the syntax shows neither.
func HasGoto(c inspector.Cursor) bool {
	for branch := range Decl(c).Preorder((*ast.BranchStmt)(nil)) {
		if branch.Node().(*ast.BranchStmt).Tok == token.GOTO {
			return true
		}
	}
	return false
}

// Labeled returns a statement with its labels.
func Labeled(stmt inspector.Cursor) inspector.Cursor {
	for stmt.ParentEdgeKind() == edge.LabeledStmt_Stmt {
		stmt = stmt.Parent()
	}
	return stmt
}

// Same reports whether two pure expressions are spelled alike and name the same things.
func (p *Package) Same(a, b ast.Expr) bool {
	return types.ExprString(a) == types.ExprString(b) && p.Pure(a) && slices.Equal(p.Objects(a), p.Objects(b))
}

// Objects returns what the identifiers in n refer to, in source order.
func (p *Package) Objects(n ast.Node) []types.Object {
	var objects []types.Object
	for n := range ast.Preorder(n) {
		if id, ok := n.(*ast.Ident); ok && p.Info.ObjectOf(id) != nil {
			objects = append(objects, p.Info.ObjectOf(id))
		}
	}
	return objects
}
