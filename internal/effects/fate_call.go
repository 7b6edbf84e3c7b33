package effects

import (
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// This file follows an object into the calls that it is passed to.

func (f *follower) call(instr ssa.CallInstruction, v ssa.Value, r route) {
	call := instr.Common()
	if call.IsInvoke() && call.Value == v {
		f.Heap = true
		f.invokes = append(f.invokes, invocation{instr, r})
		f.dispatch(invocation{instr, r}, f.boxed)
	}
	for i, arg := range call.Args {
		switch callee := generic(call.StaticCallee()); {
		case arg != v:
		case builtinName(call) != "":
			f.builtin(instr, i, r)
		case callee != nil:
			f.pass(instr, callee, i, r)
		case call.IsInvoke():
			f.passToMethod(instr, i, r)
		default:
			f.passToValue(instr, i, r)
		}
	}
}

// box follows the object into an interface, and into the methods that are called on that.
func (f *follower) box(instr *ssa.MakeInterface, r route) {
	if t := instr.X.Type(); !slices.Contains(f.boxed, t) {
		f.boxed = append(f.boxed, t)
		for _, earlier := range f.invokes {
			f.dispatch(earlier, []types.Type{t})
		}
	}
	f.holders = f.holders || r != ""
	// The table does not follow errors, which fmt.Errorf and errors.Join keep.
	if types.Implements(instr.X.Type(), types.Universe.Lookup("error").Type().Underlying().(*types.Interface)) {
		f.keep(instr)
	}
	f.track(instr, r)
}

// dispatch follows a receiver into the methods of the types that it may have.
// If a function of the standard library made the interface, so it did the method.
func (f *follower) dispatch(inv invocation, candidates []types.Type) {
	method := inv.call.Common().Method
	if inv.route != "" || len(f.boxed) == 0 {
		if method.Pkg() != nil && !inTable(method.Pkg().Path()) {
			f.unseen(inv.call)
		} else if inv.route.direct() && !isNamed(inv.call.Common().Value.Type(), "error") {
			note(&f.Written, method.Name())
		}
	}
	for _, t := range candidates {
		for _, concrete := range matching(f.program.methods(t), []string{method.Name()}) {
			f.passToDeclared(inv.call, concrete, 0, inv.route)
		}
	}
}

func (f *follower) unseen(instr ssa.Instruction) {
	note(&f.Unseen, nameOf(instr))
	f.Heap = true
}

// lendToUnseen takes a result of an argument's own type for that argument, as in h.Sum(buf).
func (f *follower) lendToUnseen(instr ssa.CallInstruction, arg types.Type, r route) {
	f.unseen(instr)
	for j, t := range parts(instr.Common().Signature().Results(), false) {
		if _, isSlice := t.Underlying().(*types.Slice); isSlice && types.Identical(t, arg) {
			f.receive(instr, result{j, r})
		}
	}
}

// passToDeclared follows an argument into a method that is reached through an
// interface, where the receiver may be embedded in what was boxed.
func (f *follower) passToDeclared(instr ssa.CallInstruction, method *types.Func, i int, r route) {
	if i == 0 && r != "" {
		r = anywhere
	}
	if fn := f.program.ssa.FuncValue(method); fn != nil {
		f.pass(instr, fn, i, r)
	} else {
		f.unseen(instr)
	}
}

// pass follows an argument into parameter i of callee, counting any receiver.
func (f *follower) pass(instr ssa.CallInstruction, callee *ssa.Function, i int, r route) {
	if callee.Blocks == nil {
		f.passToLibrary(instr, f.program.behaviourOf(callee), i, r)
		return
	}
	if !slices.Contains(f.calls[callee], instr) {
		f.calls[callee] = append(f.calls[callee], instr)
		for _, returned := range f.results[callee] {
			f.receive(instr, returned)
		}
	}
	f.track(callee.Params[i], r)
}

// passToMethod follows argument i into a method of some other interface value.
func (f *follower) passToMethod(instr ssa.CallInstruction, i int, r route) {
	call := instr.Common()
	f.Heap = true
	resolved := resolver{Package: f.Package}
	values, all := resolved.dynamicValues(call.Value, false)
	for _, value := range values {
		for _, method := range matching(f.program.methods(value.Type()), []string{call.Method.Name()}) {
			f.passToDeclared(instr, method, i+1, r)
		}
	}
	if all {
		return
	}
	// The contracts of io.Reader and io.Writer forbid keeping the bytes. The methods in view are checked.
	name := call.Method.Name()
	if name != "Read" && name != "Write" || !takesBytes(call.Signature()) {
		f.lendToUnseen(instr, call.Args[i].Type(), r)
		// If one such method is a setter, nobody can assume that the others only borrow.
		if slices.ContainsFunc(f.byName[name], func(method *ssa.Function) bool { return sets(method, call.Signature(), i) }) {
			f.keep(instr)
		}
		return
	}
	for _, method := range f.byName[name] {
		if takesBytes(method.Signature) {
			f.pass(instr, method, i+1, r)
		}
	}
	switch {
	case f.foreign.Keeps[name]:
		f.keep(instr)
	case name == "Read":
		note(&f.Written, name)
	}
}

// sets reports whether a method has a signature, and stores its argument i in its receiver.
func sets(method *ssa.Function, signature *types.Signature, i int) bool {
	if method.Blocks == nil || method.Signature.Recv() == nil || !types.Identical(method.Signature, signature) {
		return false
	}
	return slices.ContainsFunc(*method.Params[i+1].Referrers(), func(instr ssa.Instruction) bool {
		store, ok := instr.(*ssa.Store)
		if !ok {
			return false
		}
		field, ok := store.Addr.(*ssa.FieldAddr)
		return store.Addr == method.Params[0] || ok && field.X == method.Params[0]
	})
}

// passToValue follows argument i into the functions that a function value may be.
func (f *follower) passToValue(instr ssa.CallInstruction, i int, r route) {
	f.Heap = true
	t := f.newTrace(nil)
	t.value(instr.Common().Value)
	if t.open {
		f.unseen(instr)
	}
	for _, source := range t.sources {
		if closure, ok := source.(*ssa.MakeClosure); ok {
			source = closure.Fn
		}
		if fn, ok := source.(*ssa.Function); ok {
			f.pass(instr, generic(fn), i, r)
		} else {
			f.unseen(instr)
		}
	}
}

func (f *follower) builtin(instr ssa.CallInstruction, i int, r route) {
	call := instr.Common()
	name, result := builtinName(call), instr.Value()
	switch name {
	case "len", "cap", "print", "println":
		return
	case "append", "copy", "clear", "delete":
	default: // such as unsafe.String
		f.keep(instr)
		return
	}
	if i == 0 {
		if r.direct() {
			note(&f.Written, nameOf(instr))
		}
		if name == "append" && result != nil {
			f.track(result, r)
		}
		return
	}
	// The elements of the source are copied, with the references in them.
	rest, ok := r.after(deref)
	elems := parts(call.Args[0].Type(), false)
	if !ok || name == "delete" || len(elems) == 1 && !mayRefer(elems[0], rest) {
		return
	}
	if f.Heap = true; name == "append" && result != nil {
		f.track(result, deref+rest)
	}
	f.appendTo(instr, call.Args[0], rest, map[ssa.Value]bool{})
}

// appendTo is like store, for a slice that a loop may have appended to before.
func (f *follower) appendTo(instr ssa.Instruction, slice ssa.Value, r route, seen map[ssa.Value]bool) {
	if seen[slice] {
		return
	}
	seen[slice] = true
	if phi, ok := slice.(*ssa.Phi); ok {
		for _, edge := range phi.Edges {
			f.appendTo(instr, edge, r, seen)
		}
	} else if call, ok := slice.(*ssa.Call); ok && builtinName(&call.Call) == "append" {
		f.track(call, deref+r)
		f.appendTo(instr, call.Call.Args[0], r, seen)
	} else {
		f.store(instr, slice, r)
	}
}

// passToLibrary follows argument i into a function that is known only from the table.
func (f *follower) passToLibrary(instr ssa.CallInstruction, b Behaviour, i int, r route) {
	args := arguments(instr.Common())
	if b.Does&Unknown != 0 {
		f.lendToUnseen(instr, args[i].Type(), r)
		return
	}
	if holdsInterfaces(args[i].Type()) {
		f.Heap = true
		f.lendToLibrary(instr, append(methodNames(args[i].Type()), b.Calls...))
	}
	if b.Writes(i) && r != captured {
		note(&f.Written, nameOf(instr))
	}
	// runtime.SetFinalizer(x, …), expvar.Publish(name, x)
	if b.Does&Spawns != 0 || b.Keeps(i) && b.Does&(System|Ambient|Prints) != 0 {
		f.keep(instr)
	}
	for j, other := range args {
		if j != i && b.Keeps(i) && b.Writes(j) && canHoldReferences(other.Type()) {
			f.store(instr, other, anywhere)
		}
	}
	for j, t := range parts(instr.Common().Signature().Results(), false) {
		if !b.Shares(i) || isNamed(t, "error") {
			continue
		}
		// strings.TrimSpace(s) is a part of s, but buf.String() is a copy.
		if r == "" && types.Identical(t, args[i].Type()) {
			f.receive(instr, result{j, r})
		} else {
			f.receive(instr, result{j, anywhere})
		}
	}
}

// lendToLibrary follows the object into those of its own methods that a library function may call.
func (f *follower) lendToLibrary(instr ssa.CallInstruction, names []string) {
	for _, t := range f.boxed {
		for _, name := range names {
			for _, method := range matching(f.program.methods(t), []string{name}) {
				if body := f.program.body(method); body != nil {
					f.track(body.Params[0], map[bool]route{true: anywhere}[f.holders])
				} else if lookup(method).Does&Unknown != 0 {
					f.unseen(instr)
				}
			}
		}
	}
}

// holdsInterfaces reports whether t is an interface, or a slice of them such as fmt takes.
func holdsInterfaces(t types.Type) bool {
	if slice, ok := t.Underlying().(*types.Slice); ok {
		t = slice.Elem()
	}
	_, generic := types.Unalias(t).(*types.TypeParam)
	return types.IsInterface(t) && !generic
}

// canHoldReferences reports whether a reference can be stored in what a value of type t leads to.
func canHoldReferences(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Slice, *types.Pointer, *types.Map:
		return slices.ContainsFunc(parts(t, false), func(part types.Type) bool { return mayRefer(part, anywhere) })
	case *types.Signature:
		return false
	}
	return mayRefer(t, anywhere)
}
