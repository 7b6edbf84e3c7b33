package stats

import (
	"math"

	"golang.org/x/perf/benchmath"
)

// Unpaired compares two samples that were not measured in pairs. The change
// in the median and the p-value of the Mann-Whitney test are benchstat's, and
// so is the decision that there is a difference. The interval holds the shifts
// that the same test would not reject at alpha.
func Unpaired(base, head []float64, alpha, margin float64, d Direction) Change {
	if min(len(base), len(head)) > 1 && constant(base) && constant(head) && base[0] == head[0] {
		return Change{Verdict: Same, P: 1}
	}
	a, b := newSample(base), newSample(head)
	p := benchmath.AssumeNothing.Compare(a, b).P
	base, head = a.Values, b.Values // sorted

	level := middle(base)
	c := Change{P: p, Percent: percentOf(middle(head)-level, level), Low: math.Inf(-1), High: math.Inf(1)}
	k, pairs := rankCritical(alpha, len(base), len(head)), len(base)*len(head)
	switch {
	case k > 0 && constant(base) && constant(head):
		c.Low, c.High = c.Percent, c.Percent
	case k > 0 && base[0] > 0 && head[0] > 0:
		base, head = logs(base), logs(head)
		c.Low = 100 * math.Expm1(nthDifference(base, head, k))
		c.High = 100 * math.Expm1(nthDifference(base, head, pairs+1-k))
	case k > 0:
		c.Low = percentOf(nthDifference(base, head, k), level)
		c.High = percentOf(nthDifference(base, head, pairs+1-k), level)
	}
	// The ratio of medians is not the interval's own centre, and can lie outside it.
	c.Low, c.High = min(c.Low, c.Percent), max(c.High, c.Percent)

	switch {
	case p <= alpha && c.Percent != 0:
		c.Verdict = c.sign(d)
	case c.within(margin):
		c.Verdict = Same
	default:
		c.Verdict = Inconclusive
	}
	return c
}

// nthDifference returns the nth smallest, from 1, of all head[j]-base[i] for
// sorted samples. It bisects on the value, so the differences are never stored.
func nthDifference(base, head []float64, n int) float64 {
	low, high := head[0]-base[len(base)-1], head[len(head)-1]-base[0]
	for low < high {
		mid := low + (high-low)/2
		if !(mid < high) { // the two are adjacent floats
			mid = low
		}
		count, below, above := countDifferences(base, head, mid)
		if count >= n {
			high = below
		} else {
			low = above
		}
	}
	return low
}

// countDifferences counts the differences that are at most limit, and returns
// the nearest on each side of it.
func countDifferences(base, head []float64, limit float64) (count int, below, above float64) {
	below, above = math.Inf(-1), math.Inf(1)
	j := 0
	for _, b := range base {
		for j < len(head) && head[j]-b <= limit {
			j++
		}
		count += j
		if j > 0 && head[j-1]-b > below {
			below = head[j-1] - b
		}
		if j < len(head) && head[j]-b < above {
			above = head[j] - b
		}
	}
	return count, below, above
}
