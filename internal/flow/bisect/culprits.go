package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/origin"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// searchAll finds the culprits of each subject, and then their lines.
func (j *job) searchAll(ctx context.Context, subjects []subject) error {
	if suite, ok := j.workload.(*workload.Benchmarks); ok && len(subjects) > 0 {
		suite.Narrow(func(pkg *gotool.Package) bool {
			return slices.ContainsFunc(subjects, func(s subject) bool { return s.Package == pkg.ImportPath })
		})
	}
	var err error
	for i := 0; i < len(subjects) && err == nil; i++ {
		var culprits []*Culprit
		culprits, err = j.searchLine(ctx, subjects[i], j.line)
		for _, c := range culprits {
			j.add(c)
		}
	}
	slices.SortStableFunc(j.report.Commits, func(a, b *Culprit) int { return a.position - b.position })
	for _, c := range j.report.Commits {
		if err == nil && ctx.Err() == nil {
			j.describe(ctx, c)
		}
	}
	return err
}

// searchLine returns the culprits in a line whose ends have been compared.
func (j *job) searchLine(ctx context.Context, s subject, line []version.Commit) (culprits []*Culprit, err error) {
	rise := j.results[pairKey{s, line[0].ID, line[len(line)-1].ID}]
	steps, err := (&search{meter: subjectMeter{j, s}, line: line, margin: j.Margin, hints: j.hints(line)}).run(ctx, rise.Change(experiment.Time))
	for _, step := range steps {
		c := &Culprit{Commit: line[step.to], Against: line[step.from], Change: step.change, position: j.positions[line[step.to].ID]}
		slowdown := Slowdown{Package: rise.Package, Name: rise.Name, Change: step.change, subject: s, result: j.results[pairKey{s, c.Against.ID, c.ID}]}
		if r := slowdown.result; r != nil && step.cause != Interrupted {
			slowdown.Before, slowdown.After = r.Sample(experiment.Time, workload.Base).Figure(), r.Sample(experiment.Time, workload.Head).Figure()
		}
		c.Benchmarks = []Slowdown{slowdown}
		if suspects := line[step.from+1 : step.to+1]; step.cause != "" {
			c.Range = &Range{Cause: step.cause, Count: len(suspects), Commits: suspects[:min(len(suspects), mostListed)]}
		}
		var within []*Culprit
		if err == nil && c.Range == nil {
			within, err = j.searchBranches(ctx, s, c)
		}
		if len(within) == 0 {
			within = []*Culprit{c}
		}
		culprits = append(culprits, within...)
	}
	return culprits, err
}

// hints returns where in a line other subjects had their steps.
func (j *job) hints(line []version.Commit) (hints []span) {
	index := func(id string) int { return slices.IndexFunc(line, func(c version.Commit) bool { return c.ID == id }) }
	for _, c := range j.report.Commits {
		if from, to := index(c.Against.ID), index(c.ID); from >= 0 && to == from+1 {
			hints = append(hints, span{from, to})
		} else if c.Merge != nil && index(c.Merge.ID) > 0 {
			hints = append(hints, span{index(c.Merge.ID) - 1, index(c.Merge.ID)})
		}
	}
	return hints
}

// searchBranches returns the culprits among the commits that a merge brought in.
// It returns none if they do not explain it, as when it is the two sides
// together that are slow.
func (j *job) searchBranches(ctx context.Context, s subject, merge *Culprit) (culprits []*Culprit, err error) {
	for _, parent := range merge.Parents {
		if parent == merge.Against.ID {
			continue
		}
		branch, err := j.history.Line(ctx, merge.Against.ID, parent)
		if err != nil || len(branch) == 1 { // an unrelated history, or nothing new
			continue
		}
		for _, c := range branch[1:] {
			j.positions[c.ID] = merge.position
		}
		rise, err := subjectMeter{j, s}.compare(ctx, branch[0], branch[len(branch)-1], doesItRise(Ends, j.Margin))
		if _, skipped := errors.AsType[*skipError](err); err != nil && !skipped {
			return nil, err
		}
		if !rises(rise, max(j.Margin, merge.Change.Percent/2)) {
			continue
		}
		found, err := j.searchLine(ctx, s, branch)
		if err != nil {
			return nil, err
		}
		for _, c := range found {
			c.Merge = &merge.Commit
		}
		culprits = append(culprits, found...)
	}
	return culprits, nil
}

// add reports a culprit, or another slowdown of one that is known.
func (j *job) add(c *Culprit) {
	i := slices.IndexFunc(j.report.Commits, func(known *Culprit) bool { return known.ID == c.ID && known.Against.ID == c.Against.ID })
	if i < 0 {
		j.report.Commits = append(j.report.Commits, c)
		return
	}
	known := j.report.Commits[i]
	known.Benchmarks = append(known.Benchmarks, c.Benchmarks...)
	slices.SortStableFunc(known.Benchmarks, func(a, b Slowdown) int { return cmp.Compare(b.Change.Percent, a.Change.Percent) })
	known.Change = known.Benchmarks[0].Change
}

// describe adds what a culprit changed, and which lines got slower.
func (j *job) describe(ctx context.Context, c *Culprit) {
	files, _ := j.history.Files(ctx, c.Against.ID, c.ID) // without them, nothing is said
	c.OnlyTests = !j.Target.IsProgram() && slices.ContainsFunc(files, isTest) && !slices.ContainsFunc(files, isCode)
	if j.NoProfile {
		return
	}
	j.Status("profiling " + c.Short() + " to find the lines that got slower")
	var err error
	if c.Origin, err = j.findOrigin(ctx, c); err != nil {
		j.warnings.Add("not-profiled", "The lines that got slower in %s were not found: %v.", c.Short(), err)
		return
	}
	for _, f := range c.Origin.Findings {
		f.Notes = append(f.Notes, fmt.Sprintf("The line is as in commit %s, %q.", c.Short(), c.Subject))
		j.report.Findings = append(j.report.Findings, f)
	}
}

func isTest(name string) bool { return strings.HasSuffix(name, "_test.go") || isTestData(name) }

// isCode reports whether a file is Go code other than tests, or chooses such code.
func isCode(name string) bool {
	return !isTest(filepath.ToSlash(name)) && (filepath.Ext(name) == ".go" || filepath.Base(name) == "go.mod")
}

func (j *job) findOrigin(ctx context.Context, c *Culprit) (*origin.Origin, error) {
	worst := c.Benchmarks[0]
	before, err := j.buildFor(ctx, worst.subject, c.Against)
	if err != nil {
		return nil, err
	}
	after, err := j.buildFor(ctx, worst.subject, c.Commit)
	if err != nil {
		return nil, err
	}
	record := func(ctx context.Context, v *version.Version, _ int) (*store.Run, int, error) {
		run, err := j.workload.Profile(ctx, v, 0)
		return run, 1, err
	}
	if !j.Target.IsProgram() {
		packages := j.workload.Packages()
		pkg := packages[slices.IndexFunc(packages, func(p *gotool.Package) bool { return p.ImportPath == worst.Package })]
		record = origin.Benchmark(store.Store{Dir: filepath.Join(j.scratch, "profiles")}, pkg, worst.subject.Name, j.Target.Args, experiment.Plan{})
	}
	return origin.Find(ctx, worst.result, record, before.Version, after.Version)
}
