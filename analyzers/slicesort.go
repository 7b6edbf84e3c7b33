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

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func sliceSortRule() *analysis.Analyzer {
	return newRule("slicesort", `sort with package slices, without reflection or interface calls

	sort.Slice(s, func(i, j int) bool { return s[i] < s[j] })    =>    slices.Sort(s)

Other orders become slices.SortFunc or SortStableFunc. The keys must be integers
or strings, since NaN has no place in an order. Unless the sort is stable, the
keys must cover the whole element, so that ties cannot be told apart.`, sliceSort)
}

func sliceSort(p *pass) {
	for _, c := range p.Calls("sort.Slice", "sort.SliceStable", "sort.Sort", "sort.Stable") {
		call := c.Node().(*ast.CallExpr)
		name := p.Callee(call)
		if c.ParentEdgeKind() != edge.ExprStmt_X {
			continue
		}
		if p.consider(call, kindSorting); !p.allows(call, "go1.21") {
			continue
		}
		var o *ordering
		if len(call.Args) == 2 {
			o = p.orderingOfFunc(c)
		} else {
			o = p.orderingOfInterface(call.Args[0])
		}
		// return s[i].score < s[j].score, where a score may be NaN
		if o == nil {
			p.decline(obstacle.Inexact, "the comparison")
			continue
		}
		slice, ok := p.Info.TypeOf(o.slice).Underlying().(*types.Slice)
		if !ok {
			p.decline(obstacle.Type, types.ExprString(o.slice))
			continue
		}
		// Another algorithm may put people of the same age in another order.
		stable := strings.HasSuffix(name, "Stable")
		if !stable && !o.covers("", slice.Elem()) {
			p.decline(obstacle.Order, "ties in "+types.ExprString(o.slice))
			continue
		}
		fix := p.editor.Fix("Sort with package slices")
		fix.Replace(call, o.spell(fix, c, slice.Elem(), stable))
		p.suggest(call, kindSorting, name+" compares and swaps through indirect calls", fix)
	}
}

func (p *pass) orderingOfFunc(c inspector.Cursor) *ordering {
	call := c.Node().(*ast.CallExpr)
	less, ok := call.Args[1].(*ast.FuncLit)
	if !ok {
		return nil
	}
	return p.ordering(call.Args[0], c.Child(less), func(e ast.Expr) bool { return p.Same(e, call.Args[0]) })
}

// orderingOfInterface reads the Less method of a slice type whose Len and Swap are the usual ones.
func (p *pass) orderingOfInterface(arg ast.Expr) *ordering {
	if p.Callee(arg) == "sort.Reverse" {
		o := p.orderingOfInterface(ast.Unparen(arg).(*ast.CallExpr).Args[0])
		if o != nil {
			for i := range o.keys {
				o.keys[i].descending = !o.keys[i].descending
			}
		}
		return o
	}
	t, slice := p.Info.TypeOf(arg), arg
	if x, ok := p.Conversion(arg); ok {
		slice = x
	}
	if name := index.TypeName(t); name == "sort.IntSlice" || name == "sort.StringSlice" {
		return &ordering{pass: p, slice: slice, keys: []sortKey{{template: element}}}
	}
	less, ok := p.lessMethod(arg)
	if !ok {
		return nil
	}
	recv := p.Signature(less).Recv()
	o := p.ordering(slice, less, func(e ast.Expr) bool { return p.Var(e) == recv })
	if o == nil || slices.ContainsFunc(o.names, func(id *ast.Ident) bool { return !p.editor.Movable(id, arg.Pos()) }) {
		return nil
	}
	return o
}

// shape spells a method's only statement with s for its receiver, and i and j for its parameters.
func (p *pass) shape(method inspector.Cursor) string {
	body, sig := index.Statements(index.Body(method)), p.Signature(method)
	if len(body) != 1 {
		return ""
	}
	renames := map[*types.Var]string{sig.Recv(): "s"}
	for i := range sig.Params().Len() {
		renames[sig.Params().At(i)] = string(rune('i' + i))
	}
	list := func(exprs []ast.Expr) string {
		var texts []string
		for _, e := range exprs {
			text, _ := respell(e, func(e ast.Expr) string { return renames[p.Var(e)] })
			texts = append(texts, text)
		}
		return strings.Join(texts, ", ")
	}
	switch n := body[0].Node().(type) {
	case *ast.ReturnStmt:
		return "return " + list(n.Results)
	case *ast.AssignStmt:
		return list(n.Lhs) + " " + n.Tok.String() + " " + list(n.Rhs)
	}
	return ""
}

func (o *ordering) spell(fix *edit.Fix, call inspector.Cursor, elem types.Type, stable bool) string {
	pos, slice := call.Node().Pos(), fix.Text(o.slice)
	if o.keys[0] == (sortKey{template: element}) {
		return fix.Import(pos, "slices", "Sort") + "(" + slice + ")"
	}
	var taken []string
	for _, id := range o.names {
		taken = append(taken, id.Name)
	}
	free := []string{"a", "b"}
	clash := func(name string) bool { return slices.Contains(taken, name) }
	if slices.ContainsFunc(free, clash) {
		if free = []string{"x", "y"}; slices.ContainsFunc(free, clash) {
			fix.Decline(obstacle.Shadowed, "x")
		}
	}
	var body strings.Builder
	for i, key := range o.keys {
		a, b := free[0], free[1]
		if key.descending {
			a, b = b, a
		}
		compare := fmt.Sprintf("%s(%s, %s)", fix.Import(pos, "cmp", "Compare"), strings.ReplaceAll(key.template, element, a), strings.ReplaceAll(key.template, element, b))
		if i < len(o.keys)-1 {
			fmt.Fprintf(&body, "if c := %s; c != 0 {\nreturn c\n}\n", compare)
		} else {
			fmt.Fprintf(&body, "return %s\n", compare)
		}
	}
	function := "SortFunc"
	if stable {
		function = "SortStableFunc"
	}
	return fmt.Sprintf("%s(%s, func(%s, %s %s) %s {\n%s})", fix.Import(pos, "slices", function), slice, free[0], free[1], fix.Type(pos, elem), fix.Builtin(pos, "int"), &body)
}
