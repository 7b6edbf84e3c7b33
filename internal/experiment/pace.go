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
	taken int // turns so far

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

	// A reading spans many collections, or at least a few where they are rare.
	collectionsPerReading = 8
	fewestCollections     = 3
	longReading           = 32 * time.Millisecond
)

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
		// Little of a collection must be left to run between turns.
		turn = max(turn, 16*length)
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
	const similar = 8 // generous, since a busy machine can slow one side's calibration
	least, most, depends := maxIterations, 1, false
	quickest, slowest := math.Inf(1), 0.0
	for _, p := range paces {
		p.choose(fresh)
		least, most, depends = min(least, p.n), max(most, p.n), depends || p.growth != nil
		quickest, slowest = min(quickest, p.perOp), max(slowest, p.perOp)
	}
	for _, p := range paces {
		if depends {
			p.n = least
		} else if slowest <= similar*quickest && float64(most)*slowest <= 2*float64(longestTurn) {
			p.n = most
		}
	}
}

// next returns the count for the next turn. A collection that is under way when
// a turn ends finishes for free, so turns of one length fall into step with the
// collector, and hide a change in how often it runs. Where that could happen
// the count varies, from half to one and a half, alike for all sides.
func (p *pace) next() int {
	if period, _ := p.collection(); period == 0 || p.growth != nil {
		return p.n
	}
	p.taken++
	_, spread := math.Modf(float64(p.taken) * math.Phi) // covers 0 to 1 evenly
	return max(1, int(math.Round(float64(p.n)*(0.5+spread))))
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
