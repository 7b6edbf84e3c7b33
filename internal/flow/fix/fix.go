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
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/version"
)

// Options describes a job. Run sets the base, the scratch directory and the warnings.
type Options struct {
	prove.Options
	Store store.Store

	PatchFile string        // judge this diff in place of the rules' rewrites
	Disable   []string      // rules not to try
	Budget    time.Duration // 0 for the default
	Accept    []string      // the ids of suggestions to keep
	Write     bool

	With         string        // a shell command that proposes further changes
	Attempts     int           // that it gets
	AttemptLimit time.Duration // of each; 0 for the default

	Describer Describer
}

// A Describer makes a job's sentences.
type Describer interface {
	Report(*Report)          // fills in all of a report's
	Outcome(*search.Outcome) // and one outcome's
	Brief(*Brief) string
}

// A job is one call of [Run].
type job struct {
	Options
	started time.Time
	prover  *prove.Prover
	search  *search.Search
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
	// Fuzzing takes its part of a short budget, and no more.
	j.Fuzz = cmp.Or(j.Fuzz, min(opts.Budget/5, differential.DefaultBudget))
	// So do the tests, unless a change has nothing but its proof to vouch for it.
	if j.With == "" && j.PatchFile == "" {
		j.TestTime = max(opts.Budget, search.DefaultBudget) * 2 / 5
	}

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

	var diff *propose.Proposal
	if j.PatchFile != "" {
		if diff, err = propose.ReadDiff(j.PatchFile, j.Tool.Dir, j.prover.Workspace); err != nil {
			return kept, err
		}
	}
	if err := j.prepare(ctx); err != nil {
		return kept, err
	}
	if diff != nil {
		err = j.search.Judge(ctx, diff)
	} else {
		err = j.improve(ctx)
	}
	if j.search.OutOfTime {
		j.Warnings.Add("budget", "The time budget of %s ended the search. Raise --budget, or apply the patch and run whet fix again.", unit.Duration(j.search.Budget.Total))
	}
	j.report.setResult(j.search.Result)
	return j.search.Patch, err
}

// prepare runs the original, which shows how much time the search needs.
func (j *job) prepare(ctx context.Context) error {
	if err := j.prover.Prepare(ctx); err != nil {
		return err
	}
	w := j.prover.Workload
	if len(w.Cases()) == 0 && j.Target.Test != "" {
		return fmt.Errorf("no test matches %s; \"go test -list .\" shows the ones there", j.Target)
	} else if len(w.Cases()) == 0 && j.PatchFile == "" { // a patch may bring its own
		return fmt.Errorf("no benchmark matches %s; \"whet extract\" writes one from a real run", j.Target)
	}
	budget := search.NewBudget(j.Budget, w.RunTime(), len(w.Cases()))
	switch {
	case j.Budget != 0 || budget.Total == search.DefaultBudget:
	case w.RunTime() > 0:
		j.Progress.Note("one run takes %s, so this may take %s; a smaller input would be quicker", unit.Duration(w.RunTime()), unit.Duration(budget.Total))
	default:
		j.Progress.Note("there are %d benchmarks, so this may take %s; fewer would be quicker", len(w.Cases()), unit.Duration(budget.Total))
	}
	j.search = search.New(search.Options{
		Base: j.Base, Criteria: j.Criteria, Budget: budget, Deadline: j.started.Add(budget.Total), Progress: j.Progress,
		Prover: func(base *version.Version, tolerance differential.Tolerance) search.Prover {
			if base == j.Base && tolerance == (differential.Tolerance{}) {
				return j.prover
			}
			return j.prover.Against(base, tolerance)
		},
		Tried: func(o *search.Outcome) {
			j.Describer.Outcome(o)
			j.Progress.Note("  %s: %s", o.Status, o.Reason)
		},
	})
	return nil
}

// improve tries the safe rewrites, then the suggestions, and then the user's command.
func (j *job) improve(ctx context.Context) error {
	rules := &propose.Rules{
		Base: j.Base, Workload: j.prover.Workload, Workspace: j.prover.Workspace,
		Disable: j.Disable, Allocations: j.Criteria.KeepAllocs && !j.Target.IsProgram(), Progress: j.Progress, Warnings: j.Warnings,
	}
	rules.FirstProfile, rules.LaterProfiles = j.search.Budget.ProfileTimes()
	if err := j.search.Try(ctx, rules); err != nil {
		return err
	}
	// What follows is built on the rewrites, so none may be withdrawn later if that can be helped.
	if err := j.search.Confirm(ctx); err != nil {
		return err
	}
	if err := j.suggest(ctx, rules); err != nil {
		return err
	}
	if err := j.attempt(ctx, rules); err != nil {
		return err
	}
	if err := j.search.Confirm(ctx); err != nil {
		return err
	}
	rest, err := rules.Remainder(ctx, j.search.Patch)
	j.report.setRemainder(rest, j.search.Outcomes)
	return err
}

func (j *job) suggest(ctx context.Context, rules *propose.Rules) error {
	suggestions, err := rules.Suggest(ctx, j.search.Patch)
	if err != nil {
		return err
	}
	for _, id := range j.Accept {
		if !slices.ContainsFunc(suggestions, func(p *propose.Proposal) bool { return p.Edits[0].ID == id }) {
			return fmt.Errorf("no suggestion has the id %q, so no file was changed; whet fix without --accept lists them", id)
		}
	}
	return j.search.Suggest(ctx, suggestions, j.Accept)
}
