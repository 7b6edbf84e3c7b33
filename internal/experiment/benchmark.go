package experiment

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/stats"
)

// A Benchmark is one benchmark, with no sub-benchmarks, to measure on each side.
type Benchmark struct {
	Package string
	Name    string // as [benchmark.Build.List] gives it
	Procs   int    // GOMAXPROCS; 0 for what go test would use
	Sides   []Side // base first
	// Tests, if set, is a -run pattern. The tests that it selects are timed in place of a benchmark.
	Tests string
}

// A Side is one version of some benchmarks.
type Side struct {
	Label     string
	Build     *benchmark.Build
	Args, Env []string // for the test binary
}

// Benchmarks measures each benchmark, and returns a result for each in order. A
// benchmark that fails is reported in its result. If ctx ends, the results so
// far are returned beside its cause.
func Benchmarks(ctx context.Context, plan Plan, benchmarks []Benchmark) ([]*Result, error) {
	comparisons := 0
	for _, b := range benchmarks {
		comparisons += len(b.Sides) - 1
	}
	plan = plan.withDefaults(comparisons)
	plan.Timeout = plan.CallTimeout()
	if plan.BenchTime != (BenchTime{}) { // then a sample is one call, as in go test
		plan.Rounds = cmp.Or(plan.Rounds, plan.Samples)
	}
	var trials []*trial
	for _, b := range benchmarks {
		var labels []string
		var builds []*benchmark.Build
		for _, side := range b.Sides {
			labels, builds = append(labels, side.Label), append(builds, side.Build)
		}
		t := newTrial(plan, labels, builds)
		t.Package, t.Name = b.Package, b.Name
		if t.subject = newBenchmarkSubject(b, t); b.Tests != "" {
			t.subject = newTestsSubject(b, t)
		}
		trials = append(trials, t)
	}
	return run(ctx, plan, trials)
}

// A worker is a [benchmark.Worker], or a simulation of one.
type worker interface {
	sampler
	Begin(n, step int) (benchmark.Position, error)
	Resume() (benchmark.Position, error)
	RunEmpty(n int) (benchmark.Sample, error)
	Close()
}

type benchmarkSubject struct {
	Benchmark
	trial *trial
	// start starts a side's worker in a layout, on a processor.
	start   func(ctx context.Context, side, layout, cpu int) (worker, error)
	workers []worker // by side, for one block
	paces   []pace   // by side
	calls   interface {
		round(ctx context.Context, length time.Duration) []reading
	}
	fresh      bool  // some side has no hook, so every call gets a new process
	concurrent bool  // some side starts goroutines, so none is put on a processor
	procs      int   // GOMAXPROCS, as the last side reports it
	iterations []int // by side, so far

	// The best times per iteration seen, if it is quick enough to suspect.
	quickest, quickestEmpty float64
}

func newBenchmarkSubject(b Benchmark, t *trial) *benchmarkSubject {
	s := &benchmarkSubject{Benchmark: b, trial: t, paces: make([]pace, len(b.Sides)), iterations: make([]int, len(b.Sides))}
	s.start = s.startProcess
	return s
}

func (s *benchmarkSubject) startProcess(ctx context.Context, side, layout, cpu int) (worker, error) {
	own := s.Sides[side]
	path, err := own.Build.Layout(ctx, layout)
	if err != nil {
		return nil, err
	}
	w, err := benchmark.Job{
		Binary: gotool.TestBinary{Path: path, Dir: own.Build.Dir}, Name: s.Name, Procs: s.Procs,
		Args: slices.Concat(own.Build.Args, own.Args), Env: own.Env, CPU: cpu, Timeout: s.trial.plan.Timeout, Fresh: s.fresh,
	}.Start(ctx)
	if err != nil {
		return nil, err
	}
	w.Loop, s.fresh = s.paces[side].single.Loops, s.fresh || w.Fresh
	return w, nil
}

func (s *benchmarkSubject) open(ctx context.Context, block int) (spent time.Duration) {
	if s.calls == nil {
		s.startWorkers(ctx, block)
		started := time.Now()
		s.calibrate(ctx)
		spent = time.Since(started)
		// State that outlives a call must be the same at the start of every block.
		s.stopWorkers()
	}
	s.startWorkers(ctx, block)
	started := time.Now()
	s.each(ctx, func(side int) (err error) {
		if n := s.paces[side].warmUp(); n > 0 && !s.fresh {
			_, err = s.workers[side].Run(ctx, n)
		}
		return err
	})
	return spent + time.Since(started)
}

func (s *benchmarkSubject) startWorkers(ctx context.Context, layout int) {
	s.workers = make([]worker, len(s.Sides))
	cpu := benchmark.FreeCPU()
	if s.concurrent {
		cpu = benchmark.AnyCPU
	}
	s.each(ctx, func(side int) (err error) {
		s.workers[side], err = s.start(ctx, side, layout, cpu)
		return err
	})
}

func (s *benchmarkSubject) stopWorkers() {
	for _, w := range s.workers {
		if w != nil {
			w.Close()
		}
	}
}

// each calls do for each live side, and fails those for which it errs.
func (s *benchmarkSubject) each(ctx context.Context, do func(side int) error) {
	for side := range s.Sides {
		if ctx.Err() == nil && slices.Contains(s.trial.live(), side) {
			if err := do(side); err != nil {
				s.trial.fail(ctx, side, err)
			}
		}
	}
}

// calibrate learns each side's costs, and chooses how to call them.
func (s *benchmarkSubject) calibrate(ctx context.Context) {
	asked := s.trial.plan.BenchTime
	// Long calls may take half of the budget.
	long := cmp.Or(asked.Duration, min(goTestTime, s.trial.plan.Budget/time.Duration(2*len(s.Sides))))
	var paces []*pace
	how := paused
	s.each(ctx, func(side int) (err error) {
		p := &s.paces[side]
		if *p, err = calibrate(ctx, s.workers[side], cmp.Or(asked.Iterations, maxIterations)); err == nil && asked.Iterations == 0 {
			err = p.approach(ctx, s.workers[side], long)
		}
		if err != nil {
			return err
		}
		if !p.canPause() || !p.steady() {
			how = whole
		}
		paces, s.concurrent, s.procs = append(paces, p), s.concurrent || p.long.Goroutines > 0, p.long.Procs
		return nil
	})
	if s.fresh {
		how = fresh
	}
	agree(paces, how, long)

	onlyLong := asked != BenchTime{}
	if how != paused {
		s.each(ctx, func(side int) (err error) {
			if !onlyLong && s.paces[side].steady() {
				onlyLong, err = longCallDiffers(ctx, s.workers[side], &s.paces[side])
			}
			return err
		})
	}
	for _, p := range paces {
		if asked.Iterations > 0 {
			p.longN, p.goTestN = asked.Iterations, asked.Iterations
		}
		if onlyLong && how != paused {
			p.n, p.varies = p.longN, false
		}
	}
	switch {
	case how != paused:
		s.calls = wholeCalls{s}
	case onlyLong:
		s.calls = &pausedCalls{benchmarkSubject: s, fraction: 1, decided: true}
	default:
		s.calls = &pausedCalls{benchmarkSubject: s}
	}
}

func (s *benchmarkSubject) round(ctx context.Context, length time.Duration) []reading {
	return s.calls.round(ctx, length)
}

// read turns a call into figures per iteration.
func (s *benchmarkSubject) read(side int, got benchmark.Sample) reading {
	p := &s.paces[side]
	if s.iterations[side] += got.N; side == len(s.Sides)-1 {
		s.quickest = min(cmp.Or(s.quickest, math.Inf(1)), got.PerOp())
	}
	r := reading{
		Time:   got.PerOp(),
		Bytes:  amortise(got.Allocated, p.single.Allocated, got.N, p.goTestN),
		Allocs: amortise(got.Allocs, p.single.Allocs, got.N, p.goTestN),
	}
	if got.Processed > 0 && got.Timed > 0 {
		r[Throughput] = 1e3 * got.Processed / got.PerOp()
	}
	// As in go test, a reported metric replaces a built-in one, and a time of zero is left out.
	maps.Copy(r, got.Metrics)
	if reported, ok := got.Metrics[Time]; ok && reported == 0 {
		delete(r, Time)
	}
	return r
}

// reduce takes the mean of a block's readings, and drops none: a slow one may
// hold a flush or a collection, which every iteration has helped to cause.
func (*benchmarkSubject) reduce(unit string, _, own []float64) float64 {
	switch {
	case unit == Bytes || unit == Allocs:
		// Set-up may allocate a little more in one call than in another.
		const slack = 0.02
		return math.Floor(stats.Mean(own) + slack) // as go test rounds
	case slices.Min(own) == slices.Max(own):
		return own[0]
	case unit == Throughput && stats.Positive(own):
		return stats.HarmonicMean(own)
	}
	return stats.Mean(own)
}

func (s *benchmarkSubject) close(ctx context.Context) {
	s.timeEmptyLoop(ctx)
	s.stopWorkers()
}

// timeEmptyLoop runs in every layout, since an empty loop that happens to
// straddle a cache line takes twice as long.
func (s *benchmarkSubject) timeEmptyLoop(ctx context.Context) {
	const suspectBelow, tries = 5.0, 3 // nanoseconds; runs
	s.each(ctx, func(side int) error {
		if side != len(s.Sides)-1 || s.fresh || s.quickest == 0 || s.quickest > suspectBelow {
			return nil
		}
		for range tries {
			empty, err := s.workers[side].RunEmpty(s.paces[side].iterationsIn(shortestTurn))
			if err != nil {
				return err
			}
			s.quickestEmpty = min(cmp.Or(s.quickestEmpty, math.Inf(1)), empty.PerOp())
		}
		return nil
	})
}

func (s *benchmarkSubject) describe(r *Result) {
	if procs := cmp.Or(s.procs, s.Procs); procs > 1 {
		r.Name = fmt.Sprintf("%s-%d", s.Name, procs)
	}
	for side, n := range s.iterations {
		for _, m := range r.Metrics {
			if own := r.Sample(m.Unit, s.Sides[side].Label); own != nil {
				own.Iterations = n
			}
		}
	}
	r.Warnings = append(r.Warnings, s.faults(r.Name)...)
}
