package prove

import (
	"context"
	"slices"

	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/prove/check/tests"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// checkExecution compares the changed functions call by call, and finds which
// changed lines the comparisons run.
func (p *Prover) checkExecution(ctx context.Context, c *change) error {
	opts := differential.Options{
		Affected: c.affected, Exercise: p.exercise, Tolerance: p.tolerance,
		Budget: p.opts.Fuzz, Scratch: p.opts.Scratch, Progress: p.opts.Progress,
	}
	var err error
	if opts.Base, err = tests.WithOwnData(ctx, p.opts.Base, c.tested()); err != nil {
		return err
	}
	if opts.Head, err = tests.WithOwnData(ctx, c.head, c.tested()); err != nil {
		return err
	}
	opts.Tested, opts.TestFlags = p.suite.Comparable(c.tested())
	// Running a line checks nothing if the results are not compared.
	opts.OutputCompared = slices.ContainsFunc(c.checks, func(r check.Result) bool { return r.Kind == check.Output && r.Status == check.Passed })

	results, err := differential.Run(ctx, opts)
	c.record(results...)
	return err
}

// exercise builds a version and runs the workload briefly, with more environment
// settings. A program is also run with its input and its writes failing.
func (p *Prover) exercise(ctx context.Context, v *version.Version, env []string) error {
	b, err := p.Workload.Build(ctx, v)
	if err != nil {
		return err
	}
	defer b.Remove()
	if benchmarks, ok := p.Workload.(*workload.Benchmarks); ok {
		return benchmarks.Exercise(ctx, b, env)
	}
	return p.output.Exercise(ctx, b, env)
}
