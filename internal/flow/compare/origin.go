package compare

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/store"
)

// An Origin says which lines a regression came from.
type Origin struct {
	Package string           `json:"package"`
	Name    string           `json:"name"`
	CPU     query.Difference `json:"cpu"`
}

const (
	// Each side is profiled for originTime, which cannot place a smaller
	// change than smallestOrigin percent.
	originTime     = 2 * time.Second
	smallestOrigin = 10
)

// addOrigin profiles both sides of the worst regression. It needs the old
// source, so the base must be a revision.
func (r *benchRun) addOrigin(ctx context.Context, report *Report, asked []experiment.Benchmark) {
	old, isRevision := r.base.(*revisionBase)
	dependsOnN := func(w finding.Warning) bool { return w.Kind == experiment.DependsOnN } // it cannot be run for longer
	worst, size := -1, float64(smallestOrigin)
	for i, result := range report.Benchmarks {
		if c := result.Change(experiment.Time); c.Verdict == stats.Worse && c.Percent > size && !slices.ContainsFunc(result.Warnings, dependsOnN) {
			worst, size = i, c.Percent
		}
	}
	if !isRevision || worst < 0 || r.NoProfile || ctx.Err() != nil {
		return
	}
	result, b := report.Benchmarks[worst], asked[worst]
	r.Progress.Step("profiling %s to see where its time went", result.Name)
	var sides [2]query.Side
	for i, tool := range []gotool.Tool{old.tool, r.Tool} {
		iterations := max(1, int(float64(originTime)/result.Metric(experiment.Time).Samples[i].Median))
		var err error
		if sides[i], err = r.profile(ctx, tool, b, iterations); err != nil {
			return // as when the benchmark is new; the verdict stands without it
		}
	}
	if difference, err := query.Compare(sides[0], sides[1], "cpu"); err == nil && difference.Delta > 0 && len(difference.Lines) > 0 {
		report.Origin = &Origin{Package: result.Package, Name: result.Name, CPU: difference}
	}
}

func (r *benchRun) profile(ctx context.Context, tool gotool.Tool, b experiment.Benchmark, iterations int) (query.Side, error) {
	target := gotool.Target{Patterns: []string{b.Package}, Bench: gotool.ExactPattern(b.Name), Args: r.Target.Args}
	if b.Procs > 0 {
		target.Args = append([]string{fmt.Sprint("-test.cpu=", b.Procs)}, target.Args...)
	}
	run, err := profiler.Record(ctx, store.Store{Dir: filepath.Join(r.scratch, "profiles")}, profiler.Request{
		Tool: tool, Target: target, BenchTime: fmt.Sprint(iterations, "x"), Duration: r.Plan.Timeout, Progress: silence{},
	})
	if err != nil {
		return query.Side{}, err
	}
	rec, err := recording.OfRun(run)
	if err != nil {
		return query.Side{}, err
	}
	cpu, err := rec.Profile(execution.CPU)
	if summary := rec.Summary(); err != nil || cpu == nil || summary.Status != 0 || len(summary.Processes) != 1 || summary.Processes[0].Stopped {
		return query.Side{}, errors.Join(err, errors.New("the benchmark did not run to its end"))
	}
	texts := map[string][]byte{}
	return query.Side{Profile: cpu, Operations: float64(iterations), Owns: rec.Owns, Text: func(f stacks.Frame) string {
		if _, read := texts[f.File]; !read {
			texts[f.File], _ = tool.Overlay.ReadFile(rec.Path(f)) // without it, lines are matched by position
		}
		return source.Line(texts[f.File], f.Line)
	}}, nil
}

type silence struct{}

func (silence) Step(string, ...any) {}
func (silence) Note(string, ...any) {}
func (silence) Clear()              {}
