package experiment

import (
	"math"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/stats"
)

// A pace says how one side of a benchmark is run. Short turns keep the sides
// close in time, so a turn is the shortest that still reads as a long run would.
type pace struct {
	n       int  // iterations per turn
	varies  bool // whole calls are of about n, not exactly n
	longN   int  // iterations in a long call
	goTestN int  // iterations that go test would divide the set-up by
	taken   int  // turns so far

	single, long benchmark.Sample // one iteration, and the longest call of the calibration
	perOp        float64          // nanoseconds that one more iteration adds to the timer
	wallPerOp    float64          // and to the clock
	growth       *growth          // set if perOp rises with b.N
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

	// A call spans this many collections, so that one more or less matters little.
	collectionsPerCall = 8

	// goTestTime is how long go test runs a benchmark.
	goTestTime = time.Second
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
	perOp := amortise(p.long.Allocated, p.single.Allocated, p.long.N, maxIterations)
	between := max(p.long.Headroom, leastHeadroom) / perOp * p.perOp
	length = leastLength + time.Duration(p.long.Scanned)*scanPerByte
	if !(between > 0) || float64(length) < leastShare*between {
		return 0, 0
	}
	return time.Duration(between), length
}

// hasTurns reports whether a call can be divided into turns. A loop that whet
// does not recognise cannot, and one that is entered more often in a longer call
// is not the loop over the iterations.
func (p *pace) hasTurns() bool { return p.single.Loops > 0 && p.long.Loops == p.single.Loops }

// canPause reports whether pausing a call would leave its figures as they are.
func (p *pace) canPause() bool {
	if !p.hasTurns() {
		return false
	}
	// for range b.N { push() }; b.StopTimer(); for range b.N { check() } would pause in the wrong loop.
	if timed, _ := afterFirst(p.long, p.single); len(p.long.Turns) > 1 && p.long.Timed-p.long.Turns[0].Timed < timed/2 {
		return false
	}
	// A consumer goroutine would empty its queue for nothing during the pause.
	if p.long.Goroutines > 0 {
		return false
	}
	// b.ReportMetric(n/time.Since(start).Seconds(), "ops/s") would count the pause.
	return len(p.long.Metrics) == 0 || !p.long.Clocked
}

// steady reports whether a call's time is in proportion to its iterations.
func (p *pace) steady() bool { return p.growth == nil && p.loops() && p.perOp > 0 }

// iterationsIn returns how many iterations the timer counts in d. Where most of
// an iteration is not timed, fewer must do.
func (p *pace) iterationsIn(d time.Duration) int {
	const mostUntimed = 8
	return iterations(d, max(p.perOp, p.wallPerOp/mostUntimed))
}

func iterations(d time.Duration, perOp float64) int {
	return int(max(1, min(math.Ceil(float64(d)/perOp), maxIterations)))
}

// longTurns returns how many turns a long call has after its first.
func (p *pace) longTurns() int { return (p.longN - 1 + p.n - 1) / p.n }

// A style is a way of running the sides in turns.
type style int

const (
	paused style = iota // one call, which pauses between turns
	whole               // a call for each turn
	fresh               // a process for each turn
)

// choose sets the length of a turn, and that of a long call.
func (p *pace) choose(how style, long time.Duration) {
	p.n, p.longN, p.goTestN = 1, 1, 1
	if p.growth != nil {
		p.n, p.longN, p.goTestN = p.growth.many.N, p.growth.many.N, p.growth.many.N
	}
	if !p.steady() {
		return
	}
	p.longN, p.goTestN = iterations(long, max(p.perOp, p.wallPerOp)), iterations(goTestTime, p.perOp)
	if how == paused {
		p.n = iterations(shortestTurn, max(p.perOp, p.wallPerOp))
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
	case how == fresh && period > 0:
		turn = max(turn, freshCollectingTurn, collectionsPerCall*period)
	case how == fresh:
		turn = max(turn, freshTurn)
	default:
		// Little of a collection must be left to run between turns.
		turn = max(turn, 16*length)
	}
	p.n, p.varies = p.iterationsIn(min(turn, longestTurn)), period > 0
}

// agree sets the pace of each side. Sides of similar speed get the same counts,
// so that any effect of the count falls on them equally; so do those whose
// cost is known to depend on it.
func agree(paces []*pace, how style, long time.Duration) {
	const similar = 4 // generous, since a busy machine can slow one side's calibration
	least, most, depends := maxIterations, 1, false
	quickest, slowest := math.Inf(1), 0.0
	var longN, goTestN []float64
	for _, p := range paces {
		p.choose(how, long)
		least, most, depends = min(least, p.n), max(most, p.n), depends || p.growth != nil
		quickest, slowest = min(quickest, p.perOp), max(slowest, p.perOp)
		longN, goTestN = append(longN, float64(p.longN)), append(goTestN, float64(p.goTestN))
	}
	for _, p := range paces {
		switch {
		case depends:
			p.n, p.longN, p.goTestN, p.varies = least, least, least, false
		case slowest <= similar*quickest:
			p.longN, p.goTestN = int(math.Round(stats.Geomean(longN))), int(math.Round(stats.Geomean(goTestN)))
			if float64(most)*slowest <= 2*float64(longestTurn) {
				p.n = most
			}
		}
	}
}

// next returns the count for the next whole call. A collection that is under way
// when a call ends finishes for free, so calls of one length fall into step with
// the collector, and hide a change in how often it runs. Where that could happen
// the count varies, from half to one and a half, alike for all sides.
func (p *pace) next() int {
	if !p.varies {
		return p.n
	}
	p.taken++
	return max(1, int(math.Round(float64(p.n)*(0.5+evenlySpread(p.taken)))))
}

// evenlySpread returns the ith of a sequence that covers 0 to 1 evenly, however soon it is cut off.
func evenlySpread(i int) float64 {
	_, fraction := math.Modf(float64(i) * math.Phi)
	return fraction
}

// warmUp returns how many iterations bring a new process to its steady state,
// with its caches filled and its heap grown, or 0 if that would take too long.
func (p *pace) warmUp() int {
	const longest = 32 * time.Millisecond
	if p.single.Wall > longest || !p.steady() {
		return 0
	}
	period, _ := p.collection()
	return min(p.longN, iterations(min(max(shortestTurn, 3*period), longest), max(p.perOp, p.wallPerOp)))
}

// amortise returns a count per iteration, from its totals in a call of n and in
// a call of one. What the first iteration adds, with any set-up, is spread over
// goTestN iterations: a shorter call would make too much of it.
func amortise(total, first float64, n, goTestN int) float64 {
	if n == 1 || n >= goTestN {
		return total / float64(n)
	}
	each := max(0, total-first) / float64(n-1)
	return each + max(0, first-each)/float64(goTestN)
}
