package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

func benchSizeRule() *analysis.Analyzer {
	return newRule("benchsize", `a benchmark that uses b.N or its loop's index as the size of the problem

Fix the size, and repeat the same work on every iteration. For several sizes, use b.Run.`, benchSize)
}

func benchSize(p *pass) {
	const consequence = ", so the time per operation depends on how long the benchmark runs"
	for _, bench := range p.benchmarks() {
		for _, n := range bench.count {
			if p.countIsSize(bench, n) {
				p.advise(n.Node(), KindBenchmark, "b.N is the size of the problem here"+consequence)
			}
		}
		for _, loop := range bench.loops {
			counter := p.counterOf(loop.Node())
			if counter == nil {
				continue
			}
			for _, use := range p.Uses(counter) {
				if arg := p.asArgument(use); arg.Valid() && loop.Contains(use) && bench.timed(use) && p.takesSize(arg) {
					p.advise(use.Node(), KindBenchmark, "the loop's index is the size of the problem here"+consequence)
				}
			}
		}
	}
}

// countIsSize judges one b.N. It is no fault to prepare b.N inputs for a timed
// loop, or to hand b.N to a helper that does the looping.
func (p *pass) countIsSize(bench benchmark, n inspector.Cursor) bool {
	arg := p.asArgument(n)
	if !arg.Valid() {
		return false
	}
	if slices.ContainsFunc(bench.loops, func(loop inspector.Cursor) bool { return loop.Contains(n) }) {
		return !loopBoundedBy(n).Valid() && p.takesSize(arg)
	}
	for loop := range bench.body.Preorder((*ast.ForStmt)(nil), (*ast.RangeStmt)(nil), (*ast.FuncLit)(nil)) {
		if bench.timed(loop) {
			return false
		}
	}
	for _, use := range bench.uses {
		if selected(use) == "" {
			return false // a helper has b
		}
	}
	call := arg.Parent().Node().(*ast.CallExpr)
	if decl, ok := p.calleeDecl(call); ok && inTestFile(p.Fset, decl.Node().Pos()) {
		return p.recursive(decl)
	}
	return p.Callee(call) != ""
}

// timed reports whether c comes after the benchmark's last ResetTimer.
func (bench benchmark) timed(c inspector.Cursor) bool {
	resets := bench.timerCalls("ResetTimer")
	return len(resets) == 0 || resets[len(resets)-1].Node().Pos() < c.Node().Pos()
}

// asArgument returns the argument that is c, perhaps converted, if it is one.
func (p *pass) asArgument(c inspector.Cursor) inspector.Cursor {
	for c = index.Outer(c); c.ParentEdgeKind() == edge.CallExpr_Args; c = index.Outer(c.Parent()) {
		if !p.Info.Types[c.Parent().Node().(*ast.CallExpr).Fun].IsType() {
			return c
		}
	}
	return inspector.Cursor{}
}

// takesSize reports whether the callee's work grows with the argument at arg:
// the parameter bounds a counting loop, sizes an allocation, or is counted down
// by recursion.
func (p *pass) takesSize(arg inspector.Cursor) bool {
	call := arg.Parent().Node().(*ast.CallExpr)
	if p.passedTo(arg, "make", "strings.Repeat", "bytes.Repeat", "slices.Repeat", "math/rand.Perm", "math/rand/v2.Perm") {
		return true
	}
	decl, ok := p.calleeDecl(call)
	if !ok {
		return false
	}
	fn := decl.Node().(*ast.FuncDecl)
	params := p.Info.TypeOf(fn.Name).(*types.Signature).Params()
	if arg.ParentEdgeIndex() >= params.Len() {
		return false
	}
	return slices.ContainsFunc(p.Uses(params.At(arg.ParentEdgeIndex())), func(use inspector.Cursor) bool {
		if loop := loopBoundedBy(use); loop.Valid() {
			return use.ParentEdgeKind() == edge.RangeStmt_X || use.ParentEdgeKind() == edge.BinaryExpr_Y && p.counterOf(loop.Node()) != nil
		}
		if step, ok := use.Parent().Node().(*ast.BinaryExpr); ok && step.Op == token.SUB && use.Parent().ParentEdgeKind() == edge.CallExpr_Args {
			callee, _ := p.calleeDecl(use.Parent().Parent().Node().(*ast.CallExpr))
			return callee == decl
		}
		return p.passedTo(use, "make")
	})
}

func (p *pass) recursive(decl inspector.Cursor) bool {
	return p.Mentions(decl, p.Info.Defs[decl.Node().(*ast.FuncDecl).Name])
}
