package analyzers

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func paddingRule() *analysis.Analyzer {
	return newRule("padding", `a struct whose padding puts it in a larger allocation size class

Order the fields from the most aligned to the least, unless an encoding or a C layout depends on their order.`, padding)
}

// padding reports a struct only where reordering saves a quarter of each
// allocation, or a tenth and the package allocates it in bulk. The fieldalignment
// analyzer of x/tools reports every wasted byte, which is too many to act on.
func padding(p *pass) {
	for c := range p.Root.Preorder((*ast.TypeSpec)(nil)) {
		spec := c.Node().(*ast.TypeSpec)
		if _, ok := spec.Type.(*ast.StructType); !ok || spec.TypeParams != nil || index.Func(c).Valid() {
			continue
		}
		t := p.Info.TypeOf(spec.Type).(*types.Struct)
		fields := slices.Collect(t.Fields())
		if slices.ContainsFunc(fields, func(f *types.Var) bool { return f.Name() == "_" }) {
			continue // laid out on purpose
		}
		// An empty field is padded if it comes last.
		slices.SortStableFunc(fields, func(a, b *types.Var) int {
			return cmp.Or(
				cmp.Compare(min(p.Sizes.Sizeof(a.Type()), 1), min(p.Sizes.Sizeof(b.Type()), 1)),
				cmp.Compare(p.Sizes.Alignof(b.Type()), p.Sizes.Alignof(a.Type())))
		})
		size, best := p.Sizes.Sizeof(t), p.Sizes.Sizeof(types.NewStruct(fields, nil))
		if size <= best || size > largeBuffer {
			continue
		}
		saving := 1 - float64(sizeClass(best))/float64(sizeClass(size))
		sites, bulk := p.allocationsOf(p.Info.Defs[spec.Name])
		if saving >= 0.25 || saving >= 0.1 && bulk {
			p.advise(spec.Name, kindAllocation, fmt.Sprintf("%s is allocated in %d bytes, and would fit in %d with its fields reordered",
				spec.Name.Name, sizeClass(size), sizeClass(best)), sites...)
		}
	}
}

// sizeClass asks the allocator what it hands out for a request of size bytes.
func sizeClass(size int64) int {
	return cap(slices.Grow([]byte(nil), int(size)))
}

// allocationsOf returns where values of a named type are made, and whether any
// of those places makes many.
func (p *pass) allocationsOf(name types.Object) (sites []ast.Node, bulk bool) {
	for _, use := range p.Uses(name) {
		var site inspector.Cursor
		switch {
		case use.ParentEdgeKind() == edge.CompositeLit_Type && use.Parent().ParentEdgeKind() == edge.UnaryExpr_X,
			use.ParentEdgeKind() == edge.CompositeLit_Type && p.passedTo(use.Parent(), "append"),
			p.passedTo(use, "new"):
			site = use.Parent()
			bulk = bulk || p.repeated(site)
		case use.ParentEdgeKind() == edge.ArrayType_Elt && p.passedTo(use.Parent(), "make"):
			site, bulk = use.Parent().Parent(), true
		default:
			continue
		}
		sites = append(sites, site.Node())
	}
	return sites, bulk
}
