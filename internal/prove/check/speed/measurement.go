package speed

import (
	"slices"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/workload"
)

// A Measurement compares one benchmark, or the program, before and after a change.
type Measurement struct {
	Package string       `json:"package"`
	Name    string       `json:"name"`
	Unit    string       `json:"unit,omitempty"` // of the time: a server has several
	Before  float64      `json:"before_ns"`      // the median
	After   float64      `json:"after_ns"`       // that, with the change applied
	Time    stats.Change `json:"change"`
	Effect  string       `json:"effect"` // Time in words, which package render fills in

	Beside      *check.Figure `json:"beside,omitempty"`      // a server's other time
	Allocations *check.Figure `json:"allocations,omitempty"` // of a benchmark
	Memory      *check.Figure `json:"memory,omitempty"`      // bytes allocated by a benchmark, or a process's peak
	MoreMemory  bool          `json:"more_memory,omitempty"` // by enough to count as a loss

	Failure string `json:"failure,omitempty"` // why it does not run after the change
	Broken  bool   `json:"broken,omitempty"`  // it does not run before the change either
	// Edited is set if each side ran its own text of the benchmark, so that a
	// gain may be the benchmark's and not the code's.
	Edited bool `json:"edited,omitempty"`

	// Extracted names a function, if these figures for a slow program are estimated
	// from a benchmark of that function's calls.
	Extracted string `json:"extracted,omitempty"`

	Result *experiment.Result `json:"-"`
}

// SecondLook returns how long to measure again what has been left in doubt: the
// usual time, or more if one call is so slow that few would fit in that.
func SecondLook(doubtful []Measurement, usual time.Duration) time.Duration {
	const calls, most = 4 * stats.EnoughLayouts, 45 * time.Second
	var slowest time.Duration
	for _, m := range doubtful {
		if m.Allocations != nil { // a program's own budget allows for its slowness
			slowest = max(slowest, time.Duration(m.Before))
		}
	}
	return max(usual, min(calls*slowest, most))
}

// Case returns what was measured.
func (m Measurement) Case() workload.Case { return workload.Case{Package: m.Package, Name: m.Name} }

// Harmed reports whether the change makes it fail, or makes it worse.
func (m Measurement) Harmed() bool {
	return !m.Broken && (m.Failure != "" || m.Time.Verdict == stats.Worse || m.MoreMemory)
}

// Faster reports whether the change is shown to take less time.
func (m Measurement) Faster() bool { return m.Time.Verdict == stats.Better }

// FewerAllocations reports whether the change is shown to allocate less often.
func (m Measurement) FewerAllocations() bool {
	return m.Allocations != nil && m.Allocations.Change.Verdict == stats.Better
}

func (m Measurement) figure() *check.Figure {
	return &check.Figure{Unit: m.Unit, Before: m.Before, After: m.After, Change: m.Time}
}

// Time is often bought with some memory, such as a buffer. A rise is a loss when
// it is by more than a half, and by more than a few buffers for each operation,
// or than a collector's slack for a whole process.
const (
	memoryFactor   = 1.5
	leastAllocated = 16 << 10
	leastPeak      = 16 << 20
)

func newMeasurement(c workload.Case, r *experiment.Result) Measurement {
	m := Measurement{Package: c.Package, Name: c.Name, Time: r.Change(experiment.Time), Result: r}
	for _, failure := range r.Failures {
		m.Failure, m.Broken = failure.Message, m.Broken || failure.Label == workload.Base
	}
	time := figure(r, experiment.Time)
	if time == nil {
		return m
	}
	if figure(r, experiment.TailLatency) != nil {
		time, m.Beside = serverTimes(r)
	}
	// On a drifting machine, two medians can contradict the paired estimate.
	m.Unit, m.Time, m.Before, m.After = time.Unit, time.Change, time.Before, time.Before*(1+time.Change.Percent/100)

	m.Allocations = figure(r, experiment.Allocs)
	least := float64(leastAllocated)
	if m.Memory = figure(r, experiment.Bytes); m.Memory == nil {
		m.Memory, least = figure(r, experiment.PeakMemory), leastPeak
	}
	if f := m.Memory; f != nil && f.After > max(memoryFactor*f.Before, f.Before+least) {
		// A clear gain in time ends the measuring before memory has an interval.
		before, after := r.Sample(f.Unit, workload.Base).Values, r.Sample(f.Unit, workload.Head).Values
		m.MoreMemory = f.Change.Verdict == stats.Worse || slices.Min(after) > slices.Max(before)
	}
	return m
}

// figure returns nil unless both sides were measured in the unit.
func figure(r *experiment.Result, unit string) *check.Figure {
	before, after := r.Sample(unit, workload.Base), r.Sample(unit, workload.Head)
	if before == nil || after == nil {
		return nil
	}
	return &check.Figure{Unit: unit, Before: before.Median, After: after.Median, Change: r.Change(unit)}
}

// serverTimes lets a measurement under load stand on whichever figure decides:
// one that got worse, or else one that got better, or else the CPU time.
func serverTimes(r *experiment.Result) (deciding, beside *check.Figure) {
	cpu, mean, tail := figure(r, experiment.CPUTime), figure(r, experiment.Time), figure(r, experiment.TailLatency)
	switch {
	case cpu.Change.Verdict == stats.Worse:
	case tail.Change.Verdict == stats.Worse:
		return tail, cpu
	case mean.Change.Verdict == stats.Worse, mean.Change.Verdict == stats.Better && cpu.Change.Verdict != stats.Better:
		return mean, cpu
	}
	return cpu, mean
}
