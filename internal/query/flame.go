package query

import (
	"cmp"
	"slices"
)

// Folded is the distinct stacks of a profile, in order of their names.
type Folded struct {
	Measure
	Names  []string
	Stacks []Stack
}

// A Stack is a path of calls and the cost measured at its end.
type Stack struct {
	Path  []int32 // indexes into Names, root first
	Value int64
}

// Fold sums the samples whose stacks are the same at a granularity.
func (v *View) Fold(granularity Granularity) Folded {
	g := v.group(granularity.place)
	folded := Folded{Measure: v.Measure}
	for _, n := range g.nodes {
		folded.Names = append(folded.Names, n.String())
	}
	// With names numbered in order, sorting paths compares only integers.
	const noStack = "<no stack>"
	names := folded.Names
	folded.Names = slices.Sorted(slices.Values(append(names, noStack)))
	rank := func(name string) int32 {
		i, _ := slices.BinarySearch(folded.Names, name)
		return int32(i)
	}
	ranks := make([]int32, len(names))
	for i, name := range names {
		ranks[i] = rank(name)
	}

	var all []Stack
	for s := range v.Profile.Samples() {
		path := make([]int32, len(s.Stack))
		for i, frame := range s.Stack {
			path[len(path)-1-i] = ranks[g.nodeOf[frame]]
		}
		if len(path) == 0 {
			path = []int32{rank(noStack)}
		}
		all = append(all, Stack{path, s.Values[v.Index]})
	}
	slices.SortFunc(all, func(a, b Stack) int { return slices.Compare(a.Path, b.Path) })
	for _, s := range all {
		if last := len(folded.Stacks) - 1; last >= 0 && slices.Equal(folded.Stacks[last].Path, s.Path) {
			folded.Stacks[last].Value += s.Value
		} else {
			folded.Stacks = append(folded.Stacks, s)
		}
	}
	folded.Stacks = slices.DeleteFunc(folded.Stacks, func(s Stack) bool { return s.Value == 0 })
	return folded
}

// A Flame is the boxes of a flame graph, each before those of its callees.
// The first is the whole.
type Flame struct {
	Measure
	Boxes []Box
	Depth int // of the deepest box
}

// A Box is a call path in a flame graph. In a difference, growth and shrinkage
// both take up width, and Value is their sum.
type Box struct {
	Name        string
	Depth       int
	Left, Width float64 // fractions of the whole width
	Value       int64
	Share       float64
	Growth      float64 // from -1, if all of the width is shrinkage, to 1
}

// Flame lays out the stacks, leaving out boxes narrower than minWidth.
func (f Folded) Flame(minWidth float64) Flame {
	// Running sums give the width and the value of any range of stacks.
	widths, values := make([]int64, len(f.Stacks)+1), make([]int64, len(f.Stacks)+1)
	for i, s := range f.Stacks {
		widths[i+1], values[i+1] = widths[i]+abs(s.Value), values[i]+s.Value
	}
	whole := float64(cmp.Or(widths[len(f.Stacks)], 1))

	type span struct {
		name              string
		depth, start, end int
	}
	flame := Flame{Measure: f.Measure}
	for pending := []span{{"all", 0, 0, len(f.Stacks)}}; len(pending) > 0; {
		s := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		width, value := widths[s.end]-widths[s.start], values[s.end]-values[s.start]
		if float64(width)/whole < minWidth && s.depth > 0 {
			continue
		}
		flame.Depth = max(flame.Depth, s.depth)
		flame.Boxes = append(flame.Boxes, Box{
			Name: s.name, Depth: s.depth, Left: float64(widths[s.start]) / whole, Width: float64(width) / whole,
			Value: value, Share: f.Share(value), Growth: Measure{Total: width}.Share(value),
		})
		// Only the first stack of a span can end at its depth.
		for end := s.end; end > s.start && len(f.Stacks[end-1].Path) > s.depth; {
			name, start := f.Stacks[end-1].Path[s.depth], end-1
			for start > s.start && len(f.Stacks[start-1].Path) > s.depth && f.Stacks[start-1].Path[s.depth] == name {
				start--
			}
			pending = append(pending, span{f.Names[name], s.depth + 1, start, end})
			end = start
		}
	}
	return flame
}
