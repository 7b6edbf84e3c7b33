package effects

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Purity says how far a piece of code is from a mere computation. Each field
// names the first function or variable at fault, and is empty if there is none.
type Purity struct {
	Acts   string // has an effect other than a panic
	Writes string // changes memory that existed before the code ran
	Unseen string // runs code whose effects or use of memory are not known
	Varies string // is a package-level variable that is read, and may change
}

// Pure reports whether running n leaves no trace but its result, or a panic.
// Assignments in n itself to local variables may go unnoticed.
func (p *Package) Pure(n ast.Node) bool {
	purity := p.PurityOf(n)
	return purity.Acts == "" && purity.Writes == "" && purity.Unseen == ""
}

// PurityOf judges n, with all that it calls and the function literals in it.
func (p *Package) PurityOf(n ast.Node) Purity {
	defer p.lock()()
	s := puritySearch{Package: p, code: n, entered: map[*ssa.Function]bool{}}
	for _, site := range p.between(n.Pos(), n.End()) {
		if s.writesOld(site.instr) {
			note(&s.Writes, nameOf(site.instr))
		}
		s.instruction(site.instr, false)
	}
	return s.Purity
}

type puritySearch struct {
	*Package
	Purity
	code    ast.Node
	entered map[*ssa.Function]bool
}

// note keeps the first name that it is given.
func note(first *string, name string) {
	if *first == "" {
		*first = name
	}
}

// nameOf names the function that an instruction calls, or else the one that it is in.
func nameOf(instr ssa.Instruction) string {
	fn := instr.Parent()
	if call, ok := instr.(ssa.CallInstruction); ok {
		switch common := call.Common(); {
		case common.IsInvoke():
			return common.Method.Name()
		case common.StaticCallee() != nil:
			fn = generic(common.StaticCallee())
		case builtinName(common) == "":
			return variableName(common.Value)
		}
	}
	for fn.Parent() != nil {
		fn = fn.Parent()
	}
	if obj := declared(fn); obj != nil && fn.Blocks == nil && fn.Signature.Recv() == nil && obj.Pkg() != nil {
		return obj.Pkg().Name() + "." + obj.Name()
	}
	return fn.Name()
}

// variableName names the parameter, variable or field that a value is read from.
func variableName(v ssa.Value) string {
	switch v := v.(type) {
	case *ssa.Parameter, *ssa.Global, *ssa.FreeVar:
		return v.Name()
	case *ssa.UnOp:
		return variableName(v.X)
	case *ssa.FieldAddr:
		if field, ok := fieldOf(pointee(v.X.Type()), v.Field).(*types.Var); ok {
			return field.Name()
		}
	}
	return "a function value"
}

func (s *puritySearch) instruction(instr ssa.Instruction, inCallee bool) {
	r := s.runsOf(instr, inCallee)
	if r.does&^(Panics|Unknown) != 0 {
		note(&s.Acts, nameOf(instr))
	}
	if r.unseen || r.does&Unknown != 0 {
		note(&s.Unseen, nameOf(instr))
	}
	for _, operand := range operands(instr) {
		if global, ok := operand.(*ssa.Global); ok && s.mayChange(global) {
			note(&s.Varies, global.Name())
		}
	}
	call, _ := instr.(ssa.CallInstruction)
	// h.Write(b), where h is a hash.Hash
	if r.updates && call.Common().IsInvoke() {
		note(&s.Writes, nameOf(instr))
	}
	for _, fn := range r.functions {
		m := s.program.memoryOf(fn)
		// What a call writes through its arguments is charged to its caller. That
		// leaves callbacks, such as a String method that fills a cache in its receiver.
		static := call != nil && generic(call.Common().StaticCallee()) == fn
		if !static && !r.unseen && len(m.footprint.writes) > 0 && !s.isOwnLiteral(fn) {
			note(&s.Writes, fn.Name())
		}
		if s.entered[fn] {
			continue
		}
		s.entered[fn] = true
		for r := range m.each(&m.written) {
			if r.global() != nil {
				note(&s.Writes, r.global().Name())
			}
		}
		for inner := range instructions(fn) {
			s.instruction(inner, true)
		}
	}
}

// isOwnLiteral reports whether fn is a function literal that the searched code makes.
func (s *puritySearch) isOwnLiteral(fn *ssa.Function) bool {
	return fn.Parent() != nil && (s.entered[fn.Parent()] || s.code.Pos() <= fn.Pos() && fn.Pos() < s.code.End())
}

// writesOld reports whether an instruction of the searched code itself may write
// memory that this code has not allocated.
func (s *puritySearch) writesOld(instr ssa.Instruction) bool {
	// An expression stores nothing itself. In []T{x}, the store that fills the slice only has the position of x.
	_, isExpr := s.code.(ast.Expr)
	around := isExpr && instr.Parent().Pos() < s.code.Pos()
	switch instr := instr.(type) {
	case *ssa.Store:
		return !around && s.isOld(instr, instr.Addr, false)
	case *ssa.MapUpdate:
		return !around && s.isOld(instr, instr.Map, false)
	case ssa.CallInstruction:
		call := instr.Common()
		switch builtinName(call) {
		case "append", "copy", "clear", "delete":
			return s.isOld(instr, call.Args[0], false)
		}
		callee := generic(call.StaticCallee())
		if callee == nil {
			return false // the functions that it may be are judged as callbacks
		}
		writes := s.program.behaviourOf(callee).uses.footprint(len(call.Args)).writes
		if callee.Blocks != nil {
			writes = s.program.memoryOf(callee).footprint.writes
		} else if s.program.behaviourOf(callee).Does&Unknown != 0 {
			return false // it counts as unseen
		}
		in := call.Args
		if closure, ok := call.Value.(*ssa.MakeClosure); ok {
			in = slices.Concat(in, closure.Bindings)
		}
		return slices.ContainsFunc(writes, func(w slot) bool { return s.isOld(instr, in[w.input], w.deep) })
	}
	return false
}

// isOld reports whether v may lead to memory from before the searched code ran.
func (s *puritySearch) isOld(user ssa.Instruction, v ssa.Value, deep bool) bool {
	if !refersToMemory(v.Type()) {
		return isNamed(pointee(v.Type()), "regexp.Regexp") // re.Longest()
	}
	m := s.program.memoryOf(user.Parent())
	set := m.pointsTo(v)
	if deep {
		set = m.beyond(set)
	}
	for r := range m.each(set) {
		if free, ok := r.base.(*ssa.FreeVar); ok && !r.deep && s.code.Pos() <= free.Pos() && free.Pos() < s.code.End() {
			continue // a variable that the code declares, and its literal captures
		}
		made, ok := r.base.(ssa.Instruction)
		if !ok || made.Pos().IsValid() && (made.Pos() < s.code.Pos() || made.Pos() >= s.code.End()) {
			return true
		}
	}
	return false
}

// mayChange reports whether a package-level variable, or what it leads to, may
// change once the program has started. Those of the standard library do not.
func (p *Package) mayChange(global *ssa.Global) bool {
	if global.Pkg.Pkg != p.types {
		return !inTable(global.Pkg.Pkg.Path())
	}
	if global.Object() == nil {
		return false
	}
	return p.exported(global.Object()) || slices.ContainsFunc(p.program.mentions[global], func(instr ssa.Instruction) bool {
		if instr.Parent().Synthetic == "package initializer" {
			return false
		}
		m := p.program.memoryOf(instr.Parent())
		return m.written.Has(m.region(global, false).id) || m.footprint.exposes(global)
	})
}
