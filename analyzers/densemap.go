package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func denseMapRule() *analysis.Analyzer {
	return newRule("densemap", `a map whose keys are small, dense integers

Index a slice or an array instead, which needs no hashing. Decide how to mark an absent key.`, denseMap)
}

// denseMap finds maps that are filled in a loop, and whose every stored key is
// a byte, a loop's counter or the map's own length:
//
//	squares := map[int]int{}
//	for i := range n {
//		squares[i] = i * i
//	}
func denseMap(p *pass) {
	seen := map[*types.Var]bool{}
	for c := range p.Root.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil)) {
		made := c.Node().(ast.Expr)
		if lit, ok := made.(*ast.CompositeLit); ok && len(lit.Elts) > 0 || !ok && p.Callee(made) != "make" {
			continue
		}
		t, ok := p.Info.TypeOf(made).Underlying().(*types.Map)
		if !ok || !index.Is(t.Key(), types.IsInteger) {
			continue
		}
		v := p.holder(c)
		if v == nil || v.Exported() || seen[v] {
			continue
		}
		seen[v] = true
		if accesses, ok := p.denseAccesses(v, p.Sizes.Sizeof(t.Key()) == 1); ok {
			p.advise(made, kindMapAccess, fmt.Sprintf("%s is a map, but its keys are small, dense integers", v.Name()), accesses...)
		}
	}
}

func (p *pass) denseAccesses(v *types.Var, byteKeys bool) (accesses []ast.Node, dense bool) {
	for _, ref := range p.references(v) {
		if ref.ParentEdgeKind() == edge.RangeStmt_X || p.passedTo(ref, "len") {
			continue
		}
		if ref.ParentEdgeKind() != edge.IndexExpr_X {
			return nil, false // its type is part of some interface, or keys are deleted
		}
		access := ref.Parent()
		if storedTo(access) {
			if !byteKeys && !p.denseKey(access, v) {
				return nil, false
			}
			dense = dense || !byteKeys || index.InLoop(access)
		}
		accesses = append(accesses, access.Node())
	}
	return accesses, dense
}

// denseKey reports whether the store at access leaves no gap among the keys.
func (p *pass) denseKey(access inspector.Cursor, m *types.Var) bool {
	key := p.unconverted(access.Node().(*ast.IndexExpr).Index)
	if p.Callee(key) == "len" {
		c, _ := access.FindNode(key)
		return p.Mentions(c, m)
	}
	// A store under a condition may be for a few scattered indices.
	loop := index.Loop(access)
	return loop.Valid() && access.Parent().Parent().Parent() == loop && p.Var(key) != nil && p.Var(key) == p.counterOf(loop.Node())
}
