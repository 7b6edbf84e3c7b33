// Package holders is the model of what keeps a heap alive: a tree of paths from
// the program's variables, in which each object is counted once.
package holders

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// File is the file of a stored run that holds its [Record].
const File = "holders.json"

// The sample types of a profile of holders.
const (
	ObjectsType = "held_objects"
	SpaceType   = "held_space"
)

// A Record holds the snapshots of one process.
type Record struct {
	Snapshot *Snapshot `json:"snapshot"`
	Earlier  *Snapshot `json:"earlier,omitempty"`

	// Unasked means that the snapshot was taken only to explain findings.
	Unasked bool `json:"unasked,omitempty"`
}

// UnmarshalJSON refuses a record that lacks a part.
func (r *Record) UnmarshalJSON(data []byte) error {
	type fields Record
	if err := json.Unmarshal(data, (*fields)(r)); err != nil {
		return err
	}
	if r.Snapshot == nil || !r.Snapshot.Heap.whole() || r.Earlier != nil && !r.Earlier.Heap.whole() {
		return errors.New("a part of the heap is missing")
	}
	return nil
}

func (n *Node) whole() bool {
	return n != nil && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.whole() })
}

// A Snapshot is the heap at one moment.
type Snapshot struct {
	Taken      time.Time     `json:"taken"`
	Paused     time.Duration `json:"paused_ns"`
	Goroutines int           `json:"goroutines"`

	// LiveHeap is the runtime's own count, as of its last collection. It is 0 before the first.
	LiveHeap int64 `json:"live_heap_bytes"`

	// Heap is all that can be reached. Its children are the roots.
	Heap *Node `json:"heap"`
}

// A Root says what kind of thing a path starts from.
type Root string

// The kinds of root.
const (
	Global  Root = "global"
	Stack   Root = "stack"   // a function's variable, in all the goroutines that are in that function
	Unnamed Root = "unnamed" // no variable: a finalizer, say
)

// A Node is a path, which is its ancestors' steps and then its own.
type Node struct {
	// Step is a root's name, a field such as ".seen", the contents of an interface
	// or a closure such as ".(*main.T)", or "[]", "[key]" or "[value]".
	Step string `json:"step"`
	Root Root   `json:"root,omitempty"`
	Type string `json:"type,omitempty"`

	// Bytes and Objects include the children's.
	Bytes   int64 `json:"bytes"`
	Objects int64 `json:"objects"`

	// Unused is the part of its own bytes that lies outside every string and
	// slice that refers to them.
	Unused int64 `json:"unused_bytes,omitempty"`

	// Elements is the total length of the collections at this path.
	Elements int64 `json:"elements,omitempty"`

	// Recursive means that the path also stands for longer ones that come back
	// to its type, as along a list.
	Recursive bool `json:"recursive,omitempty"`

	Goroutines int `json:"goroutines,omitempty"` // that have this variable, for a root on a stack

	// AlsoHeldBy is another path that reaches most of its own objects.
	AlsoHeldBy string `json:"also_held_by,omitempty"`

	// Allocated says where its own objects were allocated, by the runtime's samples.
	Allocated []Site `json:"allocated,omitempty"`

	Children []*Node `json:"children,omitempty"` // largest first
}

// Short leaves the directories of import paths out of a path or a type's name,
// as in "map[string]*http.Request".
func Short(name string) string {
	var short []byte
	start := 0 // of the word that is being copied
	for _, c := range []byte(name) {
		switch c {
		case '/':
			short = short[:start]
			continue
		case '*', '[', ']', '(', ')', '{', '}', ' ', ',':
			start = len(short) + 1
		}
		short = append(short, c)
	}
	return string(short)
}

// A Position is a line of source.
type Position struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// A Site is a line, with an estimate of the bytes from there that are alive.
type Site struct {
	Position
	Bytes int64 `json:"bytes"`
}

// Own returns the bytes and objects that are not the children's.
func (n *Node) Own() (bytes, objects int64) {
	bytes, objects = n.Bytes, n.Objects
	for _, child := range n.Children {
		bytes, objects = bytes-child.Bytes, objects-child.Objects
	}
	return bytes, objects
}

// Child returns the child with a step, or nil. A nil node has no children.
func (n *Node) Child(step string) *Node {
	if n != nil {
		for _, child := range n.Children {
			if child.Step == step {
				return child
			}
		}
	}
	return nil
}

// Remove takes some children out of a node and out of its totals.
func (n *Node) Remove(unwanted func(child *Node) bool) {
	n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool {
		if !unwanted(child) {
			return false
		}
		n.Bytes, n.Objects = n.Bytes-child.Bytes, n.Objects-child.Objects
		return true
	})
}

// negligible is the share of a heap below which a path is counted with its
// parent. It bounds a tree at some tens of thousands of nodes.
const negligible = 1e-5

// Tidy merges the children that have one step, drops negligible ones and sorts the rest, all the way down.
func (n *Node) Tidy() { n.tidy(int64(negligible*float64(n.Bytes)), true) }

func (n *Node) tidy(least int64, top bool) {
	byStep := map[string]*Node{}
	var kept []*Node
	for _, child := range n.Children {
		if first := byStep[child.Step]; first != nil {
			first.merge(child)
		} else {
			byStep[child.Step], kept = child, append(kept, child)
		}
	}
	if n.Children = kept; !top { // every byte keeps its root
		n.Children = slices.DeleteFunc(kept, func(child *Node) bool { return child.Bytes < least })
	}
	slices.SortFunc(n.Children, func(a, b *Node) int { return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.Step, b.Step)) })
	n.Allocated = SumSites(n.Allocated)
	for _, child := range n.Children {
		child.tidy(least, false)
	}
}

func (n *Node) merge(other *Node) {
	n.Bytes, n.Objects, n.Unused, n.Elements = n.Bytes+other.Bytes, n.Objects+other.Objects, n.Unused+other.Unused, n.Elements+other.Elements
	n.Recursive, n.Goroutines, n.AlsoHeldBy = n.Recursive || other.Recursive, max(n.Goroutines, other.Goroutines), cmp.Or(n.AlsoHeldBy, other.AlsoHeldBy)
	n.Allocated, n.Children = append(n.Allocated, other.Allocated...), append(n.Children, other.Children...)
}

// SumSites returns one site for each line, largest first.
func SumSites(sites []Site) (sums []Site) {
	bytes := map[Position]int64{}
	for _, site := range sites {
		bytes[site.Position] += site.Bytes
	}
	for line, sum := range bytes {
		sums = append(sums, Site{line, sum})
	}
	slices.SortFunc(sums, func(a, b Site) int {
		return cmp.Or(cmp.Compare(b.Bytes, a.Bytes), cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return sums
}
