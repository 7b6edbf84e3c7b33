package experiment

import (
	"context"
	"math"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
)

// A pace says how one side of a benchmark is sampled. Short turns keep the
// sides close in time, so a turn is the shortest that still reads as a long
// run would.
type pace struct {
	n     int // iterations per turn
	turns int // per reading

	single, long benchmark.Sample // one iteration, and the longest run
	perOp        float64          // nanoseconds that one more iteration adds
	growth       *growth          // set if that rises with b.N
}

// A growth is two runs that show iterations getting slower.
type growth struct{ few, many benchmark.Sample }

const (
	shortestTurn = time.Millisecond
	longestTurn  = 400 * time.Millisecond
	parallelTurn = 8 * time.Millisecond // goroutines need time to spread out and collide

	// A fresh process starts cold, and with an empty heap.
	freshTurn           = 5 * time.Millisecond
	freshCollectingTurn = 100 * time.Millisecond

	// Calibration climbs until the iterations take probeTime.
	probeTime     = 16 * time.Millisecond
	maxIterations = 1_000_000_000 // as in the testing package

	// A reading spans many collections, or at least a few where they are rare.
	collectionsPerReading = 8
	fewestCollections     = 3
	longReading           = 32 * time.Millisecond
)

// calibrate runs a benchmark at rising iteration counts to learn its costs.
func calibrate(ctx context.Context, w *benchmark.Worker) (pace, error) {
	single, err := bestOf(ctx, w, 1)
	ladder := []benchmark.Sample{single}
	for err == nil && !highEnough(ladder) {
		var next benchmark.Sample
		next, err = bestOf(ctx, w, nextRung(ladder))
		ladder = append(ladder, next)
	}
	if err != nil {
		return pace{}, err
	}
	p := pace{single: single, long: ladder[len(ladder)-1]}
	if p.perOp = p.long.PerOp(); p.long.N > 1 {
		p.perOp = max(0, float64(p.long.Timed-single.Timed)) / float64(p.long.N-1)
	}
	p.growth, err = findGrowth(ctx, w, ladder)
	return p, err
}

// bestOf returns the least disturbed of a few runs. The first may also include
// work that is done once per process.
func bestOf(ctx context.Context, w *benchmark.Worker, n int) (best benchmark.Sample, err error) {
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
	return top.Timed-single.Timed >= max(probeTime, single.Timed/2) ||
		top.Wall-single.Wall >= max(4*probeTime, single.Wall) || // mostly with the timer stopped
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
func findGrowth(ctx context.Context, w *benchmark.Worker, ladder []benchmark.Sample) (*growth, error) {
	top := ladder[len(ladder)-1]
	low, mid := 0, 0
	for i, rung := range ladder {
		if rung.Timed <= top.Timed/256 {
			low = i
		}
	}
	for i, rung := range ladder {
		if float64(rung.Timed) <= 1.5*math.Sqrt(float64(top.Timed)*float64(ladder[low].Timed)) {
			mid = i
		}
	}
	runs := [3]benchmark.Sample{ladder[low], ladder[mid], top}
	rising := func() bool {
		a, b, c := runs[0].PerOp(), runs[1].PerOp(), runs[2].PerOp()
		return a > 0 && b >= 1.6*a && c >= 1.6*b && c >= 3.5*a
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

// loops reports whether more iterations take longer at all.
func (p *pace) loops() bool {
	return p.long.N < maxIterations || p.long.Timed-p.single.Timed >= probeTime
}

// setUp returns the timed cost of a call beyond its iterations. Less than one
// iteration's worth cannot be told from noise.
func (p *pace) setUp() time.Duration {
	if fixed := float64(p.single.Timed) - p.perOp; fixed > p.perOp {
		return time.Duration(fixed)
	}
	return 0
}

// collection estimates the time between garbage collections, and the length of
// one. Both are zero if collecting takes too small a share to matter.
func (p *pace) collection() (period, length time.Duration) {
	const (
		leastHeadroom = 4 << 20
		leastLength   = 300 * time.Microsecond
		scanPerByte   = time.Nanosecond
		leastShare    = 0.02
	)
	perOp := marginal(p.long.Allocated, p.single.Allocated, p.long.N)
	between := max(p.long.Headroom, leastHeadroom) / perOp * p.perOp
	length = leastLength + time.Duration(p.long.Scanned)*scanPerByte
	if !(between > 0) || float64(length) < leastShare*between {
		return 0, 0
	}
	return time.Duration(between), length
}

// choose sets the length of a turn and of a reading.
func (p *pace) choose(fresh bool) {
	p.n, p.turns = 1, 1
	if p.growth != nil {
		p.n = p.growth.many.N
	}
	if p.growth != nil || !p.loops() || p.perOp == 0 {
		return
	}
	// Timed set-up must be a hundredth of a turn, and untimed set-up, which
	// only wastes the budget, no more than half.
	turn := max(shortestTurn, 100*p.setUp(), min(p.single.Wall-p.single.Timed, longestTurn/4))
	if p.long.Goroutines > 0 {
		turn = max(turn, parallelTurn)
	}
	period, length := p.collection()
	switch {
	case fresh && period > 0:
		turn = max(turn, freshCollectingTurn, collectionsPerReading*period)
	case fresh:
		turn = max(turn, freshTurn)
	default:
		// A collection that outlasts a turn goes on for free during the next.
		turn = max(turn, 8*length)
	}
	turn = min(turn, longestTurn)

	// Iterations can cost far more than their timed part.
	wallPerOp := float64(p.long.Wall-p.single.Wall) / float64(p.long.N)
	p.n = int(min(math.Ceil(float64(turn)/max(p.perOp, wallPerOp/8)), maxIterations))
	if reading := min(collectionsPerReading*period, max(fewestCollections*period, longReading), longestTurn); !fresh {
		p.turns = max(1, int(math.Round(float64(reading)/max(float64(turn), p.perOp))))
	}
}

// agree sets the pace of each side. Sides of similar speed get the same count,
// so that any effect of the count falls on them equally; so do those whose
// cost is known to depend on it.
func agree(paces []*pace, fresh bool) {
	least, most, depends := maxIterations, 1, false
	for _, p := range paces {
		p.choose(fresh)
		least, most, depends = min(least, p.n), max(most, p.n), depends || p.growth != nil
	}
	for _, p := range paces {
		if depends {
			p.n = least
		} else if most <= 3*least || float64(most)*p.perOp <= 3*float64(shortestTurn) {
			p.n = most
		}
	}
}

// warm brings a new process to its steady state: caches filled, and the heap
// grown and collected a few times.
func (p *pace) warm(ctx context.Context, w *benchmark.Worker, calibrated bool) (err error) {
	period, _ := p.collection()
	n, turns := p.n, (p.turns+1)/2
	switch slow := float64(p.n)*p.perOp > float64(longestTurn/8); {
	case w.Fresh, calibrated && period == 0, slow && p.n == 1:
		return nil
	case slow && period == 0:
		n = 1
	}
	for i := 0; i < turns && err == nil; i++ {
		_, err = w.Run(ctx, n)
	}
	return err
}
