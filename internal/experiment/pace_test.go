package experiment

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
)

// A model stands in for a benchmark. It gives the timed nanoseconds of n
// iterations, and may add to the sample.
type model func(n float64, s *benchmark.Sample) float64

func (m model) Run(_ context.Context, n int) (benchmark.Sample, error) {
	s := benchmark.Sample{N: n}
	timed := m(float64(n), &s)
	if timed > float64(time.Minute) {
		return s, &benchmark.Hang{}
	}
	s.Timed, s.Wall = time.Duration(timed), s.Wall+time.Duration(timed)
	return s, nil
}

func TestCalibration(t *testing.T) {
	const ms = time.Millisecond
	for name, c := range map[string]struct {
		model             model
		fault             string
		shortest, longest time.Duration // of a whole call; zero for any
	}{
		"steady":       {func(n float64, _ *benchmark.Sample) float64 { return 50 + 20*n }, "", ms, 2 * ms},
		"slow":         {func(n float64, _ *benchmark.Sample) float64 { return 3e8 * n }, "", 300 * ms, 300 * ms},
		"small set-up": {func(n float64, _ *benchmark.Sample) float64 { return 2e5 + 20*n }, "", 19 * ms, 21 * ms},
		"untimed set-up": {func(n float64, s *benchmark.Sample) float64 {
			s.Wall = 50 * ms
			return 20 * n
		}, "", 49 * ms, 51 * ms},
		"allocating": {func(n float64, s *benchmark.Sample) float64 {
			s.Allocated, s.Headroom = 1000*n, 4e6
			return 1000 * n
		}, "", 4 * ms, 6 * ms},
		"one step, as when the collector starts": {func(n float64, _ *benchmark.Sample) float64 {
			return 20*n + 100*max(0, n-1e5)
		}, "", 0, 0},
		"timed set-up": {func(n float64, _ *benchmark.Sample) float64 { return 5e7 + 20*n }, DependsOnN, 0, 0},
		"quadratic":    {func(n float64, _ *benchmark.Sample) float64 { return 50 + n*n }, DependsOnN, 0, 0},
		"exponential":  {func(n float64, _ *benchmark.Sample) float64 { return 50 + 2*math.Pow(math.Phi, n) }, DependsOnN, 0, 0},
		"no loop":      {func(float64, *benchmark.Sample) float64 { return 1e5 }, DependsOnN, 0, 0},
		"stops the timer": {func(n float64, s *benchmark.Sample) float64 {
			s.Pauses, s.Wall = 2*s.N, time.Duration(2e4*n)
			return 60 * n
		}, TimerOverhead, 0, ms},
	} {
		p, err := calibrate(t.Context(), c.model, maxIterations)
		if err != nil {
			t.Errorf("%s: %v", name, err)
			continue
		}
		p.choose(whole, goTestTime)
		var faults []string
		for _, w := range (&benchmarkSubject{paces: []pace{p}}).faults("BenchmarkX") {
			faults = append(faults, w.Kind)
		}
		if !slices.Equal(faults, slices.DeleteFunc([]string{c.fault}, func(kind string) bool { return kind == "" })) {
			t.Errorf("%s: faults %v, want %q", name, faults, c.fault)
		}
		turn, _ := c.model.Run(t.Context(), p.n)
		if took := turn.Timed; c.longest > 0 && (took < c.shortest || took > c.longest) {
			t.Errorf("%s: a turn takes %v", name, took)
		}
	}
}

// The cost of a call decides which counts are tried, and some leap over most of the range.
func TestGrowthIsFoundWhateverACallCosts(t *testing.T) {
	for name, work := range map[string]func(n float64) float64{
		"quadratic":   func(n float64) float64 { return n * n },
		"cubic":       func(n float64) float64 { return n * n * n },
		"exponential": func(n float64) float64 { return math.Pow(math.Phi, n) },
	} {
		for call := 50.0; call < 1e4; call *= 1.5 {
			for unit := 1.0; unit < 10; unit *= 1.3 {
				p, err := calibrate(t.Context(), model(func(n float64, _ *benchmark.Sample) float64 { return call + unit*work(n) }), maxIterations)
				if err != nil || p.growth == nil {
					t.Errorf("%s, %.0f ns a call, %.1f ns a unit: no growth found (error %v)", name, call, unit, err)
				}
			}
		}
	}
}

// A coarse clock can time a short run at zero, and any cost is a rise from that.
func TestAZeroReadingIsNoGrowth(t *testing.T) {
	ladder := []benchmark.Sample{{N: 1, Timed: 100}, {N: 100, Timed: time.Millisecond}}
	coarse := model(func(n float64, _ *benchmark.Sample) float64 { return 100 * n * (n - 1) })
	if g, err := findGrowth(t.Context(), coarse, ladder); g != nil || err != nil {
		t.Errorf("growth %+v, error %v; want neither", g, err)
	}
}

func TestSimilarSidesShareACount(t *testing.T) {
	paced := func(ns float64) *pace {
		p, _ := calibrate(t.Context(), model(func(n float64, _ *benchmark.Sample) float64 { return ns * n }), maxIterations)
		return &p
	}
	a, b, c, d := paced(100), paced(150), paced(100), paced(1e5)
	agree([]*pace{a, b}, whole, goTestTime)
	if agree([]*pace{c, d}, whole, goTestTime); a.n != b.n || c.n != 1000*d.n {
		t.Errorf("counts %d and %d, %d and %d", a.n, b.n, c.n, d.n)
	}
}

func TestWorkAsQuickAsAnEmptyLoopIsSuspect(t *testing.T) {
	for ns, want := range map[float64]int{0.32: 1, 0.9: 0} {
		p, _ := calibrate(t.Context(), model(func(n float64, _ *benchmark.Sample) float64 { return ns * n }), maxIterations)
		got := (&benchmarkSubject{paces: []pace{p}, quickest: ns, quickestEmpty: 0.3}).faults("BenchmarkX")
		if len(got) != want || want > 0 && got[0].Kind != OptimisedAway {
			t.Errorf("%v ns: %v", ns, got)
		}
	}
}

func TestSetUpIsSpreadAsByGoTest(t *testing.T) {
	// Set-up allocates 5,000 times, and each iteration 3 times.
	for goTestN, want := range map[int]float64{1e6: 3.005, 1000: 8} {
		if got := amortise(5000+3*1000, 5000+3, 1000, goTestN); math.Abs(got-want) > 1e-9 {
			t.Errorf("where go test runs %d iterations: %v allocations, want %v", goTestN, got, want)
		}
	}
}
