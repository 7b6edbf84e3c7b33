package profiler

import (
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/program"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// dropUntimed removes from a benchmark's profiles what its timer did not count,
// and returns the CPU time removed.
//
// The collector's own goroutines work for whoever allocates, so their samples
// are kept in proportion to the bytes that were allocated with the timer on.
func dropUntimed(profiles map[string]*stacks.Profile, j job, layout program.Layout) time.Duration {
	timedBytes := 1.0
	var removed int64
	for _, kind := range slices.Backward(execution.ProfileKinds()) { // CPU last
		all := profiles[kind]
		if all == nil || kind == execution.Goroutine || kind == execution.ThreadCreate {
			continue
		}
		timed := all.Keep(func(s stacks.Sample) bool { return !untimed(all, s.Stack, j, layout) })
		if i := all.TypeIndex("alloc_space"); kind == execution.Allocs && all.Total(i) > 0 {
			timedBytes = float64(timed.Total(i)) / float64(all.Total(i))
		}
		if i := all.TypeIndex("cpu"); kind == execution.CPU {
			timed = scaleCollector(timed, timedBytes)
			removed = all.Total(i) - timed.Total(i)
		}
		profiles[kind] = timed
	}
	return time.Duration(removed)
}

func untimed(p *stacks.Profile, stack []stacks.FrameID, j job, layout program.Layout) bool {
	callee := ""
	for _, id := range stack {
		frame := p.Frame(id)
		switch frame.Function {
		case "runtime.main": // init and TestMain; benchmarks have goroutines of their own
			return true
		case "testing.(*B).StartTimer", "testing.(*B).StopTimer", "testing.(*B).ResetTimer":
			return true
		case "testing.(*B).runN":
			if callee == "runtime.GC" {
				return true
			}
		}
		if pkg := layout.Package(frame.File); pkg != nil && pkg.Dir == j.pkg.Dir &&
			j.timers.Untimed(frame.File, frame.StartLine, frame.Line, source.Symbol(callee).Name()) {
			return true
		}
		callee = frame.Function
	}
	return false
}

func scaleCollector(cpu *stacks.Profile, ratio float64) *stacks.Profile {
	collector := func(s stacks.Sample) bool {
		if len(s.Stack) == 0 {
			return false
		}
		root := cpu.Frame(s.Stack[len(s.Stack)-1]).Function
		return root == "runtime.gcBgMarkWorker" || strings.HasPrefix(root, "runtime.bg")
	}
	merged, err := stacks.Merge(
		cpu.Keep(func(s stacks.Sample) bool { return !collector(s) }),
		cpu.Keep(collector).Scale(func(int) float64 { return ratio }))
	if err != nil { // two parts of one profile always merge
		return cpu
	}
	merged.Duration = cpu.Duration
	return merged
}
