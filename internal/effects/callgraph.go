package effects

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
)

// Callers returns the declared functions and methods that may call fn, those
// that name it first. A function literal counts as part of the declaration that
// holds it. A call through an interface or a function value may call whatever
// has a fitting type, and a function that hands a value to fmt, sort or the like
// may call the value's methods.
func (p *Program) Callers(fn *types.Func) []*types.Func {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.callers(fn, false)
}

// Reaching returns the callers of fn, their callers, and so on, nearest first.
func (p *Program) Reaching(fn *types.Func) []*types.Func {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.callers(fn, true)
}

func (p *Program) callers(fn *types.Func, transitive bool) []*types.Func {
	p.build()
	start := p.body(fn)
	if start == nil {
		return nil
	}
	var found []*types.Func
	seen := map[*ssa.Function]bool{start: true}
	for queue := []*ssa.Function{start}; len(queue) > 0; queue = queue[1:] {
		for _, site := range slices.Concat(p.callSites(queue[0]), p.boxings(queue[0])) {
			caller := site.Parent()
			if seen[caller] {
				continue
			}
			seen[caller] = true
			named := caller.Synthetic == "" && declared(caller) != nil
			if named {
				found = append(found, declared(caller))
			}
			if transitive || !named {
				queue = append(queue, caller)
			}
		}
	}
	return found
}

// A dispatch indexes the instructions that may call a function without naming it.
type dispatch struct {
	invokes map[string][]ssa.CallInstruction // by the name of the method
	dynamic []ssa.CallInstruction            // calls of function values
	boxings map[*types.Func][]ssa.Instruction
}

func (p *Program) dispatches() *dispatch {
	if p.dispatch != nil {
		return p.dispatch
	}
	d := &dispatch{invokes: map[string][]ssa.CallInstruction{}}
	for _, fn := range p.functions {
		for instr := range instructions(fn) {
			call, ok := instr.(ssa.CallInstruction)
			switch {
			case !ok:
			case call.Common().IsInvoke():
				name := call.Common().Method.Name()
				d.invokes[name] = append(d.invokes[name], call)
			case call.Common().StaticCallee() == nil && builtinName(call.Common()) == "":
				d.dynamic = append(d.dynamic, call)
			}
		}
	}
	p.dispatch = d
	return d
}

// callSites returns the instructions that name fn, and then the dynamic calls that may run it.
func (p *Program) callSites(fn *ssa.Function) []ssa.Instruction {
	if sites, known := p.sites[fn]; known {
		return sites
	}
	sites := slices.Clone(p.mentions[fn])
	if slices.ContainsFunc(sites, func(instr ssa.Instruction) bool { return takesValue(instr, fn) }) {
		for _, call := range p.dispatches().dynamic {
			if alike(call.Common().Signature(), fn.Signature) {
				sites = append(sites, call)
			}
		}
	}
	if recv := fn.Signature.Recv(); recv != nil {
		methods := p.methods(recv.Type())
		for _, call := range p.dispatches().invokes[fn.Name()] {
			if alike(call.Common().Signature(), fn.Signature) && matching(methods, methodNames(call.Common().Value.Type())) != nil {
				sites = append(sites, call)
			}
		}
	}
	p.sites[fn] = sites
	return sites
}

// takesValue reports whether instr, which mentions fn, does more than call it.
func takesValue(instr ssa.Instruction, fn *ssa.Function) bool {
	call, ok := instr.(ssa.CallInstruction)
	return !ok || slices.ContainsFunc(call.Common().Args, func(arg ssa.Value) bool {
		f, ok := arg.(*ssa.Function)
		return ok && generic(f) == fn
	})
}

// alike reports whether two signatures may be the same, once type parameters are filled in.
func alike(a, b *types.Signature) bool {
	same := func(x, y *types.Tuple) bool {
		return slices.EqualFunc(parts(x, false), parts(y, false), func(s, t types.Type) bool {
			return types.Identical(s, t) || isGeneric(s) || isGeneric(t)
		})
	}
	return same(a.Params(), b.Params()) && same(a.Results(), b.Results())
}

// isGeneric reports whether t is spelled with a type parameter.
func isGeneric(t types.Type) bool {
	switch t := types.Unalias(t).(type) {
	case *types.TypeParam:
		return true
	case *types.Named:
		return slices.ContainsFunc(slices.Collect(t.TypeArgs().Types()), isGeneric)
	case *types.Signature:
		return isGeneric(t.Params()) || isGeneric(t.Results())
	}
	return slices.ContainsFunc(parts(t, false), isGeneric)
}

// boxings returns the conversions to an interface through which the standard
// library may call the method fn.
func (p *Program) boxings(fn *ssa.Function) []ssa.Instruction {
	d := p.dispatches()
	if d.boxings == nil {
		d.boxings = map[*types.Func][]ssa.Instruction{}
		optional := strings.Fields(strings.Join([]string{formatters, unwrappers, streamers, marshalers, parsers}, " "))
		callable := map[types.Type][]*types.Func{} // the optional methods of a type and its parts
		for _, f := range p.functions {
			for instr := range instructions(f) {
				conversion, ok := instr.(*ssa.MakeInterface)
				if !ok {
					continue
				}
				t := conversion.X.Type()
				if _, known := callable[t]; !known {
					callable[t] = p.methodsWithin(t, optional)
				}
				for _, method := range slices.Concat(matching(p.methods(t), methodNames(conversion.Type())), callable[t]) {
					d.boxings[method] = append(d.boxings[method], instr)
				}
			}
		}
	}
	return d.boxings[declared(fn)]
}

// methodsWithin returns those methods of t and of its exported parts that have one of the names.
func (p *Program) methodsWithin(t types.Type, names []string) []*types.Func {
	var found []*types.Func
	for part := range within(t, true) {
		for _, method := range p.methods(part) {
			if slices.Contains(names, method.Name()) && !slices.Contains(found, method) {
				found = append(found, method)
			}
		}
	}
	return found
}
