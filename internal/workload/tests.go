package workload

// This file holds what differs when [Benchmarks] stand for a target's tests. Those
// of one package are then one case, and a sample is a whole run of them.

import (
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

// TimesTests reports whether the cases are tests.
func (w *Benchmarks) TimesTests() bool { return w.opts.Target.Test != "" }

// prepareTests runs the original's tests, which shows how long a sample takes.
func (w *Benchmarks) prepareTests(ctx context.Context, original *Build) error {
	w.testTime = 0
	var took time.Duration
	for _, c := range w.cases {
		exit, err := w.runTests(ctx, original.packages[c.Package], nil)
		if err != nil {
			return err
		}
		if took += exit.Wall; exit.Status != 0 {
			w.opts.Warnings.Add("failing-benchmark", "The tests of %s fail before any change, so they cannot be timed. Give --test a pattern that leaves out those that fail.", c.Package)
		}
	}
	w.testTime = took
	return nil
}

// runTests runs one package's tests, with more environment settings. How they end is no error.
func (w *Benchmarks) runTests(ctx context.Context, tests *benchmark.Build, env []string) (proc.Exit, error) {
	path, err := tests.Layout(ctx, 0)
	if err != nil {
		return proc.Exit{}, err
	}
	limit := gotool.TestTimeout
	if w.testTime > 0 {
		limit = Patience(w.testTime)
	}
	only := []string{"-test.run=" + w.opts.Target.Test, "-test.count=1", "-test.timeout=" + limit.String()}
	cmd := gotool.TestBinary{Path: path, Dir: tests.Dir}.Command(slices.Concat(w.opts.Target.Args, only)...)
	cmd.Env = env
	return cmd.Run(ctx)
}
