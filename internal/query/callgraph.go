package query

import "slices"

// A CallGraph is places and the calls between them.
type CallGraph struct {
	Measure
	Nodes   []Node // by cumulative cost
	Edges   []Edge // costliest first
	Omitted int    // nodes that were trimmed
}

// An Edge is the cost of the calls between two of a graph's Nodes.
type Edge struct {
	Caller, Callee int
	Value          int64
	Share          float64
	Inlined        bool
	Indirect       bool // it passes through nodes that were trimmed
}

// CallGraph returns the costliest nodes and the edges between them, less those
// under edgeFraction of the total. Every node keeps its costliest caller, so
// that none floats free.
func (v *View) CallGraph(granularity Granularity, trim Trim, edgeFraction float64) CallGraph {
	g := v.graph(granularity.place)
	all := g.sorted(true)
	result := CallGraph{Measure: v.Measure, Nodes: trim.apply(all)}
	result.Omitted = len(all) - len(result.Nodes)
	position := slices.Repeat([]int{-1}, len(g.nodes))
	for i, n := range result.Nodes {
		position[n.id] = i
	}
	hasCaller := make([]bool, len(g.nodes))
	for _, e := range g.edges(func(_, _ int32) bool { return true }, func(id int32) bool { return position[id] < 0 }) {
		if v.Share(abs(e.value)) >= edgeFraction || !hasCaller[e.callee] {
			hasCaller[e.callee] = true
			result.Edges = append(result.Edges, Edge{position[e.caller], position[e.callee], e.value, v.Share(e.value), e.inlined, e.indirect})
		}
	}
	return result
}
