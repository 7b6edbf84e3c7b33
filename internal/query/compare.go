package query

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/whet/whet/internal/read/stacks"
)

// A Side is one of two profiles to compare.
type Side struct {
	Profile *stacks.Profile

	// Operations is how much work was profiled, such as a benchmark's
	// iterations. If both sides give it, costs are compared per operation.
	Operations float64

	// Owns reports whether a frame is the user's. Nil stands for all of them.
	Owns func(stacks.Frame) bool

	// Text returns a frame's line of source as it was profiled, or "". It may
	// be nil. With it a line is recognised wherever it has moved in its function.
	Text func(stacks.Frame) string
}

// A Difference says which lines account for the change between two profiles.
type Difference struct {
	Measure      `json:"-"`
	Type         string `json:"type"`
	Unit         string `json:"unit"`
	PerOperation bool   `json:"per_operation"`
	Change
	Lines []LineChange `json:"lines"` // the largest change first
	Rest  float64      `json:"rest"`  // the change in all other lines
}

// A Change is a cost on both sides.
type Change struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
	Delta  float64 `json:"delta"`
	Share  float64 `json:"share"` // Delta as a fraction of the larger side's total

	// Clear reports whether Delta is more than sampling and drift would give.
	Clear bool `json:"clear"`
}

// A LineChange is the change in the cost of one of the user's lines, which
// includes the library and runtime code that it calls.
type LineChange struct {
	Place
	Source string `json:"source,omitempty"`
	Callee string `json:"callee,omitempty"` // the call that accounts for most of the change
	Change
}

// A change must pass both of these to be listed.
const (
	standardErrors = 3    // of the sampling noise
	smallestShare  = 0.01 // of the larger total
)

// usualDrift is how much a time varies between like runs on a shared machine.
const usualDrift = 0.03

type comparison struct {
	sides   [2]Side
	scale   [2]float64 // from a side's values to the figures of the result
	quantum [2]float64 // the value that one sample stands for; 0 if exact or unknown
	drift   float64    // by what fraction like runs differ, however many samples they have
	largest float64    // total
	totals  pair
	pinned  bool // the ratio of the totals is known, so only the lines' shares are in doubt
}

// A pair is a sum of values on each side.
type pair [2]int64

// Compare returns the lines whose cost, of the named sample type, changed.
func Compare(base, current Side, sampleType string) (Difference, error) {
	return compare(base, current, sampleType, false)
}

// CompareMeasured is like [Compare], for a cost per operation whose ratio has
// been measured in pairs. The machine's drift between two profiles can be larger
// than that change, so they are only asked to place it. If no line clearly rose,
// the one that rose most is listed.
func CompareMeasured(base, current Side, sampleType string, ratio float64) (Difference, error) {
	const mostDrift = 1.5 // beyond this, what was measured is not what was profiled, as with a sleep
	d, err := Compare(base, current, sampleType)
	if drift := d.After / (d.Before * ratio); 1/mostDrift < drift && drift < mostDrift {
		current.Operations *= drift
		return compare(base, current, sampleType, true)
	}
	return d, err
}

func compare(base, current Side, sampleType string, pinned bool) (Difference, error) {
	c := comparison{sides: [2]Side{base, current}, pinned: pinned}
	var indexes [2]int
	for i, side := range c.sides {
		if indexes[i] = side.Profile.TypeIndex(sampleType); indexes[i] < 0 {
			return Difference{}, fmt.Errorf("the profiles measure different things: one has %s, the other %s", base.Profile.TypeNames(), current.Profile.TypeNames())
		}
	}
	d := Difference{Type: sampleType, Unit: current.Profile.Types[indexes[1]].Unit, PerOperation: base.Operations > 0 && current.Operations > 0}
	d.Measure = Measure{Type: d.Type, Unit: d.Unit}
	if base, _ := stacks.BaseUnit(d.Unit); base == "nanoseconds" || d.PerOperation {
		c.drift = usualDrift
	}
	for i, side := range c.sides {
		p := side.Profile
		c.scale[i], _ = stacks.UnitRatio(p.Types[indexes[i]].Unit, d.Unit)
		if d.PerOperation {
			c.scale[i] /= side.Operations
		}
		c.quantum[i], c.totals[i] = quantumOf(p, indexes[i]), p.Total(indexes[i])
		c.largest = max(c.largest, float64(c.totals[i])*c.scale[i])
	}
	d.Change = c.change(c.totals)
	d.Rest = d.Delta
	lines := slices.Collect(maps.Values(c.align(indexes)))
	slices.SortFunc(lines, func(a, b *alignedLine) int { return cmp.Compare(c.change(b.values).Delta, c.change(a.values).Delta) })
	noneRose := !slices.ContainsFunc(lines, func(line *alignedLine) bool { return c.change(line.values).Clear && c.change(line.values).Delta > 0 })
	for i, line := range lines {
		if change := c.change(line.values); change.Clear || pinned && noneRose && i == 0 {
			f, side := line.site.frame, line.site.side
			f.InBase = side == 0
			d.Lines = append(d.Lines, LineChange{Lines.place(f), c.sides[side].text(f), c.mainCallee(line, change), change})
			d.Rest -= change.Delta
		}
	}
	slices.SortFunc(d.Lines, func(a, b LineChange) int {
		return cmp.Or(cmp.Compare(math.Abs(b.Delta), math.Abs(a.Delta)), cmp.Compare(a.String(), b.String()))
	})
	return d, nil
}

func quantumOf(p *stacks.Profile, index int) float64 {
	switch t := p.Types[index]; {
	case t.Name == "samples":
		return 1
	case t.Unit == p.PeriodType.Unit && t.Unit != "count":
		return float64(p.Period)
	}
	return 0
}

// change treats each side's count of samples as a Poisson variable, on top of any drift.
func (c *comparison) change(values pair) Change {
	var cost [2]float64
	variance := 0.0
	for i, value := range values {
		cost[i] = float64(value) * c.scale[i]
		drift := c.drift * cost[i]
		own := math.Abs(cost[i])*c.quantum[i]*c.scale[i] + drift*drift
		if c.pinned { // the count is then binomial: a line that has all of the cost has all of the change
			own *= 1 - float64(value)/float64(c.totals[i])
		}
		variance += own
	}
	change := Change{Before: cost[0], After: cost[1], Delta: cost[1] - cost[0]}
	if c.largest > 0 {
		change.Share = change.Delta / c.largest
	}
	change.Clear = math.Abs(change.Share) >= smallestShare && math.Abs(change.Delta) > standardErrors*math.Sqrt(variance)
	return change
}

func (c *comparison) mainCallee(line *alignedLine, whole Change) string {
	main, most := "", 0.5
	for callee, values := range line.callees {
		if part := c.change(values).Delta / whole.Delta; part > most {
			main, most = callee, part
		}
	}
	return main
}
