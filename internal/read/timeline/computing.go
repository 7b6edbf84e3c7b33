package timeline

import "time"

// enoughSamples is how many CPU samples place a group's running time better
// than the stacks at which its goroutines stopped.
const enoughSamples = 5

// Running divides the group's running time among stacks. The tracer does not
// watch a running goroutine, so this is an estimate: from CPU samples where
// the trace has them, and otherwise from where each run ended. The runtime
// interrupts a goroutine every 10 to 20 ms, so long runs are still sampled.
func (g *Group) Running() map[*Stack]time.Duration {
	return g.spread(
		func(n SampleCount) int64 { return n.All },
		func(s *Site) time.Duration {
			if s.State != Running {
				return 0
			}
			return s.Time
		})
}

// Alone is like [Group.Running], for the time described at Site.Alone.
func (g *Group) Alone() map[*Stack]time.Duration {
	return g.spread(
		func(n SampleCount) int64 { return n.Alone },
		func(s *Site) time.Duration { return s.Alone })
}

func (g *Group) spread(samplesOf func(SampleCount) int64, timeOf func(*Site) time.Duration) map[*Stack]time.Duration {
	byStack := map[*Stack]time.Duration{}
	var total time.Duration
	for _, s := range g.Sites {
		if d := timeOf(s); d > 0 {
			byStack[s.Stack] += d
			total += d
		}
	}
	var samples int64
	for _, n := range g.Samples {
		samples += samplesOf(n)
	}
	if samples < enoughSamples {
		return byStack
	}
	clear(byStack)
	for stack, n := range g.Samples {
		if count := samplesOf(n); count > 0 {
			byStack[stack] = time.Duration(float64(total) * float64(count) / float64(samples))
		}
	}
	return byStack
}
