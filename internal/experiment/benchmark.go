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
)

// A Benchmark is one benchmark, with no sub-benchmarks, to measure on each side.
type Benchmark struct {
	Package string
	Name    string // as [benchmark.Build.List] gives it
	Procs   int    // GOMAXPROCS; 0 for what go test would use
	Sides   []Side // base first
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
	plan.Timeout = cmp.Or(plan.Timeout, DefaultTimeout)
	var trials []*trial
	for _, b := range benchmarks {
		var labels []string
		var builds []*benchmark.Build
		for _, side := range b.Sides {
			labels, builds = append(labels, side.Label), append(builds, side.Build)
		}
		t := newTrial(plan, labels, builds)
		t.Package, t.Name = b.Package, b.Name
		t.subject = &benchmarkSubject{Benchmark: b, trial: t, paces: make([]pace, len(b.Sides))}
		trials = append(trials, t)
	}
	return run(ctx, plan, trials)
}

type benchmarkSubject struct {
	Benchmark
	trial   *trial
	workers []*benchmark.Worker // by side, for one block
	paces   []pace              // by side
	fresh   bool                // some side cannot take turns, so none does
	serial  bool                // no side keeps a second thread busy, so all can share a core
	procs   int                 // GOMAXPROCS, as the last side reports it

	// The best times per iteration seen, if it is quick enough to suspect.
	quickest, quickestEmpty float64
}

func (s *benchmarkSubject) open(ctx context.Context, block int) (turns int, spent time.Duration) {
	s.workers = make([]*benchmark.Worker, len(s.Sides))
	cpu := benchmark.FreeCPU()
	s.each(ctx, func(side int) error {
		own := s.Sides[side]
		path, err := own.Build.Layout(ctx, block)
		if err != nil {
			return err
		}
		s.workers[side], err = benchmark.Job{
			Binary: gotool.TestBinary{Path: path, Dir: own.Build.Dir}, Name: s.Name, Procs: s.Procs,
			Args: own.Args, Env: own.Env, CPU: cpu, Timeout: s.trial.plan.Timeout, Fresh: s.fresh,
		}.Start(ctx)
		return err
	})

	started := time.Now()
	if block == 0 {
		s.calibrate(ctx)
	}
	turns = 1
	s.each(ctx, func(side int) error {
		turns = max(turns, s.paces[side].turns)
		if !s.serial {
			s.workers[side].CPU = benchmark.AnyCPU
		}
		return s.paces[side].warm(ctx, s.workers[side], block == 0)
	})
	return turns, time.Since(started)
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

func (s *benchmarkSubject) calibrate(ctx context.Context) {
	s.each(ctx, func(side int) (err error) {
		s.paces[side], err = calibrate(ctx, s.workers[side])
		s.fresh, s.procs = s.fresh || s.workers[side].Fresh, s.workers[side].Procs
		return err
	})
	var paces []*pace
	s.each(ctx, func(side int) error {
		if s.fresh {
			s.workers[side].Close()
			s.workers[side].Fresh = true
		}
		paces = append(paces, &s.paces[side])
		return nil
	})
	agree(paces, s.fresh)
	s.serial = !slices.ContainsFunc(paces, func(p *pace) bool {
		period, _ := p.collection()
		return period > 0 || p.long.Goroutines > 0
	})
}

func (s *benchmarkSubject) sample(ctx context.Context, side int) (reading, error) {
	p := &s.paces[side]
	got, err := s.workers[side].Run(ctx, p.next())
	if err != nil {
		return nil, err
	}
	if side == len(s.Sides)-1 {
		s.quickest = min(cmp.Or(s.quickest, math.Inf(1)), got.PerOp())
	}
	r := reading{
		Time:   got.PerOp(),
		Bytes:  marginal(got.Allocated, p.single.Allocated, got.N),
		Allocs: marginal(got.Allocs, p.single.Allocs, got.N),
	}
	if got.Processed > 0 && got.Timed > 0 {
		r[Throughput] = 1e3 * got.Processed / got.PerOp()
	}
	maps.Copy(r, got.Metrics) // as in go test, a reported metric replaces a built-in one
	return r, nil
}

// marginal returns a whole count per iteration, rounded down as go test does.
// It leaves out the first iteration, and with it any set-up, which a long run
// would spread thin and a short turn would not.
func marginal(total, first float64, n int) float64 {
	if n == 1 {
		return total
	}
	// Set-up may allocate a little more in one call than in another.
	const slack = 0.02
	return math.Floor(max(0, total-first)/float64(n-1) + slack)
}

func (s *benchmarkSubject) close(ctx context.Context) {
	s.timeEmptyLoop(ctx)
	for _, w := range s.workers {
		if w != nil {
			w.Close()
		}
	}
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
			empty, err := s.workers[side].RunEmpty(s.paces[side].n)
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
	for side, p := range s.paces {
		if time := r.Sample(Time, s.Sides[side].Label); time != nil {
			time.Iterations = r.Rounds * p.turns * p.n
		}
	}
	r.Warnings = append(r.Warnings, s.faults(r.Name)...)
}
