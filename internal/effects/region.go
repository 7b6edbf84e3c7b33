package effects

import (
	"iter"

	"golang.org/x/tools/container/intsets"
	"golang.org/x/tools/go/ssa"
)

// A region is a part of memory, as one function sees it. Its base is one of:
//
//   - an instruction, for all that the instruction allocates;
//   - a package-level variable, for the variable and all that it leads to;
//   - an input, which is a parameter or a captured variable, for what the input
//     points to directly, or if deep is set for all that lies beyond that.
type region struct {
	base ssa.Value
	deep bool

	id      int
	holds   regions // what the references that are stored in it point to
	origins map[origin]bool
}

// An origin is where something that is stored in a region comes from: a value
// of the function, or else whatever a callee makes.
type origin struct {
	value ssa.Value
	call  ssa.Instruction
}

// regions is a set of one function's regions, by id.
type regions = intsets.Sparse

type regionKey struct {
	base ssa.Value
	deep bool
}

func (m *memory) region(base ssa.Value, deep bool) *region {
	r := m.byKey[regionKey{base, deep}]
	if r == nil {
		r = &region{base: base, deep: deep, id: len(m.byID)}
		m.byKey[regionKey{base, deep}], m.byID = r, append(m.byID, r)
		if r.global() != nil {
			r.holds.Insert(r.id)
		}
	}
	return r
}

func (r *region) global() *ssa.Global {
	global, _ := r.base.(*ssa.Global)
	return global
}

// only returns the set that holds just the region at base.
func (m *memory) only(base ssa.Value) *regions {
	var set regions
	set.Insert(m.region(base, false).id)
	return &set
}

func (m *memory) each(set *regions) iter.Seq[*region] {
	return func(yield func(*region) bool) {
		for _, id := range set.AppendTo(nil) {
			if !yield(m.byID[id]) {
				return
			}
		}
	}
}

// load returns what the references that are stored in some regions point to.
func (m *memory) load(from *regions) *regions {
	var loaded regions
	for r := range m.each(from) {
		loaded.UnionWith(&r.holds)
	}
	return &loaded
}

// beyond returns all that one or more loads from some regions lead to.
func (m *memory) beyond(from *regions) *regions {
	var all regions
	for next := m.load(from); !next.IsEmpty(); next.DifferenceWith(&all) {
		all.UnionWith(next)
		next = m.load(next)
	}
	return &all
}
