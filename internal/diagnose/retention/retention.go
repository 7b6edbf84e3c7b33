// Package retention picks the holders of a heap out of its tree of paths, says
// which of them grew, and names them in findings of retained memory.
package retention

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/read/holders"
)

// A Report says what holds a heap. No object is counted in two holders.
type Report struct {
	Holders []Holder `json:"holders"` // largest first

	// Grown lists the holders that grew since an earlier snapshot, the most grown first.
	Grown []Holder `json:"grown,omitempty"`

	Snapshot Summary `json:"snapshot"`
}

// A Summary is the totals of a snapshot.
type Summary struct {
	Amount                   // that can be reached
	Attributed int64         `json:"attributed_bytes"` // reached from a global or a stack
	LiveHeap   int64         `json:"live_heap_bytes"`  // the runtime's count at its last collection
	Goroutines int           `json:"goroutines"`
	Paused     time.Duration `json:"paused_ns"`

	// These are set if there is an earlier snapshot.
	Growth        *Amount       `json:"growth,omitempty"`
	Interval      time.Duration `json:"interval_ns,omitempty"`
	PausedEarlier time.Duration `json:"earlier_paused_ns,omitempty"`
}

// An Amount is some of a heap, or a change in that.
type Amount struct {
	Bytes   int64 `json:"bytes"`
	Objects int64 `json:"objects"`
}

// A Holder is a path and what it keeps alive. The path ends at the collection
// whose elements add up, since that is what a fix has to bound.
type Holder struct {
	Path string       `json:"path"`
	Root holders.Root `json:"root"`
	Type string       `json:"type,omitempty"`
	Amount
	Elements   int64   `json:"elements,omitempty"`
	Goroutines int     `json:"goroutines,omitempty"`
	Growth     *Amount `json:"growth,omitempty"`

	// Mostly is the longest path on from here that has over half of the bytes.
	Mostly *Part `json:"mostly,omitempty"`

	// Unused is the bytes that lie outside the strings and slices that keep them
	// alive. It is 0 unless they are most of the holder.
	Unused int64 `json:"unused_bytes,omitempty"`

	// AlsoHeldBy is another path that would keep most of it alive if this one let go.
	AlsoHeldBy string `json:"also_held_by,omitempty"`

	Allocated []holders.Site `json:"allocated,omitempty"` // largest first
}

// A Part is the rest of a path, from its holder on.
type Part struct {
	Path  string `json:"path"`
	Type  string `json:"type,omitempty"`
	Bytes int64  `json:"bytes"`
}

// A report lists up to so many holders, and sites of each. The stored run has the rest.
const maxHolders, maxSites = 100, 5

// Diagnose reports on a snapshot, and on its growth if earlier is not nil.
// It passes the names of source files through locate.
func Diagnose(s, earlier *holders.Snapshot, locate func(file string) string) *Report {
	r := &Report{Snapshot: Summary{Amount: amountOf(s.Heap), LiveHeap: s.LiveHeap, Goroutines: s.Goroutines, Paused: s.Paused}}
	var before *holders.Node
	if earlier != nil {
		before = earlier.Heap
		r.Snapshot.Growth = r.Snapshot.since(amountOf(before))
		r.Snapshot.Interval, r.Snapshot.PausedEarlier = s.Taken.Sub(earlier.Taken), earlier.Paused
	}
	var all []Holder
	for _, root := range s.Heap.Children {
		if root.Root != holders.Unnamed {
			r.Snapshot.Attributed += root.Bytes
		}
		c := chooser{root: root, compare: earlier != nil}
		c.choose(root, before.Child(root.Step), "")
		all = append(all, c.chosen...)
	}
	r.Holders = largest(all, func(h Holder) int64 { return h.Bytes }, locate)
	if earlier != nil {
		r.Grown = largest(all, func(h Holder) int64 { return h.Growth.Bytes }, locate)
	}
	return r
}

func largest(all []Holder, size func(Holder) int64, locate func(string) string) []Holder {
	some := slices.DeleteFunc(append([]Holder{}, all...), func(h Holder) bool { return size(h) <= 0 })
	slices.SortStableFunc(some, func(a, b Holder) int { return cmp.Compare(size(b), size(a)) })
	some = some[:min(len(some), maxHolders)]
	for i := range some {
		h := &some[i]
		h.Allocated = slices.Clone(h.Allocated[:min(len(h.Allocated), maxSites)])
		for j, site := range h.Allocated {
			h.Allocated[j].File = locate(site.File)
		}
	}
	return some
}

func amountOf(n *holders.Node) Amount {
	if n == nil {
		return Amount{}
	}
	return Amount{n.Bytes, n.Objects}
}

func ownAmountOf(n *holders.Node) (a Amount) {
	if n != nil {
		a.Bytes, a.Objects = n.Own()
	}
	return a
}

func (a Amount) since(before Amount) *Amount {
	return &Amount{a.Bytes - before.Bytes, a.Objects - before.Objects}
}

// A chooser divides what one root holds into holders.
type chooser struct {
	root    *holders.Node
	compare bool
	chosen  []Holder
}

// choose takes a node with the same path's in the earlier snapshot, which may be nil.
func (c *chooser) choose(n, before *holders.Node, prefix string) {
	h := Holder{Path: prefix + n.Step, Root: c.root.Root, Type: n.Type, Elements: n.Elements, Goroutines: c.root.Goroutines}
	if n.Recursive { // the count is of links, which is not the length of a list or a tree
		h.Elements = 0
	}
	measure := amountOf
	if isCollection(n) && !groupsCollections(n) {
		h.describe(n)
	} else {
		for _, child := range n.Children {
			c.choose(child, before.Child(child.Step), h.Path)
		}
		measure = ownAmountOf
		own := *n
		own.Bytes, own.Children = measure(n).Bytes, nil
		h.describe(&own)
	}
	if h.Amount = measure(n); c.compare {
		h.Growth = h.since(measure(before))
	}
	c.chosen = append(c.chosen, h)
}

func isCollection(n *holders.Node) bool {
	return n.Elements > 0 || slices.ContainsFunc(n.Children, func(child *holders.Node) bool { return strings.HasPrefix(child.Step, "[") })
}

// fewElements is as many as a program has of shards, tenants or plug-ins.
const fewElements = 64

// groupsCollections reports whether a collection has a few elements whose bytes
// are mostly in longer collections of their own. Those are then what grows.
func groupsCollections(n *holders.Node) bool {
	if n.Elements == 0 || n.Elements > fewElements {
		return false
	}
	var inLonger func(*holders.Node) int64
	inLonger = func(parent *holders.Node) (bytes int64) {
		for _, child := range parent.Children {
			// Elements is a sum over the outer collection's.
			if child.Elements > n.Elements*n.Elements {
				bytes += child.Bytes
			} else {
				bytes += inLonger(child)
			}
		}
		return bytes
	}
	return inLonger(n) > n.Bytes/2
}

// describe says what the bytes under n are.
func (h *Holder) describe(n *holders.Node) {
	alsoHeldBy := func(n *holders.Node) {
		// A map's key and a field of its value often share a string.
		if !strings.HasPrefix(n.AlsoHeldBy, h.Path) {
			h.AlsoHeldBy = cmp.Or(h.AlsoHeldBy, n.AlsoHeldBy)
		}
	}
	alsoHeldBy(n)
	var path strings.Builder
	for part := n; len(part.Children) > 0 && part.Children[0].Bytes > n.Bytes/2; {
		part = part.Children[0]
		path.WriteString(part.Step)
		h.Mostly = &Part{path.String(), part.Type, part.Bytes}
		alsoHeldBy(part)
	}
	var sum func(*holders.Node)
	sum = func(n *holders.Node) {
		h.Unused, h.Allocated = h.Unused+n.Unused, append(h.Allocated, n.Allocated...)
		for _, child := range n.Children {
			sum(child)
		}
	}
	sum(n)
	h.Allocated = holders.SumSites(h.Allocated)
	// Append and the allocator's size classes leave up to half unused as a matter of course.
	if h.Unused <= n.Bytes/3*2 {
		h.Unused = 0
	}
}
