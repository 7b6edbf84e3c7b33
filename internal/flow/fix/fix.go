// Package fix makes a workload faster with changes that are kept only on proof.
//
// Package propose offers the changes, package search chooses among them, and
// package prove judges them. This one joins the three, and delivers the patch.
package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// Options describes a job. Run sets the base, the scratch directory and the warnings.
type Options struct {
	prove.Options
	Store store.Store

	PatchFile string        // judge this diff in place of the rules' rewrites
	Disable   []string      // rules not to try
	Budget    time.Duration // 0 for the default
	Write     bool

	// Describe fills in a report's sentences, and DescribeOutcome one outcome's.
	Describe        func(*Report)
	DescribeOutcome func(*search.Outcome)
}

// A job is one call of [Run].
type job struct {
	Options
	started time.Time
	prover  *prove.Prover
	report  *Report
}

// Run does a job. If only the writing fails, it returns the report beside the error.
func Run(ctx context.Context, opts Options) (_ *Report, err error) {
	j := &job{Options: opts, started: time.Now(), report: &Report{Target: opts.Target.String()}}
	if _, err := rewrite.Rules(opts.Disable); err != nil {
		return nil, err
	}
	if j.Scratch, err = opts.Store.TempDir(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(j.Scratch)
	j.Warnings, j.Base = new(finding.Warnings), version.WorkingTree(opts.Tool)
	j.Base.Scratch = j.Scratch

	kept, err := j.find(ctx)
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w; no file was changed", context.Cause(ctx))
	} else if err != nil {
		return nil, err
	}
	return j.report, j.deliver(ctx, kept)
}

// find fills in the report, and returns the patch that is kept.
func (j *job) find(ctx context.Context) (kept patch.Patch, err error) {
	if j.prover, err = prove.New(ctx, j.Options.Options); err != nil {
		return kept, err
	}
	defer func() { err = errors.Join(err, j.prover.Close()) }()

	if j.PatchFile == "" {
		return j.findRewrites(ctx)
	}
	diff, err := propose.ReadDiff(j.PatchFile, j.Tool.Dir, j.prover.Workspace)
	if err != nil {
		return kept, err
	}
	budget, err := j.prepare(ctx)
	if err != nil {
		return kept, err
	}
	return j.search(ctx, diff, budget)
}

// prepare runs the original, which shows how much time the job needs.
func (j *job) prepare(ctx context.Context) (search.Budget, error) {
	if err := j.prover.Prepare(ctx); err != nil {
		return search.Budget{}, err
	}
	w := j.prover.Workload
	if len(w.Cases()) == 0 && j.PatchFile == "" { // a patch may bring its own
		return search.Budget{}, fmt.Errorf("no benchmark matches %s; \"whet extract\" writes one from a real run", j.Target)
	}
	budget := search.NewBudget(j.Budget, w.RunTime(), len(w.Cases()))
	if j.Budget == 0 && budget.Total > search.DefaultBudget && w.RunTime() > 0 {
		j.Progress.Note("one run takes %s, so this may take %s; a smaller input would be quicker", unit.Duration(w.RunTime()), unit.Duration(budget.Total))
	}
	return budget, nil
}

func (j *job) findRewrites(ctx context.Context) (kept patch.Patch, err error) {
	budget, err := j.prepare(ctx)
	if err != nil {
		return kept, err
	}
	_, onBenchmarks := j.prover.Workload.(*workload.Benchmarks)
	rules := &propose.Rules{
		Base: j.Base, Workload: j.prover.Workload, Workspace: j.prover.Workspace,
		Disable: j.Disable, Allocations: j.Criteria.KeepAllocs && onBenchmarks, BenchTime: budget.ProfileTime(),
		Progress: j.Progress, Warnings: j.Warnings,
	}
	if kept, err = j.search(ctx, rules, budget); err != nil {
		return kept, err
	}
	rest, err := rules.Remainder(ctx, kept)
	j.report.setRemainder(rest)
	return kept, err
}

// search reports on a proposer's changes, and returns those that are kept.
func (j *job) search(ctx context.Context, proposer propose.Proposer, budget search.Budget) (patch.Patch, error) {
	result, err := search.Run(ctx, search.Options{
		Proposer: proposer, Prover: j.prover, Base: j.Base, Criteria: j.Criteria,
		Budget: budget, Deadline: j.started.Add(budget.Total), Progress: j.Progress,
		Tried: func(o *search.Outcome) {
			j.DescribeOutcome(o)
			j.Progress.Note("  %s: %s", o.Status, o.Reason)
		},
	})
	if err != nil {
		return patch.Patch{}, err
	}
	if result.OutOfTime {
		j.Warnings.Add("budget", "The time budget of %s ended the search. Raise --budget, or apply the patch and run whet fix again.", unit.Duration(budget.Total))
	}
	j.report.Fixes = result.Outcomes
	slices.SortStableFunc(j.report.Fixes, func(a, b *search.Outcome) int { return cmp.Compare(a.Status, b.Status) })
	if proof := result.Proof; proof != nil {
		j.report.Proof, j.report.Confirmed = proof.Checks, proof.Measured
		j.report.Verdict, _ = prove.Conclude(proof.Checks)
	}
	return result.Patch, nil
}
