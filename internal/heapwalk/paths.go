package heapwalk

import (
	"github.com/whet/whet/internal/heapwalk/debuginfo"
	"github.com/whet/whet/internal/read/holders"
)

// A node is one path, and the objects that are charged to it. All the elements
// of a collection share a node.
type node struct {
	id     owner
	parent *node
	depth  int
	step   string
	root   holders.Root // for a root
	typ    *debuginfo.Type
	edges  []edge

	bytes, objects uint64
	used           uint64 // the bytes that the references to its objects cover
	elements       uint64
	recursive      bool

	goroutines    int
	lastGoroutine *goroutine
	sites         map[holders.Position]float64
}

// An edge is a step from a node, to a child or back to an ancestor.
type edge struct {
	step string
	typ  *debuginfo.Type
	to   *node
}

// An owner is the id of the node that an object is charged to, or 0 for none.
type owner uint32

// reachedTwice is set in an owner once a path from elsewhere has reached the object too.
const reachedTwice owner = 1 << 31

// Past these limits an object is charged to the path so far. Only a graph of
// very many types, such as a compiler's, comes near them.
const (
	maxDepth = 40
	maxNodes = 1 << 20
)

// paths is the tree of nodes.
type paths struct {
	nodes  []*node // by id; the first is the parent of the roots
	byName map[string]*node

	// shared counts the objects of one node that another has reached too.
	shared map[sharing]uint64
}

type sharing struct{ owner, other *node }

func newPaths() paths {
	return paths{nodes: []*node{{}}, byName: map[string]*node{}, shared: map[sharing]uint64{}}
}

func (p *paths) add(parent *node, step string, t *debuginfo.Type) *node {
	n := &node{id: owner(len(p.nodes)), parent: parent, depth: parent.depth + 1, step: step, typ: t}
	p.nodes = append(p.nodes, n)
	return n
}

func (p *paths) root(name string, kind holders.Root, t *debuginfo.Type) *node {
	n := p.byName[name]
	if n == nil {
		n = p.add(p.nodes[0], name, t)
		n.root, p.byName[name] = kind, n
	}
	return n
}

// child returns the node for a value of type t that is a step on from n.
func (p *paths) child(n *node, step string, t *debuginfo.Type) *node {
	if step == "" {
		return n
	}
	for i := range n.edges {
		if e := &n.edges[i]; e.typ == t && e.step == step {
			return e.to
		}
	}
	to := n.ancestorOfType(t)
	if to == nil {
		if n.depth >= maxDepth || len(p.nodes) >= maxNodes {
			return n
		}
		to = p.add(n, step, t)
	}
	n.edges = append(n.edges, edge{step, t, to})
	return to
}

// ancestorOfType lets all the links of a list, or all the levels of a tree, share one path.
func (n *node) ancestorOfType(t *debuginfo.Type) *node {
	// Two interfaces or functions of one type can hold quite different things.
	if t.Kind == debuginfo.Interface || t.Kind == debuginfo.Any || t.Kind == debuginfo.Func {
		return nil
	}
	for ; n != nil && n.typ != t; n = n.parent {
	}
	return n
}

func (n *node) isWithin(ancestor *node) bool {
	for n.depth > ancestor.depth {
		n = n.parent
	}
	return n == ancestor
}

// reachedAgain notes a further reference, from n, to an object that has its owner.
func (p *paths) reachedAgain(o *owner, n *node, used uint64) {
	first := p.nodes[*o&^reachedTwice]
	first.used += used
	// A pointer back to a parent holds nothing that the parent does not.
	if *o&reachedTwice == 0 && !n.isWithin(first) && !first.isWithin(n) {
		*o |= reachedTwice
		p.shared[sharing{first, n}]++
	}
}

func (n *node) countGoroutine(g *goroutine) {
	if n.lastGoroutine != g {
		n.goroutines, n.lastGoroutine = n.goroutines+1, g
	}
}

// assertion returns the step into an interface that holds the named type, or into a function's closure.
func assertion(name string) string { return ".(" + holders.Short(name) + ")" }
