package effects

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// contents is the code that a package-level variable may hold, at any depth.
type contents struct {
	functions     []*ssa.Function
	conversions   []*ssa.MakeInterface
	typeArguments []types.Type
	globals       []*ssa.Global // whose contents it may share
	asks          [][]string    // the sets of methods that were looked for on the way
	opaque        bool          // the standard library made a function or interface for it, as sync.OnceValue does
}

func (p *Program) newSlicer() *slicer {
	return &slicer{Program: p, seen: map[step]bool{}, filled: map[fill]bool{}, entered: map[*ssa.Function]bool{}}
}

// contentsOf finds the instructions that store into a variable, anywhere in the
// program, and follows the stored values back to where they are made. What the
// storing code does besides, such as reading a file at start-up, is left out.
// So is what earlier calls have returned.
func (s *slicer) contentsOf(global *ssa.Global, toCallers bool) contents {
	s.found = contents{}
	users := slices.Clone(s.mentions[global])
	done := map[*ssa.Function]bool{}
	for i := 0; i < len(users); i++ {
		fn := users[i].Parent()
		if done[fn] {
			continue
		}
		done[fn] = true
		m := s.memoryOf(fn)
		s.region(m.region(global, false), toCallers)
		// A caller may store through what fn hands out: Default().Register(x).
		if m.footprint.exposes(global) {
			users = append(users, s.mentions[fn]...)
		}
	}
	return s.found
}

// A slicer follows values backwards.
type slicer struct {
	*Program
	found   contents
	seen    map[step]bool
	filled  map[fill]bool
	entered map[*ssa.Function]bool
}

// A step is a value to follow. With toCallers, a parameter is followed into
// every call. That is needless in a function that was entered from one call,
// whose arguments are followed already.
type step struct {
	value     ssa.Value
	toCallers bool
}

// A fill is a region whose stores are followed.
type fill struct {
	region    *region
	toCallers bool
}

func (s *slicer) value(v ssa.Value, toCallers bool) {
	if s.seen[step{v, toCallers}] {
		return
	}
	s.seen[step{v, toCallers}] = true
	if _, iterator := v.(*ssa.Range); !iterator && !s.holdsCode(v.Type()) {
		return
	}
	switch v := v.(type) {
	case *ssa.Const, *ssa.Builtin:
		return
	case *ssa.Function:
		s.found.functions = append(s.found.functions, v)
		return
	case *ssa.Global:
		s.found.globals = append(s.found.globals, v)
		return
	case *ssa.Parameter:
		if toCallers {
			s.parameter(v)
		}
	case *ssa.FreeVar:
		s.captured(v, toCallers)
	case *ssa.MakeInterface:
		s.found.conversions = append(s.found.conversions, v)
	case *ssa.TypeAssert:
		s.found.asks = append(s.found.asks, methodNames(v.AssertedType))
	}
	if instr, ok := v.(ssa.Instruction); ok {
		s.instruction(instr, toCallers)
	}
	// What is stored in the memory that v refers to comes with it.
	m := s.memoryOf(v.Parent())
	for r := range m.each(m.pointsTo(v)) {
		if global := r.global(); global != nil {
			s.value(global, toCallers)
		} else {
			s.region(r, toCallers)
		}
	}
}

func (s *slicer) region(r *region, toCallers bool) {
	if s.filled[fill{r, toCallers}] {
		return
	}
	s.filled[fill{r, toCallers}] = true
	for from := range r.origins {
		if from.value != nil {
			s.value(from.value, toCallers)
			continue
		}
		switch instr := from.call.(type) {
		case *ssa.MakeClosure:
			s.callee(instr.Fn.(*ssa.Function))
		case ssa.CallInstruction:
			if callee := instr.Common().StaticCallee(); callee != nil {
				s.callee(callee)
			}
		}
	}
}

// instruction follows all that goes into an instruction.
func (s *slicer) instruction(instr ssa.Instruction, toCallers bool) {
	call, ok := instr.(ssa.CallInstruction)
	if !ok || call.Common().StaticCallee() == nil {
		for _, operand := range operands(instr) {
			s.value(operand, toCallers)
		}
		return
	}
	for _, arg := range call.Common().Args {
		s.value(arg, toCallers)
	}
	if closure, ok := call.Common().Value.(*ssa.MakeClosure); ok {
		for _, binding := range closure.Bindings {
			s.value(binding, toCallers)
		}
	}
	s.callee(call.Common().StaticCallee())
}

// callee follows what fn returns, and what it stores through its inputs.
func (s *slicer) callee(fn *ssa.Function) {
	if s.entered[fn] {
		return
	}
	s.entered[fn] = true
	s.found.typeArguments = append(s.found.typeArguments, fn.TypeArgs()...)
	if fn = generic(fn); fn.Blocks == nil {
		s.library(fn)
		return
	}
	for _, input := range inputs(fn) {
		s.value(input, false)
		s.region(s.memoryOf(fn).region(input, true), false)
	}
	for _, block := range fn.Blocks {
		if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
			s.instruction(ret, false)
		}
	}
}

// library accounts for the results of a function without a body.
func (s *slicer) library(fn *ssa.Function) {
	b := s.behaviourOf(fn)
	for _, name := range b.Calls {
		s.found.asks = append(s.found.asks, []string{name})
	}
	for result := range fn.Signature.Results().Variables() {
		if isNamed(result.Type(), "error") || !s.holdsCode(result.Type()) {
			continue
		}
		// The methods of a net.Conn are as external as the Dial that made it.
		if b.Does&external != 0 {
			s.found.functions = append(s.found.functions, fn)
		}
		switch result.Type().Underlying().(type) {
		case *types.Signature, *types.Interface:
			s.found.opaque = s.found.opaque || refersToMemory(result.Type())
		}
	}
}

// parameter follows the arguments that any call may pass for v.
func (s *slicer) parameter(v *ssa.Parameter) {
	fn := v.Parent()
	// Counting from the end is right whether or not a call passes the receiver.
	fromEnd := len(fn.Params) - slices.Index(fn.Params, v)
	for _, instr := range s.callSites(fn) {
		if call, ok := instr.(ssa.CallInstruction); ok {
			if args := arguments(call.Common()); len(args) >= fromEnd {
				s.value(args[len(args)-fromEnd], true)
			}
		}
	}
}

func (s *slicer) captured(v *ssa.FreeVar, toCallers bool) {
	if !toCallers {
		return
	}
	for _, instr := range s.mentions[v.Parent()] {
		if closure, ok := instr.(*ssa.MakeClosure); ok {
			s.value(closure.Bindings[slices.Index(v.Parent().FreeVars, v)], true)
		}
	}
}
