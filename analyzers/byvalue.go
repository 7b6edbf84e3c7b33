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

func byValueRule() *analysis.Analyzer {
	return newRule("byvalue", `return a small struct by value, not through a new pointer

	func locate(i int) *pos {     =>    func locate(i int) pos {
		return &pos{line: i}                return pos{line: i}

A pointer that a function returns is allocated on the heap, unless the function
is inlined. Every result must be new, and every caller in view. A nil result
becomes a second result, ok, unless an error goes with it.`, byValue)
}

// A valueResult is a function whose first result is changing from *T to T.
type valueResult struct {
	*pass
	fix     *edit.Fix
	fn      inspector.Cursor
	elem    types.Type
	returns []inspector.Cursor
	cost    []ast.Node

	fallible bool // an error is the second result
	mayBeNil bool // without an error
}

func byValue(p *pass) {
	const maxBytes = 256 // a larger struct takes as long to copy as to allocate
	for fn := range p.Root.Preorder((*ast.FuncDecl)(nil)) {
		decl, results := fn.Node().(*ast.FuncDecl), p.Signature(fn).Results()
		b := &valueResult{pass: p, fn: fn, fallible: results.Len() == 2 && isError(results.At(1).Type())}
		if decl.Body == nil || results.Len() != 1 && !b.fallible || decl.Name.IsExported() && p.Types.Name() != "main" {
			continue
		}
		star, ok := decl.Type.Results.List[0].Type.(*ast.StarExpr)
		if !ok || results.At(0).Name() != "" {
			continue
		}
		b.elem, b.fix = p.Info.TypeOf(star.X), p.editor.Fix("Return the %s by value", typeNoun(p.Info.TypeOf(star)))
		calls, all := p.Callers(fn)
		if !isStruct(b.elem) || p.Sizeof(b.elem) > maxBytes || holdsLock(b.elem) || !b.findReturns() || !slices.ContainsFunc(calls, b.dropsResult) {
			continue
		}
		p.consider(decl.Name, kindAllocation, b.cost...)
		if !all {
			b.fix.Decline(obstacle.Use, decl.Name.Name)
		}
		if p.Unseen(decl.Name.Name) {
			b.fix.Decline(obstacle.Unseen, decl.Name.Name)
		}
		b.rewriteFunction(star)
		for _, call := range calls {
			b.rewriteCall(call)
		}
		p.suggest(decl.Name, kindAllocation, decl.Name.Name+" allocates a result that its callers only read", b.fix, b.cost...)
	}
}

// dropsResult reports whether a caller could keep the result on its stack.
func (b *valueResult) dropsResult(call inspector.Cursor) bool {
	fate := b.Effects.FateOf(call.Node().(ast.Expr), false)
	return !fate.Heap && !fate.Returned
}

// findReturns reports whether each result is nil, or a new struct that nothing else refers to.
func (b *valueResult) findReturns() bool {
	for _, jump := range index.Jumps(index.Body(b.fn)) {
		ret := jump.Node().(*ast.ReturnStmt)
		if len(ret.Results) != b.Signature(b.fn).Results().Len() {
			return false
		}
		b.returns = append(b.returns, jump)
		value := jump.Child(ret.Results[0])
		switch {
		case !b.Info.Types[ret.Results[0]].IsNil():
			made := b.newStruct(value)
			if made == nil {
				return false
			}
			b.cost = append(b.cost, made)
		case !b.fallible:
			b.mayBeNil = true
		case !b.isFailure(jump.Child(ret.Results[1]), 0): // return nil, nil
			return false
		}
	}
	return len(b.cost) > 0
}

// newStruct returns the allocation that the result at c points to, or nil unless only the result does.
func (b *valueResult) newStruct(c inspector.Cursor) ast.Node {
	if literalOf(index.Declaration{Value: c}).Valid() {
		return c.Node()
	}
	e := c.Node().(ast.Expr)
	address, addressed := e.(*ast.UnaryExpr)
	if addressed {
		e = address.X
	}
	d, ok := b.Declaration(b.Var(e))
	if !ok || b.Captured(d.Var) || !addressed && (!b.Fixed(d.Var) || !d.Value.Valid() || d.Type != nil || !b.isNew(d)) {
		return nil
	}
	// p := &T{}; p.self = p; remember(&p.field); defer p.finish()
	for _, use := range b.Uses(d.Var) {
		part := use
		for part.ParentEdgeKind() == edge.SelectorExpr_X && b.Var(part.Parent().Node().(*ast.SelectorExpr).Sel) != nil {
			part = part.Parent()
		}
		returned := isReturn(use.Parent()) || addressed && isReturn(use.Parent().Parent())
		if !returned && (part == use && !addressed || b.Access(part) == index.Addressed || b.Access(use) == index.Addressed) {
			return nil
		}
	}
	return d.Stmt.Node()
}

// isFailure reports whether the error at c is sure not to be nil.
func (p *pass) isFailure(c inspector.Cursor, depth int) bool {
	const maxWrappers = 3
	switch n := c.Node().(type) {
	case *ast.UnaryExpr, *ast.CompositeLit:
		return literalOf(index.Declaration{Value: c}).Valid()
	case *ast.CallExpr:
		if name := p.Callee(n); name == "errors.New" || name == "fmt.Errorf" {
			return true
		}
		fn, ok := p.Called(c)
		return ok && depth < maxWrappers && !index.Has(fn, (*ast.DeferStmt)(nil)) && !slices.ContainsFunc(index.Jumps(index.Body(fn)), func(ret inspector.Cursor) bool {
			value, ok := ret.FirstChild()
			return !ok || !p.isFailure(value, depth+1)
		})
	case *ast.SelectorExpr:
		return p.isFailure(c.Child(n.Sel), depth)
	case *ast.Ident:
		v := p.Var(n)
		if v != nil && v.Kind() == types.PackageVar { // a sentinel, such as io.EOF
			return !p.ChangedIn(v, token.NoPos, token.Pos(p.Fset.Base())) && (v.Name() == "EOF" || len(v.Name()) > 3 && edit.Join(v.Name())[:3] == "err")
		}
		for block := range c.Enclosing((*ast.BlockStmt)(nil)) {
			if tested, op := p.nilTest(block.Parent()); block.ParentEdgeKind() == edge.IfStmt_Body && v != nil && tested == v && op == token.NEQ {
				return p.Private(v) && !p.ChangedIn(v, block.Node().Pos(), n.Pos())
			}
		}
	}
	return false
}

// nilTest returns v and the operator if stmt is "if v == nil" or "if v != nil".
func (p *pass) nilTest(stmt inspector.Cursor) (*types.Var, token.Token) {
	if n, ok := stmt.Node().(*ast.IfStmt); ok {
		if test, ok := n.Cond.(*ast.BinaryExpr); ok && p.Info.Types[test.Y].IsNil() {
			return p.Var(test.X), test.Op
		}
	}
	return nil, token.ILLEGAL
}

func (b *valueResult) rewriteFunction(star *ast.StarExpr) {
	if b.mayBeNil {
		b.fix.Replace(star, "("+b.fix.Text(star.X)+", "+b.fix.Builtin(star.Pos(), "bool")+")")
	} else {
		b.fix.Replace(star, b.fix.Text(star.X))
	}
	for _, ret := range b.returns {
		value, ok := ret.Node().(*ast.ReturnStmt).Results[0], "true"
		if address, addressed := value.(*ast.UnaryExpr); addressed {
			b.fix.ReplaceRange(address.Pos(), address.X.Pos(), "")
		} else if d, declared := b.Declaration(b.Var(value)); !declared {
			ok = "false"
			b.fix.Replace(value, b.fix.Zero(value.Pos(), b.elem))
		} else if lit := literalOf(d); lit.Valid() {
			b.fix.ReplaceRange(d.Value.Node().Pos(), lit.Node().Pos(), "")
		} else {
			b.fix.Replace(d.Value.Node(), b.fix.Zero(d.Value.Node().Pos(), b.elem))
		}
		if b.mayBeNil {
			b.fix.Insert(value.End(), ", "+b.fix.Builtin(value.Pos(), ok))
		}
		// return p, p.check() copies p before or after the call.
		if b.fallible && b.EffectAfter(ret.Child(value)) && ok == "true" {
			b.fix.Decline(obstacle.Order, typeNoun(b.elem))
		}
	}
}

func (b *valueResult) rewriteCall(call inspector.Cursor) {
	v := b.TargetVar(call)
	def, _ := b.Def(v)
	switch {
	case call.ParentEdgeKind() == edge.ExprStmt_X:
	case call.ParentEdgeKind() == edge.StarExpr_X && !b.mayBeNil:
		b.fix.ReplaceRange(call.Parent().Node().Pos(), call.Node().Pos(), "")
	case call.ParentEdgeKind() == edge.SelectorExpr_X && !b.mayBeNil && b.readsField(call.Parent()):
	case !b.Fixed(v) || def.Parent() != call.Parent() || def.ParentEdgeKind() != edge.AssignStmt_Lhs: // saved = locate(n)
		b.fix.Decline(obstacle.Escapes, types.ExprString(call.Node().(ast.Expr)))
	case len(call.Parent().Node().(*ast.AssignStmt).Rhs) > 1 || call.Parent().ParentEdgeKind() == edge.ForStmt_Init:
		b.fix.Abandon()
	default:
		b.rewriteVariable(v, call.Parent())
	}
}

func (b *valueResult) readsField(sel inspector.Cursor) bool {
	return b.Var(sel.Node().(*ast.SelectorExpr).Sel) != nil && b.Access(sel) == index.Read
}

// rewriteVariable adapts the uses of a variable that stmt declares with a result.
func (b *valueResult) rewriteVariable(v *types.Var, stmt inspector.Cursor) {
	check, _ := stmt.NextSibling()
	if stmt.ParentEdgeKind() == edge.IfStmt_Init {
		check = stmt.Parent()
	}
	var tested *types.Var
	var op token.Token
	if check.Valid() {
		tested, op = b.nilTest(check)
	}
	guard := v // the variable whose test shows that there is a result
	if b.fallible {
		guard = b.Var(stmt.Node().(*ast.AssignStmt).Lhs[1])
	}
	checked := tested != nil && tested == guard
	for _, use := range b.Uses(v) {
		if checked && use.Parent().ParentEdgeKind() == edge.IfStmt_Cond && use.Parent().Parent() == check {
			b.rewriteTest(check, stmt, op)
			continue
		}
		// p, _ := find(); p.name panics where a zero struct would not.
		if (b.fallible || b.mayBeNil) && (!checked || !b.hasResultAt(use, check, (op == token.NEQ) != b.fallible)) {
			b.fix.Decline(obstacle.Nil, v.Name())
		}
		switch use.ParentEdgeKind() {
		case edge.SelectorExpr_X:
		case edge.StarExpr_X:
			b.fix.Replace(use.Parent().Node(), v.Name())
		case edge.BinaryExpr_X, edge.BinaryExpr_Y:
			b.fix.Decline(obstacle.Identity, v.Name())
		default:
			b.fix.Replace(use.Node(), "&"+v.Name())
		}
	}
}

// hasResultAt reports whether use runs only after check has found a result, which it does in its body or else outside it.
func (b *valueResult) hasResultAt(use, check inspector.Cursor, inBody bool) bool {
	body := check.Child(check.Node().(*ast.IfStmt).Body)
	if inBody {
		return body.Contains(use)
	}
	return !body.Contains(use) && (check.Contains(use) || b.Leaves(body)) && !index.HasGoto(use)
}

// rewriteTest replaces a test of the result against nil.
func (b *valueResult) rewriteTest(check, stmt inspector.Cursor, op token.Token) {
	n := check.Node().(*ast.IfStmt)
	if b.mayBeNil {
		ok := b.fix.Local(check.Parent(), "ok", "found")
		b.fix.Insert(stmt.Node().(*ast.AssignStmt).Lhs[0].End(), ", "+ok)
		b.fix.Replace(n.Cond, map[token.Token]string{token.EQL: "!"}[op]+ok)
		return
	}
	// The result is never nil, so one arm is dead.
	rest := index.Statements(check.Parent())
	rest = rest[slices.Index(rest, check)+1:]
	body := check.Child(n.Body)
	switch {
	case n.Else != nil || !index.Listed(check):
		b.fix.Abandon()
	case op == token.EQL && n.Init == nil && b.usesNoLocals(body):
		b.fix.Cut(check)
	case op == token.NEQ && b.Leaves(body) && len(rest) == 1 && b.usesNoLocals(rest[0]) && b.canUnwrap(check):
		b.fix.ReplaceRange(n.Pos(), n.Body.List[0].Pos(), "")
		if n.Init != nil {
			b.fix.Insert(n.Body.List[0].Pos(), b.fix.Text(n.Init)+"\n")
		}
		b.fix.ReplaceRange(n.Body.List[len(n.Body.List)-1].End(), rest[0].Node().End(), "")
	default:
		b.fix.Abandon()
	}
}

// usesNoLocals reports whether removing the code at c can leave no variable or import unused.
func (b *valueResult) usesNoLocals(c inspector.Cursor) bool {
	return !slices.ContainsFunc(b.Objects(c.Node()), func(obj types.Object) bool {
		v, ok := obj.(*types.Var)
		return ok && v.Kind() == types.LocalVar
	})
}

// canUnwrap reports whether the names that an if declares are free in the block around it.
func (b *valueResult) canUnwrap(check inspector.Cursor) bool {
	n := check.Node().(*ast.IfStmt)
	return !slices.ContainsFunc(slices.Concat(b.Info.Scopes[n].Names(), b.Info.Scopes[n.Body].Names()), func(name string) bool {
		return b.declaredIn(check.Parent(), name) || b.Info.Scopes[n].Lookup(name) != nil && b.Info.Scopes[n.Body].Lookup(name) != nil
	})
}
