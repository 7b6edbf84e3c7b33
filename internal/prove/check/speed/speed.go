// Package speed is the check that a change makes something faster and nothing slower.
package speed

import (
	"cmp"
	"context"
	"slices"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/workload"
)

// The causes of a failure.
const (
	Fails      check.Cause = "fails" // a benchmark or a timed run fails with the change
	Slower     check.Cause = "slower"
	MoreMemory check.Cause = "more-memory"
	NoGain     check.Cause = "no-gain"
	// FewerAllocations is no gain in time. It passes if the criteria say so.
	FewerAllocations check.Cause = "fewer-allocations"
	SmallGain        check.Cause = "small-gain" // too small to choose a change for

	NoChange  check.Cause = "no-change"  // the two versions are the same
	OnlyTests check.Cause = "only-tests" // they differ in tests alone
	NoCode    check.Cause = "no-code"    // they differ in comments, layout, or what nothing builds or uses
)

// The causes of an unknown result.
const (
	NoBenchmark     check.Cause = "no-benchmark"
	NotReached      check.Cause = "not-reached" // no benchmark runs a changed line
	BaseFails       check.Cause = "base-fails"  // what would show a gain fails without the change too
	BenchmarkEdited check.Cause = "benchmark-edited"
	Inconclusive    check.Cause = "inconclusive"       // it looks different, and noise hides the proof
	LossPossible    check.Cause = "loss-not-ruled-out" // there is a gain, and another interval passes the limit
)

// DefaultMaxLoss is the loss, in percent, that a proof must rule out. An interval
// that holds zero and ends below it has an estimate of 5% at most, which is about
// what the order of functions in an executable can cost.
const DefaultMaxLoss = 10

// LeastGain is the gain, in percent, for which a rewrite is chosen. Any edit can
// bring a smaller one, by moving a loop within its function.
const LeastGain = 4

// Criteria say what a change must show.
type Criteria struct {
	MaxLoss     float64 // in percent
	KeepAllocs  bool    // fewer allocations count as a gain
	AllowMemory bool    // more memory is no loss
}

// Judge passes a change that makes something faster, and rules out a loss in the rest.
func (c Criteria) Judge(measured []Measurement) check.Result { return c.judge(measured, true) }

// Compare passes a change that makes something faster, and is not shown to make
// anything slower. It is for choosing what to judge.
func (c Criteria) Compare(measured []Measurement) check.Result { return c.judge(measured, false) }

// Choose is like [Criteria.Compare], but also asks that the gain be worth an edit.
func (c Criteria) Choose(measured []Measurement) check.Result {
	r := c.Compare(measured)
	if r.Status == check.Passed && !slices.ContainsFunc(measured, func(m Measurement) bool {
		return m.Faster() && m.Time.Percent <= -LeastGain || c.KeepAllocs && m.FewerAllocations()
	}) {
		r.Status, r.Cause = check.Failed, SmallGain
	}
	return r
}

func (c Criteria) judge(measured []Measurement, bounded bool) check.Result {
	measured = slices.DeleteFunc(slices.Clone(measured), func(m Measurement) bool { return m.Broken })
	if len(measured) == 0 {
		return check.Result{Kind: check.Speed, Status: check.Unknown, Cause: BaseFails}
	}
	slices.SortStableFunc(measured, func(a, b Measurement) int { return cmp.Compare(a.Time.Percent, b.Time.Percent) })
	best, worst := measured[0], measured[len(measured)-1]
	widest := slices.MaxFunc(measured, func(a, b Measurement) int { return cmp.Compare(a.Time.High, b.Time.High) })

	var m Measurement // the one that decides
	some := func(test func(Measurement) bool) bool {
		i := slices.IndexFunc(measured, test)
		m = measured[max(0, i)]
		return i >= 0
	}
	result := func(status check.Status, cause check.Cause, figure *check.Figure) check.Result {
		return check.Result{
			Kind: check.Speed, Status: status, Cause: cause, Package: m.Package, Name: m.Name, Output: m.Failure,
			Count: len(measured), Figure: figure, Loss: &check.Loss{Bound: stats.Finite(widest.Time.High), Limit: c.MaxLoss},
		}
	}
	var gain check.Result
	switch {
	case some(func(m Measurement) bool { return m.Failure != "" }):
		return result(check.Failed, Fails, nil)
	case some(func(m Measurement) bool { return m.Time.Verdict == stats.Worse }):
		if worst.Time.Verdict == stats.Worse {
			m = worst
		}
		return result(check.Failed, Slower, m.figure())
	case some(func(m Measurement) bool { return m.MoreMemory }):
		return result(check.Failed, MoreMemory, m.Memory)

	case some(func(m Measurement) bool { return m.Faster() && !m.Edited }):
		gain = result(check.Passed, "", m.figure())
	case some(Measurement.Faster):
		return result(check.Unknown, BenchmarkEdited, m.figure())
	case c.KeepAllocs && some(Measurement.FewerAllocations):
		gain = result(check.Passed, FewerAllocations, m.Allocations)

	// "No gain" would be a false claim of something that looks much faster or slower.
	case best.Time.Percent < -c.MaxLoss/2:
		m = best
		return result(check.Unknown, Inconclusive, m.figure())
	case worst.Time.Percent > c.MaxLoss:
		m = worst
		return result(check.Unknown, Inconclusive, m.figure())
	case some(Measurement.FewerAllocations):
		return result(check.Failed, FewerAllocations, m.Allocations)
	default:
		return result(check.Failed, NoGain, m.figure())
	}
	if m = widest; bounded && m.Time.High > c.MaxLoss {
		return result(check.Unknown, LossPossible, m.figure())
	}
	return gain
}

// Measure times each pair once, as the plan says.
func Measure(ctx context.Context, w workload.Workload, plan experiment.Plan, pairs []workload.Pair) ([]Measurement, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	plan.FailFast = true
	results, err := w.Time(ctx, plan, pairs)
	if err != nil {
		return nil, err
	}
	measured := make([]Measurement, len(results))
	for i, r := range results {
		measured[i] = newMeasurement(pairs[i].Case, r)
	}
	return measured, nil
}

// Doubts returns the cases that leave the verdict open, and so need a longer look.
func (c Criteria) Doubts(measured []Measurement) []workload.Case {
	// One loss that is beyond doubt decides the verdict.
	if slices.ContainsFunc(measured, func(m Measurement) bool {
		return m.Harmed() && (m.Time.Verdict != stats.Worse || m.Time.Low > c.MaxLoss)
	}) {
		return nil
	}
	gained := slices.ContainsFunc(measured, Measurement.Faster)
	var doubts []workload.Case
	for _, m := range measured {
		switch undecided := m.Time.Verdict == stats.Inconclusive; {
		case m.Broken:
		case m.Time.Verdict == stats.Worse, // among many, one looks slower by chance
			undecided && m.Time.High > c.MaxLoss && (gained || m.Time.Percent > c.MaxLoss/2),
			undecided && !gained && m.Time.Percent < -stats.DefaultMargin:
			doubts = append(doubts, m.Case())
		}
	}
	return doubts
}

// Revise replaces measurements by those of a second look. A loss stands unless
// that shows less than half of it.
func Revise(measured, again []Measurement) {
	for _, second := range again {
		first := &measured[slices.IndexFunc(measured, func(m Measurement) bool { return m.Case() == second.Case() })]
		if first.Time.Verdict != stats.Worse || second.Harmed() || second.Time.Percent < first.Time.Percent/2 {
			*first = second
		}
	}
}
