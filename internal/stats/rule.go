package stats

import (
	"math"
	"slices"
)

// A Rule judges paired blocks of measurements, and says when to stop taking
// them. A block gives one figure per side, and blocks must be independent:
// each has fresh processes and, where code is linked, a layout of its own.
//
// The chance that any interval of a family misses its true value is at most
// Alpha, wherever the measuring stops. Alpha is divided between the family's
// members, and each member's part between the looks at its data.
type Rule struct {
	Alpha   float64 // the family's error rate
	Family  int     // how many comparisons are judged together
	Margin  float64 // the largest change, in percent, that counts as the same
	Gate    float64 // if positive, go on while the interval straddles this many percent
	Layouts Layouts
}

// Layouts says how the blocks sample the placement of code in memory, which
// changes its speed by several percent.
type Layouts int

const (
	// FixedLayouts compares the executables as they are.
	FixedLayouts Layouts = iota
	// ShuffledLayouts has both sides linked afresh for each block.
	ShuffledLayouts
	// FixedBase has a base that cannot be relinked. Its luck never averages
	// out, and is taken to vary as much as that of the other side.
	FixedBase
)

const (
	// DefaultAlpha is the usual error rate.
	DefaultAlpha = 0.05
	// DefaultMargin is the usual margin, in percent.
	DefaultMargin = 2.0

	// MinBlocks is the fewest blocks that can settle a comparison.
	MinBlocks = 3
	// EnoughLayouts is the fewest layouts whose own spread is trusted. Layout
	// effects often take just two values, so a few can agree by chance.
	EnoughLayouts = 8

	// assumedLayoutDeviation stands in for that spread until then.
	assumedLayoutDeviation = 0.06

	// Each early look spends lookShare of the error rate. The rest is kept for
	// the end of the budget, where the close cases are decided.
	lookShare  = 0.03
	finalShare = 1 - lookShare*float64(len(looks))
)

// looks holds the numbers of blocks at which measuring may stop early.
var looks = [...]int{MinBlocks, 4, 6, 8, 12, 16, 24, 40}

// Settled reports whether measuring can stop: the data are at one of the
// rule's looks, the verdict is clear, and the size of the change is known well
// enough to quote.
func (r Rule) Settled(base, head []float64) bool {
	if !slices.Contains(looks[:], len(base)) {
		return false
	}
	c := r.compare(base, head, lookShare, LowerIsBetter)
	switch {
	case c.Verdict == Inconclusive:
		return false
	case r.Gate > 0 && c.Low <= r.Gate && r.Gate < c.High:
		return false
	case c.Verdict == Same:
		return true
	}
	low, high := math.Log1p(c.Low/100), math.Log1p(c.High/100)
	return high-low <= max(2*r.Margin/100, math.Abs(high+low)/3)
}

// Judge compares the quantity that [Rule.Settled] watched. It depends on the
// data alone, so saved measurements give the same verdict again.
func (r Rule) Judge(base, head []float64, d Direction) Change {
	if r.Settled(base, head) {
		return r.compare(base, head, lookShare, d)
	}
	return r.compare(base, head, finalShare, d)
}

// JudgeAlongside compares a quantity that was recorded beside the watched
// one. It may be correlated with the decision to stop, so it gets only an
// early look's share of the error rate.
func (r Rule) JudgeAlongside(base, head []float64, d Direction) Change {
	return r.compare(base, head, lookShare, d)
}

// Shortfall estimates by what factor the number of blocks must grow before an
// inconclusive change either leaves zero or fits within the margin.
func (r Rule) Shortfall(c Change, blocks int) float64 {
	arm := func(n float64) float64 {
		const asGoodAsNormal = 200
		return studentCritical(r.alpha(finalShare), int(min(n, asGoodAsNormal))-1) / math.Sqrt(n)
	}
	size, now := math.Abs(c.Percent), float64(blocks)
	n := max(1.5*now, EnoughLayouts)
	for c.HalfWidth()*arm(n)/arm(now) > max(size, r.Margin-size) && n < 1e4*now {
		n *= 1.25
	}
	return n / now
}

func (r Rule) alpha(share float64) float64 { return r.Alpha * share / float64(max(1, r.Family)) }

func (r Rule) compare(base, head []float64, share float64, d Direction) Change {
	alpha := r.alpha(share)
	var c Change
	switch {
	case len(base) < 2:
		c = Change{Percent: percentOf(head[0]-base[0], base[0]), Low: math.Inf(-1), High: math.Inf(1)}
	case constant(base) && constant(head):
		c = Exact(base[0], head[0], d)
	case Positive(base) && Positive(head):
		ratios := logRatios(base, head)
		mid, arm := Mean(ratios), r.halfWidth(ratios, alpha)
		c = fromLogs(mid, mid-arm, mid+arm)
	default:
		// Counts can be zero and have no ratio, so compare their differences.
		differences := make([]float64, len(base))
		for i := range base {
			differences[i] = head[i] - base[i]
		}
		mid, arm, level := Mean(differences), meanHalfWidth(differences, alpha), Mean(base)
		c = Change{Percent: percentOf(mid, level), Low: percentOf(mid-arm, level), High: percentOf(mid+arm, level)}
		if level > 0 && slices.Min(head) >= 0 {
			c.Low = max(c.Low, -100)
		}
	}
	c.Verdict = c.verdict(r.Margin, d)
	return c
}

// halfWidth returns the half-width of the interval for the mean log ratio.
func (r Rule) halfWidth(ratios []float64, alpha float64) float64 {
	n := float64(len(ratios))
	arm := meanHalfWidth(ratios, alpha)
	if r.Layouts != FixedLayouts && n < EnoughLayouts {
		arm = max(arm, normalCritical(alpha)*assumedLayoutDeviation/math.Sqrt(n))
	}
	if r.Layouts == FixedBase {
		arm *= math.Sqrt(n + 1)
	}
	return arm
}

// meanHalfWidth returns the half-width of Student's interval for the mean.
func meanHalfWidth(values []float64, alpha float64) float64 {
	n := len(values)
	return studentCritical(alpha, n-1) * deviation(values) / math.Sqrt(float64(n))
}
