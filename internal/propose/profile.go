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
	lines    *attribute.Lines
	labels   map[workload.Case]string // on each case's samples
	escapes  []escape
	findings []finding.Finding

	rewrites, suggestions []rewrite.Match
	declined              []Declined
}

func (r *Rules) profile(ctx context.Context, p patch.Patch) (*profiled, error) {
	if r.profiled != nil && r.profiled.patch.Equal(p) {
		return r.profiled, nil
	}
	if r.original != nil && p.Empty() { // all was withdrawn
		return r.original, nil
	}
	profile, rec, err := r.record(ctx, p)
	if err != nil {
		return nil, err
	}
	r.Progress.Step("running the rules")
	found, err := r.find(ctx, p)
	if err != nil {
		return nil, err
	}
	if learnt, err := r.observe(ctx, profile, found); err != nil {
		return nil, err
	} else if learnt {
		if found, err = r.find(ctx, p); err != nil {
			return nil, err
		}
	}
	profile.rewrites = slices.DeleteFunc(slices.Clone(found.Matches), func(m rewrite.Match) bool { return !m.Fixable() })
	profile.suggestions = found.Suggestions
	profile.declined = r.declined(profile, rec, found)
	if r.profiled = profile; p.Empty() {
		r.original = profile
	}
	return profile, nil
}

// record profiles the workload, and fills in what needs no rule.
func (r *Rules) record(ctx context.Context, p patch.Patch) (*profiled, *recording.Recording, error) {
	r.Progress.Step("profiling")
	benchTime := r.LaterProfiles
	if p.Empty() {
		benchTime = r.FirstProfile
	}
	run, err := r.Workload.Profile(ctx, r.Base.With(p.Overlay()), benchTime)
	if err != nil {
		return nil, nil, err
	}
	rec, err := recording.OfRun(run)
	if err != nil {
		return nil, nil, err
	}
	lines, err := attribute.TimeOf(rec, rec.Path)
	if err != nil {
		return nil, nil, err
	} else if lines == nil {
		return nil, nil, errors.New("no CPU profile could be recorded; \"whet run\" on the same target says why")
	}
	diagnosis, err := cost.Diagnose(rec)
	if err != nil {
		return nil, nil, err
	}
	if p.Empty() {
		r.explain(diagnosis.Warnings, rec.Warnings)
	}
	sampled := map[string]bool{}
	cpu, _ := rec.Profile(execution.CPU) // the lines were made from it
	for _, f := range cpu.Frames() {
		sampled[rec.Path(f)] = true
	}
	log, err := rec.CompilerLog()
	profile := &profiled{patch: p, lines: lines, labels: map[workload.Case]string{}, escapes: costlyEscapes(log, lines, sampled)}
	// A benchmark's own lines are not what is being made faster.
	profile.findings = slices.DeleteFunc(diagnosis.Findings, func(f finding.Finding) bool { return strings.HasSuffix(f.File, "_test.go") })
	for _, c := range r.Workload.Cases() {
		profile.labels[c] = labelOf(c, rec.Summary())
	}
	return profile, rec, err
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
		if w.Kind != "target-failed" || !r.onProgram() {
			r.Warnings.Include(w)
		}
	}
}

// shares returns those of some matches together, as in a [Proposal]: the cost of
// their own lines, and of the allocations elsewhere that those lines cause.
func (r *Rules) shares(profile *profiled, matches ...rewrite.Match) map[workload.Case]float64 {
	var own, reach []patch.Span
	for _, m := range matches {
		own, reach = append(own, m.Cost...), append(reach, m.Reach...)
	}
	costs, entered := []attribute.Cost{profile.lines.Beneath(own)}, profile.lines.Beneath(reach)
	for _, e := range profile.escapes {
		if slices.ContainsFunc(matches, e.causedAt) {
			costs = append(costs, e.cost)
		}
	}
	shares := map[workload.Case]float64{}
	for c, label := range profile.labels {
		var time, allocated float64
		for _, cost := range costs {
			time, allocated = time+cost.Shares[label], allocated+cost.Allocated[label]
		}
		if r.Allocations {
			time = max(time, allocated)
		}
		if time > 0 || entered.Shares[label] > 0 {
			shares[c] = min(1, time)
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
		if Largest(r.shares(profile, m)) < attribute.MinShare {
			rest.Cold = append(rest.Cold, keyOf(m))
		}
	}
	return rest, nil
}
