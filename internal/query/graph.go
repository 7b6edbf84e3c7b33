package query

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/whet/whet/internal/read/stacks"
)

// A Granularity says which frames count as the same place.
type Granularity int

// The granularities, named as pprof's flags are.
const (
	Functions Granularity = iota
	FileFunctions
	Files
	Lines
	Addresses
)

// A Place is a function, or a file, line or address. What the granularity
// does not tell apart is left empty.
type Place struct {
	Function string `json:"function"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Address  uint64 `json:"address,omitempty"`
	InBase   bool   `json:"in_base,omitempty"` // in a difference: the position is the base's, since the work has gone
}

func (g Granularity) place(f stacks.Frame) Place {
	switch {
	case g == Functions, g == Files && f.File == "":
		return Place{Function: f.Name()}
	case g == Files:
		return Place{File: f.File}
	case g == FileFunctions:
		return Place{Function: f.Name(), File: f.File}
	case g == Lines:
		return Place{Function: f.Name(), File: f.File, Line: f.Line, InBase: f.InBase}
	}
	return Place{f.Name(), f.File, f.Line, f.Address, f.InBase}
}

// String returns the name that pprof gives the place.
func (p Place) String() string {
	name := p.Function
	if p.Address != 0 {
		name = fmt.Sprintf("%016x %s", p.Address, name)
	}
	if name != "" && p.File != "" {
		name += " "
	}
	if p.InBase {
		return fmt.Sprintf("%s%s:%d (in the base)", name, p.File, p.Line)
	}
	if p.Line != 0 {
		return fmt.Sprintf("%s%s:%d", name, p.File, p.Line)
	}
	return name + p.File
}

// A Cost is what was measured in a place itself, and with all that it called.
// A sample counts once towards Cum however often recursion repeats the place.
type Cost struct {
	Flat      int64   `json:"flat"`
	Cum       int64   `json:"cum"`
	FlatShare float64 `json:"flat_share"`
	CumShare  float64 `json:"cum_share"`
}

// IsZero reports whether nothing was measured.
func (c Cost) IsZero() bool { return c.Flat == 0 && c.Cum == 0 }

// A Node is a place and its cost.
type Node struct {
	Place
	Cost
	Inlined Inlining `json:"inlined,omitempty"`

	id int32 // its index in the graph
}

// Inlining says how much of a place is inlined into its callers.
type Inlining string

// The degrees of inlining other than none, in pprof's words.
const (
	Inlined       Inlining = "inline"
	PartlyInlined Inlining = "partial-inline"
)

// A graph is a view's frames grouped into nodes.
type graph struct {
	*View
	nodes  []Node
	nodeOf []int32 // by FrameID
}

// group makes a node for each distinct place, with no costs yet.
func (v *View) group(place func(stacks.Frame) Place) *graph {
	g := &graph{View: v, nodeOf: make([]int32, len(v.Profile.Frames()))}
	ids := map[Place]int32{}
	for i, f := range v.Profile.Frames() {
		var inlining Inlining
		if f.Inlined {
			inlining = Inlined
		}
		p := place(f)
		id, known := ids[p]
		if !known {
			id = int32(len(g.nodes))
			ids[p] = id
			g.nodes = append(g.nodes, Node{Place: p, Inlined: inlining, id: id})
		} else if g.nodes[id].Inlined != inlining {
			g.nodes[id].Inlined = PartlyInlined
		}
		g.nodeOf[i] = id
	}
	return g
}

// leastPerWorker is how many samples make it worth starting another goroutine.
const leastPerWorker = 20_000

func (v *View) graph(place func(stacks.Frame) Place) *graph {
	g := v.group(place)
	samples := v.Profile.Len()
	// Each worker has a tally for every node, which must not outweigh its share of the samples.
	parts := make([][]tally, min(runtime.GOMAXPROCS(0), samples/max(leastPerWorker, len(g.nodes))+1))
	var workers sync.WaitGroup
	for i := range parts {
		workers.Go(func() { parts[i] = g.tally(i*samples/len(parts), (i+1)*samples/len(parts)) })
	}
	workers.Wait()
	for i := range g.nodes {
		var flat, cum int64
		for _, part := range parts {
			flat, cum = flat+part[i].flat, cum+part[i].cum
		}
		g.nodes[i].Cost = v.Cost(flat, cum)
	}
	return g
}

// A tally is a node's cost in some samples.
type tally struct {
	flat, cum  int64
	lastSample int // that was added to cum, counting from 1
}

// tally sums a range of the samples. It is most of a query's time.
func (g *graph) tally(from, to int) []tally {
	tallies, nodeOf := make([]tally, len(g.nodes)), g.nodeOf
	for i := from; i < to; i++ {
		s := g.Profile.Sample(i)
		value := s.Values[g.Index]
		if value == 0 || len(s.Stack) == 0 {
			continue
		}
		tallies[nodeOf[s.Stack[0]]].flat += value
		for _, frame := range s.Stack {
			// Recursion cannot be predicted, and in this form it compiles to no branch.
			t, added := &tallies[nodeOf[frame]], value
			if t.lastSample == i+1 {
				added = 0
			}
			t.cum, t.lastSample = t.cum+added, i+1
		}
	}
	return tallies
}

// Nodes returns every place that has a cost, by cumulative or else flat cost.
func (v *View) Nodes(granularity Granularity, byCum bool) []Node {
	return v.graph(granularity.place).sorted(byCum)
}

func (g *graph) sorted(byCum bool) []Node {
	nodes := slices.DeleteFunc(slices.Clone(g.nodes), func(n Node) bool { return n.IsZero() })
	slices.SortFunc(nodes, func(a, b Node) int {
		order := cmp.Compare(abs(b.Flat), abs(a.Flat))
		if byCum {
			order = cmp.Compare(abs(b.Cum), abs(a.Cum))
		}
		if order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(a.Address, b.Address), cmp.Compare(a.Function, b.Function), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return nodes
}

// An edge is the cost of the calls from one node to another.
type edge struct {
	caller, callee int32
	value          int64
	inlined        bool // every such call was
	indirect       bool // some went through nodes that are left out
	lastSample     int
}

// edges returns the calls that wanted accepts, costliest first, passing
// through the nodes that skip accepts. A function's calls to itself are omitted.
func (g *graph) edges(wanted func(caller, callee int32) bool, skip func(int32) bool) []edge {
	var edges []edge
	index := map[uint64]int{}
	frames := g.Profile.Frames()
	for i := range g.Profile.Len() {
		s := g.Profile.Sample(i)
		value := s.Values[g.Index]
		if value == 0 {
			continue
		}
		caller, indirect := int32(-1), false
		for _, frame := range slices.Backward(s.Stack) {
			callee := g.nodeOf[frame]
			if skip(callee) {
				indirect = true
				continue
			}
			if caller >= 0 && caller != callee && wanted(caller, callee) {
				key := uint64(caller)<<32 | uint64(callee)
				j, known := index[key]
				if !known {
					j = len(edges)
					index[key] = j
					edges = append(edges, edge{caller: caller, callee: callee, inlined: true})
				}
				if e := &edges[j]; e.lastSample != i+1 {
					*e = edge{caller, callee, e.value + value, e.inlined && frames[frame].Inlined, e.indirect || indirect, i + 1}
				}
			}
			caller, indirect = callee, false
		}
	}
	edges = slices.DeleteFunc(edges, func(e edge) bool { return e.value == 0 })
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(abs(b.value), abs(a.value)) })
	return edges
}

func skipNone(int32) bool { return false }
