package analyzers

import (
	"go/ast"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/index"
)

// KindBenchmark is the Category of diagnostics about benchmarks that measure
// the wrong thing. No other kind is reported in test files.
const KindBenchmark = "faulty-benchmark"

// benchmarkRules returns the rules for faulty benchmarks. The second paragraph
// of each one's Doc says what to do.
func benchmarkRules() []*analysis.Analyzer {
	return []*analysis.Analyzer{
		benchDiscardRule(),
		benchSizeRule(),
		benchNoLoopRule(),
		benchSetupRule(),
		benchTimerRule(),
	}
}

// A benchmark is a function whose only parameter is a *testing.B, and that the
// testing package calls: a Benchmark function, or a literal given to b.Run.
type benchmark struct {
	head  ast.Node // the name, or the literal's type
	body  inspector.Cursor
	uses  []inspector.Cursor // of b
	count []inspector.Cursor // each b.N
	loops []inspector.Cursor // those that run b.N times
}

func (p *pass) benchmarks() []benchmark {
	var list []benchmark
	for c := range p.Root.Preorder((*ast.FuncDecl)(nil), (*ast.FuncLit)(nil)) {
		var bench benchmark
		var params []*ast.Field
		switch fn := c.Node().(type) {
		case *ast.FuncDecl:
			if fn.Recv == nil && fn.Body != nil && strings.HasPrefix(fn.Name.Name, "Benchmark") {
				bench.head, params = fn.Name, fn.Type.Params.List
			}
		case *ast.FuncLit:
			if p.passedTo(c, "(*testing.B).Run", "testing.Benchmark") {
				bench.head, params = fn.Type, fn.Type.Params.List
			}
		}
		if len(params) != 1 || index.TypeName(p.Info.TypeOf(params[0].Type)) != "*testing.B" {
			continue
		}
		bench.body, _ = c.LastChild()
		if names := params[0].Names; len(names) == 1 {
			bench.uses = p.Uses(p.Info.Defs[names[0]])
		}
		for _, use := range bench.uses {
			if selected(use) == "N" {
				bench.count = append(bench.count, use.Parent())
				if loop := loopBoundedBy(use); loop.Valid() {
					bench.loops = append(bench.loops, loop)
				}
			}
		}
		list = append(list, bench)
	}
	return list
}

// timedLoops returns the loops of a benchmark, in either style.
func (bench benchmark) timedLoops() []inspector.Cursor {
	var loops []inspector.Cursor
	for _, use := range bench.uses {
		if name := selected(use); name == "N" || name == "Loop" {
			if loop := loopBoundedBy(use); loop.Valid() {
				loops = append(loops, loop)
			}
		}
	}
	return loops
}

// timerCalls returns where a benchmark calls one of the methods of its b.
func (bench benchmark) timerCalls(method string) []inspector.Cursor {
	var calls []inspector.Cursor
	for _, use := range bench.uses {
		if selected(use) == method {
			calls = append(calls, use.Parent().Parent())
		}
	}
	return calls
}

// selected returns the f of x.f, where c is the x.
func selected(c inspector.Cursor) string {
	if c.ParentEdgeKind() != edge.SelectorExpr_X {
		return ""
	}
	return c.Parent().Node().(*ast.SelectorExpr).Sel.Name
}

// loopBoundedBy returns the loop whose header holds c, if there is one.
func loopBoundedBy(c inspector.Cursor) inspector.Cursor {
	for outer := range c.Enclosing() {
		switch outer.ParentEdgeKind() {
		case edge.ForStmt_Init, edge.ForStmt_Cond, edge.RangeStmt_X:
			return outer.Parent()
		case edge.BlockStmt_List:
			return inspector.Cursor{}
		}
	}
	return inspector.Cursor{}
}

// calleeDecl returns the declaration of the function that call calls, if it is
// in this package and has a body.
func (p *pass) calleeDecl(call *ast.CallExpr) (inspector.Cursor, bool) {
	if fn := typeutil.StaticCallee(p.Info, call); fn != nil {
		if name, ok := p.Def(fn); ok {
			decl, ok := name.Parent().Node().(*ast.FuncDecl)
			return name.Parent(), ok && decl.Body != nil
		}
	}
	return inspector.Cursor{}, false
}
