package timeline

import (
	"iter"
	"maps"
	"slices"

	"golang.org/x/exp/trace"
)

// pageSize is how many goroutine ids the runtime gives a processor at a time.
const pageSize = 16

// A goroutineTable holds the live goroutines by id. Goroutines that were
// started together tend to run together, so it keeps them in pages, the recent
// ones within reach without hashing. A plain map doubled the cost of an event.
type goroutineTable struct {
	pages    map[trace.GoID]*page
	recent   [256]*page
	recycled []*goroutine
}

type page struct {
	number     trace.GoID
	used       int
	goroutines [pageSize]*goroutine
}

func (t *goroutineTable) page(id trace.GoID) *page {
	number := id / pageSize
	p := &t.recent[uint8(number)]
	if *p == nil || (*p).number != number {
		*p = t.pages[number]
	}
	return *p
}

// get returns nil if there is no such goroutine.
func (t *goroutineTable) get(id trace.GoID) *goroutine {
	if id < 0 {
		return nil
	}
	if p := t.page(id); p != nil {
		return p.goroutines[id%pageSize]
	}
	return nil
}

// add returns a blank record for a goroutine that is not in the table.
func (t *goroutineTable) add(id trace.GoID, stack *Stack) *goroutine {
	var g *goroutine
	if n := len(t.recycled); n > 0 {
		g, t.recycled = t.recycled[n-1], t.recycled[:n-1]
	} else {
		g = new(goroutine)
	}
	*g = goroutine{id: id, stack: stack, proc: trace.NoProc}

	p := t.page(id)
	if p == nil {
		p = &page{number: id / pageSize}
		t.pages[p.number] = p
	}
	p.goroutines[id%pageSize] = g
	p.used++
	return g
}

func (t *goroutineTable) remove(g *goroutine) {
	p := t.page(g.id)
	p.goroutines[g.id%pageSize] = nil
	if p.used--; p.used == 0 {
		delete(t.pages, p.number)
		t.recent[uint8(p.number)] = nil
	}
	t.recycled = append(t.recycled, g)
}

// all yields the goroutines in order of id.
func (t *goroutineTable) all() iter.Seq[*goroutine] {
	return func(yield func(*goroutine) bool) {
		for _, number := range slices.Sorted(maps.Keys(t.pages)) {
			for _, g := range t.pages[number].goroutines {
				if g != nil && !yield(g) {
					return
				}
			}
		}
	}
}
