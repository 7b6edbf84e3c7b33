package analyzers

import (
	"go/ast"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"
)

func benchNoLoopRule() *analysis.Analyzer {
	return newRule("benchnoloop", `a benchmark that does its work once, whatever b.N is

Put the work in "for b.Loop() { ... }".`, benchNoLoop)
}

func benchNoLoop(p *pass) {
	// Each of these loops, or shows that the time per operation is not wanted.
	excuses := []string{"N", "Loop", "Run", "RunParallel", "ReportMetric"}
	for _, bench := range p.benchmarks() {
		excused := slices.ContainsFunc(bench.uses, func(use inspector.Cursor) bool {
			name := selected(use)
			skips := strings.HasPrefix(name, "Skip") && use.Parent().Parent().Parent().Parent() == bench.body
			return name == "" || skips || slices.Contains(excuses, name) // with no name, a helper has b
		})
		if !excused && len(bench.body.Node().(*ast.BlockStmt).List) > 0 {
			p.advise(bench.head, KindBenchmark, "this benchmark uses neither b.Loop nor b.N, so one run's time is divided by a count that it ignores")
		}
	}
}
