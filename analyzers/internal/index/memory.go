package index

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
)

// MayWrite reports whether running the code at c may change an element of some
// slice or array of t. It goes by types, and follows calls within the package.
func (p *Package) MayWrite(c inspector.Cursor, t types.Type) bool {
	w := writeSearch{Package: p, elem: t, seen: map[inspector.Cursor]bool{}}
	return w.in(c)
}

// MayAssign reports whether running the code at c may change one of the given
// variables or fields.
func (p *Package) MayAssign(c inspector.Cursor, vars []types.Object) bool {
	return slices.ContainsFunc(vars, func(v types.Object) bool {
		w := writeSearch{Package: p, elem: v.Type(), named: v, seen: map[inspector.Cursor]bool{}}
		return w.in(c)
	})
}

type writeSearch struct {
	*Package
	elem  types.Type
	named types.Object // if set, the search is for this variable or field, not for elements
	seen  map[inspector.Cursor]bool
}

func (w writeSearch) in(code inspector.Cursor) bool {
	if w.seen[code] {
		return false
	}
	w.seen[code] = true
	for c := range code.Preorder() {
		switch c.ParentEdgeKind() {
		case edge.AssignStmt_Lhs, edge.IncDecStmt_X, edge.RangeStmt_Key, edge.RangeStmt_Value:
			if w.named != nil && w.assigns(c.Node().(ast.Expr)) || w.named == nil && w.stores(c.Node().(ast.Expr)) {
				return true
			}
		case edge.RangeStmt_X:
			if Blocks(w.TypeOf(c)) {
				return true
			}
		}
		switch n := c.Node().(type) {
		case *ast.SendStmt, *ast.GoStmt, *ast.UnaryExpr:
			// Another goroutine may take its turn.
			if unary, ok := n.(*ast.UnaryExpr); !ok || unary.Op == token.ARROW {
				return true
			}
		case *ast.CallExpr:
			if w.effect(n) && w.calls(c) {
				return true
			}
		}
	}
	return false
}

// Blocks reports whether ranging over a value of type t may run or wait for other code.
func Blocks(t types.Type) bool {
	switch Core(t).(type) {
	case *types.Chan, *types.Signature, *types.Interface:
		return true
	}
	return false
}

func (w writeSearch) calls(c inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	name := w.Callee(call)
	switch {
	case name == "append" || name == "copy" || name == "clear":
		return w.elementOf(w.Info.TypeOf(call.Args[0]))
	case name == "delete" || name == "panic" || name == "errors.New":
		return false
	case strings.HasPrefix(name, "(*strings.Builder)."):
		return false
	case strings.HasPrefix(name, "(*bytes.Buffer).Write") && name != "(*bytes.Buffer).WriteTo":
		return w.elementOf(types.NewSlice(types.Typ[types.Byte]))
	case strings.HasPrefix(name, "fmt.Print") || name == "fmt.Errorf":
		return slices.ContainsFunc(call.Args, w.hasMethods)
	}
	fn, ok := w.Called(c)
	return !ok || w.in(Body(fn))
}

// assigns reports whether an assignment to lhs may reach the named variable:
// directly, through a pointer, or as part of something larger.
func (w writeSearch) assigns(lhs ast.Expr) bool {
	t := w.Info.TypeOf(lhs)
	if t == nil || !holds(t, w.elem) {
		return false
	}
	if sel, ok := lhs.(*ast.SelectorExpr); ok {
		lhs = sel.Sel
	}
	v := w.Var(lhs)
	return v == nil || origin(v) == origin(w.named) || !types.Identical(t, w.elem)
}

// stores reports whether an assignment to lhs may reach an element.
func (w writeSearch) stores(lhs ast.Expr) bool {
	switch lhs := lhs.(type) {
	case *ast.ParenExpr:
		return w.stores(lhs.X)
	case *ast.StarExpr:
		return w.overlaps(w.Info.TypeOf(lhs))
	case *ast.IndexExpr:
		if _, ok := w.Info.TypeOf(lhs.X).Underlying().(*types.Array); ok {
			return w.stores(lhs.X)
		}
		return w.elementOf(w.Info.TypeOf(lhs.X))
	case *ast.SelectorExpr:
		sel := w.Info.Selections[lhs]
		if sel == nil {
			return w.stores(lhs.Sel)
		}
		if !sel.Indirect() {
			return w.stores(lhs.X)
		}
		ptr, ok := sel.Recv().Underlying().(*types.Pointer)
		return !ok || len(sel.Index()) > 1 || w.overlaps(ptr.Elem())
	case *ast.Ident:
		// A variable is an element only if it holds an array of them.
		v := w.Var(lhs)
		return v != nil && holdsArrayOf(v.Type(), w.elem)
	}
	return true
}

// elementOf reports whether the elements of a container may overlap ours.
func (w writeSearch) elementOf(container types.Type) bool {
	switch t := container.Underlying().(type) {
	case *types.Map:
		return false
	case *types.Slice:
		return holds(t.Elem(), w.elem) || holdsArrayOf(w.elem, t.Elem())
	}
	return true
}

func (w writeSearch) overlaps(t types.Type) bool { return holds(t, w.elem) || holds(w.elem, t) }

// holds reports whether a value of type outer may be, or have within it, one of type inner.
func holds(outer, inner types.Type) bool {
	return anyPart(outer, func(part types.Type) bool {
		_, generic := types.Unalias(part).(*types.TypeParam)
		return generic || types.IdenticalIgnoreTags(part.Underlying(), inner.Underlying())
	})
}

func holdsArrayOf(outer, inner types.Type) bool {
	return anyPart(outer, func(part types.Type) bool {
		array, ok := part.Underlying().(*types.Array)
		return ok && holds(array.Elem(), inner)
	})
}

// anyPart reports whether match accepts t, or a field or array element within it.
func anyPart(t types.Type, match func(types.Type) bool) bool {
	if match(t) {
		return true
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		return anyPart(t.Elem(), match)
	case *types.Struct:
		for field := range t.Fields() {
			if anyPart(field.Type(), match) {
				return true
			}
		}
	}
	return false
}

// Flat reports whether copies of a value of type t share nothing that can change.
func Flat(t types.Type) bool {
	return !anyPart(t, func(part types.Type) bool {
		switch part := part.Underlying().(type) {
		case *types.Array, *types.Struct:
			return false
		case *types.Basic:
			return part.Kind() == types.UnsafePointer
		}
		return true
	})
}

// Sizeof returns the size of t in bytes, or 0 if it depends on a type parameter.
func (p *Package) Sizeof(t types.Type) int64 {
	if anyPart(t, func(part types.Type) bool { _, ok := types.Unalias(part).(*types.TypeParam); return ok }) {
		return 0
	}
	return p.Sizes.Sizeof(t)
}
