package attribute

import (
	"cmp"
	"maps"
	"slices"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/read/stacks"
)

// A Caller is a line on the way to some code.
type Caller struct {
	File     string
	Line     int
	Function string
	Share    float64 // of the whole recording that reaches the code by this line and those before it in the list
}

// Callers returns the costliest way to a span, nearest caller first. It takes
// at most n, and only from files that keep accepts.
func (l *Lines) Callers(span patch.Span, n int, keep func(file string) bool) []Caller {
	// A route is a sample, with the callers on its stack that are yet to be listed.
	type route struct {
		cost    float64
		callers []Caller
	}
	var routes []route
	for _, t := range l.tables {
		paths, within := l.pathsOf(t), l.framesIn(t, [][]patch.Span{{span}})[0]
		for _, p := range t.postings {
			if !slices.ContainsFunc(p.stack, func(id stacks.FrameID) bool { return within[id] }) {
				continue
			}
			var callers []Caller
			for _, id := range p.stack {
				f := t.profile.Frame(id)
				switch c := (Caller{File: paths[id], Line: f.Line, Function: f.Function}); {
				case within[id]: // in a recursion, only the outermost call counts
					callers = nil
				case keep(c.File) && !slices.Contains(callers, c):
					callers = append(callers, c)
				}
			}
			var cost Cost
			l.add(&cost, p)
			routes = append(routes, route{cost.Share, callers})
		}
	}

	var chain []Caller
	for depth := range n {
		routes = slices.DeleteFunc(routes, func(r route) bool { return len(r.callers) <= depth })
		if len(routes) == 0 {
			break
		}
		shares := map[Caller]float64{}
		for _, r := range routes {
			shares[r.callers[depth]] += r.cost
		}
		next := slices.MaxFunc(slices.Collect(maps.Keys(shares)), func(a, b Caller) int {
			return cmp.Or(cmp.Compare(shares[a], shares[b]), cmp.Compare(b.File, a.File), b.Line-a.Line)
		})
		routes = slices.DeleteFunc(routes, func(r route) bool { return r.callers[depth] != next })
		next.Share = shares[next]
		chain = append(chain, next)
	}
	return chain
}
