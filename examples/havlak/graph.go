package main

type block struct {
	id      int // index in graph.blocks
	in, out []*block
}

// A graph is entered at its first block.
type graph struct{ blocks []*block }

// after adds a block that each of from leads to.
func (g *graph) after(from ...*block) *block {
	b := &block{id: len(g.blocks)}
	g.blocks = append(g.blocks, b)
	for _, f := range from {
		connect(f, b)
	}
	return b
}

func connect(from, to *block) {
	from.out = append(from.out, to)
	to.in = append(to.in, from)
}

// buildGraph returns ten branches of size outer loops, each around 25 base
// loops, which makes 760 loops for each unit of size.
func buildGraph(size int) *graph {
	g := new(graph)
	hub := g.after(g.after())
	var ends []*block
	for range 10 {
		last := hub
		for range size {
			head := g.after(last)
			last = head
			for range 25 {
				last = g.baseLoop(last)
			}
			last = g.after(last)
			connect(last, head)
		}
		ends = append(ends, last)
	}
	g.after(ends...)
	return g
}

// baseLoop adds two diamonds, each a loop, inside a third loop.
func (g *graph) baseLoop(from *block) *block {
	head := g.after(from)
	last := head
	for range 2 {
		top := g.after(last)
		last = g.after(g.after(top), g.after(top))
		connect(last, top)
	}
	last = g.after(last)
	connect(last, head)
	return last
}
