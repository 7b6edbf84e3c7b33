package effects

import (
	"go/token"
	"slices"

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
}

type regions map[region]bool

// A memory is the points-to analysis of one function. It tells neither fields
// nor the order of instructions apart.
type memory struct {
	program *Program
	fn      *ssa.Function

	points   map[ssa.Value]regions
	holds    map[region]regions                  // what the references stored in a region point to
	stores   map[region]map[ssa.Instruction]bool // the instructions that may store into a region
	written  regions
	called   regions // functions and interface values in them are called
	returned regions

	footprint footprint
	callers   []*memory // to solve again if the footprint grows
	solving   bool
	changed   bool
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
	if p.memories[fn] != nil {
		return p.memories[fn]
	}
	m := &memory{
		program: p, fn: fn,
		points: map[ssa.Value]regions{}, holds: map[region]regions{}, stores: map[region]map[ssa.Instruction]bool{},
		written: regions{}, called: regions{}, returned: regions{},
	}
	p.memories[fn] = m
	for _, input := range inputs(fn) {
		m.flow(input, regions{{input, false}: true})
		m.holds[region{input, false}] = regions{{input, true}: true}
		m.holds[region{input, true}] = regions{{input, true}: true}
	}
	m.solve()
	return m
}

// solve repeats until nothing is learnt. In a recursion a caller sees a
// footprint that is not finished, and is solved again when it grows.
func (m *memory) solve() {
	m.changed = true
	if m.solving {
		return
	}
	m.solving = true
	for m.changed {
		m.changed = false
		for instr := range instructions(m.fn) {
			m.step(instr)
		}
	}
	m.solving = false
	if next := m.summarise(); next.size() > m.footprint.size() {
		m.footprint = next
		for _, caller := range m.callers {
			caller.solve()
		}
	}
}

func (m *memory) add(to, from regions) {
	for r := range from {
		if !to[r] {
			to[r], m.changed = true, true
		}
	}
}

func (m *memory) pointsTo(v ssa.Value) regions {
	if global, ok := v.(*ssa.Global); ok {
		return regions{{base: global}: true}
	}
	return m.points[v]
}

// flow lets v point to more regions.
func (m *memory) flow(v ssa.Value, from regions) {
	if len(from) == 0 {
		return
	}
	if m.points[v] == nil {
		if !refersToMemory(v.Type()) {
			return
		}
		m.points[v] = regions{}
	}
	m.add(m.points[v], from)
}

// load returns what the references that are stored in some regions point to.
func (m *memory) load(from regions) regions {
	loaded := regions{}
	for r := range from {
		if _, global := r.base.(*ssa.Global); global {
			loaded[r] = true
			continue
		}
		for held := range m.holds[r] {
			loaded[held] = true
		}
	}
	return loaded
}

// beyond returns all that one or more loads from some regions lead to.
func (m *memory) beyond(from regions) regions {
	all := regions{}
	for next := m.load(from); len(next) > 0; next = m.load(next) {
		for r := range next {
			if all[r] {
				delete(next, r)
			}
			all[r] = true
		}
	}
	return all
}

// link records that instr may store, in some regions, references to others.
func (m *memory) link(instr ssa.Instruction, into, values regions) {
	for r := range into {
		if m.stores[r] == nil {
			m.stores[r] = map[ssa.Instruction]bool{}
		}
		m.stores[r][instr] = true
		if m.holds[r] == nil {
			m.holds[r] = regions{}
		}
		m.add(m.holds[r], values)
	}
}

func (m *memory) store(instr ssa.Instruction, address ssa.Value, values regions) {
	m.add(m.written, m.pointsTo(address))
	m.link(instr, m.pointsTo(address), values)
}

func (m *memory) step(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.Alloc, *ssa.MakeSlice, *ssa.MakeMap, *ssa.MakeChan:
		m.flow(instr.(ssa.Value), regions{{base: instr.(ssa.Value)}: true})
	case *ssa.Store:
		m.store(instr, instr.Addr, m.pointsTo(instr.Val))
	case *ssa.MapUpdate:
		m.store(instr, instr.Map, m.pointsTo(instr.Key))
		m.store(instr, instr.Map, m.pointsTo(instr.Value))
	case *ssa.Send:
		m.store(instr, instr.Chan, m.pointsTo(instr.X))
	case *ssa.Select:
		for _, state := range instr.States {
			m.store(instr, state.Chan, m.pointsTo(state.Send))
			m.flow(instr, m.load(m.pointsTo(state.Chan)))
		}
	case *ssa.UnOp:
		if instr.Op == token.ARROW {
			m.add(m.written, m.pointsTo(instr.X))
		}
		m.flow(instr, m.load(m.pointsTo(instr.X)))
	case *ssa.Lookup:
		m.flow(instr, m.load(m.pointsTo(instr.X)))
	case *ssa.Next:
		m.flow(instr, m.load(m.pointsTo(instr.Iter)))
	case *ssa.Return:
		for _, result := range instr.Results {
			m.add(m.returned, m.pointsTo(result))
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
	m.flow(instr, regions{{base: instr}: true})
	for _, binding := range instr.Bindings {
		m.link(instr, m.pointsTo(instr), m.pointsTo(binding))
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
	callee := generic(call.StaticCallee())
	if callee == nil {
		m.add(m.called, m.pointsTo(call.Value))
		m.apply(instr, dynamicFootprint(call), append(slices.Clone(call.Args), call.Value))
		return
	}
	if closure, ok := call.Value.(*ssa.MakeClosure); ok {
		args = slices.Concat(args, closure.Bindings)
	}
	if callee.Blocks == nil {
		m.apply(instr, m.program.behaviourOf(callee).Uses.footprint(len(args)), args)
		return
	}
	m.apply(instr, m.footprintOf(callee), args)
}

func (m *memory) footprintOf(fn *ssa.Function) footprint {
	callee := m.program.memoryOf(generic(fn))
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
		m.store(instr, args[0], m.elements(args[1]))
		if hasResult {
			m.flow(result, m.pointsTo(args[0]))
			m.flow(result, regions{{base: result}: true})
			m.link(instr, regions{{base: result}: true}, m.elements(args[0]))
			m.link(instr, regions{{base: result}: true}, m.elements(args[1]))
		}
	case "copy":
		m.store(instr, args[0], m.elements(args[1]))
	case "clear", "delete", "close":
		m.add(m.written, m.pointsTo(args[0]))
	default: // such as unsafe.Slice
		if hasResult && len(args) > 0 {
			m.flow(result, m.pointsTo(args[0]))
		}
	}
}

// elements returns what the elements of a slice point to.
func (m *memory) elements(slice ssa.Value) regions {
	if elem := parts(slice.Type(), false); len(elem) == 1 && !refersToMemory(elem[0]) {
		return nil
	}
	return m.load(m.pointsTo(slice))
}

// writesCaptured reports whether a closure may change what it has captured.
func (m *memory) writesCaptured() bool {
	return slices.ContainsFunc(m.fn.FreeVars, func(v *ssa.FreeVar) bool {
		return m.written[region{v, false}] || m.written[region{v, true}]
	})
}
