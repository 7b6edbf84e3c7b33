package compare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/store"
)

// The labels of the two sides of whet bench.
const (
	baseLabel = "base"
	headLabel = "head"
)

// AloneBudget is the default budget with nothing to compare.
const AloneBudget = 2 * time.Second

// medianBlocks is the fewest blocks that give a median a 95% interval.
const medianBlocks = 6

// Progress is told what a flow is doing.
type Progress interface {
	Step(format string, args ...any)
}

// Bench is a request to measure benchmarks.
type Bench struct {
	Tool   gotool.Tool
	Target gotool.Target
	Store  store.Store
	Plan   experiment.Plan

	Base  string // a test binary, a saved name or a git revision; "" for none
	Save  string // a name to keep the builds under
	Out   string // a file for the results, as benchmark text
	Procs []int  // rising values of GOMAXPROCS; empty for the default
	Shard Shard
	Gate  *Gate
	// NoProfile skips the search for the lines behind the worst regression.
	NoProfile bool

	Progress Progress
}

// A Shard is the Index-th of Count parts, from 1. Its zero value is the whole.
type Shard struct{ Index, Count int }

// A benchRun is the state of one [Bench.Run].
type benchRun struct {
	Bench
	scratch string
	base    base                        // nil for none
	heads   map[string]*benchmark.Build // by import path
	early   Report                      // what went wrong before measuring

	likenesses map[string]likeness       // by import path
	borrowed   map[*benchmark.Build]bool // builds of the base's code with the head's tests
}

// Run measures the benchmarks and stores the run. After an interrupt it returns
// what was measured, if anything was.
func (b Bench) Run(ctx context.Context) (*Report, error) {
	packages, err := b.Tool.List(ctx, b.Target.Patterns...)
	if err == nil && slices.ContainsFunc(packages, (*gotool.Package).HasTests) {
		_, err = b.Tool.Resolve(ctx, b.Target) // for its checks
	}
	if err != nil {
		return nil, err
	}
	draft, err := b.Store.Begin(ctx, store.Manifest{
		Name: b.Save, Command: "bench", Target: b.Target.String(), Toolchain: b.Tool.Env.GOVERSION, Flags: b.Tool.Flags, GOFLAGS: b.Tool.Env.GOFLAGS,
	})
	if err != nil {
		return nil, err
	}
	defer draft.Discard()
	r := &benchRun{Bench: b, heads: map[string]*benchmark.Build{}, likenesses: map[string]likeness{}, borrowed: map[*benchmark.Build]bool{}}
	if r.scratch, err = b.Store.TempDir(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(r.scratch)

	r.Plan.Timeout, r.Plan.LeastBlocks = b.Plan.CallTimeout(), medianBlocks
	if b.Base == "" {
		r.Plan.Budget = b.Plan.BudgetOr(AloneBudget)
	} else if r.base, err = r.findBase(ctx, packages); err != nil {
		return nil, err
	}
	b.Gate.steer(&r.Plan)

	// Compiling would disturb another whet as much as measuring would.
	ctx, release, err := experiment.TakeTurn(ctx, func() { b.Progress.Step("waiting for another whet to finish measuring") })
	if err != nil {
		return nil, err
	}
	defer release()
	benchmarks, err := r.find(ctx, packages)
	if err != nil {
		return nil, err
	}
	report, err := r.measure(ctx, benchmarks)
	if err != nil {
		return nil, err
	}
	if r.Target.Test == "" {
		r.addOrigin(ctx, report, packages, benchmarks)
	}
	return report, r.keep(ctx, draft, report)
}

// find returns this shard's benchmarks, and sets the size of their family to
// that of all shards together.
func (r *benchRun) find(ctx context.Context, packages []*gotool.Package) ([]experiment.Benchmark, error) {
	var all []experiment.Benchmark
	for _, pkg := range packages {
		found, err := r.findIn(ctx, pkg)
		if err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		all = append(all, found...)
	}
	if len(all) == 0 && !r.early.Incomplete && r.Target.Test != "" {
		return nil, fmt.Errorf("no test in %s matches %q; \"go test -list .\" shows the ones there", strings.Join(r.Target.Patterns, " "), r.Target.Test)
	} else if len(all) == 0 && !r.early.Incomplete {
		return nil, fmt.Errorf("no benchmark in %s matches %q; \"go test -list Benchmark\" shows the ones there",
			strings.Join(r.Target.Patterns, " "), r.Target.Bench)
	}
	procs := r.Procs
	if len(procs) == 0 {
		procs = []int{0}
	}
	var own []experiment.Benchmark
	for i, b := range all {
		for _, b.Procs = range procs {
			r.Plan.Rule.Family += len(b.Sides) - 1
			if r.Shard.Count == 0 || i%r.Shard.Count == r.Shard.Index-1 {
				own = append(own, b)
			}
		}
	}
	return own, nil
}

// findIn matches one package's benchmarks with those of the base.
func (r *benchRun) findIn(ctx context.Context, pkg *gotool.Package) ([]experiment.Benchmark, error) {
	head := testsToTime(r.Tool, r.Target, pkg, r.scratch)
	if head != nil {
		r.Progress.Step("building %s", pkg.ImportPath)
		r.heads[pkg.ImportPath], head.Transient = head, r.Save == ""
	}
	names, err := r.list(ctx, pkg, headLabel, head)
	if err != nil {
		return nil, err
	}
	bases, baseNames, err := r.findInBase(ctx, pkg, names)
	var found []experiment.Benchmark
	for i, name := range slices.Concat(names, baseNames) {
		b := experiment.Benchmark{Package: pkg.ImportPath, Name: name, Tests: r.Target.Test}
		if build := bases[name]; build != nil {
			b.Sides, build.Transient = append(b.Sides, experiment.Side{Label: baseLabel, Build: build, Args: r.Target.Args}), true
		}
		if i < len(names) {
			b.Sides = append(b.Sides, experiment.Side{Label: headLabel, Build: head, Args: r.Target.Args})
		} else if slices.Contains(names, name) {
			continue
		}
		found = append(found, b)
	}
	return found, err
}

// findInBase returns the build that holds each benchmark of the base, and the
// names of those that the base has itself. One that is new among names is
// looked for in the old code with the new tests.
func (r *benchRun) findInBase(ctx context.Context, pkg *gotool.Package, names []string) (map[string]*benchmark.Build, []string, error) {
	if r.base == nil {
		return nil, nil, nil
	}
	build, err := r.base.tests(ctx, pkg)
	if err != nil {
		return nil, nil, err
	}
	own, err := r.list(ctx, pkg, baseLabel, build)
	if err != nil {
		return nil, nil, fmt.Errorf("at the base, %w", err)
	}
	if len(own) > 0 {
		r.noteLikeness(ctx, pkg, build, r.heads[pkg.ImportPath])
	}
	builds := map[string]*benchmark.Build{}
	for _, name := range own {
		builds[name] = build
	}
	added := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return builds[name] != nil })
	if len(added) == 0 {
		return builds, own, nil
	}
	if build = r.base.withNewTests(ctx, pkg); build != nil {
		// A new benchmark that cannot run on the old code is simply one-sided.
		r.borrowed[build] = true
		listing, _ := build.ListTarget(ctx, r.Target, r.Plan.Timeout)
		for _, name := range added {
			if slices.Contains(listing.Names, name) {
				builds[name] = build
			}
		}
	}
	return builds, own, context.Cause(ctx)
}

// list returns the benchmarks of a build, which may be nil. Tests that cannot
// run are reported and passed over; code that does not compile is an error.
func (r *benchRun) list(ctx context.Context, pkg *gotool.Package, label string, build *benchmark.Build) ([]string, error) {
	if build == nil {
		return nil, nil
	}
	if _, err := build.Layout(ctx, 0); err != nil {
		return nil, err
	}
	build.Args = r.Tool.TestArgs() // for a base that is already built
	listing, err := build.ListTarget(ctx, r.Target, r.Plan.Timeout)
	if err != nil && ctx.Err() == nil {
		r.early.Incomplete = true
		r.failed(&r.early, pkg.ImportPath, label, err)
	}
	for _, name := range listing.Hung {
		r.early.Incomplete = true
		r.failed(&r.early, name, label, &benchmark.Hang{Limit: r.Plan.Timeout})
	}
	return listing.Names, context.Cause(ctx)
}

// failed adds the warning for a failure.
func (r *benchRun) failed(report *Report, name, label string, err error) {
	where := ""
	if r.base != nil {
		where = " in the " + label
	}
	if _, hung := errors.AsType[*benchmark.Hang](err); hung {
		report.warn("timed-out", "%s %v%s, and was stopped. If it is only slow, raise --timeout.", name, err, where)
	} else {
		report.warn("failed", "%s failed%s: %s", name, where, strings.ReplaceAll(err.Error(), "\n", "\n    "))
	}
}

func (r *benchRun) measure(ctx context.Context, benchmarks []experiment.Benchmark) (*Report, error) {
	results, err := experiment.Benchmarks(ctx, r.Plan, benchmarks)
	if err != nil && (ctx.Err() == nil || !slices.ContainsFunc(results, func(r *experiment.Result) bool { return r.Rounds > 0 })) {
		return nil, err
	}
	labels := []string{headLabel}
	if r.base != nil {
		labels = []string{baseLabel, headLabel}
	}
	report := pairedReport(results, labels)
	report.Warnings, report.Incomplete = append(r.early.Warnings, report.Warnings...), r.early.Incomplete || err != nil
	if r.base != nil {
		report.Base = r.base.String()
	}
	for n, result := range results {
		for i, f := range result.Failures {
			// A new benchmark need not work on the old code.
			expected := f.Label == baseLabel && r.borrowed[benchmarks[n].Sides[0].Build]
			report.Incomplete = report.Incomplete || !expected
			if i+1 == len(result.Failures) || result.Failures[i+1].Message != f.Message {
				r.failed(report, result.Name, f.Label, f.Err)
			}
		}
	}
	if err != nil {
		report.warn("interrupted", "The run was interrupted. These are the figures so far.")
		for _, result := range results {
			if result.Rounds == 0 && len(result.Failures) == 0 {
				report.Unmeasured = append(report.Unmeasured, Unmeasured{result.Package, result.Name})
			}
		}
	}
	r.warnOfLikeness(report)
	if cores := runtime.NumCPU(); len(r.Procs) > 0 && slices.Max(r.Procs) > cores {
		report.warn("too-few-cores", "This machine has %d cores, so higher values of --cpu are left out of the scaling.", cores)
	}
	report.addShapes(headLabel, benchmarks, runtime.NumCPU())
	gate := r.Gate
	if r.Shard.Count > 0 && r.Plan.Rule.Family > 0 && !slices.ContainsFunc(benchmarks, func(b experiment.Benchmark) bool { return len(b.Sides) > 1 }) {
		gate = nil // the comparisons are all in other shards
	}
	report.conclude(gate)
	return report, nil
}
