package fix

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/stats"
)

// builds holds one version of the target, by import path.
type builds map[string]*benchmark.Build

// A subject is what is made faster: a [program], or some [benchmarks].
type subject interface {
	build(tool gotool.Tool, scratch string) builds
	// prepare learns what the original does. The methods below need that.
	prepare(ctx context.Context, original builds) error
	workloads() []workload
	// runTime is how long one sample must take, or 0 if it can be short.
	runTime() time.Duration
	// verify sees that a changed version builds and behaves as the original.
	verify(ctx context.Context, changed builds) error
	// compare returns a result for each of the workloads, in order.
	compare(ctx context.Context, plan experiment.Plan, before, after builds, on []workload) ([]*experiment.Result, error)
}

// A lab builds, tests, profiles and measures versions of the target.
type lab struct {
	Options
	workspace *workspace
	subject   subject
	suite     *suite
	scratch   string
	warnings  *warnings

	versions []*version
	checked  []rewrite.Patch // those that passed
	found    *found          // the latest matches
	profiled *profiled       // the latest profile
}

// A version is the target as one patch leaves it.
type version struct {
	patch  rewrite.Patch
	builds builds
	dir    string
}

// version returns the builds of a patch. Linking is a large part of a trial, so
// the last few are kept: the winner of one trial is the base of the next.
func (l *lab) version(p rewrite.Patch) (builds, error) {
	const kept = 3
	if i := slices.IndexFunc(l.versions, func(v *version) bool { return v.patch.Equal(p) }); i >= 0 {
		v := l.versions[i]
		l.versions = append(slices.Delete(l.versions, i, i+1), v)
		return v.builds, nil
	}
	dir, err := os.MkdirTemp(l.scratch, "version")
	if err != nil {
		return nil, err
	}
	l.forget(len(l.versions) - (kept - 1))
	v := &version{p, l.subject.build(l.Tool.WithOverlay(p.Overlay()), dir), dir}
	l.versions = append(l.versions, v)
	return v.builds, nil
}

// forget removes the n versions that were used longest ago.
func (l *lab) forget(n int) {
	for ; n > 0; n-- {
		_ = os.RemoveAll(l.versions[0].dir) // else it goes with the scratch directory
		l.versions = l.versions[1:]
	}
}

func (l *lab) check(ctx context.Context, p rewrite.Patch) error {
	if slices.ContainsFunc(l.checked, p.Equal) {
		return nil
	}
	changed, err := l.version(p)
	if err != nil {
		return err
	}
	l.Progress.Step("building and checking the change")
	if err := l.subject.verify(ctx, changed); err != nil {
		return rejectUnbuilt(err)
	}
	if err := l.test(ctx, p); err != nil {
		return err
	}
	l.checked = append(l.checked, p)
	return nil
}

func (l *lab) test(ctx context.Context, p rewrite.Patch) error {
	packages := l.workspace.tested(p)
	if len(packages) == 0 {
		return nil
	}
	l.Progress.Step("testing %s", summarise(packages))
	return l.suite.check(ctx, l.Tool.WithOverlay(p.Overlay()), packages)
}

// rejectUnbuilt turns a failure to compile into a rejection.
func rejectUnbuilt(err error) error {
	failure, ok := errors.AsType[*gotool.BuildError](err)
	if !ok {
		return err
	}
	lines := strings.Split(failure.Output, "\n")
	first := max(0, slices.IndexFunc(lines, func(line string) bool { return !strings.HasPrefix(line, "#") }))
	return rejection(reasonUnbuilt + gotool.WithoutOverlayPaths(lines[first]))
}

func (l *lab) measure(ctx context.Context, base, head rewrite.Patch, on []workload) ([]Measurement, error) {
	return l.compare(ctx, experiment.Plan{Budget: l.trialBudget()}, base, head, on)
}

func (l *lab) measureClosely(ctx context.Context, base, head rewrite.Patch, on []workload) ([]Measurement, error) {
	return l.compare(ctx, experiment.Plan{Budget: l.closeBudget()}, base, head, on)
}

func (l *lab) measureAfresh(ctx context.Context, p rewrite.Patch, expected []workload) ([]Measurement, error) {
	// The layouts that a winner was chosen on may have been lucky ones.
	l.forget(len(l.versions))
	var claimed, others []workload
	for _, w := range l.subject.workloads() {
		if len(expected) == 0 || slices.Contains(expected, w) {
			claimed = append(claimed, w)
		} else {
			others = append(others, w)
		}
	}
	// These figures are the ones that people quote, so they are worth narrow intervals.
	plan := experiment.Plan{Budget: l.claimBudget(len(claimed)), LeastBlocks: stats.EnoughLayouts}
	measured, err := l.compare(ctx, plan, rewrite.Patch{}, p, claimed)
	if err != nil || len(others) == 0 {
		return measured, err
	}
	more, err := l.compare(ctx, experiment.Plan{Budget: l.guardBudget(len(others))}, rewrite.Patch{}, p, others)
	return append(measured, more...), err
}

func (l *lab) compare(ctx context.Context, plan experiment.Plan, base, head rewrite.Patch, on []workload) ([]Measurement, error) {
	plan.FailFast, plan.Progress = true, l.Measuring
	before, err := l.version(base)
	if err != nil {
		return nil, err
	}
	after, err := l.version(head)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, w := range on {
		names = append(names, w.name)
	}
	l.Progress.Step("measuring %s", summarise(names))
	results, err := l.subject.compare(ctx, plan, before, after, on)
	if err != nil {
		return nil, err
	}
	var measured []Measurement
	for i, r := range results {
		m := newMeasurement(on[i], r)
		if m.broken {
			l.warnings.add("failing-benchmark", "%s fails without the change too, so it shows nothing: %s", m.Name, abridge(m.Failure))
		}
		measured = append(measured, m)
	}
	return measured, nil
}
