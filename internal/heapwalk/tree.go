package heapwalk

import (
	"math"
	"slices"
	"strings"

	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/source"
)

// addAllocationSites says where each node's objects were allocated, from those
// among them that the runtime sampled for its heap profile.
func (w *walker) addAllocationSites(scope source.Scope) {
	lines := map[uint64]holders.Position{} // by bucket
	for _, sample := range w.samples {
		s := w.heap.span(sample.object)
		if s == nil || s.owners == nil {
			continue
		}
		i, ok := s.object(sample.object)
		if !ok || s.owners[i] == 0 {
			continue
		}
		line, ok := lines[sample.bucket]
		if !ok {
			line = w.allocationSite(w.stacks[sample.bucket], scope)
			lines[sample.bucket] = line
		}
		if line.File == "" {
			continue
		}
		n := w.nodes[s.owners[i]&^reachedTwice]
		if n.sites == nil {
			n.sites = map[holders.Position]float64{}
		}
		// A sample stands for all the objects of its size that were not sampled, as in runtime/pprof.
		size := float64(s.objectSize)
		n.sites[line] += size / -math.Expm1(-size/float64(max(w.profileRate, 1)))
	}
}

// allocationSite returns a stack's innermost line that is the user's, or
// failing that its innermost outside the standard library.
func (w *walker) allocationSite(stack []uint64, scope source.Scope) (site holders.Position) {
	for _, pc := range stack {
		fn, ok := w.function(pc - 1)
		if !ok {
			continue
		}
		var line holders.Position
		line.File, line.Line = fn.position(pc - 1)
		standard := !(source.Scope{}).Owns("main.main", line.File)
		if len(scope.Dirs) > 0 && scope.Owns(fn.name(), line.File) {
			return line
		}
		// Without a scope, the binary's main module is the user's.
		if len(scope.Dirs) == 0 && !standard && w.originOf(fn.name()) == inProgram {
			return line
		}
		if site.File == "" && !standard {
			site = line
		}
	}
	return site
}

// tree returns the paths that hold anything.
func (p *paths) tree() *holders.Node {
	p.joinEnds()
	others := p.otherHolders()
	all := make([]*holders.Node, len(p.nodes))
	for id, n := range p.nodes {
		all[id] = &holders.Node{Step: n.step, Root: n.root, Bytes: int64(n.bytes), Objects: int64(n.objects), Unused: int64(n.bytes - min(n.used, n.bytes)),
			Elements: int64(n.elements), Recursive: n.recursive, Goroutines: n.goroutines, AlsoHeldBy: others[n].path()}
		if n.typ != nil {
			all[id].Type = holders.Short(n.typ.Name)
		}
		for line, bytes := range n.sites {
			all[id].Allocated = append(all[id].Allocated, holders.Site{Position: line, Bytes: int64(bytes)})
		}
	}
	// A child comes after its parent, so going backwards sums each before it is added.
	for id := len(all) - 1; id > 0; id-- {
		if n, parent := all[id], all[p.nodes[id].parent.id]; n.Objects > 0 {
			parent.Bytes, parent.Objects, parent.Children = parent.Bytes+n.Bytes, parent.Objects+n.Objects, append(parent.Children, n)
		}
	}
	all[0].Tidy()
	return all[0]
}

// joinEnds gives one name to a list that was walked from both ends. Its head
// and its tail each have half, and they met in the middle.
func (p *paths) joinEnds() {
	for s := range p.shared {
		a, b := s.owner, s.other
		if a.recursive && b.recursive && a.parent == b.parent && a.typ == b.typ && a.root == b.root {
			if a.id > b.id {
				a, b = b, a
			}
			b.step = a.step // Tidy merges them
		}
	}
}

// otherHolders returns, for each node, another that reaches most of its objects too.
func (p *paths) otherHolders() map[*node]*node {
	others := map[*node]*node{}
	for s, count := range p.shared {
		// A second pointer to one object, such as a receiver on a stack, is commonplace.
		if count < 2 || count <= s.owner.objects/2 {
			continue
		}
		// The runtime points to much for its own ends, as to the channel of each goroutine that waits.
		if !strings.HasPrefix(s.other.path(), "runtime.") {
			others[s.owner] = s.other
		}
	}
	return others
}

func (n *node) path() string {
	var steps []string
	for ; n != nil; n = n.parent {
		steps = append(steps, n.step)
	}
	slices.Reverse(steps)
	return strings.Join(steps, "")
}
