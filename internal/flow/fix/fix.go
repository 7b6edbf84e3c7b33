// Package fix makes a program or some benchmarks faster with rewrites that are
// kept only on proof, and puts a user's own patch to the same proof.
//
// A search decides what to try and what to keep. A lab does the slow work for
// it: profiling, building, testing and measuring, always through an overlay.
package fix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
)

// Options describes a job.
type Options struct {
	Load *load.Plan // if the target is a server

	Tool   gotool.Tool
	Target gotool.Target
	Stdin  io.Reader // for a program; it is replayed to every run
	Store  store.Store

	PatchFile  string        // judge this diff in place of the rules' rewrites
	Disable    []string      // rules not to try
	TestFlags  []string      // for go test
	SkipTests  string        // a -skip pattern
	KeepAllocs bool          // keep a change that only allocates less
	Budget     time.Duration // 0 for the default
	Write      bool

	Progress  Progress
	Measuring func(experiment.Status) // optional
}

// Progress is told what the job is doing.
type Progress interface {
	Step(format string, args ...any) // passes
	Note(format string, args ...any) // stays
}

// Run does a job. If only the writing fails, it returns the report beside the error.
func Run(ctx context.Context, opts Options) (*Report, error) {
	started := time.Now()
	if opts.Target.Test != "" {
		return nil, errors.New("tests are not made to be timed; give whet fix a main package, or --bench")
	}
	if _, err := rewrite.Rules(opts.Disable); err != nil {
		return nil, err
	}
	var (
		patch rewrite.Patch
		err   error
	)
	if opts.PatchFile != "" {
		if patch, err = readPatch(opts.PatchFile, opts.Tool.Dir); err != nil {
			return nil, err
		}
	}
	scratch, err := opts.Store.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	l, err := newLab(ctx, opts, scratch)
	if err != nil {
		return nil, err
	}

	report := &Report{Target: opts.Target.String()}
	if opts.PatchFile != "" {
		err = l.judgePatch(ctx, patch, report)
	} else {
		patch, err = l.findPatch(ctx, started.Add(l.budget()), report)
	}
	if err == nil && slices.ContainsFunc(report.Fixes, func(f *Fix) bool { return f.Status == Kept }) {
		err = l.describe(ctx, patch, report)
	}
	if ctx.Err() != nil {
		return nil, fmt.Errorf("%w; no file was changed", context.Cause(ctx))
	} else if err != nil {
		return nil, err
	}
	err = l.deliver(patch, report)
	report.Warnings = *l.warnings
	if err := l.store(ctx, report); err != nil {
		report.Warnings = append(report.Warnings, finding.Warningf("not-stored", "The result could not be stored: %v.", err))
	}
	return report, err
}

// newLab builds the original and learns what it does.
func newLab(ctx context.Context, opts Options, scratch string) (*lab, error) {
	w, err := loadWorkspace(ctx, opts.Tool, opts.Target)
	if err != nil {
		return nil, err
	}
	l := &lab{Options: opts, workspace: w, scratch: scratch, warnings: new(warnings)}
	l.suite = &suite{tool: opts.Tool, flags: opts.TestFlags, skip: opts.SkipTests, warnings: l.warnings, baselines: map[string]*baseline{}}
	if opts.Load != nil {
		opts.Progress.Note("%s will be started and loaded many times, and the tests run; press Ctrl-C if that is not safe", w.targets[0].ProgramName())
		l.subject = &server{pkg: w.targets[0], args: opts.Target.Args, plan: opts.Load, warnings: l.warnings}
	} else if opts.Target.IsProgram() {
		opts.Progress.Note("%s will be run many times, and so will the tests; press Ctrl-C if that is not safe", w.targets[0].ProgramName())
		l.subject = &program{pkg: w.targets[0], args: opts.Target.Args, stdin: opts.Stdin, scratch: scratch, warnings: l.warnings}
	} else {
		opts.Progress.Note("the benchmarks and the tests will be run many times")
		l.subject = &benchmarks{pkgs: w.targets, pattern: opts.Target.Bench, args: opts.Target.Args, warnings: l.warnings}
	}
	opts.Progress.Step("building and running the original")
	original, err := l.version(rewrite.Patch{})
	if err != nil {
		return nil, err
	}
	reminder := time.AfterFunc(time.Minute, func() {
		opts.Progress.Note("the original has been running for a minute; whet fix needs a target that ends by itself, in seconds if possible")
	})
	defer reminder.Stop()
	if err := l.subject.prepare(ctx, original); err != nil {
		return nil, err
	}
	if opts.Budget == 0 && l.budget() > DefaultBudget {
		opts.Progress.Note("one run takes %s, so this may take %s; a smaller input would be quicker", unit.Duration(l.subject.runTime()), unit.Duration(l.budget()))
	}
	return l, nil
}

// findPatch searches for rewrites, and returns those that are confirmed.
func (l *lab) findPatch(ctx context.Context, deadline time.Time, report *Report) (rewrite.Patch, error) {
	s := &search{lab: l, progress: l.Progress, deadline: deadline, keepAllocs: l.KeepAllocs, met: map[site]*candidate{}}
	err := s.run(ctx)
	if err == nil {
		report.Confirmed, err = s.confirm(ctx)
	}
	if err == nil {
		err = l.remaining(ctx, s, report)
	}
	if s.outOfTime {
		l.warnings.add("budget", "The time budget of %s ended the search. Raise --budget, or apply the patch and run whet fix again.", unit.Duration(l.budget()))
	}
	report.Fixes = s.fixes
	slices.SortStableFunc(report.Fixes, func(a, b *Fix) int { return cmp.Compare(a.Status, b.Status) })
	return s.current, err
}

// describe adds the patch, and what it was checked against.
func (l *lab) describe(ctx context.Context, patch rewrite.Patch, report *Report) error {
	code := patch.Without(isTest)
	checks, covered, err := l.describeChecks(ctx, code)
	if err != nil {
		return err
	}
	for _, f := range report.Fixes {
		if f.Status != Kept {
			continue
		}
		lines := code.Changed()
		if l.PatchFile == "" {
			lines = f.lines
		}
		if f.Exercised = covered.exercised(lines); f.Exercised == "none" {
			l.warnings.add("not-exercised", "No test or compared output exercises the changed lines at %s:%d, so nothing but the code itself shows that they are right.", filepath.Base(f.File), f.Line)
		}
	}
	report.Checks, report.Root = checks, patch.Root(l.Tool.Dir)
	report.Patch, err = patch.Diff(report.Root)
	return err
}
