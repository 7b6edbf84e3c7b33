package experiment

import (
	"context"
	"math"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
)

const (
	// Calibration climbs until the iterations take probeTime.
	probeTime     = 16 * time.Millisecond
	maxIterations = 1_000_000_000 // as in the testing package
)

// A sampler runs some iterations of a benchmark.
type sampler interface {
	Run(ctx context.Context, n int) (benchmark.Sample, error)
}

// calibrate runs a benchmark at rising iteration counts, up to most, to learn its costs.
func calibrate(ctx context.Context, w sampler, most int) (pace, error) {
	single, err := bestOf(ctx, w, 1)
	ladder := []benchmark.Sample{single}
	for err == nil && !highEnough(ladder) && ladder[len(ladder)-1].N < most {
		var next benchmark.Sample
		next, err = bestOf(ctx, w, min(nextRung(ladder), most))
		ladder = append(ladder, next)
	}
	// The first runs were cold, which would pass for set-up.
	for started := time.Now(); err == nil && single.Wall < probeTime/4 && time.Since(started) < probeTime/4; {
		var again benchmark.Sample
		again, err = bestOf(ctx, w, 1)
		single.Timed, single.Wall = min(single.Timed, again.Timed), min(single.Wall, again.Wall)
	}
	if err != nil {
		return pace{}, err
	}
	p := pace{single: single}
	p.learn(ladder[len(ladder)-1])
	p.growth, err = findGrowth(ctx, w, ladder)
	return p, err
}

// learn takes the cost of an iteration from the longest call so far.
func (p *pace) learn(long benchmark.Sample) {
	p.long, p.perOp, p.wallPerOp = long, long.PerOp(), 0
	if long.N > 1 {
		timed, wall := afterFirst(long, p.single)
		p.perOp, p.wallPerOp = max(0, float64(timed))/float64(long.N-1), max(0, float64(wall))/float64(long.N-1)
	}
}

// afterFirst returns what a call took beyond a call of one iteration. Set-up can
// vary by more than that, so the call's own account is better than another's.
func afterFirst(call, single benchmark.Sample) (timed, wall time.Duration) {
	if len(call.Turns) < 2 {
		return call.Timed - single.Timed, call.Wall - single.Wall
	}
	// But the first turn holds the whole of any earlier loop over b.N. That shows
	// once it takes several times as long as set-up ever did.
	const mostVariation = 3
	first := call.Turns[0]
	return call.Timed - min(first.Timed, mostVariation*single.Timed), call.Wall - min(first.Wall, mostVariation*single.Wall)
}

// approach goes on to a call that is a fair part of a long one. A long call that
// was planned from the calibration alone could take far too long, or too little.
// Set-up that is erratic passes for the cost of a few iterations, so a cost is
// believed only when calls of two lengths agree on it.
func (p *pace) approach(ctx context.Context, w sampler, long time.Duration) error {
	const part, mostGrowth, agreement = 12, 100, 1.4
	for agreed := false; p.steady() && p.long.N < maxIterations; {
		each := max(p.perOp, p.wallPerOp)
		n, least := min(iterations(long/part, each), mostGrowth*p.long.N), min(2*p.long.N, maxIterations)
		if n < least && (agreed || least > iterations(long, each)) {
			break
		}
		s, err := w.Run(ctx, max(n, least))
		if err != nil {
			return err
		}
		p.learn(s)
		now := max(p.perOp, p.wallPerOp)
		agreed = max(each, now) <= agreement*min(each, now)
	}
	return nil
}

// bestOf returns the least disturbed of a few runs. The first may also include
// work that is done once per process.
func bestOf(ctx context.Context, w sampler, n int) (best benchmark.Sample, err error) {
	var spent time.Duration
	for _, patience := range []time.Duration{time.Second, 5 * time.Millisecond, 0} {
		s, err := w.Run(ctx, n)
		if err != nil {
			return s, err
		}
		if best.N != 0 {
			if s.Timed > best.Timed {
				s, best = best, s
			}
			s.Wall, s.Allocs, s.Allocated = min(s.Wall, best.Wall), min(s.Allocs, best.Allocs), min(s.Allocated, best.Allocated)
		}
		if best, spent = s, spent+s.Wall; spent >= patience {
			break
		}
	}
	return best, nil
}

func highEnough(ladder []benchmark.Sample) bool {
	single, top := ladder[0], ladder[len(ladder)-1]
	timed, wall := afterFirst(top, single)
	return timed >= max(probeTime, single.Timed/2) ||
		wall >= max(4*probeTime, single.Wall) || // mostly with the timer stopped
		top.N >= maxIterations || single.Timed >= time.Second
}

// nextRung doubles the count. It slows down if the cost is exploding, as it
// does when b.N is used as a size, and hurries where set-up makes each call dear.
func nextRung(ladder []benchmark.Sample) int {
	single, top, factor := ladder[0], ladder[len(ladder)-1], 2.0
	if len(ladder) > 1 {
		below := ladder[len(ladder)-2]
		power := math.Log(float64(top.Timed+1)/float64(below.Timed+1)) / math.Log(float64(top.N)/float64(below.N))
		switch work := max(1, top.Timed-single.Timed); {
		case power > 3:
			factor = math.Pow(8, 1/power)
		case single.Wall > probeTime:
			factor = min(max(2, 1.5*float64(max(probeTime, single.Timed/2))/float64(work)), 32)
		}
	}
	return max(top.N+1, int(min(float64(top.N)*factor, maxIterations)))
}

// findGrowth looks for a time per iteration that keeps rising with the count.
// It must rise over both halves of the range, twice over: a busy machine or
// the start of garbage collection gives only a single step.
func findGrowth(ctx context.Context, w sampler, ladder []benchmark.Sample) (*growth, error) {
	const overHalf, overAll = 1.6, 3.5
	low, top := ladder[0], ladder[len(ladder)-1]
	for _, rung := range ladder {
		if rung.Timed <= top.Timed/256 {
			low = rung
		}
	}
	if !rises(low, top, overAll) {
		return nil, nil
	}
	// The ladder may have leapt from low to top, so the middle is run afresh.
	middle, err := bestOf(ctx, w, int(math.Sqrt(float64(low.N)*float64(top.N))))
	if err != nil {
		return nil, err
	}
	runs := [3]benchmark.Sample{low, middle, top}
	rising := func() bool {
		return rises(runs[0], runs[1], overHalf) && rises(runs[1], runs[2], overHalf) && rises(runs[0], runs[2], overAll)
	}
	for i := 0; i < len(runs) && rising(); i++ {
		again, err := bestOf(ctx, w, runs[i].N)
		if err != nil {
			return nil, err
		}
		if again.Timed < runs[i].Timed {
			runs[i] = again
		}
	}
	if !rising() {
		return nil, nil
	}
	return &growth{few: runs[0], many: runs[2]}, nil
}

func rises(from, to benchmark.Sample, factor float64) bool {
	return from.PerOp() > 0 && to.PerOp() >= factor*from.PerOp()
}
