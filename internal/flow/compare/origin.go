package compare

import (
	"cmp"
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
	CPU     query.Difference `json:"cpu,omitzero"` // if the time is worse
	// Allocations is set if the bytes or the number of allocations are worse.
	Allocations query.Difference `json:"allocations,omitzero"`
}

const (
	// Each side is profiled for originTime, or twice that if the time has
	// changed by less than smallChange percent, which takes more samples to place.
	originTime  = 2 * time.Second
	smallChange = 10
	// Allocations are sampled by size and not by time, so far less is enough.
	allocationTime = originTime / 8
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
func (r *benchRun) addOrigin(ctx context.Context, report *Report, asked []experiment.Benchmark) {
	old, isRevision := r.base.(*revisionBase)
	worst := r.worstRegression(report.Benchmarks)
	if !isRevision || worst < 0 || r.NoProfile || ctx.Err() != nil {
		return
	}
	result := report.Benchmarks[worst]
	slower, length := result.Change(experiment.Time), originTime
	if slower.Verdict != stats.Worse {
		length = allocationTime
	} else if slower.Percent < smallChange {
		length *= 2
	}
	r.Progress.Step("profiling %s to find the lines that got worse", result.Name)
	var cpu, allocations [2]query.Side
	for i, tool := range []gotool.Tool{old.Tool, r.Tool} {
		iterations := cmp.Or(r.Plan.BenchTime.Iterations, max(1, int(float64(length)/result.Metric(experiment.Time).Samples[i].Median)))
		var err error
		if cpu[i], allocations[i], err = r.profile(ctx, tool, asked[worst], iterations); err != nil {
			return // as when the benchmark is new; the verdict stands without it
		}
	}
	origin := Origin{Package: result.Package, Name: result.Name}
	if slower.Verdict == stats.Worse {
		origin.CPU = compareCPU(cpu[0], cpu[1], slower)
	}
	for _, cost := range []struct{ unit, sampleType string }{{experiment.Allocs, "alloc_objects"}, {experiment.Bytes, "alloc_space"}} {
		if result.Change(cost.unit).Verdict == stats.Worse && allocations[0].Profile != nil && allocations[1].Profile != nil {
			origin.Allocations, _ = query.Compare(allocations[0], allocations[1], cost.sampleType)
		}
	}
	if origin.CPU.Type != "" || origin.Allocations.Type != "" {
		report.Origin = &origin
	}
}

// compareCPU compares two profiles that were taken one after the other. The
// machine's drift between them can be larger than the regression, so a small one
// is given the size that was measured in pairs, and the profiles only place it.
func compareCPU(base, head query.Side, measured stats.Change) query.Difference {
	const mostDrift = 1.5 // beyond this, the time went on something other than CPU
	d, _ := query.Compare(base, head, "cpu")
	if drift := d.After / (d.Before * (1 + measured.Percent/100)); 1/mostDrift < drift && drift < mostDrift {
		head.Operations *= drift
		d, _ = query.Compare(base, head, "cpu")
	}
	return d
}

func (r *benchRun) profile(ctx context.Context, tool gotool.Tool, b experiment.Benchmark, iterations int) (cpu, allocations query.Side, err error) {
	target := gotool.Target{Patterns: []string{b.Package}, Bench: gotool.ExactPattern(b.Name), Args: r.Target.Args}
	if b.Procs > 0 {
		target.Args = append([]string{fmt.Sprint("-test.cpu=", b.Procs)}, target.Args...)
	}
	run, err := profiler.Record(ctx, store.Store{Dir: filepath.Join(r.scratch, "profiles")}, profiler.Request{
		Tool: tool, Target: target, BenchTime: fmt.Sprint(iterations, "x"), Duration: r.Plan.Timeout, Progress: silence{},
	})
	if err != nil {
		return cpu, allocations, err
	}
	rec, err := recording.OfRun(run)
	if err != nil {
		return cpu, allocations, err
	}
	texts := map[string][]byte{}
	cpu = query.Side{Operations: float64(iterations), Owns: rec.Owns, Text: func(f stacks.Frame) string {
		if _, read := texts[f.File]; !read {
			texts[f.File], _ = tool.Overlay.ReadFile(rec.Path(f)) // without it, lines are matched by position
		}
		return source.Line(texts[f.File], f.Line)
	}}
	allocations = cpu
	allocations.Profile, _ = rec.Profile(execution.Allocs) // the time can be placed without it
	cpu.Profile, err = rec.Profile(execution.CPU)
	if summary := rec.Summary(); err != nil || cpu.Profile == nil || summary.Status != 0 || len(summary.Processes) != 1 || summary.Processes[0].Stopped {
		return cpu, allocations, errors.Join(err, errors.New("the benchmark did not run to its end"))
	}
	return cpu, allocations, nil
}

type silence struct{}

func (silence) Step(string, ...any) {}
func (silence) Note(string, ...any) {}
func (silence) Clear()              {}
