package analyzers

import (
	"go/ast"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

func benchTimerRule() *analysis.Analyzer {
	return newRule("benchtimer", `a benchmark that stops or resets its timer on every iteration

Prepare the inputs before the loop, or time the set-up in a benchmark of its own and subtract it.`, benchTimer)
}

// benchTimer leaves alone a call under a condition, which is how a benchmark
// refills its input now and then, and a pause around work that may be long.
func benchTimer(p *pass) {
	for _, bench := range p.benchmarks() {
		for _, loop := range bench.timedLoops() {
			for _, call := range everyIteration(loop, bench.timerCalls("ResetTimer")) {
				p.advise(call, KindBenchmark, "resetting the timer in the loop throws away the time of every iteration but the last")
			}
			stops, starts := everyIteration(loop, bench.timerCalls("StopTimer")), everyIteration(loop, bench.timerCalls("StartTimer"))
			if len(stops) > 0 && len(starts) > 0 && p.briefAfter(loop, starts[0]) {
				p.advise(stops[0], KindBenchmark, "stopping and starting the timer costs far more than the work between, and some of that is counted")
			}
		}
	}
}

// everyIteration returns those of the calls that are statements of the loop's body.
func everyIteration(loop inspector.Cursor, calls []inspector.Cursor) []ast.Node {
	var direct []ast.Node
	for _, call := range calls {
		if call.Parent().Parent().Parent() == loop {
			direct = append(direct, call.Node())
		}
	}
	return direct
}

// briefAfter reports whether the rest of an iteration calls only small functions.
func (p *pass) briefAfter(loop inspector.Cursor, start ast.Node) bool {
	for c := range loop.Preorder((*ast.CallExpr)(nil), (*ast.ForStmt)(nil), (*ast.RangeStmt)(nil)) {
		if c.Node().Pos() <= start.Pos() || strings.Contains(p.Callee(c.Node()), "testing.") {
			continue
		}
		call, ok := c.Node().(*ast.CallExpr)
		if !ok || !p.removable(call, 0) {
			return false
		}
	}
	return true
}
