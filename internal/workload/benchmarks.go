package workload

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/version"
)

// Benchmarks are those that a pattern selects in some packages, or else the tests.
type Benchmarks struct {
	opts     Options
	packages []*gotool.Package
	cases    []Case
	testTime time.Duration // of one run of all the tests, if it is those that are timed
}

// newBenchmarks keeps packages that have no tests, since another version may have some.
func newBenchmarks(ctx context.Context, opts Options) (Workload, error) {
	packages, err := opts.Tool.List(ctx, opts.Target.Patterns...)
	if err != nil || slices.ContainsFunc(packages, (*gotool.Package).HasTests) {
		// This also checks the pattern, and explains a target that is not a package.
		if _, err := opts.Tool.Resolve(ctx, opts.Target); err != nil {
			return nil, err
		}
	}
	return &Benchmarks{opts: opts, packages: packages}, err
}

// Packages implements [Workload].
func (w *Benchmarks) Packages() []*gotool.Package { return w.packages }

// Cases implements [Workload].
func (w *Benchmarks) Cases() []Case { return w.cases }

// RunTime implements [Workload].
func (w *Benchmarks) RunTime() time.Duration { return w.testTime }

// Close implements [Workload].
func (*Benchmarks) Close() error { return nil }

// Narrow forgets the packages that keep rejects. Call it before building.
func (w *Benchmarks) Narrow(keep func(*gotool.Package) bool) {
	w.packages = slices.DeleteFunc(slices.Clone(w.packages), func(pkg *gotool.Package) bool { return !keep(pkg) })
}

// Build implements [Workload].
func (w *Benchmarks) Build(ctx context.Context, v *version.Version) (*Build, error) {
	b, err := newBuild(v, w.opts.Scratch)
	if err != nil {
		return nil, err
	}
	for _, target := range w.packages {
		pkg, err := Find(ctx, v, target)
		if err != nil {
			return nil, err
		}
		if pkg == nil || !pkg.HasTests() || !w.TimesTests() && !mentionsBenchmarks(v, pkg) {
			continue
		}
		tests := benchmark.Tests(v.Tool, pkg, b.dir)
		if tests.Dir, err = v.RunDir(ctx, target.Dir); err != nil {
			return nil, err
		}
		if _, err := tests.Layout(ctx, 0); err != nil {
			return nil, err
		}
		b.packages[target.ImportPath] = tests
	}
	return b, nil
}

// mentionsBenchmarks spares most of the linking in a large module.
func mentionsBenchmarks(v *version.Version, pkg *gotool.Package) bool {
	return slices.ContainsFunc(pkg.TestFiles(), func(name string) bool {
		text, err := v.Tool.Overlay.ReadFile(name)
		return err != nil || bytes.Contains(text, []byte("Benchmark"))
	})
}

// Prepare implements [Workload]. It is no error if there is no benchmark.
func (w *Benchmarks) Prepare(ctx context.Context, original *Build) (err error) {
	if w.cases, err = w.List(ctx, original); err == nil && w.TimesTests() {
		return w.prepareTests(ctx, original)
	}
	return err
}

// List returns the benchmarks that a build has, by running each once.
func (w *Benchmarks) List(ctx context.Context, b *Build) ([]Case, error) {
	var cases []Case
	for _, pkg := range w.packages {
		tests := b.packages[pkg.ImportPath]
		if tests == nil {
			continue
		}
		listing, err := tests.ListTarget(ctx, w.opts.Target, experiment.DefaultTimeout)
		if err != nil {
			return nil, err
		}
		for _, name := range listing.Hung {
			w.opts.Warnings.Add("failing-benchmark", "%s does not finish one iteration in %v, so it is left out.", name, experiment.DefaultTimeout)
		}
		for _, name := range listing.Names {
			cases = append(cases, Case{pkg.ImportPath, name})
		}
	}
	return cases, nil
}

// Exercise runs one iteration of every benchmark, with more environment settings.
// How they end is no error.
func (w *Benchmarks) Exercise(ctx context.Context, b *Build, env []string) error {
	for _, tests := range b.packages {
		if err := w.run(ctx, tests, w.opts.Target.Bench, "1x", env); err != nil {
			return err
		}
	}
	return nil
}

// Run is like Exercise, for one benchmark and a length of time.
func (w *Benchmarks) Run(ctx context.Context, b *Build, c Case, length time.Duration, env []string) error {
	return w.run(ctx, b.packages[c.Package], gotool.ExactPattern(c.Name), length.String(), env)
}

func (w *Benchmarks) run(ctx context.Context, tests *benchmark.Build, pattern, benchTime string, env []string) error {
	if w.TimesTests() {
		_, err := w.runTests(ctx, tests, env)
		return err
	}
	path, err := tests.Layout(ctx, 0)
	if err != nil {
		return err
	}
	only := []string{"-test.run=^$", "-test.bench=" + pattern, "-test.benchtime=" + benchTime, "-test.count=1"}
	cmd := gotool.TestBinary{Path: path, Dir: tests.Dir}.Command(slices.Concat(w.opts.Target.Args, only)...)
	cmd.Env = env
	limited, cancel := context.WithTimeout(ctx, experiment.DefaultTimeout)
	defer cancel()
	if _, err := cmd.Run(limited); limited.Err() == nil {
		return err
	}
	return context.Cause(ctx)
}

// Time implements [Workload].
func (w *Benchmarks) Time(ctx context.Context, plan experiment.Plan, pairs []Pair) ([]*experiment.Result, error) {
	var list []experiment.Benchmark
	// Both sides read the same files, so that a smaller input wins nothing.
	for _, p := range slices.Backward(pairs) {
		if !w.opts.OwnData {
			p.Base.packages[p.Package].Dir = p.Head.packages[p.Package].Dir
		}
	}
	for _, p := range pairs {
		list = append(list, experiment.Benchmark{Package: p.Package, Name: p.Name, Tests: w.opts.Target.Test, Sides: []experiment.Side{
			{Label: Base, Build: p.Base.packages[p.Package], Args: w.opts.Target.Args},
			{Label: Head, Build: p.Head.packages[p.Package], Args: w.opts.Target.Args},
		}})
	}
	if w.TimesTests() {
		plan.Budget, plan.Timeout = max(2*plan.Budget, MeasuringRuns*w.testTime/time.Duration(len(w.cases))), Patience(w.testTime)
	}
	return experiment.Benchmarks(ctx, plan, list)
}

// Profile implements [Workload].
func (w *Benchmarks) Profile(ctx context.Context, v *version.Version, benchTime time.Duration) (*store.Run, error) {
	// A benchmark that hangs would otherwise be waited for without end.
	limit := Patience(max(benchTime, w.testTime)) + experiment.DefaultTimeout
	return w.opts.Record(ctx, v.Tool, "", profiler.Request{BenchTime: benchTime.String(), Duration: limit})
}
