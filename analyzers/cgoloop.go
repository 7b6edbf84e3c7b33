package analyzers

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"

	"github.com/whet/whet/analyzers/internal/index"
)

func cgoLoopRule() *analysis.Analyzer {
	return newRule("cgoloop", `a call into C on every iteration

Move the loop into C and pass it the whole batch, or write the function in Go.`, cgoLoop)
}

// cgoLoop reads cgo's output, in which C.f(x) has become _Cfunc_f(x). Line
// directives lead from there back to the user's file.
func cgoLoop(p *pass) {
	helpers := []string{"CString", "CBytes", "GoString", "GoStringN", "GoBytes", "free", "_CMalloc"}
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		id, ok := ast.Unparen(c.Node().(*ast.CallExpr).Fun).(*ast.Ident)
		if !ok {
			continue
		}
		name, ok := strings.CutPrefix(strings.Replace(id.Name, "_C2func_", "_Cfunc_", 1), "_Cfunc_")
		if !ok || slices.Contains(helpers, name) {
			continue
		}
		// A call that passes pointers is wrapped in a function that checks them.
		if fn := index.Func(c); fn.Valid() && fn.ParentEdgeKind() == edge.CallExpr_Fun {
			c = fn.Parent()
		}
		if p.repeated(c) {
			p.advise(c.Node(), kindCgo, "C."+name+" is called in a loop, and each call switches stacks and tells the scheduler")
		}
	}
}
