package stats

import (
	"encoding/json"
	"math"
)

// A Verdict is what a comparison shows.
type Verdict string

// The verdicts.
const (
	Better       Verdict = "better"
	Worse        Verdict = "worse"
	Same         Verdict = "same" // shown to be within the margin
	Inconclusive Verdict = "inconclusive"
)

// A Direction says which way a quantity improves.
type Direction int

// The directions.
const (
	LowerIsBetter Direction = iota
	HigherIsBetter
)

// A Change is the difference from a base, in percent of the base, with its
// interval. A change from zero is infinite, and so are the bounds when there
// is too little data for any.
type Change struct {
	Percent, Low, High float64
	Verdict            Verdict
	P                  float64 // of an unpaired test; 0 for any other
}

// Exceeds reports whether the whole interval is a regression of more than
// limit percent.
func (c Change) Exceeds(limit float64, d Direction) bool {
	if c.Verdict != Worse {
		return false
	}
	if d == HigherIsBetter {
		// Judge a rate by the time that it implies, so that MB/s and ns/op agree.
		c = c.Inverse()
	}
	return c.Low > limit
}

// EstimateExceeds reports whether the estimate is a regression of more than
// limit percent, whatever its interval.
func (c Change) EstimateExceeds(limit float64, d Direction) bool {
	if d == HigherIsBetter {
		c = c.Inverse()
	}
	return c.Percent > limit
}

// HalfWidth returns half the interval's width, in percentage points.
func (c Change) HalfWidth() float64 {
	if c.Low == c.High {
		return 0
	}
	return (c.High - c.Low) / 2
}

// Inverse returns the same change in the reciprocal quantity, such as a rate
// for a time. The verdict stands.
func (c Change) Inverse() Change {
	invert := func(percent float64) float64 { return 100 * (1/max(0, 1+percent/100) - 1) }
	return Change{Percent: invert(c.Percent), Low: invert(c.High), High: invert(c.Low), Verdict: c.Verdict}
}

// MarshalJSON writes infinite figures as null.
func (c Change) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Percent *float64 `json:"percent"`
		Low     *float64 `json:"low"`
		High    *float64 `json:"high"`
		Verdict Verdict  `json:"verdict"`
		P       float64  `json:"p,omitempty"`
	}{Finite(c.Percent), Finite(c.Low), Finite(c.High), c.Verdict, c.P})
}

// Finite returns nil in place of a number that JSON cannot hold.
func Finite(v float64) *float64 {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return nil
	}
	return &v
}

// Overall returns the geometric mean of the changes. Its bounds are the
// geometric means of theirs, which is valid whenever the intervals hold
// together, however the benchmarks are correlated. It reports false if a
// change starts or ends at zero.
func Overall(changes []Change, margin float64, d Direction) (Change, bool) {
	var mid, low, high []float64
	for _, c := range changes {
		if c.Percent <= -100 || math.IsInf(c.Percent, 0) {
			return Change{}, false
		}
		mid = append(mid, math.Log1p(c.Percent/100))
		low = append(low, math.Log1p(max(-1, c.Low/100)))
		high = append(high, math.Log1p(c.High/100))
	}
	c := fromLogs(Mean(mid), Mean(low), Mean(high))
	c.Verdict = c.verdict(margin, d)
	return c, len(changes) > 0
}

// verdict reads an interval. A certain change of under half the margin counts
// as the same: its whole interval then lies within the margin.
func (c Change) verdict(margin float64, d Direction) Verdict {
	switch {
	case (c.Low > 0 || c.High < 0) && math.Abs(c.Percent) >= margin/2:
		return c.sign(d)
	case c.within(margin):
		return Same
	}
	return Inconclusive
}

func (c Change) within(margin float64) bool {
	return -margin <= c.Low && c.High <= margin
}

func (c Change) sign(d Direction) Verdict {
	if (c.Percent > 0) == (d == HigherIsBetter) {
		return Better
	}
	return Worse
}

func fromLogs(mid, low, high float64) Change {
	return Change{Percent: 100 * math.Expm1(mid), Low: 100 * math.Expm1(low), High: 100 * math.Expm1(high)}
}

// percentOf returns a difference in percent of base. No difference from zero
// is no change.
func percentOf(difference, base float64) float64 {
	if difference == 0 {
		return 0
	}
	return 100 * difference / math.Abs(base)
}

// Exact compares two quantities that have no noise.
func Exact(base, head float64, d Direction) Change {
	p := percentOf(head-base, base)
	c := Change{Percent: p, Low: p, High: p, Verdict: Same}
	if p != 0 {
		c.Verdict = c.sign(d)
	}
	return c
}
