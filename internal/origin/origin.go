// Package origin finds the lines behind a regression that has been measured, by
// profiling the code before it and after it.
package origin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/whet/whet/internal/diagnose/cost"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/version"
)

// An Origin says which lines a regression came from.
type Origin struct {
	Package string           `json:"package"`
	Name    string           `json:"name"`
	CPU     query.Difference `json:"cpu,omitzero"` // if the time is worse
	// Allocations is set if the bytes or the number of allocations are worse.
	Allocations query.Difference `json:"allocations,omitzero"`

	// Findings restates the lines that cost more, with their causes.
	Findings []finding.Finding `json:"-"`
}

// A Recorder profiles a version for up to so many operations, which are
// iterations of a benchmark or runs of a program, and says how many it did.
type Recorder func(ctx context.Context, v *version.Version, operations int) (run *store.Run, done int, err error)

const (
	// Each side is profiled for profileTime, or twice that if the time has
	// changed by less than smallChange percent, which takes more samples to place.
	profileTime = 2 * time.Second
	smallChange = 10
	// Allocations are sampled by size and not by time, so far less is enough.
	allocationTime = profileTime / 8
	// Every recording links the code again, so a quick program gets no more than this many.
	mostRecordings = 8
)

// Find profiles the two sides of a result in which something is worse.
func Find(ctx context.Context, result *experiment.Result, record Recorder, base, head *version.Version) (*Origin, error) {
	slower, length := result.Change(experiment.Time), profileTime
	if slower.Verdict != stats.Worse {
		length = allocationTime
	} else if slower.Percent < smallChange {
		length *= 2
	}
	var sides [2]*side
	for i, v := range []*version.Version{base, head} {
		operations := math.Ceil(float64(length) / max(1, result.Metric(experiment.Time).Samples[i].Median))
		var err error
		if sides[i], err = profile(ctx, record, v, int(operations)); err != nil {
			return nil, err
		}
	}
	o := &Origin{Package: result.Package, Name: result.Name}
	if slower.Verdict == stats.Worse {
		o.CPU, _ = query.CompareMeasured(sides[0].of(execution.CPU), sides[1].of(execution.CPU), "cpu", 1+slower.Percent/100) // whet's own profiles have the type
	}
	for _, counted := range []struct{ unit, sampleType string }{{experiment.Allocs, "alloc_objects"}, {experiment.Bytes, "alloc_space"}} {
		before, after := sides[0].of(execution.Allocs), sides[1].of(execution.Allocs)
		if result.Change(counted.unit).Verdict == stats.Worse && before.Profile != nil && after.Profile != nil {
			o.Allocations, _ = query.Compare(before, after, counted.sampleType) // likewise
		}
	}
	if o.CPU.Type == "" && o.Allocations.Type == "" {
		return nil, errors.New("nothing that a profile shows is worse")
	}
	o.explain(sides)
	return o, nil
}

// explain gives the lines their places in the working tree, and makes findings of them.
func (o *Origin) explain(sides [2]*side) {
	diagnosis, _ := cost.Diagnose(sides[1].last) // without it, a finding names no cause
	for _, d := range []struct {
		profile string
		query.Difference
	}{{execution.CPU, o.CPU}, {execution.Allocs, o.Allocations}} {
		for i, line := range d.Lines {
			own := sides[1]
			if line.InBase {
				own = sides[0]
			}
			line.File = own.last.Path(stacks.Frame{File: line.File})
			f := Restate(d.profile, d.Difference, line, diagnosis.Findings)
			f.File = own.version.Origin(line.File)
			d.Lines[i].File = f.File
			known := slices.ContainsFunc(o.Findings, func(g finding.Finding) bool { return g.File == f.File && g.Line == f.Line })
			if line.Delta > 0 && f.File != "" && !known {
				o.Findings = append(o.Findings, f)
			}
		}
	}
}

// A side is the profiles of one version.
type side struct {
	version    *version.Version
	last       *recording.Recording
	profiles   map[string]*stacks.Profile // by kind, of all its recordings
	operations int
	texts      map[string][]byte // by the profiles' file names
}

func profile(ctx context.Context, record Recorder, v *version.Version, operations int) (*side, error) {
	s := &side{version: v, profiles: map[string]*stacks.Profile{}, texts: map[string][]byte{}}
	for i := 0; i < mostRecordings && s.operations < operations; i++ {
		run, done, err := record(ctx, v, operations-s.operations)
		if err != nil {
			return nil, err
		}
		if s.last, err = recording.OfRun(run); err != nil {
			return nil, err
		}
		s.operations += done
		for _, kind := range []string{execution.CPU, execution.Allocs} {
			p, err := s.last.Profile(kind)
			if earlier := s.profiles[kind]; err == nil && p != nil && earlier != nil {
				p, err = stacks.Merge(earlier, p)
			}
			// The time can be placed without the allocations.
			if s.profiles[kind] = p; kind == execution.CPU && (err != nil || p == nil) {
				return nil, cmp.Or(err, errors.New("no profile was recorded"))
			}
		}
	}
	return s, nil
}

func (s *side) of(kind string) query.Side {
	return query.Side{Profile: s.profiles[kind], Operations: float64(s.operations), Owns: s.last.Owns, Text: func(f stacks.Frame) string {
		if _, read := s.texts[f.File]; !read {
			s.texts[f.File], _ = s.version.Tool.Overlay.ReadFile(s.last.Path(f)) // without it, lines are matched by position
		}
		return source.Line(s.texts[f.File], f.Line)
	}}
}

// Benchmark returns a recorder of a benchmark in a package of the working tree.
// It keeps its runs in scratch, and keeps to any count of iterations that a plan fixes.
func Benchmark(scratch store.Store, pkg *gotool.Package, name string, args []string, plan experiment.Plan) Recorder {
	return func(ctx context.Context, v *version.Version, iterations int) (*store.Run, int, error) {
		iterations = cmp.Or(plan.BenchTime.Iterations, iterations)
		target := gotool.Target{Patterns: []string{pkg.ImportPath}, Bench: gotool.ExactPattern(name), Args: args}
		if pkg.Module != nil && pkg.Module.Main { // the module may have had another path
			target.Patterns[0] = v.Place(pkg.Dir)
		}
		run, err := profiler.Record(ctx, scratch, profiler.Request{
			Tool: v.Tool, Target: target, BenchTime: fmt.Sprint(iterations, "x"), Duration: plan.CallTimeout(), Progress: silence{},
		})
		if err != nil {
			return nil, 0, err
		}
		rec, err := recording.OfRun(run)
		if err != nil {
			return nil, 0, err
		}
		if s := rec.Summary(); s.Status != 0 || len(s.Processes) != 1 || s.Processes[0].Stopped {
			return nil, 0, errors.New("the benchmark did not run to its end")
		}
		return run, iterations, nil
	}
}

type silence struct{ progress.Discard }

func (silence) Clear() {}
