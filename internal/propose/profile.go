package propose

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/diagnose/cost"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/workload"
)

// profiled is what one recording shows of the code as a patch leaves it.
type profiled struct {
	patch    patch.Patch
	rewrites []costedMatch
	findings []finding.Finding
	declined []Declined
}

// A costedMatch is a match that has a rewrite, with its shares as in a [Proposal].
type costedMatch struct {
	rewrite.Match
	shares map[workload.Case]float64
}

func (r *Rules) profile(ctx context.Context, p patch.Patch) (*profiled, error) {
	if r.profiled != nil && r.profiled.patch.Equal(p) {
		return r.profiled, nil
	}
	r.Progress.Step("profiling")
	run, err := r.Workload.Profile(ctx, r.Base.With(p.Overlay()), r.BenchTime)
	if err != nil {
		return nil, err
	}
	rec, err := recording.OfRun(run)
	if err != nil {
		return nil, err
	}
	lines, err := attribute.TimeOf(rec, rec.Path)
	if err != nil {
		return nil, err
	} else if lines == nil {
		return nil, errors.New("no CPU profile could be recorded; \"whet run\" on the same target says why")
	}
	matches, err := r.find(ctx, p)
	if err != nil {
		return nil, err
	}
	diagnosis, err := cost.Diagnose(rec)
	if err != nil {
		return nil, err
	}
	// A benchmark's own lines are not what is being made faster.
	findings := slices.DeleteFunc(diagnosis.Findings, func(f finding.Finding) bool { return strings.HasSuffix(f.File, "_test.go") })
	result := &profiled{patch: p, findings: findings, declined: r.declined(p, rec, lines, matches, findings)}
	for _, m := range matches {
		if m.Fixable() {
			result.rewrites = append(result.rewrites, costedMatch{m, r.shares(m, lines, rec.Summary())})
		}
	}
	if p.Empty() {
		r.explain(diagnosis.Warnings, rec.Warnings)
	}
	r.profiled = result
	return result, nil
}

// explain passes on the first profile's warnings, which say why little was found.
func (r *Rules) explain(diagnosis, recorded []finding.Warning) {
	for _, w := range diagnosis {
		// How long a benchmark is sampled is the budget's doing.
		w.Message = strings.Replace(w.Message, "--benchtime", "--budget", 1)
		r.Warnings.Include(w)
	}
	for _, w := range recorded {
		// The workload has already warned of a program's status.
		if w.Kind != "target-failed" || r.onBenchmarks() {
			r.Warnings.Include(w)
		}
	}
}

func (r *Rules) shares(m rewrite.Match, lines *attribute.Lines, summary *execution.Summary) map[workload.Case]float64 {
	shares := map[workload.Case]float64{}
	own, entered := lines.Beneath(m.Cost), lines.Beneath(m.Reach)
	for _, c := range r.Workload.Cases() {
		label := labelOf(c, summary)
		share := own.Shares[label]
		if r.Allocations {
			share = max(share, own.Allocated[label])
		}
		if share > 0 || entered.Shares[label] > 0 {
			shares[c] = share
		}
	}
	return shares
}

// labelOf returns the label on a case's samples, which has the package only if
// benchmarks of several were run.
func labelOf(c workload.Case, summary *execution.Summary) string {
	for _, p := range summary.Processes {
		if p.Package == c.Package && slices.Contains([]string{"", c.Name, c.Package + "." + c.Name}, p.Benchmark) {
			return p.Benchmark
		}
	}
	return c.Package + "." + c.Name
}

// Remainder is what the rules leave. Its lines are those of the patched files.
type Remainder struct {
	Findings []finding.Finding // costliest first
	Declined []Declined
	Cold     []Key // the rewrites whose lines cost little
}

// Remainder returns what still costs in the code as a patch leaves it.
func (r *Rules) Remainder(ctx context.Context, p patch.Patch) (Remainder, error) {
	profile, err := r.profile(ctx, p)
	if err != nil {
		return Remainder{}, err
	}
	rest := Remainder{Findings: slices.Clone(profile.findings), Declined: slices.Clone(profile.declined)}
	for _, m := range profile.rewrites {
		if Largest(m.shares) < attribute.MinShare {
			rest.Cold = append(rest.Cold, keyOf(m.Match))
		}
	}
	return rest, nil
}
