package fix

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/diagnose/cost"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/store"
)

// profiled is what one recording shows of the code as a patch leaves it.
type profiled struct {
	patch     rewrite.Patch
	rewrites  []hotMatch
	diagnosis cost.Diagnosis
	took      time.Duration
}

func (l *lab) profile(ctx context.Context, p rewrite.Patch) ([]hotMatch, error) {
	if l.profiled != nil && l.profiled.patch.Equal(p) {
		return l.profiled.rewrites, nil
	}
	started := time.Now()
	l.Progress.Step("profiling")
	scratch := store.Store{Dir: filepath.Join(l.scratch, "profile")}
	defer os.RemoveAll(scratch.Dir)
	rec, err := l.record(ctx, scratch, p)
	if err != nil {
		return nil, err
	}
	matches, err := l.find(ctx, p)
	if err != nil {
		return nil, err
	}
	result := &profiled{patch: p}
	if result.rewrites, err = l.weigh(rec, matches); err != nil {
		return nil, err
	}
	if result.diagnosis, err = cost.Diagnose(rec); err != nil {
		return nil, err
	}
	if p.Empty() {
		// These explain why little was found. How long a benchmark is sampled is the budget's doing.
		for _, w := range result.diagnosis.Warnings {
			w.Message = strings.Replace(w.Message, "--benchtime", "--budget", 1)
			l.warnings.include(w)
		}
		l.warnings.include(slices.DeleteFunc(rec.Warnings, func(w finding.Warning) bool { return w.Kind == "target-failed" && l.Target.IsProgram() })...)
	}
	result.took = time.Since(started)
	l.profiled = result
	return result.rewrites, nil
}

func (l *lab) record(ctx context.Context, scratch store.Store, p rewrite.Patch) (*recording.Recording, error) {
	req := profiler.Request{Tool: l.Tool.WithOverlay(p.Overlay()), Target: l.Target, Load: l.Load, BenchTime: l.profileTime().String(), Progress: silence{}}
	if prog, ok := l.subject.(*program); ok && prog.input != "" {
		input, err := os.Open(prog.input)
		if err != nil {
			return nil, err
		}
		defer input.Close()
		req.Stdin = input
	}
	// A benchmark that hangs would otherwise be waited for without end.
	req.Duration = patience(max(l.subject.runTime(), l.profileTime()))
	run, err := profiler.Record(ctx, scratch, req)
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return recording.OfRun(run)
}

// silence hides the profiler's progress, which would be many lines each round.
type silence struct{}

func (silence) Step(string, ...any) {}
func (silence) Note(string, ...any) {}
func (silence) Clear()              {}

// weigh finds the share of each workload's time that each rewrite addresses: the
// CPU time beneath its lines, and their part of the garbage collector's.
func (l *lab) weigh(rec *recording.Recording, matches []rewrite.Match) ([]hotMatch, error) {
	var scales [2]*rewrite.Scale
	for i, kind := range []string{execution.CPU, execution.Allocs} {
		profile, err := rec.Profile(kind)
		if err != nil {
			return nil, err
		}
		if profile == nil {
			return nil, fmt.Errorf("no %s profile could be recorded; \"whet run\" on the same target says why", kind)
		}
		scales[i] = rewrite.NewScale(profile, rec.Path)
	}
	cpu, allocs := scales[0], scales[1]
	collector := cpu.Functions("runtime.gcBgMarkWorker", "runtime.bgsweep", "runtime.bgscavenge")

	var hot []hotMatch
	for _, m := range matches {
		if !m.Fixable() {
			continue
		}
		h := hotMatch{Match: m, shares: make(map[workload]float64)}
		own, allocated, reach := cpu.Lines(m.Cost), allocs.Lines(m.Cost), cpu.Lines(m.Reach)
		for _, w := range l.subject.workloads() {
			label := labelOf(w, rec.Summary())
			share := own[label] + collector[label]*allocated[label]
			if l.KeepAllocs && !l.Target.IsProgram() {
				share = max(share, allocated[label])
			}
			if share > 0 || reach[label] > 0 {
				h.shares[w] = min(share, 1)
			}
		}
		hot = append(hot, h)
	}
	return hot, nil
}

// labelOf returns the label on a workload's samples, which has the package only
// if benchmarks of several were run.
func labelOf(w workload, summary *execution.Summary) string {
	for _, p := range summary.Processes {
		if p.Package == w.pkg && (p.Benchmark == "" || p.Benchmark == w.name || p.Benchmark == w.pkg+"."+w.name) {
			return p.Benchmark
		}
	}
	return w.pkg + "." + w.name
}

// remaining reports the costs that the final patch leaves, and counts the
// rewrites that were too cold to try.
func (l *lab) remaining(ctx context.Context, s *search, report *Report) error {
	const shown = 3
	rewrites, err := l.profile(ctx, s.current)
	if err != nil {
		return err
	}
	for _, m := range rewrites {
		if s.met[siteOf(m.Match)] == nil && largest(m.shares) < rewrite.MinShare {
			report.Cold++
		}
	}
	// A benchmark's own lines are not what is being made faster.
	findings := slices.DeleteFunc(slices.Clone(l.profiled.diagnosis.Findings), func(f finding.Finding) bool { return isTest(f.File) })
	report.Remaining = findings[:min(shown, len(findings))]
	matches, err := l.find(ctx, s.current)
	for i, f := range report.Remaining {
		for _, m := range matches {
			if !m.Fixable() && m.Kind == f.Kind && m.Costs(f.File, f.Line) {
				report.Remaining[i].Notes = append(slices.Clip(f.Notes), fmt.Sprintf("The rule %s adds that %s. %s", m.Rule, m.Reason, m.Advice))
			}
		}
	}
	return err
}
