package query

import (
	"cmp"
	"slices"

	"github.com/whet/whet/internal/read/stacks"
)

// A Breakdown is a function's cost, and that of each line or address in it.
type Breakdown struct {
	Node
	StartLine int             // 0 if unknown
	Mapping   *stacks.Mapping // nil if unknown
	Parts     []Node          // in order of address, then line
}

// Breakdowns divides each function that matches a regular expression into
// lines. The costliest function comes first.
func (v *View) Breakdowns(pattern string) ([]Breakdown, error) {
	nodes, err := v.graph(FileFunctions.place).matching(pattern)
	return v.breakdowns(nodes, Lines), err
}

// Hosts divides into addresses each function that matches a regular
// expression, and each into which a match is inlined.
func (v *View) Hosts(pattern string) ([]Breakdown, error) {
	g := v.graph(FileFunctions.place)
	nodes, err := g.matching(pattern)
	if err != nil {
		return nil, err
	}
	matches, isHost := make([]bool, len(g.nodes)), make([]bool, len(g.nodes))
	for _, n := range nodes {
		matches[n.id] = true
	}
	physical := *v
	physical.apply(v.perLocation(func(frames []stacks.FrameID) []stacks.FrameID {
		host := frames[len(frames)-1:]
		if slices.ContainsFunc(frames, func(id stacks.FrameID) bool { return matches[g.nodeOf[id]] }) {
			isHost[g.nodeOf[host[0]]] = true
		}
		return host
	}))
	// Filtering leaves the frames as they were, so the nodes keep their ids.
	hosts := slices.DeleteFunc(physical.Nodes(FileFunctions, true), func(n Node) bool { return !isHost[n.id] })
	return physical.breakdowns(hosts, Addresses), nil
}

func (v *View) breakdowns(nodes []Node, granularity Granularity) []Breakdown {
	breakdowns := make([]Breakdown, len(nodes))
	byPlace := map[Place]*Breakdown{}
	for i, n := range nodes {
		breakdowns[i].Node = n
		byPlace[n.Place] = &breakdowns[i]
	}
	parts := v.graph(func(f stacks.Frame) Place {
		b := byPlace[FileFunctions.place(f)]
		if b == nil {
			return Place{}
		}
		b.StartLine, b.Mapping = cmp.Or(b.StartLine, f.StartLine), cmp.Or(b.Mapping, f.Mapping)
		return granularity.place(f)
	})
	slices.SortFunc(parts.nodes, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Line, b.Line)) })
	for _, part := range parts.nodes {
		if b := byPlace[Place{Function: part.Function, File: part.File}]; b != nil && !part.IsZero() {
			b.Parts = append(b.Parts, part)
		}
	}
	return breakdowns
}
