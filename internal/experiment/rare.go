package experiment

import (
	"math"
	"slices"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/stats"
)

// This file finds how much of a long call must be run for it to read as the
// whole does. A flush that comes every 300 ms is missing from a call of 150 ms,
// and one that comes at the first iteration weighs too much in it.

// longCalls holds the turns of a long call on each side. Every long call of a
// side has the same iterations in the same turns.
type longCalls [][]benchmark.Turn

const (
	// A short call's length varies by up to this much of itself, either way.
	lengthSpread = 0.25

	// A turn is slow if it takes slowTurn times as long as those within
	// neighbours of it. The machine's own changes of speed are smaller, or last longer.
	slowTurn   = 2
	neighbours = 8

	// These say how far the start of a call may differ from the whole, as log ratios.
	slowTolerance  = 0.02 // in the share of slow turns; the default margin
	bytesTolerance = 0.05
	ratioTolerance = 0.10 // in one side's time over another's, which noise alone moves by half of this
	levelTolerance = 0.30 // in a side's time, which moves with the machine's speed

	// The runtime counts small objects a span at a time, so this many bytes mean nothing.
	uncountedBytes = 64 << 10
)

// anyShortCallWillDo reports whether calls of about the given fraction read as long ones.
func anyShortCallWillDo(long []longCalls, fraction float64) bool {
	f := newFaithfulness(long)
	return f.holds(fraction*(1-lengthSpread)) && f.holds(fraction) && f.holds(fraction*(1+lengthSpread))
}

// shortestFaithful returns the least fraction, from the one given, that reads as the whole.
func shortestFaithful(long []longCalls, fraction float64) float64 {
	const growth = 1.01
	f := newFaithfulness(long)
	for fraction < 1 && !f.holds(fraction) {
		fraction *= growth
	}
	return min(1, fraction)
}

// A faithfulness compares the start of the long calls with the whole of them.
type faithfulness struct {
	long      []longCalls
	recurring [][]float64 // by side and turn, the excess of slow turns that every call had
}

func newFaithfulness(long []longCalls) faithfulness {
	f := faithfulness{long: long}
	for side := range long[0] {
		least := excess(long[0][side])
		// An interruption does not strike the same iterations twice.
		for _, calls := range long[1:] {
			again := excess(calls[side])
			least = least[:min(len(least), len(again))]
			for i := range least {
				least[i] = min(least[i], again[i])
			}
		}
		f.recurring = append(f.recurring, least)
	}
	return f
}

// excess returns by how much each turn was slow, in ordinary iterations, which
// takes the machine's speed out of it. It is zero for a turn that was not slow.
func excess(turns []benchmark.Turn) []float64 {
	times := make([]float64, len(turns))
	for i, turn := range turns {
		times[i] = perIteration(turn)
	}
	extra := make([]float64, len(turns))
	for i, turn := range turns {
		usual := stats.Median(times[max(0, i-neighbours):min(len(times), i+neighbours+1)])
		if usual > 0 && times[i] > slowTurn*usual {
			extra[i] = float64(turn.Timed)/usual - float64(turn.N)
		}
	}
	return extra
}

func perIteration(turn benchmark.Turn) float64 { return float64(turn.Timed) / float64(max(1, turn.N)) }

// holds reports whether a fraction of a call reads as the whole, on every side.
func (f faithfulness) holds(fraction float64) bool {
	for side, extra := range f.recurring {
		if len(extra) < 2 {
			continue
		}
		if !f.hasShareOfSlowTurns(side, fraction) {
			return false
		}
		if f.always(bytesTolerance, func(c longCalls) float64 { return bytesGap(c[side], fraction) }) {
			return false
		}
		// A cost can also set in for good, as when a cache fills and starts to evict.
		if f.always(levelTolerance, func(c longCalls) float64 { return timeGap(c[side], fraction) }) {
			return false
		}
		if f.always(ratioTolerance, func(c longCalls) float64 { return timeGap(c[side], fraction) - timeGap(c[0], fraction) }) {
			return false
		}
	}
	return true
}

// hasShareOfSlowTurns reports whether they cost as much in a fraction of a side's call as in the whole.
func (f faithfulness) hasShareOfSlowTurns(side int, fraction float64) bool {
	extra := f.recurring[side]
	turns := f.long[0][side][:len(extra)]
	return len(turns) < 2 || math.Abs(surcharge(startOf(turns, fraction), extra)-surcharge(turns, extra)) <= slowTolerance
}

// always reports whether a gap is past a tolerance, the same way, in every long call.
func (f faithfulness) always(tolerance float64, gap func(longCalls) float64) bool {
	var gaps []float64
	for _, calls := range f.long {
		gaps = append(gaps, gap(calls))
	}
	return slices.Min(gaps) > tolerance || slices.Max(gaps) < -tolerance
}

func startOf(turns []benchmark.Turn, fraction float64) []benchmark.Turn {
	return turns[:1+turnsIn(fraction, len(turns)-1)]
}

func total(turns []benchmark.Turn) (sum benchmark.Turn) {
	for _, turn := range turns {
		sum.N, sum.Timed, sum.Allocated = sum.N+turn.N, sum.Timed+turn.Timed, sum.Allocated+turn.Allocated
	}
	return sum
}

// surcharge returns the log of the factor by which slow turns raise the mean.
func surcharge(turns []benchmark.Turn, extra []float64) float64 {
	sum := 0.0
	for i := range turns {
		sum += extra[i]
	}
	return math.Log1p(sum / float64(total(turns).N))
}

// timeGap returns the log of the start's time per iteration over the whole's.
func timeGap(turns []benchmark.Turn, fraction float64) float64 {
	start, whole := perIteration(total(startOf(turns, fraction))), perIteration(total(turns))
	if start == 0 {
		return 0
	}
	return math.Log(start / whole)
}

// bytesGap is the same for the bytes allocated after the first turn, which
// [amortise] deals with.
func bytesGap(turns []benchmark.Turn, fraction float64) float64 {
	start, whole := total(startOf(turns, fraction)[1:]), total(turns[1:])
	if start.N == 0 {
		return 0
	}
	// Less than a byte an iteration is rounded away.
	floor := 1 + uncountedBytes/float64(start.N)
	return math.Log((start.Allocated/float64(start.N) + floor) / (whole.Allocated/float64(whole.N) + floor))
}
