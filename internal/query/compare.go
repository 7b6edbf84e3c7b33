package query

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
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

	// Clear reports whether Delta is more than sampling alone would give.
	Clear bool `json:"clear"`
}

// A LineChange is the change in the cost of one of the user's lines, which
// includes the library and runtime code that it calls.
type LineChange struct {
	Place         // on the second side, unless it has no cost there
	Source string `json:"source,omitempty"`
	Callee string `json:"callee,omitempty"` // the call that accounts for most of the change
	Change
}

// A change must pass both of these to be listed.
const (
	standardErrors = 3    // of the sampling noise
	smallestShare  = 0.01 // of the larger total
)

// A lineID identifies a line on both sides although code was added above it.
type lineID struct {
	function, text string
	offset         int // from the start of the function, where there is no text
}

type lineTally struct {
	frame   stacks.Frame
	values  [2]int64
	callees map[string]*[2]int64
}

type comparison struct {
	sides     [2]Side
	scale     [2]float64 // from a side's values to the figures of the result
	quantum   [2]float64 // the value that one sample stands for; 0 if exact or unknown
	largest   float64    // total
	byText    map[string]bool
	lines     map[lineID]*lineTally
	functions map[string]*[2]int64
}

// Compare returns the lines whose cost, of the named sample type, changed.
func Compare(base, current Side, sampleType string) (Difference, error) {
	c := comparison{sides: [2]Side{base, current}, lines: map[lineID]*lineTally{}, functions: map[string]*[2]int64{}}
	var indexes [2]int
	for i, side := range c.sides {
		if indexes[i] = side.Profile.TypeIndex(sampleType); indexes[i] < 0 {
			return Difference{}, fmt.Errorf("the profiles measure different things: one has %s, the other %s", base.Profile.TypeNames(), current.Profile.TypeNames())
		}
	}
	d := Difference{Type: sampleType, Unit: current.Profile.Types[indexes[1]].Unit, PerOperation: base.Operations > 0 && current.Operations > 0}
	d.Measure = Measure{Type: d.Type, Unit: d.Unit}
	var totals [2]int64
	for i, side := range c.sides {
		p := side.Profile
		c.scale[i], _ = stacks.UnitRatio(p.Types[indexes[i]].Unit, d.Unit)
		if d.PerOperation {
			c.scale[i] /= side.Operations
		}
		c.quantum[i], totals[i] = quantumOf(p, indexes[i]), p.Total(indexes[i])
		c.largest = max(c.largest, float64(totals[i])*c.scale[i])
	}
	c.findTexts()
	for i := range c.sides {
		c.tally(i, indexes[i])
	}

	d.Change = c.change(totals)
	d.Rest = d.Delta
	for id, line := range c.lines {
		// Without the text, an edit within a function looks like cost that left one
		// line for another. That is not a change unless the function's total changed.
		change := c.change(line.values)
		if change.Clear && (id.text != "" || c.change(*c.functions[id.function]).Clear) {
			d.Lines = append(d.Lines, LineChange{Lines.place(line.frame), id.text, c.mainCallee(line, change), change})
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

func functionID(f stacks.Frame) string { return source.Symbol(f.Name()).Plain() }

// findTexts notes the functions whose source is known wherever they appear.
func (c *comparison) findTexts() {
	c.byText = map[string]bool{}
	for _, side := range c.sides {
		for _, f := range side.Profile.Frames() {
			known, seen := c.byText[functionID(f)]
			if (known || !seen) && (side.Owns == nil || side.Owns(f)) {
				c.byText[functionID(f)] = side.Text != nil && side.Text(f) != ""
			}
		}
	}
}

func (c *comparison) tally(i, index int) {
	side := c.sides[i]
	p := side.Profile
	own := newFrameSet(p, func(f stacks.Frame) bool { return side.Owns == nil || side.Owns(f) })
	if !slices.Contains(own, true) { // as in a profile of the standard library
		own = newFrameSet(p, func(stacks.Frame) bool { return true })
	}
	charge := chargeToOwn(p, own)
	lines := make([]*lineTally, len(p.Frames()))
	for s := range p.Samples() {
		if len(s.Stack) == 0 || s.Values[index] == 0 {
			continue
		}
		charged, _ := charge(s.Stack)
		id := charged[0]
		if lines[id] == nil {
			lines[id] = c.line(side, p.Frame(id), own[id])
		}
		line, callee := lines[id], ""
		if depth := slices.Index(s.Stack, id); depth > 0 && own[id] {
			callee = functionID(p.Frame(s.Stack[depth-1]))
		}
		line.values[i] += s.Values[index]
		entry(line.callees, callee)[i] += s.Values[index]
		entry(c.functions, functionID(line.frame))[i] += s.Values[index]
	}
}

func entry(sums map[string]*[2]int64, key string) *[2]int64 {
	if sums[key] == nil {
		sums[key] = new([2]int64)
	}
	return sums[key]
}

func (c *comparison) line(side Side, f stacks.Frame, own bool) *lineTally {
	id := lineID{function: functionID(f)}
	switch {
	case !own: // background work, such as the collector's, counts as a whole
		f.File, f.Line = "", 0
	case c.byText[id.function] && side.Text != nil:
		id.text = side.Text(f)
	default:
		id.offset = f.Line - f.StartLine
	}
	if c.lines[id] == nil {
		c.lines[id] = &lineTally{callees: map[string]*[2]int64{}}
	}
	c.lines[id].frame = f
	return c.lines[id]
}

// change treats each side's count of samples as a Poisson variable.
func (c *comparison) change(values [2]int64) Change {
	var cost [2]float64
	variance := 0.0
	for i, value := range values {
		cost[i] = float64(value) * c.scale[i]
		variance += math.Abs(cost[i]) * c.quantum[i] * c.scale[i]
	}
	change := Change{Before: cost[0], After: cost[1], Delta: cost[1] - cost[0]}
	if c.largest > 0 {
		change.Share = change.Delta / c.largest
	}
	change.Clear = math.Abs(change.Share) >= smallestShare && math.Abs(change.Delta) > standardErrors*math.Sqrt(variance)
	return change
}

func (c *comparison) mainCallee(line *lineTally, whole Change) string {
	main, most := "", 0.5
	for callee, values := range line.callees {
		if part := c.change(*values).Delta / whole.Delta; part > most {
			main, most = callee, part
		}
	}
	return main
}
