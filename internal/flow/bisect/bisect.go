// Package bisect finds the commits that made a benchmark or a program slower.
package bisect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// Options describes a bisection.
type Options struct {
	Tool   gotool.Tool
	Target gotool.Target
	Stdin  io.Reader // for a program; it is replayed to every run
	Store  store.Store

	Good, Bad string        // revisions
	Budget    time.Duration // of each comparison, before any overtime; 0 for the default
	Margin    float64       // in percent; a smaller slowdown is not searched for
	NoProfile bool          // do not look for the lines

	// Status, Measured and Skipped are told how the search is going.
	Status   func(doing string)
	Measured func(Measurement)
	Skipped  func(Skip)
}

// mostSearched bounds the benchmarks that are searched, as one commit can slow hundreds.
const mostSearched = 5

// A job is the state of one call to [Run].
type job struct {
	Options
	scratch  string
	history  version.History
	line     []version.Commit
	workload workload.Workload
	report   *Report
	warnings finding.Warnings

	builds     []built // the most recently used last
	broken     map[variant]error
	identities map[identityKey]string
	positions  map[string]int // by commit id
	results    map[pairKey]*experiment.Result
	warned     map[string]bool // by kind
}

// Run does a bisection and stores its report. After an interrupt it returns what
// was found, if the search had begun.
func Run(ctx context.Context, opts Options) (*Report, error) {
	j := &job{
		Options: opts, report: &Report{Target: opts.Target.String(), Margin: opts.Margin, Alpha: alpha},
		broken: map[variant]error{}, identities: map[identityKey]string{}, positions: map[string]int{},
		results: map[pairKey]*experiment.Result{}, warned: map[string]bool{},
	}
	err := j.readHistory(ctx)
	if err != nil {
		return nil, err
	}
	if j.scratch, err = opts.Store.TempDir(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(j.scratch)
	// The workload is never closed, which would leave the files that a run of a program writes.
	if j.workload, err = workload.New(ctx, workload.Options{
		Tool: opts.Tool, Target: opts.Target, Stdin: opts.Stdin, OwnData: true, Scratch: j.scratch, Warnings: &j.warnings,
	}); err != nil {
		return nil, err
	}
	// Compiling would disturb another whet as much as measuring would.
	ctx, release, err := experiment.TakeTurn(ctx, func() { j.Status("waiting for another whet to finish measuring") })
	if err != nil {
		return nil, err
	}
	defer release()

	slower, err := j.compareEnds(ctx)
	if skip, ok := errors.AsType[*skipError](err); ok {
		flag := map[bool]string{true: "--good", false: "--bad"}[skip.commit.ID == j.report.Good.ID]
		return nil, fmt.Errorf("%w\nGive %s a commit at which the target builds and runs", err, flag)
	} else if err != nil {
		return nil, err
	}
	j.conclude(ctx, j.searchAll(ctx, slower))
	j.report.Warnings = j.warnings
	if j.report.Run, err = j.save(context.WithoutCancel(ctx)); err != nil {
		j.report.Warnings = append(j.report.Warnings, finding.Warningf("not-stored", "The result could not be stored: %v.", err))
	}
	return j.report, nil
}

// readHistory finds the line of commits to search.
func (j *job) readHistory(ctx context.Context) (err error) {
	if j.history, err = version.OpenHistory(ctx, j.Tool.Dir); err != nil {
		return err
	}
	good, err := j.history.Commit(ctx, j.Good)
	if err != nil {
		return err
	}
	bad, err := j.history.Commit(ctx, j.Bad)
	if err != nil {
		return err
	}
	switch j.line, err = j.history.Line(ctx, good.ID, bad.ID); {
	case err != nil:
		return err
	case good.ID == bad.ID:
		return fmt.Errorf("%s and %s are the same commit; give --good an older one, or try \"whet bench --base HEAD\" on changes that are not committed", j.Good, j.Bad)
	case len(j.line) == 1:
		return fmt.Errorf("%s comes after %s; --good is the older commit, at which the target was still fast", j.Good, j.Bad)
	case j.line[0].ID != good.ID:
		j.warnings.Add("not-an-ancestor", "%s is on another branch than %s, so the search starts at %s, where they part.", j.Good, j.Bad, j.line[0].Short())
	}
	for i, c := range j.line {
		j.positions[c.ID] = i
	}
	j.report.Good, j.report.Bad, j.report.Count = j.line[0], bad, len(j.line)-1
	return nil
}

// compareEnds returns the subjects that are slower at the end of the line, the worst first.
func (j *job) compareEnds(ctx context.Context) ([]subject, error) {
	subjects, err := j.subjects(ctx)
	if err != nil {
		return nil, err
	}
	good, bad := j.report.Good, j.report.Bad
	results, err := j.time(ctx, subjects, good, bad, isThereARegression(j.Margin))
	if err != nil {
		return nil, err
	}
	var slower []subject
	var failure error
	for i, r := range results {
		switch {
		case len(r.Failures) > 0:
			failure = failureOf(r, good, bad)
			if !j.Target.IsProgram() {
				j.warnings.Add("failed", "%s is left out: %.300s", r.Name, failure)
			}
		case r.Metric(experiment.Time) == nil: // it reports none
		default:
			j.report.Benchmarks = append(j.report.Benchmarks, r)
			if rises(r.Change(experiment.Time), j.Margin) {
				slower = append(slower, subjects[i])
				j.warnings.Include(r.Warnings...)
			}
		}
	}
	if len(j.report.Benchmarks) == 0 {
		return nil, cmp.Or(failure, errors.New("none of the benchmarks reports a time"))
	}
	slices.SortStableFunc(slower, func(a, b subject) int { return cmp.Compare(j.overall(b).Percent, j.overall(a).Percent) })
	if len(slower) > mostSearched {
		j.warnings.Add("not-searched", "%d benchmarks are slower, and only the worst %d were searched. Choose others with --bench.", len(slower), mostSearched)
	}
	return slower[:min(len(slower), mostSearched)], nil
}

// overall returns a subject's change from one end of the line to the other.
func (j *job) overall(s subject) stats.Change {
	return j.results[pairKey{s, j.report.Good.ID, j.report.Bad.ID}].Change(experiment.Time)
}

// conclude sets the verdict, given how the search ended.
func (j *job) conclude(ctx context.Context, searchErr error) {
	r := j.report
	pastMargin := func(b *experiment.Result) bool { return b.Change(experiment.Time).Percent >= j.Margin }
	switch skip, skipped := errors.AsType[*skipError](searchErr); {
	case ctx.Err() != nil && searchErr != nil:
		r.Verdict = Unfinished
		j.warnings.Add("interrupted", "The search was interrupted. This is what it had found.")
	case skipped:
		r.Verdict = Unfinished
		j.warnings.Add("failed", "The search stopped, because a run failed at %s, where others had worked.", skip.commit.Short())
	case searchErr != nil:
		r.Verdict = Unfinished
		j.warnings.Add("failed", "The search stopped: %v.", searchErr)
	case len(r.Commits) > 0:
		r.Verdict = Found
	case slices.ContainsFunc(r.Benchmarks, pastMargin):
		r.Verdict = Inconclusive
	default:
		r.Verdict = NoRegression
		j.warnOfUncommitted(ctx)
	}
}

// warnOfUncommitted helps someone whose slowdown is not in any commit.
func (j *job) warnOfUncommitted(ctx context.Context) {
	b, err := j.build(ctx, j.report.Bad, false)
	if err == nil && j.Bad == "HEAD" && slices.ContainsFunc(version.Changed(b.Version, b.Version.Head()), isCode) {
		j.warnings.Add("uncommitted", "The working tree has changes that are not committed, and those were not measured. \"whet bench --base HEAD\" measures them.")
	}
}

// save stores the report, and returns the run's directory.
func (j *job) save(ctx context.Context) (string, error) {
	return j.Store.SaveJSON(ctx, store.Manifest{
		Command: "bisect", Target: j.report.Target, Dir: j.Tool.Dir, Toolchain: j.Tool.Env.GOVERSION, Flags: j.Tool.Flags, GOFLAGS: j.Tool.Env.GOFLAGS,
	}, ReportFile, j.report)
}
