package experiment

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/stats"
)

// A loop is a simulated benchmark: each iteration has a cost, and every so many
// there is a lump of time and memory on top, as a flush would be.
type loop struct {
	each       float64 // nanoseconds
	every      int
	lump       time.Duration
	lumpBytes  float64
	luck       float64 // the deviation of a call's speed, as from a map's seed
	atFirst    bool    // the lump falls on the first iteration of its period, not the last
	outlives   bool    // the count goes on from one call to the next
	opaque     bool    // whet does not recognise its loop
	goroutines int     // that it starts, so that it is never paused for the other side
}

func (l loop) mean() float64 { return l.each + float64(l.lump)/float64(l.every) }

// A simulatedWorker runs a loop on a simulated clock, with 2% of noise in each turn.
type simulatedWorker struct {
	loop
	random  *rand.Rand
	speed   float64 // of this call
	count   int
	left    int // of the call's iterations
	step    int
	current benchmark.Sample
}

func (w *simulatedWorker) Run(_ context.Context, n int) (benchmark.Sample, error) {
	at, err := w.Begin(n, 0)
	return *at.Sample, err
}

func (w *simulatedWorker) Begin(n, step int) (benchmark.Position, error) {
	if w.left, w.step, w.current = n, step, (benchmark.Sample{N: n, Goroutines: w.goroutines}); !w.outlives {
		w.count = 0
	}
	if w.speed = 1; w.luck > 0 {
		w.speed += w.luck * w.random.NormFloat64()
	}
	if w.opaque {
		return w.turn(n), nil
	}
	w.current.Loops = 1
	if at := w.turn(1); step > 0 || at.Sample != nil {
		return at, nil
	}
	return w.turn(w.left), nil
}

func (w *simulatedWorker) Resume() (benchmark.Position, error) {
	return w.turn(min(w.step, w.left)), nil
}

func (w *simulatedWorker) turn(n int) benchmark.Position {
	from := w.count
	if w.atFirst {
		from += w.every - 1
	}
	lumps := float64((from+n)/w.every - from/w.every)
	took := time.Duration((float64(n)*w.each*w.speed + lumps*float64(w.lump)) * (1 + 0.02*w.random.NormFloat64()))
	time.Sleep(took)
	s := &w.current
	s.Turns = append(s.Turns, benchmark.Turn{N: n, Timed: took, Wall: took, Allocated: lumps * w.lumpBytes})
	s.Timed, s.Wall, s.Allocated = s.Timed+took, s.Wall+took, s.Allocated+lumps*w.lumpBytes
	at := benchmark.Position{Turns: len(s.Turns)}
	if w.count, w.left = w.count+n, w.left-n; w.left == 0 {
		at.Sample = new(*s)
	}
	return at
}

func (*simulatedWorker) RunEmpty(n int) (benchmark.Sample, error) { return benchmark.Sample{N: n}, nil }
func (*simulatedWorker) Close()                                   {}

// simulate measures a loop on each side.
func simulate(t *testing.T, plan Plan, loops ...loop) (r *Result) {
	t.Setenv(nested, "1")
	synctest.Test(t, func(t *testing.T) {
		plan = plan.withDefaults(len(loops) - 1)
		labels := []string{"a", "b"}[:len(loops)]
		one := newTrial(plan, labels, make([]*benchmark.Build, len(loops)))
		s := newBenchmarkSubject(Benchmark{Sides: []Side{{Label: "a"}, {Label: "b"}}[:len(loops)]}, one)
		s.start = func(_ context.Context, side, layout, _ int) (worker, error) {
			return &simulatedWorker{loop: loops[side], random: rand.New(rand.NewPCG(uint64(side), uint64(layout)))}, nil
		}
		one.subject = s
		results, err := run(t.Context(), plan, []*trial{one})
		if err != nil {
			t.Fatal(err)
		}
		r = results[0]
	})
	return r
}

func TestARareCostIsPartOfTheMean(t *testing.T) {
	const ms = time.Millisecond
	for name, base := range map[string]loop{
		"a batcher":                       {each: 100, every: 50_000, lump: 5 * ms},
		"state that outlives a call":      {each: 100, every: 50_000, lump: 5 * ms, outlives: true},
		"rarer than a block":              {each: 100, every: 1_500_000, lump: 20 * ms},
		"a loop that cannot be paused":    {each: 100, every: 500_000, lump: 20 * ms, opaque: true},
		"a small share, with a goroutine": {each: 100, every: 500_000, lump: 2 * ms, goroutines: 1},
		"unpaused, and outlives a call":   {each: 100, every: 50_000, lump: 5 * ms, opaque: true, outlives: true},
	} {
		head := base
		head.lump *= 5
		r := simulate(t, Plan{}, base, head)
		want, c := 100*(head.mean()/base.mean()-1), r.Change(Time)
		if c.Verdict != stats.Worse || math.Abs(c.Percent/want-1) > 0.2 {
			t.Errorf("%s: %+v, want %+.0f%%", name, c, want)
		}
		if got := r.Sample(Time, "a").Median; math.Abs(got/base.mean()-1) > 0.1 {
			t.Errorf("%s: the base takes %.0f ns, want %.0f", name, got, base.mean())
		}
	}
}

func TestARareCostThatComesFirstIsSpreadOut(t *testing.T) {
	l := loop{each: 400, every: 1_000_000, lump: 25 * time.Millisecond, lumpBytes: 64 << 20, atFirst: true}
	r := simulate(t, Plan{Budget: 2 * time.Second}, l)
	if got := r.Sample(Time, "a").Median; math.Abs(got/l.mean()-1) > 0.1 {
		t.Errorf("%.0f ns, want %.0f", got, l.mean())
	}
	// By where it stops, go test reports from one to two lumps in a million.
	if got := r.Sample(Bytes, "a").Median; got < 67 || got > 134 {
		t.Errorf("%.0f bytes, want from 67 to 134", got)
	}
	if len(r.Warnings) > 0 {
		t.Errorf("warnings: %v", r.Warnings)
	}
}

func TestASteadyLoopIsMeasuredInManyLayouts(t *testing.T) {
	r := simulate(t, Plan{LeastBlocks: 16}, loop{each: 100, every: 1}, loop{each: 102, every: 1})
	if c := r.Change(Time); c.Verdict != stats.Worse || math.Abs(c.Percent-2) > 0.3 || r.Spent > DefaultBudget*11/10 {
		t.Errorf("%+v after %v", c, r.Spent)
	}
}

func TestTheLuckOfACallAveragesOut(t *testing.T) {
	r := simulate(t, Plan{Samples: 16}, loop{each: 100, every: 1, luck: 0.04}, loop{each: 102, every: 1, luck: 0.04})
	// With one call in each block, the half-width would be 3%.
	if c := r.Change(Time); c.HalfWidth() > 2 {
		t.Errorf("%+v in %d calls", c, r.Rounds)
	}
}

func TestAnEarlierLoopOverNCounts(t *testing.T) {
	// Each iteration takes 1 µs in a first loop, and 1 ns in the one that can be paused.
	p, err := calibrate(t.Context(), model(func(n float64, s *benchmark.Sample) float64 {
		first := time.Duration(1000*n + 1)
		s.Loops, s.Turns = 2, []benchmark.Turn{{N: 1, Timed: first, Wall: first}, {N: s.N - 1, Timed: time.Duration(n - 1)}}
		return 1001 * n
	}), maxIterations)
	if err != nil || math.Abs(p.perOp-1001) > 10 || p.canPause() {
		t.Errorf("%.0f ns an iteration, paused: %v, error %v", p.perOp, p.canPause(), err)
	}
}

func TestErraticSetUpIsNotTakenForIterations(t *testing.T) {
	// A large allocation is quick on fresh pages, and slow on those that must be cleared.
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		erratic := model(func(n float64, s *benchmark.Sample) float64 {
			first := []time.Duration{500 * time.Microsecond, 70 * time.Millisecond}[min(1, random.IntN(4))]
			s.Loops, s.Turns = 1, []benchmark.Turn{{N: 1, Timed: first, Wall: first}, {N: s.N - 1}}
			return float64(first) + 400*(n-1)
		})
		p, err := calibrate(t.Context(), erratic, maxIterations)
		if err == nil {
			err = p.approach(t.Context(), erratic, goTestTime)
		}
		if err != nil || p.growth != nil || p.perOp < 300 || p.perOp > 1000 {
			t.Errorf("seed %d: %.0f ns an iteration, growth %v, error %v", seed, p.perOp, p.growth != nil, err)
		}
	}
}

func TestBenchTimeSetsTheLengthOfEachCall(t *testing.T) {
	for asked, want := range map[BenchTime]float64{{Iterations: 777}: 777, {Duration: 2 * time.Second}: 2e6} {
		for _, opaque := range []bool{false, true} {
			s := simulate(t, Plan{Rounds: 3, BenchTime: asked}, loop{each: 1000, every: 1, opaque: opaque}).Sample(Time, "a")
			if got := float64(s.Iterations) / 3; s.N != 3 || math.Abs(got/want-1) > 0.1 {
				t.Errorf("%+v: %d calls of %.0f iterations", asked, s.N, got)
			}
		}
	}
}
