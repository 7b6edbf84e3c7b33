package effects

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A memory is the points-to analysis of one function. It tells neither fields
// nor the order of instructions apart.
type memory struct {
	program *Program
	fn      *ssa.Function

	byID     []*region
	byKey    map[regionKey]*region
	points   map[ssa.Value]*regions
	written  regions
	called   regions // functions and interface values in them are called
	returned regions
	escaped  regions // a package-level variable or another goroutine may refer to them
	changed  bool

	footprint footprint
	callers   []*memory // to solve again if the footprint grows
}

func inputs(fn *ssa.Function) []ssa.Value {
	var list []ssa.Value
	for _, v := range fn.Params {
		list = append(list, v)
	}
	for _, v := range fn.FreeVars {
		list = append(list, v)
	}
	return list
}

// memoryOf analyses a function that has a body.
func (p *Program) memoryOf(fn *ssa.Function) *memory {
	m := p.startMemory(fn)
	// In a recursion, some callers saw a footprint that was not finished.
	for len(p.stale) > 0 {
		next := p.stale[0]
		p.stale = p.stale[1:]
		next.solve()
	}
	return m
}

func (p *Program) startMemory(fn *ssa.Function) *memory {
	if p.memories[fn] != nil {
		return p.memories[fn]
	}
	m := &memory{program: p, fn: fn, byKey: map[regionKey]*region{}, points: map[ssa.Value]*regions{}}
	p.memories[fn] = m
	for _, input := range inputs(fn) {
		m.flow(input, m.only(input))
		deep := m.region(input, true)
		m.region(input, false).holds.Insert(deep.id)
		deep.holds.Insert(deep.id)
	}
	m.solve()
	return m
}

// solve repeats until nothing more is learnt.
func (m *memory) solve() {
	for m.changed = true; m.changed; {
		m.changed = false
		for instr := range instructions(m.fn) {
			m.step(instr)
		}
	}
	next := m.summarise()
	if next.size() == m.footprint.size() {
		return
	}
	m.footprint = next
	for _, caller := range m.callers {
		if !slices.Contains(m.program.stale, caller) {
			m.program.stale = append(m.program.stale, caller)
		}
	}
}

func (m *memory) pointsTo(v ssa.Value) *regions {
	if _, global := v.(*ssa.Global); global && m.points[v] == nil {
		m.points[v] = m.only(v)
	}
	if set := m.points[v]; set != nil {
		return set
	}
	return new(regions)
}

// flow lets v point to more regions.
func (m *memory) flow(v ssa.Value, from *regions) {
	if from.IsEmpty() {
		return
	}
	if m.points[v] == nil {
		if !refersToMemory(v.Type()) {
			return
		}
		m.points[v] = new(regions)
	}
	m.changed = m.points[v].UnionWith(from) || m.changed
}

// link records that some regions may come to hold references to others.
func (m *memory) link(into, values *regions, from origin) {
	for r := range m.each(into) {
		if r.origins == nil {
			r.origins = map[origin]bool{}
		}
		r.origins[from] = true
		if r.global() != nil {
			m.escaped.UnionWith(values)
		} else if r.holds.UnionWith(values) {
			m.changed = true
		}
	}
}

func (m *memory) write(address ssa.Value) { m.written.UnionWith(m.pointsTo(address)) }

func (m *memory) store(address, value ssa.Value) {
	m.write(address)
	if value != nil && m.carries(value.Type()) {
		m.link(m.pointsTo(address), m.pointsTo(value), origin{value: value})
	}
}

// carries reports whether storing a value of type t passes on more than plain data.
func (m *memory) carries(t types.Type) bool { return refersToMemory(t) || m.program.holdsCode(t) }

func (m *memory) step(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		m.flow(instr.(ssa.Value), m.only(instr.(ssa.Value)))
	case *ssa.Store:
		m.store(instr.Addr, instr.Val)
	case *ssa.MapUpdate:
		m.store(instr.Map, instr.Key)
		m.store(instr.Map, instr.Value)
	case *ssa.Send:
		m.store(instr.Chan, instr.X)
	case *ssa.Select:
		for _, state := range instr.States {
			m.store(state.Chan, state.Send)
			m.flow(instr, m.load(m.pointsTo(state.Chan)))
		}
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			m.write(instr.X)
		}
		m.flow(instr, m.load(m.pointsTo(instr.X)))
	case *ssa.Lookup:
		m.flow(instr, m.load(m.pointsTo(instr.X)))
	case *ssa.Next:
		m.flow(instr, m.load(m.pointsTo(instr.Iter)))
	case *ssa.Return:
		for _, result := range instr.Results {
			m.returned.UnionWith(m.pointsTo(result))
		}
	case *ssa.MakeClosure:
		m.closure(instr)
	case ssa.CallInstruction:
		m.call(instr)
	case ssa.Value:
		// Any other value is a part, a copy or a conversion of its operands.
		for _, operand := range operands(instr.(ssa.Instruction)) {
			m.flow(instr, m.pointsTo(operand))
		}
	}
}

// closure assumes that a closure runs where it is made, since whoever calls it
// later cannot tell what it has captured.
func (m *memory) closure(instr *ssa.MakeClosure) {
	fn := instr.Fn.(*ssa.Function)
	m.flow(instr, m.only(instr))
	for _, binding := range instr.Bindings {
		m.link(m.only(instr), m.pointsTo(binding), origin{value: binding})
	}
	m.apply(instr, m.footprintOf(fn), append(make([]ssa.Value, len(fn.Params)), instr.Bindings...))
}

func (m *memory) call(instr ssa.CallInstruction) {
	call := instr.Common()
	args := arguments(call)
	if name := builtinName(call); name != "" {
		m.builtin(instr, name, args)
		return
	}
	if _, isGo := instr.(*ssa.Go); isGo {
		for _, operand := range operands(instr) {
			m.escaped.UnionWith(m.pointsTo(operand))
		}
	}
	callee := generic(call.StaticCallee())
	if callee == nil {
		m.called.UnionWith(m.pointsTo(call.Value))
		m.apply(instr, dynamicFootprint(call), append(slices.Clone(call.Args), call.Value))
		return
	}
	if closure, ok := call.Value.(*ssa.MakeClosure); ok {
		args = slices.Concat(args, closure.Bindings)
	}
	if callee.Blocks == nil {
		m.apply(instr, m.program.behaviourOf(callee).uses.footprint(len(args)), args)
		return
	}
	m.apply(instr, m.footprintOf(callee), args)
}

func (m *memory) footprintOf(fn *ssa.Function) footprint {
	callee := m.program.startMemory(generic(fn))
	if !slices.Contains(callee.callers, m) {
		callee.callers = append(callee.callers, m)
	}
	return callee.footprint
}

func (m *memory) builtin(instr ssa.CallInstruction, name string, args []ssa.Value) {
	result, hasResult := instr.(*ssa.Call)
	switch name {
	case "append":
		// It fills the spare capacity of its first operand, or else a new array.
		m.write(args[0])
		m.copyElements(m.pointsTo(args[0]), args[1])
		if hasResult {
			m.flow(result, m.pointsTo(args[0]))
			m.flow(result, m.only(result))
			m.copyElements(m.only(result), args[0])
			m.copyElements(m.only(result), args[1])
		}
	case "copy":
		m.write(args[0])
		m.copyElements(m.pointsTo(args[0]), args[1])
	case "clear", "delete", "close":
		m.write(args[0])
	default: // such as unsafe.Slice
		if hasResult && len(args) > 0 {
			m.flow(result, m.pointsTo(args[0]))
		}
	}
}

func (m *memory) copyElements(into *regions, slice ssa.Value) {
	if elem := parts(slice.Type(), false); len(elem) == 1 && !m.carries(elem[0]) {
		return
	}
	m.link(into, m.load(m.pointsTo(slice)), origin{value: slice})
}

// keeps reports whether what parameter i points to may be referred to once the
// function has returned, other than through its results.
func (m *memory) keeps(i int) bool {
	pointee := slot{input: i}
	return slices.Contains(m.footprint.escapes, pointee) || slices.ContainsFunc(m.footprint.links, func(link [2]slot) bool {
		// What the call allocates may in turn be stored in another input.
		return link[1] == pointee && link[0].input != i
	})
}

// writesCaptured reports whether a closure may change what it has captured.
func (m *memory) writesCaptured() bool {
	return slices.ContainsFunc(m.fn.FreeVars, func(v *ssa.FreeVar) bool {
		return m.written.Has(m.region(v, false).id) || m.written.Has(m.region(v, true).id)
	})
}
