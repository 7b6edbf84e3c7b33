package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func benchDiscardRule() *analysis.Analyzer {
	return newRule("benchdiscard", `a benchmark that discards the result it is meant to time

Loop with "for b.Loop()", which keeps the call, or store the result in a package-level variable.`, benchDiscard)
}

// benchDiscard finds unused results in b.N loops. It reports only calls that
// the compiler can remove: those of small functions with no effects.
func benchDiscard(p *pass) {
	for _, bench := range p.benchmarks() {
		for _, loop := range bench.loops {
			for c := range loop.Preorder((*ast.CallExpr)(nil)) {
				call := c.Node().(*ast.CallExpr)
				if discarded(c) && p.Callee(call) != "" && p.removable(call, 0) {
					p.advise(call, KindBenchmark, "the result of "+types.ExprString(call.Fun)+" is unused, so the compiler can remove the work being timed")
				}
			}
		}
	}
}

func discarded(call inspector.Cursor) bool {
	if assign, ok := call.Parent().Node().(*ast.AssignStmt); ok {
		return !slices.ContainsFunc(assign.Lhs, func(e ast.Expr) bool { return !index.IsBlank(e) })
	}
	return call.ParentEdgeKind() == edge.ExprStmt_X
}

// removable reports whether call is likely to be inlined and to have no effects.
func (p *pass) removable(call *ast.CallExpr, depth int) bool {
	// The compiler's budget is 80 of its own nodes, which are somewhat fewer than go/ast's.
	const maxNodes, maxDepth = 100, 2
	name := p.Callee(call)
	if p.Info.Types[call.Fun].IsType() || strings.HasPrefix(name, "math/bits.") ||
		slices.Contains([]string{"len", "cap", "min", "max", "math.Abs", "math.Sqrt", "math.Floor", "math.Ceil", "math.Float64bits"}, name) {
		return true
	}
	c, ok := p.calleeDecl(call)
	if !ok || depth > maxDepth {
		return false
	}
	decl := c.Node().(*ast.FuncDecl)
	if decl.Type.Results == nil || decl.Doc != nil && slices.ContainsFunc(decl.Doc.List, func(c *ast.Comment) bool { return c.Text == "//go:noinline" }) {
		return false
	}
	body, _ := c.LastChild()
	nodes := 0
	for c := range body.Preorder() {
		if nodes++; nodes > maxNodes || !p.effectless(c, depth) {
			return false
		}
	}
	return true
}

func (p *pass) effectless(c inspector.Cursor, depth int) bool {
	switch n := c.Node().(type) {
	case *ast.GoStmt, *ast.DeferStmt, *ast.SendStmt, *ast.SelectStmt, *ast.FuncLit:
		return false
	case *ast.CallExpr:
		return p.removable(n, depth+1)
	case *ast.UnaryExpr:
		return n.Op != token.ARROW
	case *ast.BinaryExpr:
		return !index.Is(p.Info.TypeOf(n), types.IsString) // joining strings calls the runtime
	case *ast.IndexExpr:
		if _, isMap := p.Info.TypeOf(n.X).Underlying().(*types.Map); isMap {
			return false
		}
	}
	if e, ok := c.Node().(ast.Expr); ok && storedTo(c) && !index.IsBlank(e) {
		v := p.Var(e)
		return v != nil && v.Kind() != types.PackageVar && !index.Is(v.Type(), types.IsString)
	}
	return true
}
