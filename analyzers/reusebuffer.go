package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func reuseBufferRule() *analysis.Analyzer {
	return newRule("reusebuffer", `reuse a loop's scratch slice, map or buffer

	for … {                         buf := make([]byte, size)
		buf := make([]byte, size)   =>  for … {
		                                    clear(buf)

Each iteration still starts with the same contents. No reference to the memory
may outlive the iteration, callees included, and nothing may look at its
capacity or ask whether it is nil.`, reuseBuffer)
}

// maxStackBytes is the largest make of a constant size that the compiler keeps on the stack.
const maxStackBytes = 64 << 10

// A scratch is a variable that is being moved out of a loop.
type scratch struct {
	*pass
	v           *types.Var
	stmt, value inspector.Cursor
	fix         *edit.Fix
	loop        inspector.Cursor
}

func reuseBuffer(p *pass) {
	for _, d := range p.Declarations() {
		var loops []inspector.Cursor
		for loop := index.Loop(d.Stmt); loop.Valid(); loop = index.Loop(loop) {
			loops = append(loops, loop)
		}
		for _, loop := range slices.Backward(loops) { // as far out as it can go
			s := scratch{p, d.Var, d.Stmt, d.Value, p.editor.Fix("Reuse %s across iterations", d.Var.Name()), loop}
			if !s.allocates() {
				break
			}
			if p.consider(d.Stmt.Node(), kindAllocation, s.cost()...); s.hoist() {
				p.suggest(d.Stmt.Node(), kindAllocation, d.Var.Name()+" is allocated anew in every iteration", s.fix, s.cost()...)
				break
			}
		}
	}
}

// allocates reports whether the variable starts as new memory of a kind that can be emptied.
func (s scratch) allocates() bool {
	switch s.v.Type().Underlying().(type) {
	case *types.Slice:
		return !s.value.Valid() || s.madeType(s.value) != nil
	case *types.Array:
		return !s.value.Valid() && alias.Of(s.Package, s.v)&alias.Dispatched != 0
	case *types.Map:
		return s.value.Valid() && s.emptyType(s.value.Node()) != nil
	}
	if !s.value.Valid() {
		return index.TypeName(s.v.Type()) == "bytes.Buffer"
	}
	return index.TypeName(pointed(s.v.Type())) == "bytes.Buffer" &&
		slices.Contains([]string{"bytes.Buffer{}", "&bytes.Buffer{}", "new(bytes.Buffer)"}, s.fix.Text(s.value.Node()))
}

func (s scratch) hoist() bool {
	var outside, inside string
	switch t := s.v.Type().Underlying().(type) {
	case *types.Slice:
		outside, inside = s.slice(t.Elem())
	case *types.Array:
		inside = s.array()
	case *types.Map:
		inside = s.table()
	default:
		inside = s.buffer()
	}
	if inside == "" || !index.Listed(index.Labeled(s.loop)) {
		return false
	}
	if !s.hoistable() {
		return s.decline(obstacle.Shadowed, s.v.Name())
	}
	if outside == "" {
		// for … { type row []int; var r row }
		if !s.editor.Movable(s.stmt.Node(), s.loop.Node().Pos()) {
			return s.decline(obstacle.Shadowed, s.v.Name())
		}
		outside = s.fix.Text(s.stmt.Node())
	}
	s.fix.InsertBefore(index.Labeled(s.loop), outside)
	s.fix.Replace(s.stmt.Node(), inside)
	return true
}

// array handles an array that lives on the heap because an interface method is given a slice of it.
func (s scratch) array() string {
	if !s.lacks(alias.Of(s.Package, s.v), alias.Escapes|alias.Replaced, s.v.Name()) {
		return ""
	}
	return s.v.Name() + " = " + s.fix.Zero(s.stmt.Node().Pos(), s.v.Type())
}

// hoistable reports whether the name is free in the wider scope.
func (s scratch) hoistable() bool {
	for c := range index.Labeled(s.loop).Parent().Preorder((*ast.Ident)(nil)) {
		id := c.Node().(*ast.Ident)
		obj := s.Info.ObjectOf(id)
		if id.Name != s.v.Name() || obj == s.v || obj == nil || obj.Parent() == nil {
			continue
		}
		// A variable of that name within another statement's own scope is no obstacle.
		if def, ok := s.Def(obj); !ok || s.loop.Contains(c) || !index.Labeled(s.loop).Parent().Contains(def) || obj.Parent() == s.outerScope() {
			return false
		}
	}
	return s.outerScope().Lookup(s.v.Name()) == nil && s.fix.Claim(index.Labeled(s.loop).Parent(), s.v.Name())
}

func (s scratch) outerScope() *types.Scope { return s.Info.Scopes[s.loop.Node()].Parent() }

// cost is the declaration, and the statements that may grow the variable.
func (s scratch) cost() []ast.Node {
	nodes := []ast.Node{s.stmt.Node()}
	for _, use := range s.Uses(s.v) {
		parent := use.Parent()
		if use.ParentEdgeKind() == edge.AssignStmt_Lhs || use.ParentEdgeKind() == edge.SelectorExpr_X ||
			use.ParentEdgeKind() == edge.IndexExpr_X && isMap(s.v.Type()) && s.Access(parent) != index.Read {
			nodes = append(nodes, parent.Node())
		}
	}
	return nodes
}

func isMap(t types.Type) bool {
	_, ok := t.Underlying().(*types.Map)
	return ok
}

// slice returns the new declaration, or "" to move the old one, and the
// statement that takes its place.
func (s scratch) slice(elem types.Type) (outside, inside string) {
	usage, name, pos := alias.Of(s.Package, s.v), s.v.Name(), s.stmt.Node().Pos()
	// all = append(all, buf)
	if !s.lacks(usage, alias.Escapes|alias.Replaced, name) {
		return "", ""
	}
	var sizes []ast.Expr
	if s.value.Valid() && s.emptyType(s.value.Node()) == nil {
		sizes = s.value.Unparen().Node().(*ast.CallExpr).Args[1:]
	}
	empty := func() string { return "var " + name + " " + s.fix.Type(s.loop.Node().Pos(), s.v.Type()) }

	if len(sizes) == 0 || s.IsInt(sizes[0], 0) {
		// buf[:8] would show what an earlier iteration left.
		if usage&alias.Appended == 0 || !s.lacks(usage, alias.Shared|alias.Stretched, name) {
			return "", ""
		}
		if len(sizes) == 2 && !s.invariant(sizes[1]) {
			// The capacity can go if nothing else depends on evaluating it.
			if s.Callee(sizes[1]) != "len" || !s.Stable(sizes[1]) || len(s.Uses(s.Var(sizes[1].(*ast.CallExpr).Args[0]))) < 2 {
				s.decline(obstacle.UnknownCount, name)
				return "", ""
			}
			outside = empty()
		} else if len(sizes) == 2 && s.onStack(sizes[1], elem, usage) {
			return "", ""
		}
		return outside, name + " = " + name + "[:0]"
	}

	if s.onStack(sizes[0], elem, usage) {
		return "", ""
	}
	// buf := make([]T, n); buf = append(buf, x) is longer the next time.
	if len(sizes) > 1 || usage&alias.Appended != 0 {
		s.decline(obstacle.Capacity, name)
		return "", ""
	}
	if s.invariant(sizes[0]) {
		if s.Allows(pos, "go1.21") {
			return "", s.fix.Builtin(pos, "clear") + "(" + name + ")"
		}
		i := s.fix.Local(s.stmt, "i", "j", "k")
		return "", fmt.Sprintf("for %s := range %s {\n%[2]s[%[1]s] = %[3]s\n}", i, name, s.fix.Zero(pos, elem))
	}
	// The compiler turns this append into growing and clearing, with no temporary.
	if !s.lacks(usage, alias.Stretched|alias.Shared, name) || slices.Contains(names(s.Objects(sizes[0])), name) {
		return "", ""
	}
	return empty(), fmt.Sprintf("%s = %s(%[1]s[:0], %[3]s...)", name, s.fix.Builtin(pos, "append"), s.fix.Text(s.value.Node()))
}

// invariant reports whether a size is the same, and valid, before the loop.
func (s scratch) invariant(size ast.Expr) bool {
	_, constant := s.Int(size)
	return (constant || s.isLength(size)) && s.Stable(size) && s.sameAt(size, s.loop.Node().Pos(), s.loop.Node().End())
}

func (s scratch) onStack(size ast.Expr, elem types.Type, usage alias.Usage) bool {
	n, constant := s.Int(size)
	return constant && n*s.Sizeof(elem) <= maxStackBytes && usage&alias.Dispatched == 0
}

func (s scratch) table() string {
	pos := s.stmt.Node().Pos()
	usage := alias.Of(s.Package, s.v)
	if !s.lacks(usage, ^(alias.Shared | alias.Written), s.v.Name()) {
		return ""
	}
	if usage&alias.Written == 0 || !s.allows(s.stmt.Node(), "go1.21") {
		return ""
	}
	return s.fix.Builtin(pos, "clear") + "(" + s.v.Name() + ")"
}

// buffer handles a bytes.Buffer. A strings.Builder has nothing to reuse: Reset drops its memory.
func (s scratch) buffer() string {
	if s.Captured(s.v) {
		s.decline(obstacle.Captured, s.v.Name())
		return ""
	}
	for _, use := range s.Uses(s.v) {
		if use.ParentEdgeKind() == edge.UnaryExpr_X {
			use = use.Parent()
		}
		call := use.Parent()
		if use.ParentEdgeKind() == edge.SelectorExpr_X && call.ParentEdgeKind() == edge.CallExpr_Fun {
			call = call.Parent()
		} else if use.ParentEdgeKind() != edge.CallExpr_Args || use.ParentEdgeIndex() != 0 {
			s.decline(obstacle.Escapes, s.v.Name())
			return ""
		}
		switch name := strings.TrimPrefix(s.Callee(call.Node()), "(*bytes.Buffer)."); {
		case index.Delayed(call): // defer buf.WriteTo(w)
			s.decline(obstacle.Escapes, s.v.Name())
			return ""
		case name == "Bytes" && alias.OfValue(s.Package, call)&^alias.Dispatched == 0:
		case slices.Contains(strings.Fields("String Len Grow Write WriteByte WriteRune WriteString WriteTo Truncate Reset fmt.Fprint fmt.Fprintf fmt.Fprintln"), name):
		default:
			s.decline(obstacle.Escapes, s.v.Name())
			return ""
		}
	}
	return s.v.Name() + ".Reset()"
}
