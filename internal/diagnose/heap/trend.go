package heap

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/unit"
)

type trends struct {
	growth  *growth
	squeeze *squeeze
}

// A growth is a live heap that rose all through a recording.
type growth struct {
	from, to uint64
	over     time.Duration
}

// growthOf looks at the floor of the live heap, the least that it will ever be
// again, so that peaks of work in progress do not count. The first quarter is
// allowed for warming up, and the floor must rise in each of the other three.
func growthOf(points []Point) *growth {
	const leastPoints, leastBytes, leastRatio = 6, 8 << 20, 1.1
	if len(points) < leastPoints {
		return nil
	}
	floor := make([]float64, len(points))
	least := math.Inf(1)
	for i, p := range slices.Backward(points) {
		least = min(least, float64(p.Live))
		floor[i] = least
	}
	// The last few points have too little future to tell a peak from a floor.
	first, last := points[0].At, points[len(points)-1-len(points)/10].At
	var quarters [4]float64
	for q := range quarters {
		at := first + (last-first)/4*time.Duration(q+1)
		i := max(slices.IndexFunc(points, func(p Point) bool { return p.At >= at }), 1)
		between := share(at-points[i-1].At, points[i].At-points[i-1].At)
		quarters[q] = floor[i-1] + between*(floor[i]-floor[i-1])
	}
	// The floor of mere noise rises too, but never clears the earlier values.
	var early []float64
	for _, p := range points[:len(points)/3] {
		early = append(early, float64(p.Live))
	}
	slices.Sort(early)
	rise := quarters[3] - quarters[0]
	if quarters[3] <= early[len(early)*3/4] || rise < leastBytes || quarters[3] < leastRatio*quarters[0] {
		return nil
	}
	for q := 1; q < len(quarters); q++ {
		if quarters[q]-quarters[q-1] < rise/8 {
			return nil
		}
	}
	return &growth{from: uint64(quarters[0]), to: uint64(quarters[3]), over: (last - first) / 4 * 3}
}

// finding has the collector's share of time, since growth costs none of its own.
func (g *growth) finding(s *Summary) finding.Finding {
	return finding.Finding{
		Kind: finding.RetainedMemory, Share: s.CPUShare,
		Cost:    unit.Bytes(float64(g.to-g.from)/g.over.Seconds()) + " more each second",
		Summary: "the live heap keeps growing",
		Reason: fmt.Sprintf("The live heap keeps growing: what survives collection rose from %s to %s over %s, and had not levelled off. No GC setting can free memory that is still referred to.",
			unit.Bytes(g.from), unit.Bytes(g.to), unit.Duration(g.over)),
		Advice: "Unless the program is meant to gather this much, look for a cache or a map without a bound, or for leaked goroutines. A heap profile's inuse_space names the lines that hold it.",
	}
}

// A squeeze is the cycles that had little room to allocate in, and were costly.
type squeeze struct {
	cycles        int64
	cpu, capacity time.Duration
	live, goal    uint64 // at the last of them
}

// squeezeOf finds thrashing. By default the goal is twice the live heap; a
// memory limit pulls it down until collections follow one another without rest.
func squeezeOf(points []Point) *squeeze {
	const leastCycles, leastShare, tight = 5, 0.15, 1.5
	var s squeeze
	for i := 1; i < len(points); i++ {
		p, next := points[i-1], points[i]
		cpu, capacity := next.cpu-p.cpu, next.capacity-p.capacity
		// Under a few megabytes, the rounding in a log hides the ratio.
		if p.Goal > 0 && p.Live >= 4<<20 && float64(p.Goal) < tight*float64(p.Live) && share(cpu, capacity) >= leastShare/2 {
			s = squeeze{s.cycles + next.cycles - p.cycles, s.cpu + cpu, s.capacity + capacity, p.Live, p.Goal}
		}
	}
	if s.cycles < leastCycles || share(s.cpu, s.capacity) < leastShare {
		return nil
	}
	return &s
}

// finding explains a squeeze. Only a run shows that there is no limit.
func (q *squeeze) finding(s *Summary, limitKnown bool) finding.Finding {
	f := finding.Finding{
		Kind: finding.GCPressure, Share: s.CPUShare,
		Cost:    unit.Percent(s.CPUShare) + " of the cores",
		Summary: "the collector is thrashing against a memory limit",
		Advice:  fmt.Sprintf("Raise the limit to %s or more, which is about twice the live heap, or keep less alive. Allocating less will help little.", unit.Bytes(2*s.PeakLive+s.PeakLive/8)),
	}
	cause := "a memory limit (GOMEMLIMIT), or a very low GOGC,"
	if s.Limit > 0 {
		cause = "the memory limit (GOMEMLIMIT) of " + unit.Bytes(s.Limit)
	} else if limitKnown {
		cause, f.Summary = "a low GOGC, from the environment or debug.SetGCPercent,", "a low GOGC makes the collector run very often"
		f.Advice = "Raise GOGC, or allocate less. To save memory only when it is short, set GOMEMLIMIT instead."
	}
	f.Reason = fmt.Sprintf("The collector is thrashing: %s holds the heap goal at %s with %s live. In %s cycles with so little room, it took %s of every core.",
		cause, unit.Bytes(q.goal), unit.Bytes(q.live), unit.Count(q.cycles), unit.Percent(share(q.cpu, q.capacity)))
	return f
}
