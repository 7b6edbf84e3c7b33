package analyzers

import (
	"golang.org/x/tools/go/analysis"
)

func benchTimerRule() *analysis.Analyzer {
	return newRule("benchtimer", `a benchmark that stops or resets its timer on every iteration

Prepare the inputs before the loop, or time the set-up in a benchmark of its own and subtract it.`, benchTimer)
}

// benchTimer leaves alone a call under a condition, which is how a benchmark
// refills its input now and then.
func benchTimer(p *pass) {
	faults := []struct{ method, message string }{
		{"StopTimer", "stopping the timer pauses the whole program to read its memory statistics, which distorts short iterations"},
		{"ResetTimer", "resetting the timer in the loop throws away the time of every iteration but the last"},
	}
	for _, bench := range p.benchmarks() {
		for _, loop := range bench.timedLoops() {
			for _, fault := range faults {
				for _, call := range bench.timerCalls(fault.method) {
					if call.Parent().Parent().Parent() == loop {
						p.advise(call.Node(), KindBenchmark, fault.message)
					}
				}
			}
		}
	}
}
