package compare

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/origin"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/store"
)

// worstRegression returns the index of the result whose time rose most, or
// failing that its allocations. It returns -1 if nothing is proved worse.
func (r *benchRun) worstRegression(results []*experiment.Result) int {
	dependsOnN := func(w finding.Warning) bool { return w.Kind == experiment.DependsOnN }
	for _, unit := range []string{experiment.Time, experiment.Bytes, experiment.Allocs} {
		worst, size := -1, 0.0
		for i, result := range results {
			// Such a benchmark cannot be run for longer, and the same code has no line to blame.
			if slices.ContainsFunc(result.Warnings, dependsOnN) || r.likenesses[result.Package].sameCode {
				continue
			}
			if c := result.Change(unit); c.Verdict == stats.Worse && c.Percent > size && result.Metric(experiment.Time) != nil {
				worst, size = i, c.Percent
			}
		}
		if worst >= 0 {
			return worst
		}
	}
	return -1
}

// addOrigin profiles both sides of the worst regression. It needs the old
// source, so the base must be a revision.
func (r *benchRun) addOrigin(ctx context.Context, report *Report, packages []*gotool.Package, asked []experiment.Benchmark) {
	old, isRevision := r.base.(*revisionBase)
	worst := r.worstRegression(report.Benchmarks)
	if !isRevision || worst < 0 || r.NoProfile || ctx.Err() != nil {
		return
	}
	b, result := asked[worst], report.Benchmarks[worst]
	r.Progress.Step("profiling %s to find the lines that got worse", result.Name)
	pkg, args := packages[slices.IndexFunc(packages, func(p *gotool.Package) bool { return p.ImportPath == b.Package })], r.Target.Args
	if b.Procs > 0 {
		args = append([]string{fmt.Sprint("-test.cpu=", b.Procs)}, args...)
	}
	record := origin.Benchmark(store.Store{Dir: filepath.Join(r.scratch, "profiles")}, pkg, b.Name, args, r.Plan)
	base := cmp.Or(old.borrowers[b.Sides[0].Build], old.Version)
	var err error
	if report.Origin, err = origin.Find(ctx, result, record, base, old.head); err != nil && ctx.Err() == nil {
		report.warn("not-profiled", "The lines that made %s worse were not found: %v.", result.Name, err)
	}
}
