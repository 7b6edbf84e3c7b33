package latency

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestRecorderMatchesSorting(t *testing.T) {
	const n, gap = 200_000, 5 * time.Millisecond
	rng, recorder := rand.New(rand.NewPCG(1, 2)), NewRecorder()
	var all []time.Duration
	for i := range time.Duration(n) {
		took := time.Duration(math.Exp(rng.NormFloat64()) * 1e6)
		if i == n/2 {
			took = time.Minute
		}
		all = append(all, took)
		recorder.Add(&Sample{Due: i * gap, Ready: i * gap, Sent: i * gap, Done: i*gap + took, Status: 200})
	}
	slices.Sort(all)
	r := recorder.Result(n * gap)
	for rank, got := range map[int]time.Duration{n / 2: r.Latency.P50, n * 9 / 10: r.Latency.P90, n * 99 / 100: r.Latency.P99, n: r.Latency.Max} {
		if want := all[rank-1]; (got - want).Abs() > want/500 {
			t.Errorf("rank %d is %v, want %v", rank, got, want)
		}
	}
	var inSeries, inHistogram int64
	for _, p := range r.Series {
		inSeries += p.Requests
		if holds := p.Start <= n/2*gap && n/2*gap < p.Start+p.Length; holds != (p.Max == time.Minute) {
			t.Errorf("the step at %v has a longest time of %v", p.Start, p.Max)
		}
	}
	for _, b := range r.Histogram {
		inHistogram += b.Count
	}
	if inSeries != n || inHistogram != n || len(r.Series) > maxPoints || len(r.Moments) != maxMoments {
		t.Errorf("%d in %d steps, %d in the histogram, %d moments", inSeries, len(r.Series), inHistogram, len(r.Moments))
	}
}

func TestQuickFailuresKeepNoLimit(t *testing.T) {
	recorder := NewRecorder()
	recorder.Add(&Sample{Done: time.Microsecond, Error: Refused})
	recorder.Add(&Sample{Done: time.Microsecond, Status: 500})
	if checks := (Limits{P99: time.Second}).Check(recorder.Result(time.Second)); Passed(checks) {
		t.Error(checks)
	}
}

func TestRampFindsTheCapacity(t *testing.T) {
	const highest = 50_000
	for _, capacity := range []float64{0, 7, 99, 100, 1234, 49_000, 1e6} {
		var ramp Ramp
		for rate := 100.0; rate > 0 && len(ramp.Steps) < 100; rate = ramp.Next(highest) {
			ramp.Add(&Result{Scheduled: rate, Checks: []Check{{Passed: rate <= capacity}}})
		}
		if want := min(capacity, highest); ramp.Rate > want || ramp.Rate < want/1.05 || len(ramp.Steps) > 16 {
			t.Errorf("a capacity of %v gave %v in %d steps", capacity, ramp.Rate, len(ramp.Steps))
		}
	}
}

func TestSteadyTellsSlowFromFallingBehind(t *testing.T) {
	const gap = 3 * time.Millisecond
	for backlog, want := range map[time.Duration]bool{0: true, gap / 50: true, gap / 8: false} {
		recorder := NewRecorder()
		for i := range time.Duration(1000) {
			recorder.Add(&Sample{Due: i * gap, Done: i*gap + 200*time.Millisecond + i*backlog, Status: 200})
		}
		if check := Steady(recorder.Result(1000 * gap)); check.Passed != want {
			t.Errorf("falling behind by %v a request: %+v", backlog, check)
		}
	}
}
