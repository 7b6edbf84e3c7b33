// Package experiment measures versions of something against each other, and
// judges the differences. It is the loop behind bench, time, fix and tune.
//
// The sides of a trial run in shuffled rounds, as close in time as they can.
// Rounds are grouped in blocks, each with fresh processes and a fresh code
// layout. A block is reduced to one figure per side, and those figures are
// what [stats.Rule] judges. docs/method.md gives the reasons.
package experiment

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/stats"
)

// A Plan says how hard to measure. Its zero value is usable.
type Plan struct {
	// Budget is the measuring time of each trial, over all its sides. It leaves
	// out linking, and is overrun if [stats.MinBlocks] rounds need longer.
	Budget time.Duration
	// Timeout limits one sample. For commands, zero is no limit.
	Timeout time.Duration
	// Rounds, if set, replaces the budget and early stopping by this many
	// blocks of one round each.
	Rounds int
	// Samples, if set, replaces early stopping by this many blocks, which share the budget.
	Samples int
	// BenchTime, if set, is the length of every measured call of a benchmark.
	BenchTime BenchTime
	// LeastBlocks holds off early stopping until there are this many blocks,
	// for which it may take up to twice the budget.
	LeastBlocks int
	// Rule judges the trials. A zero Alpha or Margin takes the default, and a
	// zero Family is the number of comparisons. Layouts is set for each trial.
	Rule stats.Rule
	// Undecided, if set, reports whether a result leaves open what the caller
	// must know. A trial then goes on, for up to [Overtime] times its budget.
	Undecided func(*Result) bool
	// Enough, if set, ends a trial after any block whose result it accepts.
	// Looking so often voids the error rate: such a result may steer, and not prove.
	Enough func(*Result) bool
	// FailFast ends a trial when one side fails. Otherwise the others go on.
	FailFast bool
	// Progress, if set, is called between blocks, never during a sample.
	Progress func(Status)
}

// A BenchTime is a value of go test's -benchtime flag. At most one field is set.
type BenchTime struct {
	Duration   time.Duration
	Iterations int
}

// A Status says how far an experiment has come.
type Status struct {
	Doing string
	Done  float64       // from 0 to 1
	Left  time.Duration // if nothing stops early; 0 if not yet known
}

const (
	// DefaultBudget is the budget of a plan that has none.
	DefaultBudget = 5 * time.Second
	// DefaultTimeout limits a sample of a benchmark, if the plan does not.
	DefaultTimeout = 30 * time.Second
	// Overtime is how many budgets an undecided trial may take.
	Overtime = 3

	// A block costs a link of each side, so it should be no shorter than this.
	blockTime = 300 * time.Millisecond
	maxBlocks = 64
)

// Blocks returns how many blocks, and so layouts, a trial may take.
func (p Plan) Blocks() int {
	return cmp.Or(p.Rounds, p.Samples, min(max(int(p.Budget/blockTime), stats.EnoughLayouts), maxBlocks))
}

// BudgetOr returns the plan's budget. If it has none, it returns usual, or as
// much more as its samples need.
func (p Plan) BudgetOr(usual time.Duration) time.Duration {
	return cmp.Or(p.Budget, max(usual, time.Duration(p.Samples)*blockTime))
}

// CallTimeout returns the limit on one call of a benchmark.
func (p Plan) CallTimeout() time.Duration {
	return cmp.Or(p.Timeout, DefaultTimeout+2*p.BenchTime.Duration)
}

// fixed reports whether the number of blocks was given.
func (p Plan) fixed() bool { return p.Rounds > 0 || p.Samples > 0 }

func (p Plan) withDefaults(comparisons int) Plan {
	p.Budget = p.BudgetOr(DefaultBudget)
	p.Rule.Alpha = cmp.Or(p.Rule.Alpha, stats.DefaultAlpha)
	p.Rule.Margin = cmp.Or(p.Rule.Margin, stats.DefaultMargin)
	p.Rule.Family = cmp.Or(p.Rule.Family, comparisons)
	if p.Progress == nil {
		p.Progress = func(Status) {}
	}
	return p
}

// run takes one block of each unfinished trial in turn, so that each layout is
// linked once for all of them and each trial is spread over the whole run. If
// ctx ends, it returns what was measured beside the cause.
func run(ctx context.Context, plan Plan, trials []*trial) ([]*Result, error) {
	ctx, release, err := TakeTurn(ctx, func() {
		plan.Progress(Status{Doing: "waiting for another whet to finish measuring"})
	})
	if err != nil {
		return nil, err
	}
	defer release()

	clock := clock{plan, trials, time.Now()}
	for block := 0; err == nil; block++ {
		open := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return t.finished })
		if len(open) == 0 {
			break
		}
		err = link(ctx, open, block)
		for _, t := range open {
			if err == nil {
				plan.Progress(clock.status("measuring " + t.Name))
				err = t.measureBlock(ctx, block)
			}
		}
	}
	var results []*Result
	for _, t := range trials {
		results = append(results, t.result())
	}
	return results, err
}

// link makes one layout of each build, before anything is timed.
func link(ctx context.Context, trials []*trial, layout int) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	seen := map[*benchmark.Build]bool{nil: true}
	for _, t := range trials {
		for _, build := range t.builds {
			if !seen[build] {
				seen[build] = true
				group.Go(func() error {
					_, err := build.Layout(ctx, layout)
					return err
				})
			}
		}
	}
	return group.Wait()
}

// A clock estimates the time left from the pace so far, which takes in linking.
type clock struct {
	plan    Plan
	trials  []*trial
	started time.Time
}

func (c clock) status(doing string) Status {
	var used, left float64 // in whole trials
	for _, t := range c.trials {
		share := float64(t.blocks) / float64(t.limit)
		if !c.plan.fixed() {
			share = min(1, max(share, float64(t.spent)/float64(t.budget)))
		}
		if used += share; !t.finished {
			left += 1 - share
		}
	}
	s := Status{Doing: doing, Done: 1 - left/float64(len(c.trials))}
	if used > 0 {
		s.Left = time.Duration(float64(time.Since(c.started)) * left / used)
	}
	return s
}
