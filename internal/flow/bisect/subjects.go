package bisect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// subjects returns what can be timed at both ends of the line.
func (j *job) subjects(ctx context.Context) ([]subject, error) {
	if suite, ok := j.workload.(*workload.Benchmarks); ok {
		return j.benchmarks(ctx, suite)
	}
	// The slower end is run first, since the time that it takes sets the limit on every other run.
	bad, err := j.build(ctx, j.report.Bad, false)
	if err != nil {
		return nil, err
	}
	return []subject{{Case: j.workload.Cases()[0]}}, j.workload.Prepare(ctx, bad)
}

// benchmarks returns those that both ends have, and then those of the working
// tree that can be run at both. A benchmark is often written after the slowdown,
// in order to find it.
func (j *job) benchmarks(ctx context.Context, suite *workload.Benchmarks) ([]subject, error) {
	own, ownErr := j.atBothEnds(ctx, suite, false)
	var lent []workload.Case
	var lentErr error
	if ownErr != nil || j.testsDiffer(ctx) {
		lent, lentErr = j.atBothEnds(ctx, suite, true)
	}
	var subjects []subject
	for i, c := range slices.Concat(own, lent) {
		if borrowed := i >= len(own); !borrowed || !slices.Contains(own, c) {
			subjects = append(subjects, subject{c, borrowed})
		}
	}
	if err := context.Cause(ctx); err != nil || len(subjects) > 0 {
		return subjects, err
	}
	return nil, cmp.Or(ownErr, lentErr, fmt.Errorf("no benchmark in %s matches %q and can be run at both %s and %s; "+
		"\"go test -list Benchmark\" shows the ones there, and one that is new must compile with the old code",
		strings.Join(j.Target.Patterns, " "), j.Target.Bench, j.Good, j.Bad))
}

func (j *job) atBothEnds(ctx context.Context, suite *workload.Benchmarks, borrowed bool) ([]workload.Case, error) {
	var lists [2][]workload.Case
	for i, commit := range []version.Commit{j.report.Good, j.report.Bad} {
		b, err := j.build(ctx, commit, borrowed)
		if err != nil {
			return nil, err
		}
		if lists[i], err = suite.List(ctx, b); err != nil {
			return nil, &skipError{commit, Fails, err}
		}
	}
	return slices.DeleteFunc(lists[1], func(c workload.Case) bool { return !slices.Contains(lists[0], c) }), nil
}

// testsDiffer reports whether the working tree has other tests than an end has.
func (j *job) testsDiffer(ctx context.Context) bool {
	return slices.ContainsFunc([]version.Commit{j.report.Good, j.report.Bad}, func(commit version.Commit) bool {
		b, err := j.build(ctx, commit, false)
		return err != nil || slices.ContainsFunc(j.workload.Packages(), func(pkg *gotool.Package) bool {
			return len(version.ChangedTests(b.Version, b.Version.Head(), pkg.Dir)) > 0
		})
	})
}
