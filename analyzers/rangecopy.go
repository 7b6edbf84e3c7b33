package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func rangeCopyRule() *analysis.Analyzer {
	return newRule("rangecopy", `range over large elements by index

	for _, v := range all {    =>    for i := range all {
	                                     v := &all[i]

Ranging by value copies each element. The body must only read parts of the
copy, never change it or keep its address, and must be unable to change the
slice or any element of its type, callees included.`, rangeCopy)
}

// minCopyBytes is the element size from which a copy is more than a few moves.
const minCopyBytes = 128

func rangeCopy(p *pass) {
	for loop := range p.Root.Preorder((*ast.RangeStmt)(nil)) {
		n := loop.Node().(*ast.RangeStmt)
		v := p.Var(n.Value)
		if v == nil || n.Tok != token.DEFINE || p.Sizeof(v.Type()) < minCopyBytes || len(p.Uses(v)) == 0 {
			continue
		}
		header := &ast.BadExpr{From: n.Pos(), To: n.X.End()}
		if p.consider(header, kindCompute); !p.readsInPlace(loop, v) {
			continue
		}
		fix := p.editor.Fix("Range by index and point at each element")
		key := p.Var(n.Key)
		var i string
		if index.IsBlank(n.Key) {
			i = fix.Local(loop, "i", "j", "k", "index")
		} else {
			i = key.Name()
		}
		// The new variable shares its scope with the body's own.
		if p.Info.Scopes[n.Body].Lookup(v.Name()) != nil || slices.Contains(names(p.Objects(n.X)), i) {
			p.decline(obstacle.Shadowed, v.Name())
			continue
		}
		fix.ReplaceRange(n.Key.Pos(), n.Value.End(), i)
		fix.Prepend(index.Body(loop), fmt.Sprintf("%s := &%s[%s]", v.Name(), fix.Operand(n.X), i))
		p.suggest(header, kindCompute, fmt.Sprintf("each iteration copies %d bytes into %s", p.Sizeof(v.Type()), v.Name()), fix)
	}
}

// readsInPlace reports whether a pointer to the element would do for the loop's copy v.
func (p *pass) readsInPlace(loop inspector.Cursor, v *types.Var) bool {
	n, body := loop.Node().(*ast.RangeStmt), index.Body(loop)
	switch p.Info.TypeOf(n.X).Underlying().(type) {
	case *types.Slice, *types.Pointer:
	case *types.Array:
		if !p.Info.Types[n.X].Addressable() {
			return p.decline(obstacle.Type, types.ExprString(n.X))
		}
	default:
		return p.decline(obstacle.Type, types.ExprString(n.X))
	}
	// v.count++
	if !p.Fixed(v) {
		return p.decline(obstacle.Written, v.Name())
	}
	// defer func() { use(v.name) }()
	if p.Captured(v) {
		return p.decline(obstacle.Captured, v.Name())
	}
	// all[i].name = ""; use(v.name)
	if p.Effects.MayWrite(body.Node(), v.Type()) {
		return p.decline(obstacle.Written, types.ExprString(n.X))
	}
	// all = nil
	if !p.keepsSlice(n.X, body) {
		return p.decline(obstacle.Written, types.ExprString(n.X))
	}
	// use(v) needs the copy anyway.
	if slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool {
		return use.ParentEdgeKind() != edge.SelectorExpr_X && use.ParentEdgeKind() != edge.IndexExpr_X
	}) {
		return p.decline(obstacle.NoGain, v.Name())
	}
	return true
}

// keepsSlice reports whether x, a chain of selectors, is the same throughout body.
func (p *pass) keepsSlice(x ast.Expr, body inspector.Cursor) bool {
	if p.Stable(x) {
		return p.sameAt(x, body.Node().Pos(), body.Node().End())
	}
	for e := x; ; {
		sel, ok := e.(*ast.SelectorExpr)
		if !ok {
			return p.Var(e) != nil && !slices.ContainsFunc(p.Objects(x), func(obj types.Object) bool {
				v, ok := obj.(*types.Var)
				return ok && (p.ChangedIn(v, body.Node().Pos(), body.Node().End()) || p.Effects.MayAssign(body.Node(), v))
			})
		}
		e = sel.X
	}
}
