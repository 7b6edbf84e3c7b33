// Package extract writes a benchmark from the calls that a workload makes of one
// function. It runs the workload twice with a recorder linked in: once to count
// and time the calls, and once to record an even sample of them. It then runs
// the benchmark, to see that it works and takes as long as the real calls did.
package extract

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
	"github.com/whet/whet/internal/workload/extract/recorder"
)

// Options describes where calls come from.
type Options struct {
	Workload workload.Workload
	Target   gotool.Target // the workload's
	Version  *version.Version
	Calls    int // the size of the sample; 0 for one that suits the function
	// OnlyInMemory refuses a function that may reach outside the process.
	OnlyInMemory bool

	Scratch  string // a directory that the caller removes
	Progress progress.Reporter
}

// A Benchmark replays a sample of a function's calls.
type Benchmark struct {
	Function string `json:"function"`
	Package  string `json:"package"`
	Name     string `json:"benchmark"`
	File     string `json:"file"`
	// Files holds that file and the test data.
	Files gotool.Overlay `json:"-"`

	Calls    int64 `json:"calls"`    // in the run, without those that the function made of itself
	Recorded int   `json:"recorded"` // in the sample
	Panicked int   `json:"panicked"` // calls that are not in it, since they would end the benchmark
	Skipped  int   `json:"skipped"`  // since their arguments were too large, or could not be read

	RunTime    float64 `json:"run_ns"`    // of a mean call in the run
	ReplayTime float64 `json:"replay_ns"` // and in the benchmark
	// ResetRatio is the benchmark's whole time over its measured time, if resetting makes that large.
	ResetRatio float64 `json:"reset_ratio,omitempty"`

	Changed   []string `json:"changed"`   // the arguments and variables that it gives afresh to each round
	Variables []string `json:"variables"` // those of the package that it sets as the run had them
	Losses    []Loss   `json:"unrecorded"`
	// Effect is a call by which the function may reach outside the process, such as "os.Remove".
	Effect string `json:"effect,omitempty"`
}

// Faithful reports whether the benchmark's calls take about as long as the real ones.
func (b *Benchmark) Faithful() bool {
	// Reading the clock around a single call is only so accurate.
	const tolerance, clockError = 0.25, 30 // nanoseconds
	return max(b.ReplayTime-b.RunTime, b.RunTime-b.ReplayTime) <= tolerance*b.RunTime+clockError
}

// Run extracts a benchmark. It changes none of the user's files.
func Run(ctx context.Context, opts Options, f Function) (*Benchmark, error) {
	opts.Progress.Step("reading %s", f.Package.ImportPath)
	a, err := analyse(ctx, opts.Version, opts.Target, f)
	if err != nil {
		return nil, err
	}
	if opts.OnlyInMemory && a.effect() != "" {
		return nil, fmt.Errorf("%s may call %s", f, a.effect())
	}
	dir, err := os.MkdirTemp(opts.Scratch, "extract")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	tally, s, err := a.record(ctx, opts, dir)
	if err != nil {
		return nil, err
	}
	// A variable with a part missing is better left as the package initialises it.
	s.globals = slices.DeleteFunc(s.globals, func(global recorder.Value) bool {
		return s.losses("", global) != nil || a.isLock(global.Field)
	})
	s.shuffle()

	opts.Progress.Step("trying the benchmark")
	b, err := a.benchmark(ctx, opts, tally, s)
	// Variables can depend on each other, and on one that was left out.
	if _, failed := errors.AsType[*ReplayError](err); failed && len(s.globals) > 0 {
		s.globals = nil
		if b, retry := a.benchmark(ctx, opts, tally, s); retry == nil {
			return b, nil
		}
	}
	return b, err
}

// record runs the workload twice.
func (a *analysis) record(ctx context.Context, opts Options, dir string) (tally recorder.Tally, s *sample, err error) {
	opts.Progress.Step("building %s", opts.Target)
	hooked, err := a.withRecorder(opts.Version, dir)
	if err != nil {
		return tally, nil, err
	}
	build, err := opts.Workload.Build(ctx, hooked)
	if err != nil {
		return tally, nil, err
	}
	defer build.Remove()

	run := runnerOf(opts.Workload)
	opts.Progress.Step("counting the calls of %s", a.Function)
	if err := run(ctx, build); err != nil {
		return tally, nil, err
	}
	if tally = readTally(dir); tally.Calls == 0 {
		return tally, nil, fmt.Errorf("%s is never called when %q runs; give it arguments or tests that reach the function", a.Function, opts.Target)
	}
	plan := a.plan(tally, opts.Calls)
	plan.Chosen = opts.Calls > 0
	if err := writePlan(dir, plan); err != nil {
		return tally, nil, err
	}
	opts.Progress.Step("recording a sample of the %d calls", tally.Calls)
	if err := run(ctx, build); err != nil {
		return tally, nil, err
	}
	if s, err = readSample(dir, plan, a.writes); err != nil || len(s.calls) > 0 {
		return tally, s, err
	}
	reason := map[recorder.Failure]string{
		recorder.TooLarge:   fmt.Sprintf("its arguments lead to more than %s values; give the target a smaller input", unit.Count(recorder.MaxValues)),
		recorder.Unreadable: "its arguments lead outside Go's memory, or other goroutines change them; try a function that it calls",
		recorder.Panicked:   "it panics each time",
		"":                  "none returned in a second run; the target must do the same each time",
	}[slices.Max(append(slices.Collect(maps.Keys(s.failures)), ""))]
	return tally, nil, fmt.Errorf("no call of %s could be recorded: %s", a.Function, reason)
}

// benchmark writes a sample's benchmark and tries it.
func (a *analysis) benchmark(ctx context.Context, opts Options, tally recorder.Tally, s *sample) (b *Benchmark, err error) {
	w := newWriter(a, s, opts.Target.String(), tally.Calls)
	b = &Benchmark{
		Function: a.String(), Package: a.Package.ImportPath, Name: w.benchmark, File: a.BenchmarkFile(),
		Calls: tally.Calls, Recorded: len(s.calls), RunTime: float64(tally.Nanoseconds) / float64(tally.Calls),
		Panicked: s.failures[recorder.Panicked], Skipped: s.failures[recorder.TooLarge] + s.failures[recorder.Unreadable],
		Changed: w.changed, Losses: w.losses, Effect: a.effect(),
	}
	for _, global := range s.globals {
		b.Variables = append(b.Variables, global.Field)
	}
	if b.Files, err = w.write(); err != nil {
		return nil, err
	}
	return b, b.try(ctx, opts.Version, a.Function, s.dir)
}
