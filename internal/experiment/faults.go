package experiment

import (
	"math"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// The kinds of warning about a benchmark.
const (
	OptimisedAway = "optimised-away"
	DependsOnN    = "depends-on-n"
	TimerOverhead = "timer-overhead"
	Noisy         = "noisy"
)

// faults names what the evidence shows to be wrong with the benchmark on its
// last side, which is the one that the user can mend.
func (s *benchmarkSubject) faults(name string) []finding.Warning {
	const (
		emptyLoopSlack = 1.3
		// Using the timer disturbs the caches for some microseconds.
		longIteration = 100 * time.Microsecond
	)
	p := &s.paces[len(s.paces)-1]
	if p.long.N == 0 {
		return nil
	}
	var warnings []finding.Warning
	warn := func(kind, format string, args ...any) {
		warnings = append(warnings, finding.Warningf(kind, name+" "+format, args...))
	}
	switch {
	case p.growth != nil:
		few, many := p.growth.few, p.growth.many
		warn(DependsOnN, "takes %s per iteration when b.N is %d and %s when it is %d, so its time means little. "+
			"Give each iteration the same work: do not use b.N or the loop index as a size, and do not let state pile up.",
			unit.Nanoseconds(few.PerOp()), few.N, unit.Nanoseconds(many.PerOp()), many.N)
	case !p.loops():
		warn(DependsOnN, "takes no longer when b.N is %d than when it is 1, so the time shown is that of one call. "+
			"Put the work inside \"for b.Loop() { ... }\".", p.long.N)
	case p.setUp() > longestTurn/20 && !s.hasRareCosts():
		warn(DependsOnN, "spends %s on set-up with the timer running, and that is divided by b.N. "+
			"Use \"for b.Loop()\", or call b.ResetTimer after the set-up.", unit.Duration(p.setUp()))
	case s.quickestEmpty > 0 && s.quickest < emptyLoopSlack*s.quickestEmpty:
		warn(OptimisedAway, "takes %s per iteration and an empty loop takes %s, so the compiler has probably removed its work. "+
			"Pass variables, not constants, and keep the result: use \"for b.Loop()\", or store it in a package-level variable.",
			unit.Nanoseconds(s.quickest), unit.Nanoseconds(s.quickestEmpty))
	}
	if p.long.N > 1 && p.long.Pauses-p.single.Pauses >= p.long.N-1 && p.long.PerOp() < float64(longIteration) {
		warn(TimerOverhead, "stops and starts the timer in its loop. Each time stops the world, which distorts an iteration of %s. "+
			"Prepare the inputs before the loop, or time the preparation too and measure it apart.", unit.Nanoseconds(p.long.PerOp()))
	}
	return warnings
}

// warnOfNoise reports a time that is too unsteady to be of much use.
func (t *trial) warnOfNoise(r *Result) {
	const (
		// Interruptions leave many steps between readings small. A benchmark that
		// is itself erratic makes three in four larger than this log ratio.
		jumpy       = 0.1
		enoughSteps = 16
		wideChange  = 10 // percent
		wideSummary = 50
		mend        = "Fix any random seed, keep I/O and sleeps out of what is timed, and see \"whet doctor\" for the machine's part."
	)
	m := r.Metric(Time)
	if m == nil {
		return
	}
	warn := func(format string, percent float64) {
		r.Warnings = append(r.Warnings, finding.Warningf(Noisy, "%s is noisy: "+format+". "+mend, r.Name, percent))
	}
	slices.Sort(t.steps)
	switch own := m.Samples[len(m.Samples)-1]; {
	case len(t.steps) >= enoughSteps && t.steps[len(t.steps)/4] > jumpy:
		warn("its time typically moves by %.0f%% from one reading to the next", 100*math.Expm1(stats.Median(t.steps)))
	case own.N < stats.EnoughLayouts || r.Rule.Layouts == stats.FixedBase: // wide for want of data
	case own.Change != nil && own.Change.Verdict == stats.Inconclusive && own.Change.HalfWidth() > wideChange:
		warn("its change is known only to within %.0f%%", own.Change.HalfWidth())
	case own.Change == nil && own.Spread() > wideSummary:
		warn("its time is known only to within %.0f%%", own.Spread())
	}
}

// hasRareCosts reports whether slow turns recur after the first. A slow first
// iteration is then one of a series, and is not set-up.
func (s *benchmarkSubject) hasRareCosts() bool {
	p, paused := s.calls.(*pausedCalls)
	if !paused || len(p.long) == 0 {
		return false
	}
	recurring := newFaithfulness(p.long).recurring
	extra := recurring[len(recurring)-1]
	// The first meets a cold heap, so the others may be far quicker.
	const colder = 32
	return len(extra) > 1 && slices.Max(extra[1:]) > extra[0]/colder
}
