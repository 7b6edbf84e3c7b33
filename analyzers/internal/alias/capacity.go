package alias

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// CapacityShows reports whether the package's behaviour may depend on the
// capacity of the slice in v: through cap, slicing beyond the length, or an
// append whose result may or may not share an array with a slice still in use.
// If v is a field, the caller must rule out copies made while it grows.
func CapacityShows(p *index.Package, v *types.Var) bool {
	s := capacitySearch{walker{p, v, map[*types.Var]bool{}}}
	if v.IsField() {
		s.root = nil
	}
	return s.variable(v)
}

type capacitySearch struct{ walker }

func (s capacitySearch) variable(v *types.Var) bool {
	if s.seen[v] {
		return false
	}
	s.seen[v] = true
	def, _ := s.Def(v)
	var copies, grows []inspector.Cursor
	for _, use := range s.Uses(v) {
		if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
			use = use.Parent()
		}
		if s.value(use) {
			return true
		}
		if use.ParentEdgeKind() == edge.CallExpr_Args && Appends(s.Callee(use.Parent().Node())) && use.ParentEdgeIndex() == 0 {
			grows = append(grows, use)
		} else if v == s.root && s.copies(use) {
			copies = append(copies, use)
		}
	}
	for _, grow := range grows {
		// "b := append(a, x)" is harmless if it is the only one, and nothing uses a afterwards.
		target, assigned := index.Target(grow.Parent(), 0)
		if !assigned || !s.Same(target.Node().(ast.Expr), grow.Node().(ast.Expr)) {
			if uses := s.Uses(v); v.IsField() || grow != uses[len(uses)-1] || index.Loop(grow) != index.Loop(def) {
				return true
			}
		}
		for _, c := range copies {
			if mayPrecede(c, grow, def) {
				return true
			}
		}
	}
	return v.Kind() == types.ResultVar && s.returned(index.Func(def), resultIndex(s.Signature(index.Func(def)), v))
}

// copies reports whether use may leave a second reference to the array.
func (s capacitySearch) copies(use inspector.Cursor) bool {
	if use.ParentEdgeKind() == edge.ReturnStmt_Results || use.ParentEdgeKind() == edge.BinaryExpr_X {
		return false
	}
	return OfUse(s.Package, use)&(Escapes|Shared) != 0
}

// mayPrecede reports whether a can run before b in one life of the variable declared at def.
func mayPrecede(a, b, def inspector.Cursor) bool {
	for loop := index.Loop(b); loop.Valid() && !loop.Contains(def); loop = index.Loop(loop) {
		if loop.Contains(a) {
			return true
		}
	}
	return a.Index() < b.Index() || index.HasGoto(b)
}

func resultIndex(sig *types.Signature, v *types.Var) int {
	i := 0
	for sig.Results().At(i) != v {
		i++
	}
	return i
}

func (s capacitySearch) value(c inspector.Cursor) bool {
	c = index.Outer(c)
	parent := c.Parent()
	switch c.ParentEdgeKind() {
	case edge.SliceExpr_X:
		return !s.withinLength(parent.Node().(*ast.SliceExpr)) && !s.guarded(parent) || s.value(parent)
	case edge.CallExpr_Args:
		if s.Callee(parent.Node()) == "cap" {
			return true
		}
		if fn, ok := s.Called(parent); ok && s.Param(fn, c) != nil {
			return s.variable(s.Param(fn, c))
		}
	case edge.ReturnStmt_Results:
		return s.returned(index.Func(c), c.ParentEdgeIndex())
	case edge.KeyValueExpr_Value, edge.CompositeLit_Elts:
		return s.FieldSet(c) != nil && s.variable(s.FieldSet(c))
	}
	return s.stored(c, 0)
}

// guarded reports whether the function compares a slice's high bound with its
// length, as in "if len(s) > n { s = s[:n] }" or "s[:min(n, len(s))]".
func (s capacitySearch) guarded(slice inspector.Cursor) bool {
	e := slice.Node().(*ast.SliceExpr)
	isLength := func(x ast.Expr) bool {
		return s.Callee(x) == "len" && s.Same(ast.Unparen(x).(*ast.CallExpr).Args[0], e.X)
	}
	for c := range index.Decl(slice).Preorder((*ast.BinaryExpr)(nil), (*ast.CallExpr)(nil)) {
		switch n := c.Node().(type) {
		case *ast.BinaryExpr:
			if isLength(n.X) && s.Same(n.Y, e.High) || isLength(n.Y) && s.Same(n.X, e.High) {
				return true
			}
		case *ast.CallExpr:
			if n == e.High && s.Callee(n) == "min" && len(n.Args) == 2 && (isLength(n.Args[0]) || isLength(n.Args[1])) {
				return true
			}
		}
	}
	return false
}

func (s capacitySearch) stored(c inspector.Cursor, result int) bool {
	target, ok := index.Target(c, result)
	if !ok {
		return false
	}
	n := target.Node()
	if sel, ok := n.(*ast.SelectorExpr); ok {
		n = sel.Sel
	}
	v := s.Var(n)
	if v == nil {
		return false
	}
	_, here := s.Def(v)
	return here && s.variable(v.Origin())
}

func (s capacitySearch) returned(fn inspector.Cursor, result int) bool {
	// The signature's own variable marks the result as seen, which ends a recursion.
	results := s.Signature(fn).Results()
	if v := results.At(result); v.Name() == "" {
		if s.seen[v] {
			return false
		}
		s.seen[v] = true
	} else if !s.seen[v] {
		return s.variable(v)
	}
	calls, _ := s.Callers(fn)
	for _, call := range calls {
		if results.Len() == 1 && !fn.Contains(call) && s.value(call) || s.stored(call, result) {
			return true
		}
	}
	return false
}

// Sole reports whether no other slice can refer to v's array when stmt runs.
// The variable must start with an array of its own, and stmt's own uses are left out.
func Sole(p *index.Package, v *types.Var, stmt inspector.Cursor) bool {
	d, ok := p.Declaration(v)
	if !ok || p.Captured(v) || !p.Private(v) {
		return false
	}
	if d.Value.Valid() {
		if _, literal := d.Value.Node().(*ast.CompositeLit); !literal && p.Callee(d.Value.Node()) != "make" {
			return false
		}
	}
	for _, use := range p.Uses(v) {
		if stmt.Contains(use) || use.ParentEdgeKind() == edge.ReturnStmt_Results || !mayPrecede(use, stmt, d.Stmt) {
			continue
		}
		if OfUse(p, use)&(Escapes|Shared|Replaced) != 0 {
			return false
		}
	}
	return true
}
