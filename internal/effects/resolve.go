package effects

import (
	"go/types"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/ssa"
)

// runs is what one instruction may run.
type runs struct {
	does      Effect          // itself, and through code of other packages
	functions []*ssa.Function // of this package
	unseen    bool            // it may run a method or function whose use of memory is not known
	updates   bool            // it may run a standard method that writes memory, through an interface
}

// A resolver works out what an instruction runs, from where its operands come from.
type resolver struct {
	*Package
	runs
	// The functions that are passed to this function are counted at its calls, so not here.
	passedTo *ssa.Function
	seen     map[ssa.Value]bool
}

// runsOf resolves an instruction. With forSummary, it leaves out calls of its own function's parameters.
func (p *Package) runsOf(instr ssa.Instruction, forSummary bool) runs {
	r := resolver{Package: p, runs: runs{does: direct(instr)}}
	if forSummary {
		r.passedTo = instr.Parent()
	}
	switch instr := instr.(type) {
	case ssa.CallInstruction:
		r.call(instr.Common())
	case *ssa.Store:
		// Assigning to os.Stdout redirects what is printed.
		if global, ok := instr.Addr.(*ssa.Global); ok && inTable(global.Pkg.Pkg.Path()) {
			r.does |= lookup(global.Object()).Does
		}
	}
	return r.runs
}

func (r *resolver) call(call *ssa.CallCommon) {
	switch callee := generic(call.StaticCallee()); {
	case builtinName(call) != "":
		return
	case call.IsInvoke():
		r.invoke(call.Value, call.Method)
	case callee == nil:
		r.functionValue(call.Value)
	case printsDirectly(call):
		r.does |= Prints
	default:
		r.function(callee)
		if callee.Blocks == nil {
			for _, arg := range call.Args {
				r.argument(arg, r.program.behaviourOf(callee).Calls)
			}
		}
	}
	for _, arg := range call.Args {
		if isFunction(arg.Type()) {
			r.functionValue(arg)
		}
	}
}

func (r *resolver) function(fn *ssa.Function) {
	if fn = generic(fn); fn.Blocks != nil {
		r.functions = append(r.functions, fn)
	} else if fn.Object() != nil { // the initialisers of imports have run already
		r.outside(fn.Object(), r.program.behaviourOf(fn))
	}
}

func (r *resolver) outside(fn types.Object, b Behaviour) {
	if does, ok := r.imported[fn]; ok {
		r.does, r.unseen = r.does|does, true
		return
	}
	r.does |= b.Does
}

func (r *resolver) method(method *types.Func) {
	switch body := r.program.body(method); {
	case body != nil:
		r.function(body)
	case isAbstract(method): // promoted from an embedded interface
		r.anyImplementation(method)
	default:
		r.outside(method, lookup(method))
		r.streams(method.Signature().Recv().Type())
		r.updates = r.updates || lookup(method).uses.Writes != 0
	}
}

// functionValue accounts for calling v.
func (r *resolver) functionValue(v ssa.Value) {
	t := r.newTrace(r.passedTo)
	t.value(v)
	if t.open {
		r.does |= Unknown
	}
	for _, source := range t.sources {
		if r.seen[source] {
			continue
		}
		if r.seen == nil {
			r.seen = map[ssa.Value]bool{}
		}
		r.seen[source] = true
		switch source := source.(type) {
		case *ssa.Function:
			r.function(source)
		case *ssa.MakeClosure:
			r.function(source.Fn.(*ssa.Function))
		case *ssa.Call:
			// What the standard library makes, such as an iterator, does no more than the call that made it.
			if callee := generic(source.Call.StaticCallee()); callee.Pkg != nil && inTable(callee.Pkg.Pkg.Path()) {
				r.call(&source.Call)
			} else {
				r.does |= Unknown
			}
		default:
			r.does |= Unknown
		}
	}
}

// dynamicValues returns the values that the interface v may hold, or with elements
// those in the slice v. The result is false if there may be others.
func (r *resolver) dynamicValues(v ssa.Value, elements bool) (values []ssa.Value, all bool) {
	t := r.newTrace(nil)
	if elements {
		t.elements(v)
	} else {
		t.value(v)
	}
	all = !t.open
	for _, source := range t.sources {
		if boxed, ok := source.(*ssa.MakeInterface); ok && !types.IsInterface(boxed.X.Type()) {
			values = append(values, boxed.X)
		} else {
			all = false
		}
	}
	return values, all
}

// invoke accounts for calling a method of the interface value v.
func (r *resolver) invoke(v ssa.Value, method *types.Func) {
	if isNamed(v.Type(), "reflect.Type") { // only package reflect implements it
		return
	}
	values, all := r.dynamicValues(v, false)
	if !all {
		r.anyImplementation(method)
	}
	for _, value := range values {
		if isStandardOutput(value) {
			r.does |= Prints
			continue
		}
		for _, m := range matching(r.program.methods(value.Type()), []string{method.Name()}) {
			r.method(m)
		}
	}
}

// isEveryday reports whether a method's name comes with a contract that nearly
// all its implementations keep: to move bytes, or to describe a value.
func isEveryday(name string) bool { return slices.Contains(everyday(), name) }

var everyday = sync.OnceValue(func() []string {
	return strings.Fields(strings.Join([]string{"Read Write Close", streamers, formatters, unwrappers, marshalers, parsers}, " "))
})

func movesBytes(name string) bool {
	return strings.HasPrefix(name, "Read") || strings.HasPrefix(name, "Write") || name == "Close"
}

// anyImplementation accounts for calling a method of an interface value of unknown origin.
func (r *resolver) anyImplementation(method *types.Func) {
	switch {
	case method.Pkg() != nil && inTable(method.Pkg().Path()):
		r.does |= lookup(method).Does
	case isEveryday(method.Name()):
	case !method.Exported() && method.Pkg() == r.types: // no other package can declare it
	default:
		r.does |= Unknown
	}
	r.anyNamed(method.Name())
}

// anyNamed accounts for all the known methods with a name.
func (r *resolver) anyNamed(name string) {
	r.unseen = true
	if name == anyMethod {
		r.does |= Unknown
	}
	if movesBytes(name) {
		r.does |= FileIO
	}
	r.functions = append(r.functions, r.byName[name]...)
	// Among all imports, some String or Write method takes a lock or calls a hook.
	// Counting more than these would make every such call unknown.
	r.does |= r.foreign.Does[name] & (Exits | Prints | Panics)
}

// argument accounts for what a function without a body may call through an
// argument: the methods of its interface type, and the optional ones.
func (r *resolver) argument(arg ssa.Value, optional []string) {
	slice, isSlice := arg.Type().Underlying().(*types.Slice)
	t := arg.Type()
	if isSlice {
		t = slice.Elem()
	}
	iface, ok := t.Underlying().(*types.Interface)
	if isNamed(t, "reflect.Type") {
		return
	}
	if !ok {
		r.streams(arg.Type())
		return
	}
	values, all := r.dynamicValues(arg, isSlice)
	if !all {
		for method := range iface.Methods() {
			r.anyImplementation(method)
		}
		for _, name := range optional {
			r.anyNamed(name)
		}
	}
	for _, value := range values {
		if isStandardOutput(value) && iface.NumMethods() > 0 {
			r.does |= Prints
			continue
		}
		for _, method := range matching(r.program.methods(value.Type()), methodNames(t)) {
			r.method(method)
		}
		r.optionalMethods(value.Type(), optional)
	}
}

// optionalMethods accounts for methods that reflection may find in a value of type t.
func (r *resolver) optionalMethods(t types.Type, names []string) {
	if len(names) == 0 || isFile(t) { // the optional methods of a file only move its bytes
		return
	}
	for part := range within(t, true) {
		for _, name := range names {
			if types.IsInterface(part) {
				r.anyNamed(name)
				continue
			}
			for _, method := range matching(r.program.methods(part), []string{name}) {
				r.method(method)
			}
		}
	}
}

// isFile reports whether t is *os.File.
func isFile(t types.Type) bool { return t != pointee(t) && isNamed(pointee(t), "os.File") }

// streams accounts for the readers and writers within a value such as a *bufio.Scanner.
func (r *resolver) streams(t types.Type) {
	if !r.program.holdsCode(t) {
		return
	}
	for part := range within(t, false) {
		for _, name := range methodNames(part) {
			if name == "Read" || name == "Write" {
				r.anyNamed(name)
			}
		}
	}
}
