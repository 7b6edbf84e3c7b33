package experiment

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/stats"
)

// A reading is one sample of one side, by unit.
type reading map[string]float64

// A subject is what a trial measures: a benchmark or a set of commands. It
// reports a side that fails through [trial.fail].
type subject interface {
	// open readies the live sides for a block. It returns the part of its time
	// that counts against the budget.
	open(ctx context.Context, block int) (spent time.Duration)
	// round returns a reading for each live side. If it can choose how long to
	// take, it takes about length.
	round(ctx context.Context, length time.Duration) []reading
	// reduce makes one figure of a side's readings in a block, given the first side's.
	reduce(unit string, base, own []float64) float64
	close(ctx context.Context)
	// describe adds what the subject has learnt about itself.
	describe(*Result)
}

// A trial is the state of one comparison.
type trial struct {
	Result
	plan    Plan
	subject subject
	labels  []string
	builds  []*benchmark.Build
	budget  time.Duration // the plan's, until there is overtime
	limit   int           // of blocks
	layouts int           // that every side can supply

	series   []map[string][]float64 // by side and unit, one figure per block
	peaks    []reading              // by side, the largest readings
	steps    []float64              // relative changes in time between one reading and the next
	failed   []bool
	blocks   int
	spent    time.Duration // against the budget
	latest   time.Duration // spent on the last block
	starting time.Duration // spent starting processes
	finished bool
}

// newTrial returns a trial with a build, which may be nil, for each label.
func newTrial(plan Plan, labels []string, builds []*benchmark.Build) *trial {
	t := &trial{plan: plan, labels: labels, builds: builds, budget: plan.Budget, layouts: math.MaxInt, failed: make([]bool, len(labels))}
	t.Rule = plan.Rule
	t.Rule.Layouts = stats.FixedLayouts
	if slices.ContainsFunc(builds, func(b *benchmark.Build) bool { return b != builds[0] }) {
		t.Rule.Layouts = stats.ShuffledLayouts
	}
	for _, build := range builds {
		t.series, t.peaks = append(t.series, map[string][]float64{}), append(t.peaks, reading{})
		switch {
		case build == nil || t.Rule.Layouts == stats.FixedLayouts:
		case build.Limit() == 1:
			t.Rule.Layouts = stats.FixedBase
		case build.Limit() > 1: // a layout that is used twice is not independent
			t.layouts = min(t.layouts, build.Limit())
		}
	}
	t.limit = min(plan.Blocks(), t.layouts)
	return t
}

// live returns the sides that have not failed.
func (t *trial) live() []int {
	if t.plan.FailFast && len(t.Failures) > 0 {
		return nil
	}
	var sides []int
	for side, failed := range t.failed {
		if !failed {
			sides = append(sides, side)
		}
	}
	return sides
}

// fail takes a side out of the trial, unless an interrupt is to blame.
func (t *trial) fail(ctx context.Context, side int, err error) {
	if ctx.Err() == nil && !t.failed[side] {
		t.failed[side] = true
		t.Failures = append(t.Failures, Failure{Label: t.labels[side], Message: err.Error(), Err: err})
	}
}

// share returns the time that the next block may take. It makes up for earlier
// overruns, but never so far as to waste a layout.
func (t *trial) share() time.Duration {
	return max((t.budget-t.spent)/time.Duration(t.limit-t.blocks), t.budget/time.Duration(2*t.limit))
}

// measureBlock adds a block. It returns an error only if ctx ends.
func (t *trial) measureBlock(ctx context.Context, block int) error {
	opened := time.Now()
	preparing := t.subject.open(ctx, block)
	t.starting += time.Since(opened) - preparing
	t.spent += preparing

	share := t.share()
	var rounds [][]reading
	started := time.Now()
	for len(t.live()) > 0 && ctx.Err() == nil {
		round := t.subject.round(ctx, share-time.Since(started))
		if ctx.Err() != nil {
			break
		}
		rounds = append(rounds, round)
		elapsed := time.Since(started)
		if t.plan.Rounds > 0 || elapsed+elapsed/time.Duration(2*len(rounds)) >= share {
			break
		}
	}
	t.latest = time.Since(started)
	t.spent += t.latest
	t.subject.close(ctx)
	if len(rounds) > 0 {
		t.addBlock(rounds)
	}
	t.finished = t.canFinish()
	return context.Cause(ctx)
}

// inRandomOrder takes a reading of each live side, and fails those that give none.
func (t *trial) inRandomOrder(ctx context.Context, read func(side int) (reading, error)) []reading {
	round := make([]reading, len(t.labels))
	sides := t.live()
	rand.Shuffle(len(sides), func(i, j int) { sides[i], sides[j] = sides[j], sides[i] })
	for _, side := range sides {
		var err error
		if round[side], err = read(side); err != nil {
			if t.fail(ctx, side, err); ctx.Err() != nil || t.plan.FailFast {
				break
			}
		}
	}
	return round
}

// addBlock reduces rounds to one figure per side and unit.
func (t *trial) addBlock(rounds [][]reading) {
	sides := t.live()
	for _, side := range sides {
		for unit := range rounds[0][side] {
			base, own := column(rounds, sides[0], unit), column(rounds, side, unit)
			t.series[side][unit] = append(t.series[side][unit], t.subject.reduce(unit, base, own))
			t.peaks[side][unit] = max(t.peaks[side][unit], slices.Max(own))
		}
		t.noteSteps(column(rounds, side, Time))
	}
	t.blocks++
	t.Rounds += len(rounds)
}

// noteSteps records how much each time differs from the one before.
func (t *trial) noteSteps(times []float64) {
	for i := 1; i < len(times) && stats.Positive(times[i-1:i+1]); i++ {
		t.steps = append(t.steps, math.Abs(math.Log(times[i]/times[i-1])))
	}
}

func column(rounds [][]reading, side int, unit string) []float64 {
	values := make([]float64, len(rounds))
	for i, round := range rounds {
		values[i] = round[side][unit]
	}
	return values
}

// canFinish reports whether the trial is over. One whose budget ends with its
// result undecided gets overtime, once.
func (t *trial) canFinish() bool {
	undecided := func() bool { return t.plan.Undecided != nil && t.plan.Undecided(t.result()) }
	switch {
	case len(t.live()) == 0:
		return true
	case t.plan.fixed():
		return t.blocks >= t.limit
	case t.plan.Enough != nil && t.blocks >= stats.MinBlocks && t.plan.Enough(t.result()):
		return true
	case !t.exhausted():
		return t.settled() && !undecided()
	case t.budget > t.plan.Budget || !undecided():
		return true
	}
	t.budget, t.limit = Overtime*max(t.budget, t.spent), min(Overtime*t.limit, t.layouts)
	return t.blocks >= t.limit
}

// exhausted reports whether the budget, or the layouts, have run out.
func (t *trial) exhausted() bool {
	switch {
	case t.blocks >= t.limit:
		return true
	case t.blocks < stats.MinBlocks:
		return false
	case t.starting >= max(2*t.budget, 2*time.Second):
		return true
	case t.blocks < t.plan.LeastBlocks:
		return t.spent >= 2*t.budget
	case t.blocks < stats.EnoughLayouts && t.latest <= t.budget/stats.EnoughLayouts:
		// The first long calls can use up a small budget, and a few quick blocks narrow the interval greatly.
		return t.spent >= 2*t.budget
	}
	return t.spent >= t.budget
}

// settled reports whether more blocks would add little.
func (t *trial) settled() bool {
	sides := t.live()
	// Among comparisons, a side on its own is only there to be listed.
	if len(sides) == 1 || sides[0] != 0 {
		return t.Rule.Family > 0 && t.blocks >= stats.EnoughLayouts
	}
	if t.blocks < t.plan.LeastBlocks {
		return false
	}
	for _, side := range sides[1:] {
		base, own := t.series[0][Time], t.series[side][Time]
		if len(base) != len(own) || !t.Rule.Settled(base, own) {
			return false
		}
	}
	return true
}

// result judges what has been measured. A metric that a side reported in only
// some blocks cannot be paired, and is left out.
func (t *trial) result() *Result {
	r := t.Result
	r.Spent = t.spent
	for side, label := range t.labels {
		for _, unit := range slices.Sorted(maps.Keys(t.series[side])) {
			if values := t.series[side][unit]; !t.failed[side] && len(values) == t.blocks {
				r.Add(unit, Sample{Label: label, Values: values, Peak: t.peaks[side][unit]})
			}
		}
	}
	r.Judge(t.labels[0])
	t.subject.describe(&r)
	t.warnOfNoise(&r)
	return &r
}
