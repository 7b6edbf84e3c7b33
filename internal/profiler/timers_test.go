package profiler

import (
	"regexp"
	"testing"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/read/execution"
)

func TestProfilesHoldWhatTheTimerCounted(t *testing.T) {
	const iterations, blockSize = 2, 4 << 20
	stopsTimer := regexp.MustCompile("Helper|Parent|EachIteration|Worker")
	for form, flags := range forms {
		t.Run(form, func(t *testing.T) {
			t.Parallel()
			r := record(t, Request{Tool: module(t, "timers", flags), Target: gotool.Target{Bench: "^Benchmark[^X]"}, BenchTime: "2x"}).mustSucceed()
			benchmarks := r.summary.Totals().Benchmarks
			if len(benchmarks) != 10 {
				t.Fatalf("the timers of %d benchmarks were followed, want 10", len(benchmarks))
			}
			allCPU, allAllocs := r.profile(execution.CPU), r.profile(execution.Allocs)
			for _, b := range benchmarks {
				cpu, allocs := labelled(allCPU, execution.BenchmarkLabel, b.Name), labelled(allAllocs, execution.BenchmarkLabel, b.Name)
				if beneath(cpu, "timed").Len() == 0 {
					t.Errorf("%s: the timed work has no CPU samples", b.Name)
				}
				if beneath(cpu, "untimed").Len() > 0 {
					t.Errorf("%s: untimed CPU samples were kept", b.Name)
				}
				// When the public form stops the heap's sampling, each other processor takes one sample more.
				if exact := form == "full" || !stopsTimer.MatchString(b.Name); exact && beneath(allocs, "untimed").Len() > 0 {
					t.Errorf("%s: untimed allocations were kept", b.Name)
				}
				if got := beneath(allocs, "timed").Total(allocs.TypeIndex("alloc_space")); got != iterations*blockSize {
					t.Errorf("%s: %d timed bytes, want %d", b.Name, got, iterations*blockSize)
				}
				if got := r.summary.Operations(execution.Allocs, b.Name); got != iterations || b.Iterations != iterations {
					t.Errorf("%s: %v and %d iterations, want %d", b.Name, got, b.Iterations, iterations)
				}
				if b.Kept <= 0 || b.Timer <= 0 {
					t.Errorf("%s: %v kept, and %v on the timer", b.Name, b.Kept, b.Timer)
				}
			}
		})
	}
}

func TestRepeatsAndWaitsFollowTheTimer(t *testing.T) {
	t.Parallel()
	target := gotool.Target{Bench: "XWaits", Args: []string{"-count=2"}}
	r := record(t, Request{Tool: module(t, "timers", nil), Target: target, BenchTime: "2x", Profiles: []string{execution.Block}}).mustSucceed()
	block := r.profile(execution.Block)
	if beneath(block, "timedWait").Len() == 0 || beneath(block, "untimedWait").Len() > 0 {
		t.Errorf("the block profile has %d timed and %d untimed stacks", beneath(block, "timedWait").Len(), beneath(block, "untimedWait").Len())
	}
	if got := r.summary.Operations(execution.Block, "BenchmarkXWaits"); got != 4 {
		t.Errorf("it covers %v iterations, want 4", got)
	}
}
