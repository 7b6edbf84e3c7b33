package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/index"
)

func sliceInsertRule() *analysis.Analyzer {
	return newRule("sliceinsert", `insert into a slice without copying its tail twice

	s = append(s[:i], append([]T{x}, s[i:]...)...)    =>    s = slices.Insert(s, i, x)
	s = append([]T{x}, s...)                          =>    s = slices.Insert(s, 0, x)

With s[i+k:] as the tail it becomes slices.Replace. Prepending in place changes
the old array, and Replace zeroes what it frees, so those need a local slice
whose array nothing else refers to.`, sliceInsert)
}

func sliceInsert(p *pass) {
	for _, c := range p.Calls("append") {
		call := c.Node().(*ast.CallExpr)
		slice := splicedSlice(c)
		if slice == nil || !call.Ellipsis.IsValid() || !index.Func(c).Valid() || !p.Allows(call.Pos(), "go1.21") {
			continue
		}
		s, ok := p.splice(call, slice)
		if _, isSlice := p.Info.TypeOf(slice).Underlying().(*types.Slice); !ok || !isSlice || !p.spliceable(c, slice, s) {
			continue
		}
		fix := p.editor.Fix("Shift the elements in place")
		function, args := "Insert", []string{fix.Text(slice), "0"}
		if s.from != nil {
			args[1] = fix.Text(s.from)
		}
		if s.removed > 0 {
			function, args = "Replace", append(args, fix.Text(s.to))
		}
		for _, elt := range s.inserted.Elts {
			text := fix.Text(elt)
			if lit, ok := elt.(*ast.CompositeLit); ok && lit.Type == nil {
				text = strings.Replace(fix.Type(call.Pos(), p.Info.TypeOf(lit)), "*", "&", 1) + text
			}
			args = append(args, text)
		}
		fix.Replace(call, fix.Import(call.Pos(), "slices", function)+"("+strings.Join(args, ", ")+")")
		p.suggest(call, kindAllocation, "the insertion allocates a temporary copy of the slice's tail", fix)
	}
}

// splicedSlice returns the slice that a call of append is assigned to, or the
// one whose head it returns.
func splicedSlice(c inspector.Cursor) ast.Expr {
	if target, assigned := index.Target(c, 0); assigned {
		return target.Node().(ast.Expr)
	}
	if head, ok := c.Node().(*ast.CallExpr).Args[0].(*ast.SliceExpr); ok && isReturn(c.Parent()) {
		return head.X
	}
	return nil
}

// A splice puts new elements in place of s[from:to].
type splice struct {
	from, to ast.Expr // nil at the start
	removed  int64
	inserted *ast.CompositeLit
}

func (p *pass) splice(call *ast.CallExpr, slice ast.Expr) (s splice, ok bool) {
	if s.inserted, ok = call.Args[0].(*ast.CompositeLit); ok {
		return s, p.Same(call.Args[1], slice)
	}
	head, _ := call.Args[0].(*ast.SliceExpr)
	inner, _ := call.Args[1].(*ast.CallExpr)
	if head == nil || inner == nil || p.Callee(inner) != "append" || !inner.Ellipsis.IsValid() {
		return s, false
	}
	tail, _ := inner.Args[1].(*ast.SliceExpr)
	s.inserted, _ = inner.Args[0].(*ast.CompositeLit)
	if tail == nil || s.inserted == nil || !p.Same(head.X, slice) || !p.Same(tail.X, slice) || head.Slice3 ||
		head.High == nil || head.Low != nil && !p.IsInt(head.Low, 0) || tail.Low == nil || tail.High != nil {
		return s, false
	}
	s.from, s.to = head.High, tail.Low
	// Replace panics if to is less than from, which the appends allow.
	if sum, ok := s.to.(*ast.BinaryExpr); ok && sum.Op == token.ADD && p.Same(sum.X, s.from) {
		s.removed, ok = p.Int(sum.Y)
		return s, ok && s.removed > 0 && isInt(p.Info.TypeOf(s.from))
	}
	return s, p.Same(s.from, s.to) && isInt(p.Info.TypeOf(s.from))
}

func isInt(t types.Type) bool { return types.Identical(types.Default(t), types.Typ[types.Int]) }

func (p *pass) spliceable(c inspector.Cursor, slice ast.Expr, s splice) bool {
	undisturbed := p.Stable(slice) && (s.from == nil || p.Stable(s.from)) && p.sole(c, slice) // by a call among the elements
	for _, elt := range s.inserted.Elts {
		if _, keyed := elt.(*ast.KeyValueExpr); keyed || !p.Pure(elt) && !undisturbed {
			return false
		}
	}
	if len(s.inserted.Elts) == 0 || p.Var(slice) != nil && alias.CapacityShows(p.Package, p.Var(slice)) && s.from == nil {
		return false
	}
	if s.from == nil {
		return index.InLoop(c) && p.sole(c, slice)
	}
	return s.removed <= int64(len(s.inserted.Elts)) || p.sole(c, slice)
}

func (p *pass) sole(c inspector.Cursor, slice ast.Expr) bool {
	return p.Var(slice) != nil && !isReturn(c.Parent()) && alias.Sole(p.Package, p.Var(slice), c.Parent())
}
