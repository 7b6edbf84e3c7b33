// Package prove judges the working tree against a revision.
package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/build"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// ReportFile is the file of a stored run that holds a [Report].
const ReportFile = "prove.json"

// Options describes a job. Run sets the base, the scratch directory and the warnings.
type Options struct {
	prove.Options
	Store    store.Store
	Revision string        // of the base
	Budget   time.Duration // the measuring time of each benchmark; 0 for the default
	Each     bool          // also measure each function's edit

	// Describe fills in a report's sentences.
	Describe func(*Report)
}

// A Report is the outcome of a job.
type Report struct {
	Verdict prove.Verdict `json:"verdict"`
	Summary string        `json:"summary"` // the verdict's reason, as a sentence
	Target  string        `json:"target"`
	Base    string        `json:"base"`

	Checks     []check.Result       `json:"checks"` // in the order that they were made
	Benchmarks []*experiment.Result `json:"benchmarks"`
	Measured   []speed.Measurement  `json:"measured"` // the deciding figures of each benchmark
	Edits      []prove.Edit         `json:"edits,omitempty"`

	Run      string            `json:"run,omitempty"` // the directory where this report is stored
	Warnings []finding.Warning `json:"warnings"`
}

// Run does a job.
func Run(ctx context.Context, opts Options) (*Report, error) {
	var err error
	if opts.Scratch, err = opts.Store.TempDir(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(opts.Scratch)
	opts.Warnings = new(finding.Warnings)

	opts.Progress.Step("reading %s", opts.Revision)
	if opts.Base, err = version.Revision(ctx, opts.Tool, opts.Revision, opts.Scratch, opts.Target.Patterns...); err != nil {
		if errors.As(err, new(*version.UnknownError)) {
			err = fmt.Errorf("%w\nWithout a revision, \"whet fix --patch FILE\" judges a diff", err)
		}
		return nil, err
	}
	opts.Warnings.Include(opts.Base.Warnings...)

	report := &Report{Target: opts.Target.String(), Base: opts.Base.String()}
	err = judge(ctx, opts, report)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		return nil, err
	}
	report.Verdict, _ = prove.Conclude(report.Checks)
	for _, m := range report.Measured {
		opts.Warnings.Include(m.Result.Warnings...)
	}
	report.Warnings = *opts.Warnings
	if report.Run, err = save(ctx, opts, *report); err != nil {
		report.Warnings = append(report.Warnings, finding.Warningf("not-stored", "The result could not be stored: %v.", err))
	}
	report.finish(opts)
	return report, nil
}

// DefaultTarget takes packages that are not one program to mean their benchmarks.
func DefaultTarget(ctx context.Context, opts prove.Options) gotool.Target {
	target := opts.Target
	if !target.IsProgram() || opts.Load != nil {
		return target
	}
	packages, err := opts.Tool.List(ctx, target.Patterns...)
	programs := slices.DeleteFunc(packages, func(pkg *gotool.Package) bool { return pkg.Name != "main" })
	if err == nil && len(programs) != 1 { // loading the target explains an error
		target.Bench = "."
	}
	return target
}

func judge(ctx context.Context, opts Options, report *Report) (err error) {
	prover, err := prove.New(ctx, opts.Options)
	if err != nil {
		// A change can break a package so that go cannot even list it.
		result, err := build.Result(err)
		report.Checks = []check.Result{result}
		return err
	}
	defer func() { err = errors.Join(err, prover.Close()) }()

	head := opts.Base.Head()
	proof, err := prover.Prove(ctx, head, opts.effort())
	if err != nil {
		return err
	}
	report.Checks, report.Measured = proof.Checks, proof.Measured
	if !opts.Each || len(proof.Measured) == 0 {
		return nil
	}
	var cases []workload.Case
	for _, m := range proof.Measured {
		if m.Failure == "" && m.Extracted == "" {
			cases = append(cases, m.Case())
		}
	}
	report.Edits, err = prover.Edits(ctx, head, cases, opts.effort().Gains.Per(len(cases)))
	return err
}

// effort gives each benchmark the budget that was asked for. By default, many
// benchmarks share a minute.
func (opts Options) effort() prove.Effort {
	const forever = time.Duration(1 << 62)
	each, total := cmp.Or(opts.Budget, experiment.DefaultBudget), forever
	if opts.Budget == 0 {
		total = time.Minute
	}
	return prove.Effort{Gains: prove.Allowance{Each: each, Total: total}, Doubts: prove.Allowance{Each: 2 * each, Total: total}}
}

// finish adds what follows from the checks and the measurements.
func (r *Report) finish(opts Options) {
	for _, m := range r.Measured {
		r.Benchmarks = append(r.Benchmarks, m.Result)
	}
	opts.Describe(r)
}

// save stores its own copy of the report, and returns the run's directory.
func save(ctx context.Context, opts Options, r Report) (string, error) {
	r.Checks, r.Measured, r.Edits = slices.Clone(r.Checks), slices.Clone(r.Measured), slices.Clone(r.Edits)
	if opts.Target.IsProgram() {
		for i, c := range r.Checks {
			r.Checks[i] = prove.Concealed(c)
		}
		for i, e := range r.Edits {
			r.Edits[i].Check = prove.Concealed(e.Check)
		}
		r.Measured = prove.ConcealedMeasurements(r.Measured)
	}
	r.finish(opts)

	draft, err := opts.Store.Begin(ctx, store.Manifest{
		Command: "prove", Target: r.Target, Dir: opts.Tool.Dir, Toolchain: opts.Tool.Env.GOVERSION, Flags: opts.Tool.Flags,
	})
	if err != nil {
		return "", err
	}
	defer draft.Discard()
	if err := draft.WriteJSON(ReportFile, r); err != nil {
		return "", err
	}
	run, err := draft.Commit()
	if err != nil {
		return "", err
	}
	return run.Dir, nil
}
