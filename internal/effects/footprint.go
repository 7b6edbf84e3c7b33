package effects

import (
	"maps"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A footprint is what a call does to memory, in terms that each caller can
// translate into regions of its own.
type footprint struct {
	writes  []slot
	calls   []slot    // functions and interface values in them are called
	links   [][2]slot // the first may come to hold a reference to the second
	results []slot
	escapes []slot
}

// A slot names a region from outside the function.
type slot struct {
	input  int // its position among the inputs, or notInput
	deep   bool
	global *ssa.Global // if neither this nor input is set, the slot is all that the call allocates
}

const notInput = -1

func allocated() slot { return slot{input: notInput} }

func (f footprint) size() int {
	return len(f.writes) + len(f.calls) + len(f.links) + len(f.results) + len(f.escapes)
}

// exposes reports whether a caller may come to hold a reference into global.
func (f footprint) exposes(global *ssa.Global) bool {
	return slices.ContainsFunc(f.results, func(s slot) bool { return s.global == global }) ||
		slices.ContainsFunc(f.links, func(link [2]slot) bool { return link[1].global == global })
}

// summarise returns the footprint of what is known so far. It leaves out what
// the function does to package-level variables, which is the same for every caller.
func (m *memory) summarise() footprint {
	var f footprint
	in := inputs(m.fn)
	slotOf := func(r *region) slot { return slot{slices.Index(in, r.base), r.deep, r.global()} }
	escaped := m.beyond(&m.escaped)
	escaped.UnionWith(&m.escaped)
	var visible regions
	visible.Copy(&m.returned)
	for _, input := range in {
		for _, r := range []*region{m.region(input, false), m.region(input, true)} {
			visible.Insert(r.id)
			if m.written.Has(r.id) {
				f.writes = append(f.writes, slotOf(r))
			}
			if escaped.Has(r.id) {
				f.escapes = append(f.escapes, slotOf(r))
			}
			if m.called.Has(r.id) {
				f.calls = append(f.calls, slotOf(r))
			}
		}
	}
	visible.UnionWith(m.beyond(&visible))

	// Many regions share the slot of what is allocated.
	holds := map[slot]*regions{}
	for r := range m.each(&visible) {
		if r.global() != nil || len(r.origins) == 0 {
			continue
		}
		if holds[slotOf(r)] == nil {
			holds[slotOf(r)] = new(regions)
		}
		holds[slotOf(r)].UnionWith(&r.holds)
	}
	slotsOf := func(set *regions) map[slot]bool {
		slots := map[slot]bool{}
		for r := range m.each(set) {
			slots[slotOf(r)] = true
		}
		return slots
	}
	for from, held := range holds {
		slots := slotsOf(held)
		slots[allocated()] = true // a function or a boxed number is no region, but storing one counts
		delete(slots, slot{input: from.input, deep: true})
		for to := range slots {
			f.links = append(f.links, [2]slot{from, to})
		}
	}
	f.results = slices.Collect(maps.Keys(slotsOf(&m.returned)))
	return f
}

// apply accounts for a call with these inputs, of which some may be nil.
func (m *memory) apply(instr ssa.Instruction, f footprint, in []ssa.Value) {
	result, _ := instr.(ssa.Value) // none for go and defer
	beyond := make([]*regions, len(in))
	translate := func(s slot) *regions {
		switch {
		case s.global != nil:
			return m.pointsTo(s.global)
		case s.input == notInput && result != nil:
			return m.only(result)
		case s.input == notInput:
			return new(regions)
		case !s.deep:
			return m.pointsTo(in[s.input])
		case beyond[s.input] == nil:
			beyond[s.input] = m.beyond(m.pointsTo(in[s.input]))
		}
		return beyond[s.input]
	}
	for _, s := range f.writes {
		m.written.UnionWith(translate(s))
	}
	for _, s := range f.escapes {
		m.escaped.UnionWith(translate(s))
	}
	for _, s := range f.calls {
		m.called.UnionWith(translate(s))
	}
	// Linking each slot once, to all that it may hold, is much quicker than link by link.
	made := map[slot]*regions{}
	for _, link := range f.links {
		into, from := link[0], link[1]
		if from.input != notInput {
			if in[from.input] != nil && m.carries(in[from.input].Type()) {
				m.link(translate(into), translate(from), origin{value: in[from.input]})
			}
			continue
		}
		if made[into] == nil {
			made[into] = new(regions)
		}
		made[into].UnionWith(translate(from))
	}
	for into, held := range made {
		m.link(translate(into), held, origin{call: instr})
	}
	if call, ok := instr.(*ssa.Call); ok {
		for _, s := range f.results {
			m.flow(call, translate(s))
		}
	}
}

// footprint spells a usage out for a call with n arguments.
func (u usage) footprint(n int) footprint {
	f := footprint{results: []slot{allocated()}}
	for i := range n {
		shallow, deep := slot{input: i}, slot{input: i, deep: true}
		if u.Writes.has(i) {
			f.writes = append(f.writes, shallow, deep)
			for j := range n {
				if j != i && u.Keeps.has(j) {
					f.links = append(f.links, [2]slot{shallow, {input: j}})
				}
			}
		}
		if u.Shares.has(i) {
			f.results = append(f.results, shallow, deep)
			f.links = append(f.links, [2]slot{allocated(), shallow}, [2]slot{allocated(), deep})
		}
	}
	return f
}

// dynamicFootprint is assumed of a call through an interface or a function
// value, which is taken as the last input. Whether the call changes that value
// itself depends on what it is, and is left to those who know.
func dynamicFootprint(call *ssa.CallCommon) footprint {
	callee := len(call.Args)
	u := usage{Writes: allParams &^ param(callee), Shares: allParams}
	if call.IsInvoke() && (call.Method.Name() == "Write" || call.Method.Name() == "WriteString") {
		u = usage{} // io.Writer forbids changing or keeping the bytes
	}
	if isNamed(call.Value.Type(), "reflect.Type") {
		u = usage{}
	}
	f := u.footprint(callee + 1)
	for i := range callee {
		if call.IsInvoke() && u.Shares.has(i) {
			f.links = append(f.links, [2]slot{{input: callee}, {input: i}}) // registry.Add(x)
		}
	}
	return f
}

// usage condenses the function's footprint.
func (m *memory) usage() usage {
	var u usage
	for _, s := range m.footprint.writes {
		u.Writes |= param(s.input)
	}
	// Nothing is known of the methods of an argument, so they may change it.
	for _, s := range m.footprint.calls {
		if s.input < len(m.fn.Params) && !isFunction(m.fn.Params[s.input].Type()) {
			u.Writes |= param(s.input)
		}
	}
	return u
}
