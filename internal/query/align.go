package query

import (
	"maps"
	"math"
	"slices"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// Between two profiles the code has been edited, so line numbers cannot be
// compared. Costs are matched by what survives an edit: the function, the
// callee and, where both sides have their source, the text of the line.
type workID struct{ function, text, callee string }

// A workSite is where some work was seen, by its distance from the start of its function.
type workSite struct {
	frame  stacks.Frame
	side   int // that frame is from: the second, if it has the site at all
	values pair
}

// An alignedLine is a line's cost on both sides.
type alignedLine struct {
	site    *workSite
	values  pair
	callees map[string]pair
}

type lineKey struct {
	function, text string
	line, side     int
}

// align puts each piece of work on the line where it changed most.
func (c *comparison) align(indexes [2]int) map[lineKey]*alignedLine {
	work, byText := map[workID]map[int]*workSite{}, c.functionsWithText()
	for i := range c.sides {
		c.tally(work, byText, i, indexes[i])
	}
	lines := map[lineKey]*alignedLine{}
	for id, sites := range work {
		var sum pair
		for _, site := range sites {
			sum = sum.plus(site.values)
		}
		direction := math.Copysign(1, c.change(sum).Delta)
		site := slices.MaxFunc(slices.Collect(maps.Values(sites)), func(a, b *workSite) int {
			return slices.Compare(c.rank(a, direction), c.rank(b, direction))
		})
		// Work that has gone joins what is left of its line, if the text says which that is.
		key := lineKey{function: id.function, text: id.text, line: site.frame.Line, side: site.side}
		if id.text != "" {
			key.line, key.side = 0, 0
		}
		if lines[key] == nil {
			lines[key] = &alignedLine{callees: map[string]pair{}}
		}
		line := lines[key]
		if line.site == nil || slices.Compare(c.rank(site, direction), c.rank(line.site, direction)) > 0 {
			line.site = site
		}
		line.values, line.callees[id.callee] = line.values.plus(sum), line.callees[id.callee].plus(sum)
	}
	return lines
}

func (p pair) plus(q pair) pair { return pair{p[0] + q[0], p[1] + q[1]} }

// rank orders sites by how far they changed in a direction. Those that the
// second side has come above all, since that is the code to look at.
func (c *comparison) rank(s *workSite, direction float64) []float64 {
	return []float64{float64(s.side), direction * c.change(s.values).Delta, -float64(s.frame.Line)}
}

func (s Side) owns(f stacks.Frame) bool { return s.Owns == nil || s.Owns(f) }

func (s Side) text(f stacks.Frame) string {
	if s.Text == nil || f.File == "" || !s.owns(f) {
		return ""
	}
	return s.Text(f)
}

func functionID(f stacks.Frame) string { return source.Symbol(f.Name()).Plain() }

// functionsWithText returns those whose source is known wherever they appear.
func (c *comparison) functionsWithText() map[string]bool {
	byText := map[string]bool{}
	for _, side := range c.sides {
		for _, f := range side.Profile.Frames() {
			if known, seen := byText[functionID(f)]; known || !seen {
				byText[functionID(f)] = side.text(f) != ""
			}
		}
	}
	return byText
}

func (c *comparison) tally(work map[workID]map[int]*workSite, byText map[string]bool, i, index int) {
	side := c.sides[i]
	p := side.Profile
	own := newFrameSet(p, side.owns)
	if !slices.Contains(own, true) { // as in a profile of the standard library
		own = newFrameSet(p, func(stacks.Frame) bool { return true })
	}
	// Sum by frame first, since there are far fewer frames than samples.
	charge, sums := chargeToOwn(p, own), map[[2]stacks.FrameID]int64{}
	for s := range p.Samples() {
		if len(s.Stack) > 0 && s.Values[index] != 0 {
			charged, _ := charge(s.Stack)
			callee := s.Stack[max(0, slices.Index(s.Stack, charged[0])-1)]
			sums[[2]stacks.FrameID{charged[0], callee}] += s.Values[index]
		}
	}
	for ids, value := range sums {
		f := p.Frame(ids[0])
		id := workID{function: functionID(f)}
		if !own[ids[0]] { // background work, such as the collector's, counts as a whole
			f = stacks.Frame{Function: f.Name()}
		} else if callee := functionID(p.Frame(ids[1])); ids[1] != ids[0] && callee != "runtime.asyncPreempt" {
			id.callee = callee
		}
		if byText[id.function] {
			id.text = side.text(f)
		}
		if work[id] == nil {
			work[id] = map[int]*workSite{}
		}
		offset := f.Line - f.StartLine
		if work[id][offset] == nil {
			work[id][offset] = &workSite{}
		}
		site := work[id][offset]
		site.frame, site.side = f, i
		site.values[i] += value
	}
}
