package prove

import (
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// An Effort says how long a proof may measure. A clear result takes much less.
type Effort struct {
	// Expected are the cases that should gain; if it is empty, any may.
	Expected []workload.Case
	// Gains is for those, Others for the rest, and Doubts for a second look at
	// what leaves the verdict open.
	Gains, Others, Doubts Allowance
	// LeastBlocks narrows the intervals of the expected gains: see [experiment.Plan].
	LeastBlocks int
}

// Times returns an effort with n times the measuring time.
func (e Effort) Times(n time.Duration) Effort {
	for _, a := range []*Allowance{&e.Gains, &e.Others, &e.Doubts} {
		a.Each, a.Total = n*a.Each, n*a.Total
	}
	return e
}

// An Allowance is the measuring time of each case, and of all of them together.
type Allowance struct {
	Each, Total time.Duration
}

// Per returns the time for each of n cases.
func (a Allowance) Per(n int) time.Duration {
	const least = 500 * time.Millisecond // for an interval that says anything
	return min(a.Each, max(least, a.Total/time.Duration(max(1, n))))
}

// Time measures two versions with the same benchmarks against each other, to
// choose between them. It is no proof: call Prove on the one that is chosen.
func (p *Prover) Time(ctx context.Context, from, to *version.Version, cases []workload.Case, budget time.Duration) ([]speed.Measurement, error) {
	if estimate, err := p.estimate(ctx, from, to, budget); err != nil {
		return nil, err
	} else if estimate != nil {
		return []speed.Measurement{*estimate}, nil
	}
	base, err := p.build(ctx, from)
	if err != nil {
		return nil, err
	}
	head, err := p.build(ctx, to)
	if err != nil {
		return nil, err
	}
	return p.measure(ctx, experiment.Plan{Budget: budget}, workload.Pairs(cases, base, head))
}

func (p *Prover) measure(ctx context.Context, plan experiment.Plan, pairs []workload.Pair) ([]speed.Measurement, error) {
	if len(pairs) == 0 {
		return nil, nil
	}
	p.opts.Progress.Step("measuring %s", listCases(pairs))
	p.timed, plan.Progress = true, p.opts.Measuring
	measured, err := speed.Measure(ctx, p.Workload, plan, pairs)
	for i, m := range measured {
		measured[i].MoreMemory = m.MoreMemory && !p.opts.Criteria.AllowMemory
		if m.Broken {
			p.opts.Warnings.Add("failing-benchmark", "%s fails without the change too, so it shows nothing.", m.Name)
		}
	}
	return measured, err
}

func listCases(pairs []workload.Pair) string {
	if len(pairs) == 1 {
		return pairs[0].Name
	}
	return unit.Plural(len(pairs), "benchmark")
}

func (p *Prover) checkSpeed(ctx context.Context, c *change, effort Effort) (check.Result, []speed.Measurement, error) {
	unknown := check.Result{Kind: check.Speed, Status: check.Unknown, Cause: speed.NoBenchmark}
	// The layouts on which a change was chosen may have been lucky ones.
	if p.timed {
		p.forget(len(p.builds))
	}
	pairs, edited, err := p.pairs(ctx, c)
	if err != nil || len(pairs) == 0 {
		return unknown, nil, err
	}
	unknown.Cause, unknown.Count = speed.NotReached, len(pairs)
	if pairs, err = p.reaching(ctx, pairs); err != nil || len(pairs) == 0 {
		return unknown, nil, err
	}

	var expected, others []workload.Pair
	for _, pair := range pairs {
		if len(effort.Expected) == 0 || slices.Contains(effort.Expected, pair.Case) {
			expected = append(expected, pair)
		} else {
			others = append(others, pair)
		}
	}
	measured, err := p.measure(ctx, experiment.Plan{Budget: effort.Gains.Per(len(expected)), LeastBlocks: effort.LeastBlocks}, expected)
	if err != nil {
		return unknown, nil, err
	}
	more, err := p.measure(ctx, experiment.Plan{Budget: effort.Others.Per(len(others))}, others)
	if err != nil {
		return unknown, nil, err
	}
	pairs, measured = append(expected, others...), append(measured, more...)

	if measured, err = p.settleByStandIn(ctx, c.judged.Version, measured); err != nil {
		return unknown, nil, err
	}
	doubts := p.opts.Criteria.Doubts(measured)
	doubtful := slices.DeleteFunc(slices.Clone(measured), func(m speed.Measurement) bool { return !slices.Contains(doubts, m.Case()) })
	again, err := p.measure(ctx, experiment.Plan{Budget: speed.SecondLook(doubtful, effort.Doubts.Per(len(doubts)))}, slices.DeleteFunc(pairs, func(pair workload.Pair) bool {
		return !slices.Contains(doubts, pair.Case)
	}))
	if err != nil {
		return unknown, nil, err
	}
	speed.Revise(measured, again)
	measured = withoutRefuted(measured)
	for i, m := range measured {
		measured[i].Edited = slices.Contains(edited, m.Case())
	}
	return p.opts.Criteria.Judge(measured), measured, nil
}

// pairs returns every case that both sides can run. Where it can, it gives both
// the same text of a benchmark: the base's, or else the change's. It also returns
// the cases for which it cannot.
func (p *Prover) pairs(ctx context.Context, c *change) (pairs []workload.Pair, edited []workload.Case, err error) {
	base, err := p.build(ctx, p.opts.Base)
	if err != nil {
		return nil, nil, err
	}
	judged, err := p.build(ctx, c.judged.Version)
	if err != nil {
		return nil, nil, err
	}
	old := p.Workload.Cases()
	benchmarks, ok := p.Workload.(*workload.Benchmarks)
	if !ok || len(c.tests) == 0 {
		return workload.Pairs(old, base, judged), nil, nil
	}
	// With some of the base's tests left out, a run of the rest is quicker whatever the code does.
	if benchmarks.TimesTests() && c.judged.trimmed() {
		return workload.Pairs(old, base, judged), old, nil
	}
	list := func(v *version.Version) (*workload.Build, []workload.Case, error) {
		b, err := p.build(ctx, v)
		if err != nil {
			return nil, nil, err
		}
		cases, err := benchmarks.List(ctx, b)
		return b, cases, err
	}

	kept := old
	if c.judged.trimmed() {
		if _, kept, err = list(c.judged.Version); err != nil {
			return nil, nil, err
		}
		// Where none of the base's tests compiled, the judged version has the change's own.
		kept = slices.DeleteFunc(kept, func(k workload.Case) bool {
			return !slices.Contains(old, k) || slices.Contains(c.judged.ownTests, k.Package)
		})
	}
	pairs = workload.Pairs(kept, base, judged)

	head, added, err := list(c.head)
	if added = slices.DeleteFunc(added, func(k workload.Case) bool { return slices.Contains(kept, k) }); err != nil || len(added) == 0 {
		return pairs, nil, err
	}
	mixed, err := p.withTestsOf(ctx, c, p.opts.Base, c.head)
	if err != nil {
		return nil, nil, err
	}
	baseWithNew, runnable, err := list(mixed.Version)
	if err != nil {
		return nil, nil, err
	}
	for _, k := range added {
		switch {
		case slices.Contains(runnable, k) && !slices.Contains(mixed.ownTests, k.Package):
			pairs = append(pairs, workload.Pair{Case: k, Base: baseWithNew, Head: head})
		case slices.Contains(old, k):
			pairs, edited = append(pairs, workload.Pair{Case: k, Base: base, Head: head}), append(edited, k)
		default:
			p.opts.Warnings.Add("new-benchmark", "%s is new, and does not compile with the base's code, so it is left out.", k.Name)
		}
	}
	return pairs, edited, nil
}

// reaching returns the pairs whose case runs changed code. Measuring the rest
// would take time, and give noise more chances.
func (p *Prover) reaching(ctx context.Context, pairs []workload.Pair) ([]workload.Pair, error) {
	// Long enough to meet a line that runs only now and then, such as a flush.
	const length = 30 * time.Millisecond
	benchmarks, ok := p.Workload.(*workload.Benchmarks)
	if !ok {
		return pairs, nil
	}
	p.opts.Progress.Step("finding the benchmarks that reach the change")
	var (
		reaching []workload.Pair
		of       *workload.Build // the build that has been given counters
		counted  *workload.Build
		log      *coverage.Log
	)
	for _, pair := range pairs {
		if pair.Head != of {
			probe, err := coverage.Instrument(ctx, p.opts.Base, pair.Head.Version)
			if err != nil {
				return nil, err
			}
			// A change to assembly, say, has no counter, so any benchmark may reach it.
			if !probe.Complete() {
				return pairs, nil
			}
			if log, err = probe.NewLog(p.opts.Scratch); err != nil {
				return nil, err
			}
			if counted, err = benchmarks.Build(ctx, probe.Version); err != nil {
				return nil, err
			}
			defer counted.Remove()
			of = pair.Head
		}
		if err := log.Clear(); err != nil {
			return nil, err
		}
		if err := benchmarks.Run(ctx, counted, pair.Case, length, log.Env()); err != nil {
			return nil, err
		}
		if log.Any() {
			reaching = append(reaching, pair)
		}
	}
	return reaching, nil
}
