package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"

	"github.com/whet/whet/analyzers/internal/index"
)

func tinySetRule() *analysis.Analyzer {
	return newRule("tinyset", `a map used as a set of a few elements

Compare with each element, in a switch or with slices.Contains: that is quicker than hashing.`, tinySet)
}

// tinySet finds maps to bool or struct{} that are only searched, and whose size
// the source limits to a handful:
//
//	stop := map[string]bool{open: true, shut: true}
//	if stop[word] { ... }
func tinySet(p *pass) {
	for c := range p.Root.Preorder((*ast.CallExpr)(nil), (*ast.CompositeLit)(nil)) {
		made := c.Node().(ast.Expr)
		var size int64
		if lit, ok := made.(*ast.CompositeLit); ok {
			size = int64(len(lit.Elts))
		} else if p.Callee(made) != "make" {
			continue
		}
		v := p.holder(c)
		if v == nil || v.IsField() || v.Exported() || !isSet(p.Info.TypeOf(made)) {
			continue
		}
		if lookups, added, ok := p.setUses(v); ok && size+added > 0 && size+added <= few {
			p.advise(made, kindMapAccess, fmt.Sprintf("%s is a map, but holds at most %d elements", v.Name(), size+added), append(lookups, made)...)
		}
	}
}

func isSet(t types.Type) bool {
	m, ok := t.Underlying().(*types.Map)
	if !ok {
		return false
	}
	empty, ok := m.Elem().Underlying().(*types.Struct)
	return ok && empty.NumFields() == 0 || index.Is(m.Elem(), types.IsBoolean)
}

// setUses returns the lookups in the set v, and a bound on the elements added
// to it. It fails if there is no bound, or v has any other use.
func (p *pass) setUses(v *types.Var) (lookups []ast.Node, added int64, ok bool) {
	def, ok := p.Def(v)
	if !ok {
		return nil, 0, false
	}
	for _, use := range p.Uses(v) {
		if use.ParentEdgeKind() != edge.IndexExpr_X {
			return nil, 0, false
		}
		if !storedTo(use.Parent()) {
			lookups = append(lookups, use.Parent().Node())
			continue
		}
		if index.Func(use) != index.Func(def) {
			return nil, 0, false
		}
		times := int64(1)
		for loop := index.Loop(use); loop.Valid() && !loop.Contains(def); loop = index.Loop(loop) {
			n, ok := p.constantTrips(loop.Node())
			if !ok || n > few {
				return nil, 0, false
			}
			times *= n
		}
		added += times
	}
	return lookups, added, len(lookups) > 0
}
