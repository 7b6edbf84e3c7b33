package index

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// An Access is what one use does to a variable's own storage. Changing what
// the variable points to is a Read.
type Access int

// The kinds of access.
const (
	Read      Access = iota
	Assigned         // set as a whole, by = or :=
	Modified         // changed in place or in part
	Addressed        // by &, by slicing an array, or by calling a pointer method
)

// Access classifies the use of the variable, field or element that c denotes.
func (p *Package) Access(c inspector.Cursor) Access {
	if c.ParentEdgeKind() == edge.SelectorExpr_Sel {
		c = c.Parent()
	}
	c = Outer(c)
	parent := c.Parent()
	switch c.ParentEdgeKind() {
	case edge.AssignStmt_Lhs:
		if tok := parent.Node().(*ast.AssignStmt).Tok; tok != token.ASSIGN && tok != token.DEFINE {
			return Modified
		}
		return Assigned
	case edge.RangeStmt_Key, edge.RangeStmt_Value:
		return Assigned
	case edge.IncDecStmt_X:
		return Modified
	case edge.UnaryExpr_X:
		if parent.Node().(*ast.UnaryExpr).Op == token.AND {
			return Addressed
		}
	case edge.SliceExpr_X:
		if p.inline(c) {
			return Addressed
		}
	case edge.IndexExpr_X:
		if p.inline(c) {
			return p.partAccess(parent)
		}
	case edge.SelectorExpr_X:
		sel := p.Info.Selections[parent.Node().(*ast.SelectorExpr)]
		if sel == nil || isPointer(sel.Recv()) || types.IsInterface(sel.Recv()) {
			break
		}
		if method, ok := sel.Obj().(*types.Func); ok {
			if isPointer(method.Signature().Recv().Type()) {
				return Addressed
			}
		} else if !sel.Indirect() {
			return p.partAccess(parent)
		}
	}
	return Read
}

func (p *Package) partAccess(part inspector.Cursor) Access {
	if access := p.Access(part); access != Assigned {
		return access
	}
	return Modified
}

// inline reports whether the value at c may hold its elements itself.
func (p *Package) inline(c inspector.Cursor) bool {
	switch Core(p.TypeOf(c)).(type) {
	case *types.Array, *types.Interface: // a type parameter may stand for an array
		return true
	}
	return false
}

func isPointer(t types.Type) bool {
	_, ok := t.Underlying().(*types.Pointer)
	return ok
}

// TypeOf returns the type of the expression at c.
func (p *Package) TypeOf(c inspector.Cursor) types.Type {
	if t := p.Info.TypeOf(c.Node().(ast.Expr)); t != nil {
		return t
	}
	return types.Typ[types.Invalid]
}

// IsLocal reports whether v is a variable, parameter or result of a function.
func IsLocal(v *types.Var) bool {
	return v != nil && !v.IsField() && v.Parent() != v.Pkg().Scope()
}

// Fixed reports whether the local variable v keeps the value it is declared with.
func (p *Package) Fixed(v *types.Var) bool {
	return IsLocal(v) && !slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool { return p.Access(use) != Read })
}

// Captured reports whether a function literal uses the local variable v from
// an enclosing function.
func (p *Package) Captured(v *types.Var) bool {
	def, ok := p.Def(v)
	return !ok || slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool { return Func(use) != Func(def) })
}

// Private reports whether v is a local variable that no call can change.
func (p *Package) Private(v *types.Var) bool {
	if !IsLocal(v) {
		return false
	}
	def, ok := p.Def(v)
	return ok && !slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool {
		access := p.Access(use)
		return access == Addressed || access != Read && Func(use) != Func(def)
	})
}

// ChangedIn reports whether code between two positions assigns to v or to part of it.
func (p *Package) ChangedIn(v types.Object, pos, end token.Pos) bool {
	return slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool {
		return pos <= use.Node().Pos() && use.Node().Pos() < end && p.Access(use) != Read
	})
}

// A Declaration is a statement that declares a variable: "v := value",
// "var v T" or "var v = value".
type Declaration struct {
	Stmt   inspector.Cursor
	Var    *types.Var
	Type   ast.Expr         // nil if left out
	Value  inspector.Cursor // not valid if left out
	Shared bool             // the statement is a group, or declares other names too
}

// Declaration finds the statement that declares the local variable v, if it
// stands in a block and declares nothing else.
func (p *Package) Declaration(v *types.Var) (Declaration, bool) {
	d, ok := p.AnyDeclaration(v)
	return d, ok && !d.Shared
}

// AnyDeclaration is like [Package.Declaration], but also finds a shared
// statement, unless v takes one of several results of a call.
func (p *Package) AnyDeclaration(v *types.Var) (Declaration, bool) {
	if !IsLocal(v) {
		return Declaration{}, false
	}
	def, ok := p.Def(v)
	if !ok {
		return Declaration{}, false
	}
	d, parent, i := Declaration{Var: v}, def.Parent(), def.ParentEdgeIndex()
	switch n := parent.Node().(type) {
	case *ast.AssignStmt:
		d.Stmt, d.Shared = parent, len(n.Lhs) > 1
		d.Value = parent.ChildAt(edge.AssignStmt_Rhs, min(i, len(n.Rhs)-1))
		return d, len(n.Lhs) == len(n.Rhs) && Listed(d.Stmt)
	case *ast.ValueSpec:
		d.Stmt, d.Type = parent.Parent().Parent(), n.Type
		d.Shared = len(n.Names) > 1 || parent.Parent().Node().(*ast.GenDecl).Lparen.IsValid()
		if len(n.Values) > 0 {
			d.Value = parent.ChildAt(edge.ValueSpec_Values, min(i, len(n.Values)-1))
		}
		return d, (len(n.Values) == 0 || len(n.Values) == len(n.Names)) && Listed(d.Stmt)
	}
	return d, false
}

// Declarations returns every [Declaration] of the package that is not shared, in source order.
func (p *Package) Declarations() []Declaration {
	var all []Declaration
	for c := range p.Root.Preorder((*ast.Ident)(nil)) {
		if v, ok := p.Info.Defs[c.Node().(*ast.Ident)].(*types.Var); ok {
			if d, ok := p.Declaration(v); ok {
				all = append(all, d)
			}
		}
	}
	return all
}

// Target returns the expression or new name that the value at c is assigned to.
// If c has several results, result picks one.
func Target(c inspector.Cursor, result int) (inspector.Cursor, bool) {
	c = Outer(c)
	switch kind, i := c.ParentEdge(); kind {
	case edge.AssignStmt_Rhs:
		if tok := c.Parent().Node().(*ast.AssignStmt).Tok; tok == token.ASSIGN || tok == token.DEFINE {
			return c.Parent().ChildAt(edge.AssignStmt_Lhs, i+result), true
		}
	case edge.ValueSpec_Values:
		return c.Parent().ChildAt(edge.ValueSpec_Names, i+result), true
	}
	return inspector.Cursor{}, false
}

// TargetVar returns the variable that the value at c is assigned to, or nil.
func (p *Package) TargetVar(c inspector.Cursor) *types.Var {
	if target, ok := Target(c, 0); ok && !IsBlank(target.Node().(ast.Expr)) {
		return p.Var(target.Node())
	}
	return nil
}

// Stores returns the expressions whose values are put in v, which is a local
// variable, a parameter or a field. The result is false if there may be others.
func (p *Package) Stores(v *types.Var) (values []ast.Expr, all bool) {
	def, ok := p.Def(v)
	if !ok {
		return nil, false
	}
	all = true
	switch v.Kind() {
	case types.ParamVar:
		values, all = p.arguments(Func(def), v)
	case types.FieldVar:
		values, all = p.positional(v), p.Internal(v)
	case types.PackageVar:
		all = p.Internal(v)
	}
	for _, c := range append([]inspector.Cursor{def}, p.Uses(v)...) {
		if c.ParentEdgeKind() == edge.SelectorExpr_Sel {
			c = c.Parent()
		}
		switch n := c.Parent().Node().(type) {
		case *ast.KeyValueExpr:
			if v.IsField() && n.Key == c.Node() {
				values = append(values, n.Value)
			}
		case *ast.ValueSpec:
			if c == def && len(n.Values) > 0 {
				values = append(values, n.Values[min(c.ParentEdgeIndex(), len(n.Values)-1)])
			}
		case *ast.AssignStmt:
			if c.ParentEdgeKind() == edge.AssignStmt_Lhs {
				values = append(values, n.Rhs[min(c.ParentEdgeIndex(), len(n.Rhs)-1)])
				all = all && p.Access(c) == Assigned
			}
		default:
			all = all && p.Access(c) == Read
		}
	}
	return values, all
}

func (p *Package) arguments(fn inspector.Cursor, param *types.Var) (values []ast.Expr, all bool) {
	if !fn.Valid() {
		return nil, false
	}
	i := slices.Index(slices.Collect(p.Signature(fn).Params().Variables()), param)
	calls, all := p.Callers(fn)
	for _, c := range calls {
		if args := c.Node().(*ast.CallExpr).Args; 0 <= i && i < len(args) {
			values = append(values, args[i])
		} else {
			all = false
		}
	}
	return values, all
}

// positional returns the values that struct literals without keys give field.
func (p *Package) positional(field *types.Var) (values []ast.Expr) {
	for c := range p.Root.Preorder((*ast.CompositeLit)(nil)) {
		for elt := range c.Children() {
			if _, keyed := elt.Node().(*ast.KeyValueExpr); !keyed && p.FieldSet(elt) == field {
				values = append(values, elt.Node().(ast.Expr))
			}
		}
	}
	return values
}

// FieldSet returns the field that c gives a value in a struct literal, or nil.
func (p *Package) FieldSet(c inspector.Cursor) *types.Var {
	switch kind, i := c.ParentEdge(); kind {
	case edge.KeyValueExpr_Value:
		if field := p.Var(c.Parent().Node().(*ast.KeyValueExpr).Key); field != nil && field.IsField() {
			return field.Origin()
		}
	case edge.CompositeLit_Elts:
		t := p.TypeOf(c.Parent())
		if ptr, ok := t.Underlying().(*types.Pointer); ok {
			t = ptr.Elem()
		}
		if s, ok := t.Underlying().(*types.Struct); ok {
			return s.Field(i).Origin()
		}
	}
	return nil
}

// Internal reports whether only this package can name obj.
func (p *Package) Internal(obj types.Object) bool {
	return obj.Pkg() == p.Types && (!obj.Exported() || p.Types.Name() == "main")
}
