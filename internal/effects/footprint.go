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
}

// A slot names a region from outside the function.
type slot struct {
	input  int // its position among the inputs, or notInput
	deep   bool
	global *ssa.Global // if neither this nor input is set, the slot is all that the call allocates
}

const notInput = -1

func allocated() slot { return slot{input: notInput} }

func (f footprint) size() int { return len(f.writes) + len(f.calls) + len(f.links) + len(f.results) }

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
	slotOf := func(r region) slot {
		global, _ := r.base.(*ssa.Global)
		return slot{slices.Index(in, r.base), r.deep, global}
	}
	visible := maps.Clone(m.returned)
	for _, input := range in {
		for _, r := range []region{{input, false}, {input, true}} {
			visible[r] = true
			if m.written[r] {
				f.writes = append(f.writes, slotOf(r))
			}
			if m.called[r] {
				f.calls = append(f.calls, slotOf(r))
			}
		}
	}
	maps.Copy(visible, m.beyond(visible))

	links := map[[2]slot]bool{}
	for r := range visible {
		from := slotOf(r)
		if from.global != nil {
			continue
		}
		// A function or a boxed number is no region, but storing one still counts.
		if len(m.stores[r]) > 0 {
			links[[2]slot{from, allocated()}] = true
		}
		for held := range m.holds[r] {
			if held != (region{r.base, true}) {
				links[[2]slot{from, slotOf(held)}] = true
			}
		}
	}
	results := map[slot]bool{}
	for r := range m.returned {
		results[slotOf(r)] = true
	}
	f.links, f.results = slices.Collect(maps.Keys(links)), slices.Collect(maps.Keys(results))
	return f
}

// apply accounts for a call with these inputs, of which some may be nil.
func (m *memory) apply(instr ssa.Instruction, f footprint, in []ssa.Value) {
	result, _ := instr.(ssa.Value) // none for go and defer
	translated := map[slot]regions{}
	translate := func(s slot) regions {
		if rs, ok := translated[s]; ok {
			return rs
		}
		switch {
		case s.global != nil:
			translated[s] = m.pointsTo(s.global)
		case s.input == notInput && result != nil:
			translated[s] = regions{{base: result}: true}
		case s.input == notInput:
		case s.deep:
			translated[s] = m.beyond(m.pointsTo(in[s.input]))
		default:
			translated[s] = m.pointsTo(in[s.input])
		}
		return translated[s]
	}
	for _, s := range f.writes {
		m.add(m.written, translate(s))
	}
	for _, s := range f.calls {
		m.add(m.called, translate(s))
	}
	for _, link := range f.links {
		m.link(instr, translate(link[0]), translate(link[1]))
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
