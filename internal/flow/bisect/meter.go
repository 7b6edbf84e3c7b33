package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// A subject is a benchmark, or the program, whose time is followed.
type subject struct {
	workload.Case
	// borrowed is set if an end of the line lacks the benchmark. Every commit
	// then runs the working tree's, so that all are measured alike.
	borrowed bool
}

// alpha is the error rate of each comparison. A search for one step ends with
// five or fewer that could blame the wrong commits.
const alpha = stats.DefaultAlpha / 5

// A subjectMeter is the [meter] of a real subject.
type subjectMeter struct {
	*job
	subject
}

func (m subjectMeter) compare(ctx context.Context, from, to version.Commit, q question) (stats.Change, error) {
	results, err := m.time(ctx, []subject{m.subject}, from, to, q)
	if err == nil && len(results[0].Failures) > 0 {
		err = failureOf(results[0], from, to)
	}
	if skip, ok := errors.AsType[*skipError](err); ok {
		m.noteSkip(skip)
	}
	if err != nil {
		return stats.Change{}, err
	}
	return results[0].Change(experiment.Time), nil
}

// failureOf returns the [*skipError] of a result that has a failure.
func failureOf(r *experiment.Result, from, to version.Commit) error {
	if f := r.Failures[0]; f.Label == workload.Base {
		return &skipError{from, Fails, f.Err}
	}
	return &skipError{to, Fails, r.Failures[0].Err}
}

func (m subjectMeter) same(ctx context.Context, a, b version.Commit) bool {
	if id := m.identity(ctx, m.subject, a); id == "" || id != m.identity(ctx, m.subject, b) {
		return false
	}
	// A program reads the working tree's files, whatever its commit.
	if m.Target.IsProgram() {
		return true
	}
	files, err := m.history.Files(ctx, a.ID, b.ID)
	return err == nil && !slices.ContainsFunc(files, mayBeInput)
}

// mayBeInput reports whether a running benchmark might read a file of the repository.
func mayBeInput(name string) bool {
	if isTestData(name) {
		return true
	}
	forTools := strings.HasPrefix(name, ".") || slices.Contains([]string{"go.mod", "go.sum"}, path.Base(name))
	return !forTools && path.Ext(name) != ".go" && path.Ext(name) != ".md"
}

func isTestData(name string) bool { return slices.Contains(strings.Split(name, "/"), "testdata") }

// time compares two commits on some subjects, and adds that to the report.
func (j *job) time(ctx context.Context, subjects []subject, from, to version.Commit, q question) ([]*experiment.Result, error) {
	pairs := make([]workload.Pair, len(subjects))
	for i, s := range subjects {
		base, err := j.buildFor(ctx, s, from)
		if err != nil {
			return nil, err
		}
		head, err := j.buildFor(ctx, s, to)
		if err != nil {
			return nil, err
		}
		pairs[i] = workload.Pair{Case: s.Case, Base: base, Head: head}
	}
	answered := func(r *experiment.Result) bool { return q.answered(r.Change(experiment.Time)) }
	plan := experiment.Plan{
		Budget: cmp.Or(j.Budget, experiment.DefaultBudget), Rule: stats.Rule{Alpha: alpha, Margin: j.Margin}, FailFast: true,
		Undecided: func(r *experiment.Result) bool { return !answered(r) },
	}
	if q.purpose == Probe {
		plan.Enough = answered
	}
	j.Status(fmt.Sprintf("measuring %s against %s", to.Short(), from.Short()))
	results, err := j.workload.Time(ctx, plan, pairs)
	if err != nil {
		return nil, err
	}
	for i, r := range results {
		if len(r.Failures) > 0 || r.Metric(experiment.Time) == nil {
			continue
		}
		j.results[pairKey{subjects[i], from.ID, to.ID}] = r
		m := Measurement{
			Purpose: q.purpose, Package: r.Package, Name: r.Name, From: Point{from, j.positions[from.ID]}, To: Point{to, j.positions[to.ID]},
			Change: r.Change(experiment.Time), Blocks: r.Metric(experiment.Time).Samples[0].N,
		}
		j.report.Measurements = append(j.report.Measurements, m)
		j.Measured(m)
	}
	return results, nil
}

// A pairKey names the latest result of a subject at two commits.
type pairKey struct {
	subject
	from, to string
}

func (j *job) noteSkip(e *skipError) {
	if slices.ContainsFunc(j.report.Skipped, func(s Skip) bool { return s.ID == e.commit.ID }) {
		return
	}
	const longest = 300
	skip := Skip{Commit: e.commit, Cause: e.cause}
	if e.cause == DoesNotBuild || !j.Target.IsProgram() {
		skip.Message = fmt.Sprintf("%.*s", longest, e.err)
	}
	j.report.Skipped = append(j.report.Skipped, skip)
	j.Skipped(skip)
}
