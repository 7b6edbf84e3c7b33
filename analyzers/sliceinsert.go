package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func sliceInsertRule() *analysis.Analyzer {
	return newRule("sliceinsert", `insert into a slice without copying its tail twice

	s = append(s[:i], append([]T{x}, s[i:]...)...)    =>    s = slices.Insert(s, i, x)
	s = append([]T{x}, s...)                          =>    s = slices.Insert(s, 0, x)

With s[i+k:] as the tail it becomes slices.Replace. That zeroes what it frees, so
where the slice may be shared, or the module is older than Go 1.21, a helper
moves the tail in the same way as the appends. Prepending in place changes the
old array, and needs a local slice whose array nothing else refers to.`, sliceInsert)
}

// A splice puts new elements in place of slice[from:to].
type splice struct {
	*pass
	call            inspector.Cursor
	slice, inserted ast.Expr
	from, to        ast.Expr // nil at the start
}

func sliceInsert(p *pass) {
	for _, c := range p.Calls("append") {
		s, ok := p.splice(c)
		if !ok || !index.Func(c).Valid() {
			continue
		}
		p.consider(c.Node(), kindAllocation)
		if !s.keepsOperands() {
			continue
		}
		fix := p.editor.Fix("Shift the elements in place")
		if s.suitsSlices() {
			s.withSlices(fix)
		} else {
			s.withHelper(fix)
		}
		p.suggest(c.Node(), kindAllocation, "the insertion allocates a temporary copy of the slice's tail", fix)
	}
}

func (p *pass) splice(c inspector.Cursor) (splice, bool) {
	call, s := c.Node().(*ast.CallExpr), splice{pass: p, call: c}
	if _, isSlice := index.Core(p.Info.TypeOf(call)).(*types.Slice); !isSlice || !call.Ellipsis.IsValid() {
		return s, false
	}
	if _, literal := call.Args[0].(*ast.CompositeLit); literal {
		s.inserted, s.slice = call.Args[0], call.Args[1]
		target, assigned := index.Target(c, 0)
		return s, assigned && index.InLoop(c) && p.Same(target.Node().(ast.Expr), s.slice)
	}
	head, _ := call.Args[0].(*ast.SliceExpr)
	inner, _ := call.Args[1].(*ast.CallExpr)
	if head == nil || inner == nil || p.Callee(inner) != "append" || !inner.Ellipsis.IsValid() {
		return s, false
	}
	tail, _ := inner.Args[1].(*ast.SliceExpr)
	if tail == nil || tail.Low == nil || tail.High != nil || head.High == nil || head.Slice3 || head.Low != nil && !p.IsInt(head.Low, 0) {
		return s, false
	}
	s.slice, s.inserted, s.from, s.to = head.X, inner.Args[0], head.High, tail.Low
	return s, p.Same(head.X, tail.X) && types.Identical(p.Info.TypeOf(call), p.Info.TypeOf(s.slice))
}

func isInt(t types.Type) bool { return types.Identical(types.Default(t), types.Typ[types.Int]) }

// elements returns the inserted elements, if a literal without keys lists them.
func (s splice) elements() []ast.Expr {
	lit, ok := s.inserted.(*ast.CompositeLit)
	if !ok || slices.ContainsFunc(lit.Elts, isKeyed) {
		return nil
	}
	return lit.Elts
}

// keepsOperands reports whether the operands would have the same values in one call.
func (s splice) keepsOperands() bool {
	for _, bound := range []ast.Expr{s.from, s.to} {
		if bound != nil && !isInt(s.Info.TypeOf(bound)) {
			return s.decline(obstacle.Type, types.ExprString(bound))
		}
		if bound != nil && !s.Pure(bound) {
			return s.decline(obstacle.Effects, types.ExprString(bound))
		}
	}
	// A call among the elements could change the slice.
	undisturbed := s.Stable(s.slice) && (s.from == nil || s.Stable(s.from) && s.Stable(s.to)) && s.isSole()
	if !s.Pure(s.inserted) && !undisturbed {
		return s.decline(obstacle.Effects, "an inserted element")
	}
	if s.from != nil {
		return true
	}
	// all = append(all, s) keeps the old array, which prepending in place would change.
	if !s.isSole() {
		return s.decline(obstacle.Aliased, types.ExprString(s.slice))
	}
	if alias.CapacityShows(s.Package, s.Var(s.slice)) {
		return s.decline(obstacle.Capacity, types.ExprString(s.slice))
	}
	return true
}

// isSole reports whether the result is assigned to the slice, whose array nothing else refers to.
func (s splice) isSole() bool {
	v := s.Var(s.slice)
	return v != nil && s.TargetVar(s.call) == v && alias.Sole(s.Package, v, s.call.Parent())
}

// removed returns how many elements go, if that is a constant.
func (s splice) removed() (int64, bool) {
	if s.from == nil || s.Same(s.from, s.to) {
		return 0, true
	}
	if sum, ok := s.to.(*ast.BinaryExpr); ok && sum.Op == token.ADD && s.Same(sum.X, s.from) {
		n, ok := s.Int(sum.Y)
		return n, ok && n > 0
	}
	return 0, false
}

// suitsSlices reports whether package slices does the same. Replace panics if to
// is less than from, and zeroes the end of a slice that shrinks.
func (s splice) suitsSlices() bool {
	removed, known := s.removed()
	return known && len(s.elements()) > 0 && (removed <= int64(len(s.elements())) || s.isSole()) &&
		(s.from == nil || s.Allows(s.call.Node().Pos(), "go1.21"))
}

func (s splice) withSlices(fix *edit.Fix) {
	pos := s.call.Node().Pos()
	fix.Require(pos, "go1.21")
	function, args := "Insert", []string{fix.Text(ast.Unparen(s.slice)), "0"}
	if s.from != nil {
		args[1] = fix.Text(s.from)
	}
	if removed, _ := s.removed(); removed > 0 {
		function, args = "Replace", append(args, fix.Text(s.to))
	}
	for _, elt := range s.elements() {
		text := fix.Text(elt)
		if lit, ok := elt.(*ast.CompositeLit); ok && lit.Type == nil {
			text = strings.Replace(fix.Type(pos, s.Info.TypeOf(lit)), "*", "&", 1) + text
		}
		args = append(args, text)
	}
	fix.Replace(s.call.Node(), fix.Import(pos, "slices", function)+"("+strings.Join(args, ", ")+")")
}

func (s splice) withHelper(fix *edit.Fix) {
	if s.from == nil {
		fix.Abandon()
		return
	}
	// append(more, s[i:]...) writes into the spare capacity of more, and copies it before s changes.
	if _, literal := s.inserted.(*ast.CompositeLit); !literal && !s.isFreshVariadic(s.inserted) {
		fix.Assume("%s shares no memory with %s, and nothing reads its spare capacity.", types.ExprString(s.inserted), types.ExprString(s.slice))
	}
	h := s.sliceHelper(fix, s.call, s.Info.TypeOf(s.slice), "spliceInPlace")
	helper := fix.Helper(s.call, h.name, `// $name puts v in place of s[i:j], with no temporary copy of the tail.
func $name`+h.typeParams+`(s `+h.slice+`, i, j int, v []`+h.elem+`) `+h.slice+` {
	head, tail := s[:i], s[j:]
	n := i + len(v) + len(tail)
	if n > cap(s) {
		s = append(head, make([]`+h.elem+`, n-i)...)
	}
	s = s[:n]
	copy(s[i+len(v):], tail)
	copy(s[i:], v)
	return s
}`)
	fix.Replace(s.call.Node(), fmt.Sprintf("%s(%s, %s, %s, %s)", helper, fix.Text(ast.Unparen(s.slice)), fix.Text(s.from), fix.Text(s.to), fix.Text(s.inserted)))
}

// A sliceHelper holds the words for the declaration of a helper that works on a slice.
type sliceHelper struct{ name, typeParams, slice, elem string }

// sliceHelper makes the helper generic, or for the type t alone if the module is too old for that.
func (p *pass) sliceHelper(fix *edit.Fix, user inspector.Cursor, t types.Type, name string) sliceHelper {
	pos := p.File(user.Node().Pos()).Name.Pos()
	if p.Allows(pos, "go1.18") {
		return sliceHelper{name, "[S ~[]E, E any]", "S", "E"}
	}
	slice, elem := fix.Type(pos, t), fix.Type(pos, t.Underlying().(*types.Slice).Elem())
	return sliceHelper{edit.Join(name, strings.Trim(slice[strings.LastIndexAny(slice, "]*.")+1:], "{}")), "", slice, elem}
}

// isFreshVariadic reports whether x is a variadic parameter to which every caller passes single values.
func (s splice) isFreshVariadic(x ast.Expr) bool {
	fn, v := index.Func(s.call), s.Var(x)
	params := s.Signature(fn).Params()
	if !s.Signature(fn).Variadic() || v != params.At(params.Len()-1) || !s.Fixed(v) {
		return false
	}
	calls, all := s.Callers(fn)
	return all && !slices.ContainsFunc(calls, func(c inspector.Cursor) bool { return c.Node().(*ast.CallExpr).Ellipsis.IsValid() })
}
