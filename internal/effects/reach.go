package effects

import (
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ssa"
	"golang.org/x/tools/go/types/typeutil"
)

// A reach is a search for all the code that one function may run, in the manner
// of rapid type analysis. A function is reached when reached code mentions it. A
// method is reached when its type is put in an interface that has the method, or
// in any interface while reached code asks for one that has it.
type reach struct {
	*Program
	does    Effect
	witness *Witness
	slicer  *slicer

	queue   []*ssa.Function
	from    map[*ssa.Function]*ssa.Function // what first led to each reached function
	globals map[*ssa.Global]bool
	reached map[*types.Func]bool // the methods
	boxed   typeutil.Map         // the types that may be in an interface
	boxes   []box
	asked   map[string]bool // sets of method names, joined
	asks    [][]string
}

// A box is a type that some function may put in an interface.
type box struct {
	methods []*types.Func
	by      *ssa.Function
}

func newReach(p *Program) *reach {
	return &reach{
		Program: p, slicer: p.newSlicer(), from: map[*ssa.Function]*ssa.Function{}, globals: map[*ssa.Global]bool{},
		reached: map[*types.Func]bool{}, asked: map[string]bool{},
	}
}

// run searches breadth first, so that a witness has a short path.
func (r *reach) run() {
	for i := 0; i < len(r.queue); i++ {
		for instr := range instructions(r.queue[i]) {
			r.instruction(instr, r.queue[i])
		}
	}
}

func (r *reach) instruction(instr ssa.Instruction, in *ssa.Function) {
	r.does |= direct(instr)
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		if printsDirectly(instr.Common()) {
			return
		}
		if call := instr.Common(); call.IsInvoke() {
			r.invoke(call)
		}
	case *ssa.TypeAssert:
		r.ask(methodNames(instr.AssertedType))
	case *ssa.MakeInterface:
		r.convert(instr, in)
	}
	for _, operand := range operands(instr) {
		switch operand := operand.(type) {
		case *ssa.Function:
			r.function(operand, in)
		case *ssa.Global:
			r.global(operand, in)
		}
	}
}

func (r *reach) invoke(call *ssa.CallCommon) {
	r.ask(methodNames(call.Value.Type()))
	// reflect.Type.Method hands out any method as a function.
	if isNamed(call.Value.Type(), "reflect.Type") && strings.HasPrefix(call.Method.Name(), "Method") {
		r.ask([]string{anyMethod})
	}
}

func (r *reach) function(fn, from *ssa.Function) {
	// Generic code calls the methods of its type arguments as it would an interface's.
	for _, t := range fn.TypeArgs() {
		r.box(t, from)
	}
	fn = generic(fn)
	if _, seen := r.from[fn]; seen {
		return
	}
	r.from[fn] = from
	if fn.Blocks == nil {
		r.outside(fn.String(), r.behaviourOf(fn), from)
		return
	}
	r.queue = append(r.queue, fn)
}

func (r *reach) method(method *types.Func, from *ssa.Function) {
	if r.reached[method] {
		return
	}
	r.reached[method] = true
	switch body := r.body(method); {
	case body != nil:
		r.function(body, from)
	case isAbstract(method): // promoted from an embedded interface
		r.ask([]string{method.Name()})
	default:
		r.outside(method.FullName(), lookup(method), from)
	}
}

// outside accounts for a function or variable whose source is not read.
func (r *reach) outside(name string, b Behaviour, from *ssa.Function) {
	r.does |= b.Does
	if b.Does&external != 0 && r.witness == nil {
		r.witness = &Witness{Function: name}
		for fn := from; fn != nil; fn = r.from[fn] {
			r.witness.Path = append(r.witness.Path, fn.String())
		}
		slices.Reverse(r.witness.Path)
	}
	r.askEach(b.Calls)
}

// global reaches the code that a package-level variable may hold.
func (r *reach) global(global *ssa.Global, from *ssa.Function) {
	if r.globals[global] || !r.holdsCode(global.Type()) {
		return
	}
	r.globals[global] = true
	// The methods of a package's error values, such as os.ErrNotExist, only describe them.
	if !r.hasSource(global.Pkg) && !isNamed(pointee(global.Type()), "error") {
		r.outside(global.String(), lookup(global.Object()), from)
	}
	held := r.slicer.contentsOf(global, true)
	for _, fn := range held.functions {
		r.function(fn, from)
	}
	for _, conversion := range held.conversions {
		r.convert(conversion, from)
	}
	for _, t := range held.typeArguments {
		r.box(t, from)
	}
	for _, other := range held.globals {
		r.global(other, from)
	}
	for _, names := range held.asks {
		r.ask(names)
	}
}

func (p *Program) hasSource(pkg *ssa.Package) bool {
	return slices.ContainsFunc(p.sources, func(s source) bool { return s.pkg == pkg })
}

func (r *reach) convert(conversion *ssa.MakeInterface, from *ssa.Function) {
	// Standard output is a file too, but writing to it is only printing.
	if isStandardOutput(conversion.X) {
		return
	}
	for _, method := range matching(r.methods(conversion.X.Type()), methodNames(conversion.Type())) {
		r.method(method, from)
	}
	r.box(conversion.X.Type(), from)
}

// box notes that t may be in an interface. So may its parts, by reflection:
// fmt calls the String method of a field.
func (r *reach) box(t types.Type, by *ssa.Function) {
	if r.boxed.Set(t, true) != nil || types.IsInterface(t) {
		return
	}
	if methods := r.methods(t); len(methods) > 0 {
		r.boxes = append(r.boxes, box{methods, by})
		for _, names := range r.asks {
			for _, method := range matching(methods, names) {
				r.method(method, by)
			}
		}
	}
	for _, part := range parts(t, true) {
		r.box(part, by)
	}
}

// ask notes that code calls, or looks for, an interface with these methods.
func (r *reach) ask(names []string) {
	key := strings.Join(names, " ")
	if len(names) == 0 || r.asked[key] {
		return
	}
	r.asked[key] = true
	r.asks = append(r.asks, names)
	for _, b := range r.boxes {
		for _, method := range matching(b.methods, names) {
			r.method(method, b.by)
		}
	}
}

func (r *reach) askEach(names []string) {
	for _, name := range names {
		r.ask([]string{name})
	}
}

// sharedWrites returns the package-level variables that the reached functions may change.
func (r *reach) sharedWrites() []*types.Var {
	written := map[*types.Var]bool{}
	var list []*types.Var
	add := func(global *ssa.Global) {
		if v, ok := global.Object().(*types.Var); ok && !written[v] && r.hasSource(global.Pkg) {
			written[v] = true
			list = append(list, v)
		}
	}
	for _, fn := range r.queue {
		m := r.memoryOf(fn)
		for region := range m.each(&m.written) {
			if global := region.global(); global != nil {
				add(global)
			}
		}
		for region := range m.each(&m.called) {
			if global := region.global(); global != nil && r.holdsStatefulCode(global) {
				add(global)
			}
		}
	}
	return list
}

// holdsStatefulCode reports whether calling what a variable holds may change
// what it holds, as with "var next = newCounter()".
func (r *reach) holdsStatefulCode(global *ssa.Global) bool {
	stateful, known := r.stateful[global]
	if !known {
		stateful = r.isStateful(r.newSlicer().contentsOf(global, false))
		r.stateful[global] = stateful
	}
	return stateful
}

func (r *reach) isStateful(held contents) bool {
	if held.opaque {
		return true
	}
	for _, fn := range held.functions {
		if fn = generic(fn); fn.Blocks != nil && r.memoryOf(fn).writesCaptured() {
			return true
		}
	}
	for _, conversion := range held.conversions {
		for _, method := range matching(r.methods(conversion.X.Type()), methodNames(conversion.Type())) {
			uses := lookup(method).uses
			if body := r.body(method); body != nil {
				uses = r.memoryOf(body).usage()
			}
			if uses.Writes.has(0) {
				return true
			}
		}
	}
	return false
}
