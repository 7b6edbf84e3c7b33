package fix

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// The labels of the two sides of every experiment.
const (
	labelBefore = "before"
	labelAfter  = "after"
)

func newMeasurement(w workload, r *experiment.Result) Measurement {
	m := Measurement{Package: w.pkg, Name: w.name, Time: r.Change(experiment.Time)}
	for _, failure := range r.Failures {
		m.Failure, m.broken = failure.Message, m.broken || failure.Label == labelBefore
	}
	if before := r.Sample(experiment.Time, labelBefore); before != nil && len(r.Failures) == 0 {
		// On a drifting machine, two medians can contradict the paired estimate.
		m.Before, m.After, m.Effect = before.Median, before.Median*(1+m.Time.Percent/100), effect(m.Time)
	}
	if before, after := r.Sample(experiment.Allocs, labelBefore), r.Sample(experiment.Allocs, labelAfter); before != nil && after != nil {
		m.Allocations = &Allocations{before.Median, after.Median, r.Change(experiment.Allocs)}
	}
	m.judgeServer(r)
	return m
}

// effect puts a change in time into words. A large one reads better as a factor.
func effect(c stats.Change) string {
	factor := func(percent float64) string {
		f := 100 / (100 + percent)
		if f >= 10 {
			return fmt.Sprintf("%.0f", f)
		}
		return fmt.Sprintf("%.1f", f)
	}
	switch {
	case math.IsInf(c.HalfWidth(), 0):
		return "too few samples to compare"
	case c.Verdict == stats.Better && c.Percent <= -50:
		return fmt.Sprintf("%s times as fast (%s to %s)", factor(c.Percent), factor(c.High), factor(c.Low))
	case c.Verdict == stats.Better:
		return fmt.Sprintf("%s less time (%s to %s)", unit.Percent(-c.Percent/100), unit.Percent(-c.High/100), unit.Percent(-c.Low/100))
	case c.Verdict == stats.Worse:
		return fmt.Sprintf("%.1f%% slower (%.1f%% to %.1f%%)", c.Percent, c.Low, c.High)
	case c.Verdict == stats.Same:
		return fmt.Sprintf("the same time (%+.1f%% to %+.1f%%)", c.Low, c.High)
	}
	return fmt.Sprintf("inconclusive (%+.1f%% to %+.1f%%)", c.Low, c.High)
}

func (m Measurement) harmed() bool {
	return !m.broken && (m.Failure != "" || m.Time.Verdict == stats.Worse)
}

func (m Measurement) fewerAllocations() bool {
	return m.Allocations != nil && m.Allocations.Change.Verdict == stats.Better
}

// A verdict is what measurements say of a change.
type verdict struct {
	keep     bool
	unproven bool // not kept, yet not shown to do harm
	reason   string
}

// judge keeps a change that makes something faster and nothing slower.
func judge(measured []Measurement, keepAllocs bool) verdict {
	measured = slices.DeleteFunc(slices.Clone(measured), func(m Measurement) bool { return m.broken })
	if len(measured) == 0 {
		return verdict{reason: "what would show its gain fails without it too"}
	}
	slices.SortStableFunc(measured, func(a, b Measurement) int { return cmp.Compare(a.Time.Percent, b.Time.Percent) })
	find := func(test func(Measurement) bool) (Measurement, bool) {
		i := slices.IndexFunc(measured, test)
		return measured[max(0, i)], i >= 0
	}
	if m, ok := find(func(m Measurement) bool { return m.Failure != "" }); ok {
		return verdict{reason: fmt.Sprintf("%s fails with it: %s", m.Name, abridge(m.Failure))}
	}
	if m, ok := find(Measurement.harmed); ok {
		return verdict{reason: fmt.Sprintf("it makes %s %s", m.Name, m.Effect)}
	}
	if m, ok := find(func(m Measurement) bool { return m.Time.Verdict == stats.Better }); ok {
		return verdict{keep: true, reason: m.Name + ": " + m.Effect}
	}
	if m, ok := find(Measurement.fewerAllocations); ok {
		reason := fmt.Sprintf("%s: allocations fall from %s to %s, but no gain in time was shown: %s",
			m.Name, unit.Count(m.Allocations.Before), unit.Count(m.Allocations.After), m.Effect)
		if !keepAllocs {
			reason += "; --keep-allocs keeps such a change"
		}
		return verdict{keep: keepAllocs, unproven: !keepAllocs, reason: reason}
	}
	return verdict{unproven: true, reason: fmt.Sprintf("no gain was shown; %s: %s", measured[0].Name, measured[0].Effect)}
}
