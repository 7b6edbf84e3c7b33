package query

import "slices"

// A Trim limits a result to its costliest nodes.
type Trim struct {
	Count    int     // at most this many; 0 for all
	Fraction float64 // leave out those whose cumulative cost is a smaller share
}

// apply trims sorted nodes. As in pprof, the fraction is of what is left after
// filtering.
func (t Trim) apply(nodes []Node) []Node {
	var total int64
	for _, n := range nodes {
		total += n.Flat
	}
	cutoff := abs(int64(float64(total) * t.Fraction))
	nodes = slices.DeleteFunc(nodes, func(n Node) bool { return abs(n.Cum) < cutoff })
	if t.Count > 0 && len(nodes) > t.Count {
		return nodes[:t.Count]
	}
	return nodes
}

// Top is the costliest places of a profile.
type Top struct {
	Measure
	Rows    []Row `json:"rows"`
	Omitted int   `json:"omitted"` // rows that were trimmed
}

// A Row is a node, with the flat share of all the rows down to it.
type Row struct {
	Node
	SumShare float64 `json:"sum_share"`
}

// Top returns the costliest places, by cumulative or else flat cost.
func (v *View) Top(granularity Granularity, byCum bool, trim Trim) Top {
	nodes := v.Nodes(granularity, byCum)
	kept := trim.apply(nodes)
	top := Top{Measure: v.Measure, Rows: make([]Row, len(kept)), Omitted: len(nodes) - len(kept)}
	var sum int64
	for i, n := range kept {
		sum += n.Flat
		top.Rows[i] = Row{n, v.Share(sum)}
	}
	return top
}
