package main

import "slices"

// A finder finds loops as findLoops does, with slices in place of its maps, and
// keeps its scratch space and its results' space from one call to the next.
type finder struct {
	number  []int32 // by block id
	entries []entry // in depth-first order
	extra   map[int32][]int32
	body    []int32
	store   []loop
	members []*block
	loops   []*loop
}

// An entry holds no pointers, so the collector need not scan it.
type entry struct {
	block, last, set, loop int32
}

func (f *finder) find(v int32) int32 {
	if set := f.entries[v].set; set != v {
		f.entries[v].set = f.find(set)
	}
	return f.entries[v].set
}

func (f *finder) isAncestor(w, v int32) bool { return w <= v && v <= f.entries[w].last }

func (f *finder) search(b *block) {
	w := int32(len(f.entries))
	f.number[b.id] = w
	f.entries = append(f.entries, entry{block: int32(b.id), set: w, loop: -1})
	for _, target := range b.out {
		if f.number[target.id] == unvisited {
			f.search(target)
		}
	}
	f.entries[w].last = int32(len(f.entries)) - 1
}

// findLoops returns the loops of g, which are valid until the next call.
func (f *finder) findLoops(g *graph) []*loop {
	size := len(g.blocks)
	f.number = slices.Grow(f.number[:0], size)[:size]
	for i := range f.number {
		f.number[i] = unvisited
	}
	f.entries = slices.Grow(f.entries[:0], size)
	f.members = slices.Grow(f.members[:0], size)
	f.store, f.extra = f.store[:0], map[int32][]int32{}
	f.search(g.blocks[0])

	// Loops point to each other, so they must not move once they are made.
	headers := 0
	for w := range f.entries {
		if f.isHeader(g, int32(w)) {
			headers++
		}
	}
	f.store, f.loops = slices.Grow(f.store, headers), slices.Grow(f.loops[:0], headers)
	for w := int32(len(f.entries)) - 1; w >= 0; w-- {
		if f.isHeader(g, w) {
			f.collect(g, w)
		}
	}
	return f.loops
}

func (f *finder) isHeader(g *graph, w int32) bool {
	for _, pred := range g.blocks[f.entries[w].block].in {
		if f.isAncestor(w, f.number[pred.id]) {
			return true
		}
	}
	return false
}

// collect makes the loop whose header is w.
func (f *finder) collect(g *graph, w int32) {
	f.entries[w].loop = int32(len(f.store))
	f.store = append(f.store, loop{header: g.blocks[f.entries[w].block]})
	l := &f.store[len(f.store)-1]
	f.body = f.body[:0]
	follow := func(v int32) {
		switch v = f.find(v); {
		case v == w:
		case f.isAncestor(w, v):
			f.entries[v].set = w
			f.body = append(f.body, v)
		default:
			l.irreducible = true
			f.extra[w] = append(f.extra[w], v)
		}
	}
	for _, pred := range l.header.in {
		if v := f.number[pred.id]; f.isAncestor(w, v) {
			follow(v)
		}
	}
	first := len(f.members)
	for i := 0; i < len(f.body); i++ {
		x := f.body[i]
		b := g.blocks[f.entries[x].block]
		for _, pred := range b.in {
			if v := f.number[pred.id]; v != unvisited && !f.isAncestor(x, v) {
				follow(v)
			}
		}
		if inner := f.entries[x].loop; inner < 0 {
			f.members = append(f.members, b)
		} else if f.store[inner].parent = l; f.store[inner].irreducible {
			for _, v := range f.extra[x] {
				follow(v)
			}
		}
	}
	l.blocks = f.members[first:]
	f.loops = append(f.loops, l)
}
