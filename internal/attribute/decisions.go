package attribute

import (
	"slices"

	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// A Site is the compiler's decisions of one kind on one line, which a profile cannot tell apart.
type Site struct {
	File string
	Line int
	Kind optlog.Kind
}

// Decisions returns the cost of each site:
//
//   - an escape, the allocation done for its line, and the collecting of it;
//   - a copy, the time on its line and in the runtime's copying for it;
//   - a check or a call, the time on its line;
//   - a function that is not inlined, the time on its first line, which sets up its frame.
func (l *Lines) Decisions(sites []Site) map[Site]Cost {
	costs := map[Site]Cost{}
	for _, site := range sites {
		costs[site] = Cost{}
	}
	for _, t := range l.tables {
		signatures, paths := newClassifier(t.profile, source.Scope{}).signatures, l.pathsOf(t)
		isHeap := t.profile.TypeIndex("alloc_space") >= 0
		for _, p := range t.postings {
			stack, kinds := decisionKinds(p.stack, signatures, isHeap)
			// A decision in inlined code may be logged at any of the lines of one
			// instruction. The innermost is the one that can be changed.
			for _, kind := range kinds {
				for _, id := range stack[:t.profile.LocationLen(stack)] {
					site := Site{paths[id], t.profile.Frame(id).Line, kind}
					if cost, ok := costs[site]; ok {
						l.add(&cost, p)
						costs[site] = cost
						break
					}
				}
			}
		}
	}
	return costs
}

// decisionKinds returns the kinds of decision that can have caused a sample, and
// its stack without the runtime's frames that they would have called.
func decisionKinds(stack []stacks.FrameID, signatures []signature, isHeap bool) ([]stacks.FrameID, []optlog.Kind) {
	caller := slices.IndexFunc(stack, func(id stacks.FrameID) bool { return !signatures[id].runtime })
	if caller < 0 {
		return nil, nil
	}
	var called signature
	if caller > 0 {
		called = signatures[stack[caller-1]]
	}
	switch {
	case isHeap, called.allocates():
		return stack[caller:], []optlog.Kind{optlog.Escape}
	case called.copies:
		return stack[caller:], []optlog.Kind{optlog.Copy}
	}
	return stack, []optlog.Kind{optlog.BoundsCheck, optlog.NilCheck, optlog.Copy, optlog.NoInline}
}
