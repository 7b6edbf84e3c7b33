package prove

import (
	"context"
	"slices"

	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/prove/check/tests"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// checkExecution finds which changed lines the comparisons run.
func (p *Prover) checkExecution(ctx context.Context, c *change) error {
	head, err := tests.WithOwnData(ctx, c.head, c.tested())
	if err != nil {
		return err
	}
	tested, flags := p.suite.Comparable(c.tested())
	// Running a line checks nothing if the results are not compared.
	compared := slices.ContainsFunc(c.checks, func(r check.Result) bool { return r.Kind == check.Output && r.Status == check.Passed })

	p.opts.Progress.Step("finding which changed lines the checks run")
	probe, err := coverage.Instrument(ctx, p.opts.Base, head)
	if err != nil {
		return err
	}
	log, err := probe.NewLog(p.opts.Scratch)
	if err != nil {
		return err
	}
	if compared {
		if err := p.exercise(ctx, probe.Version, log.Env()); err != nil {
			return err
		}
	}
	if len(tested) > 0 && len(log.Unrun()) > 0 {
		_, _ = probe.Version.Tool.WithEnv(log.Env()...).Output(ctx, "test", slices.Concat(tested, flags, []string{"-count=1"})...) // they have been judged
	}
	c.record(probe.Check(log))
	return context.Cause(ctx)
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
