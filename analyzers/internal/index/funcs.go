package index

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"
)

// Signature returns the type of the function declaration or literal at fn.
func (p *Package) Signature(fn inspector.Cursor) *types.Signature {
	if decl, ok := fn.Node().(*ast.FuncDecl); ok {
		return p.Info.Defs[decl.Name].Type().(*types.Signature)
	}
	return p.TypeOf(fn).(*types.Signature)
}

// Body returns the body of the function declaration or literal at fn.
func Body(fn inspector.Cursor) inspector.Cursor {
	body, _ := fn.LastChild()
	return body
}

// Source returns the declaration of fn, if this package has it in Go and every
// build of the code at user would call the same one.
func (p *Package) Source(fn *types.Func, user ast.Node) (inspector.Cursor, bool) {
	def, ok := p.Def(fn)
	if !ok || !p.Portable(fn, user.Pos()) {
		return inspector.Cursor{}, false
	}
	decl, ok := def.Parent().Node().(*ast.FuncDecl)
	return def.Parent(), ok && decl.Body != nil
}

// Called returns the declaration or literal of this package that call runs:
// a function, a concrete method, or a closure in a variable that never changes.
func (p *Package) Called(call inspector.Cursor) (inspector.Cursor, bool) {
	n := call.Node().(*ast.CallExpr)
	if fn := typeutil.StaticCallee(p.Info, n); fn != nil && p.Callee(n) != "" {
		return p.Source(fn, n)
	}
	fun := call.ChildAt(edge.CallExpr_Fun, -1).Unparen()
	if d, ok := p.Declaration(p.Var(fun.Node())); ok && d.Value.Valid() && p.Fixed(d.Var) {
		fun = d.Value
	}
	_, ok := fun.Node().(*ast.FuncLit)
	return fun, ok
}

// Callees returns every function that call may run, or nil unless all are in this package.
func (p *Package) Callees(call inspector.Cursor) []inspector.Cursor {
	if fn, ok := p.Called(call); ok {
		return []inspector.Cursor{fn}
	}
	if targets, ok := p.Targets(call.Node().(*ast.CallExpr).Fun); ok {
		return targets
	}
	return nil
}

// Targets returns every function that the expression at fun may stand for, if
// all are in this package. It sees through variables, parameters, fields and
// tables of functions.
func (p *Package) Targets(fun ast.Expr) ([]inspector.Cursor, bool) { return p.targets(fun, 0) }

func (p *Package) targets(fun ast.Expr, depth int) (targets []inspector.Cursor, all bool) {
	if literal, ok := ast.Unparen(fun).(*ast.FuncLit); ok {
		c, ok := p.Root.FindByPos(literal.Pos(), literal.End())
		return []inspector.Cursor{c}, ok && c.Node() == literal
	}
	if entry, ok := ast.Unparen(fun).(*ast.IndexExpr); ok && p.Var(entry.X) != nil {
		return p.targetsOf(p.entries(p.Var(entry.X)), depth)
	}
	switch callee := typeutil.Callee(p.Info, &ast.CallExpr{Fun: fun}).(type) {
	case *types.Func:
		source, ok := p.Source(callee, fun)
		return []inspector.Cursor{source}, ok
	case *types.Var:
		if values, all := p.Stores(callee); all {
			return p.targetsOf(values, depth)
		}
	}
	return nil, false
}

func (p *Package) targetsOf(values []ast.Expr, depth int) (targets []inspector.Cursor, all bool) {
	const maxHops = 4
	if depth == maxHops {
		return nil, false
	}
	for _, value := range values {
		more, ok := p.targets(value, depth+1)
		if !ok {
			return nil, false
		}
		targets = append(targets, more...)
	}
	return targets, len(targets) > 0
}

// entries returns the elements of a map or slice that is given one literal and is only indexed.
func (p *Package) entries(table *types.Var) (values []ast.Expr) {
	stores, all := p.Stores(table)
	if !all || len(stores) != 1 || slices.ContainsFunc(p.Uses(table), func(use inspector.Cursor) bool {
		return use.ParentEdgeKind() != edge.IndexExpr_X || p.Access(use.Parent()) != Read
	}) {
		return nil
	}
	if literal, ok := stores[0].(*ast.CompositeLit); ok {
		for _, elt := range literal.Elts {
			if entry, ok := elt.(*ast.KeyValueExpr); ok {
				elt = entry.Value
			}
			values = append(values, elt)
		}
	}
	return values
}

// Callers returns the calls of the function declaration or literal at fn. The
// result is false if it may also be called in other ways, tests aside.
func (p *Package) Callers(fn inspector.Cursor) (calls []inspector.Cursor, all bool) {
	var obj types.Object
	if decl, ok := fn.Node().(*ast.FuncDecl); ok {
		obj = p.Info.Defs[decl.Name]
		all = p.Internal(obj) && (decl.Recv == nil || !obj.Exported() && !p.inInterface(obj.Name()))
	} else if v := p.TargetVar(fn); v != nil {
		obj, all = v, p.Fixed(v)
	} else {
		return nil, false
	}
	for _, use := range p.Uses(obj) {
		if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
			use = use.Parent()
		}
		if use.ParentEdgeKind() == edge.CallExpr_Fun {
			if called, ok := p.Called(use.Parent()); ok && called == fn {
				calls = append(calls, use.Parent())
				continue
			}
		}
		all = false
	}
	return calls, all
}

func (p *Package) inInterface(method string) bool {
	for _, fn := range p.methods[method] {
		if types.IsInterface(fn.Signature().Recv().Type()) {
			return true
		}
	}
	return false
}

// Methods returns the declarations of this package's methods with a name: what
// a call through an interface may run here.
func (p *Package) Methods(name string) []inspector.Cursor {
	var decls []inspector.Cursor
	for _, fn := range p.methods[name] {
		def, _ := p.Def(fn)
		if decl, ok := def.Parent().Node().(*ast.FuncDecl); ok && decl.Body != nil {
			decls = append(decls, def.Parent())
		}
	}
	return decls
}

// Param returns the parameter of fn that receives the argument at arg, or nil
// if the argument is packed into a variadic slice.
func (p *Package) Param(fn, arg inspector.Cursor) *types.Var {
	sig, i := p.Signature(fn), arg.ParentEdgeIndex()
	if called, ok := p.TypeOf(arg.Parent().ChildAt(edge.CallExpr_Fun, -1)).Underlying().(*types.Signature); ok && called.Params().Len() > sig.Params().Len() {
		if i--; i < 0 {
			return sig.Recv() // of a method expression
		}
	}
	if sig.Variadic() && i >= sig.Params().Len()-1 && !arg.Parent().Node().(*ast.CallExpr).Ellipsis.IsValid() {
		return nil
	}
	return sig.Params().At(i)
}

// Conversion returns the operand of e, if e is a conversion.
func (p *Package) Conversion(e ast.Expr) (ast.Expr, bool) {
	call, ok := ast.Unparen(e).(*ast.CallExpr)
	if !ok || !p.Info.Types[call.Fun].IsType() {
		return nil, false
	}
	return call.Args[0], true
}

// Delayed reports whether call is that of a go or defer statement.
func Delayed(call inspector.Cursor) bool {
	return call.ParentEdgeKind() == edge.GoStmt_Call || call.ParentEdgeKind() == edge.DeferStmt_Call
}

// Stmt returns the statement of a block or case that holds c. The result is
// not valid for code at package level.
func Stmt(c inspector.Cursor) inspector.Cursor {
	for outer := range c.Enclosing() {
		if Listed(outer) {
			return outer
		}
	}
	return inspector.Cursor{}
}

// Child returns the child of parent that holds c, which lies within parent.
func Child(parent, c inspector.Cursor) inspector.Cursor {
	for c.Parent() != parent {
		c = c.Parent()
	}
	return c
}

// Statements returns the statements of a block or case.
func Statements(block inspector.Cursor) []inspector.Cursor {
	var list []inspector.Cursor
	for c := range block.Children() {
		if Listed(c) {
			list = append(list, c)
		}
	}
	return list
}
