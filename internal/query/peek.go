package query

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/source"
)

// Peek is the callers and callees of some functions.
type Peek struct {
	Measure
	Functions []Neighbourhood `json:"functions"`
}

// A Neighbourhood is a node with its callers and callees, costliest first.
type Neighbourhood struct {
	Node
	Callers []Call `json:"callers"`
	Callees []Call `json:"callees"`
}

// A Call is the cost that passes between a node and one of its neighbours.
type Call struct {
	Place
	Value   int64   `json:"value"`
	Share   float64 `json:"share"` // of the node's cumulative cost
	Inlined bool    `json:"inlined"`
}

// Peek returns the neighbours of each function whose name matches a regular expression.
func (v *View) Peek(pattern string, granularity Granularity) (Peek, error) {
	g := v.graph(granularity.place)
	nodes, err := g.matching(pattern)
	if err != nil {
		return Peek{}, err
	}
	peek := Peek{v.Measure, make([]Neighbourhood, len(nodes))}
	byID := make([]*Neighbourhood, len(g.nodes))
	for i, n := range nodes {
		peek.Functions[i] = Neighbourhood{n, []Call{}, []Call{}}
		byID[n.id] = &peek.Functions[i]
	}
	call := func(n *Neighbourhood, neighbour int32, e edge) Call {
		return Call{g.nodes[neighbour].Place, e.value, Measure{Total: n.Cum}.Share(e.value), e.inlined}
	}
	for _, e := range g.edges(func(caller, callee int32) bool { return byID[caller] != nil || byID[callee] != nil }, skipNone) {
		if n := byID[e.callee]; n != nil {
			n.Callers = append(n.Callers, call(n, e.caller, e))
		}
		if n := byID[e.caller]; n != nil {
			n.Callees = append(n.Callees, call(n, e.callee, e))
		}
	}
	return peek, nil
}

// matching returns the nodes whose function matches, by cumulative cost. A name
// pasted from a table, such as main.(*T).M, is not the regular expression that
// was meant, so it is taken as it stands if it matches that way. So is T.M, as
// people name that method.
func (g *graph) matching(pattern string) ([]Node, error) {
	all := g.sorted(true)
	matches, err := Matcher(pattern)
	nodes := slices.DeleteFunc(slices.Clone(all), func(n Node) bool { return err != nil || !matches(n.Function) })
	if len(nodes) == 0 {
		spoken := strings.NewReplacer("(*", "", ")", "")
		nodes = slices.DeleteFunc(all, func(n Node) bool {
			return !strings.Contains(n.Function, pattern) && !strings.Contains(spoken.Replace(source.Symbol(n.Function).Plain()), pattern)
		})
	}
	switch {
	case len(nodes) > 0:
		return nodes, nil
	case err != nil:
		return nil, err
	}
	return nil, fmt.Errorf("no function with any %s matches %q: whet top lists those that there are", g.Type, pattern)
}
