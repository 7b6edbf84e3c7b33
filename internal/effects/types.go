package effects

import (
	"go/types"
	"iter"
	"slices"

	"golang.org/x/tools/go/types/typeutil"
)

// pointee returns what t points to, or t if it is no pointer.
func pointee(t types.Type) types.Type {
	if pointer, ok := t.Underlying().(*types.Pointer); ok {
		return pointer.Elem()
	}
	return t
}

// isNamed reports whether t is one of the named types, given as "path.Name" or "error".
func isNamed(t types.Type, names ...string) bool {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return false
	}
	name := named.Obj().Name()
	if pkg := named.Obj().Pkg(); pkg != nil {
		name = pkg.Path() + "." + name
	}
	return slices.Contains(names, name)
}

// refersToMemory reports whether a value of type t can lead to memory that may change.
func refersToMemory(t types.Type) bool {
	// These are shared freely because nothing changes them.
	if isNamed(pointee(t), "error", "reflect.Type", "time.Location", "regexp.Regexp") {
		return types.IsInterface(pointee(t)) && !types.IsInterface(t) // but a *error can be assigned through
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return t.Kind() == types.UnsafePointer
	case *types.Array:
		return refersToMemory(t.Elem())
	case *types.Struct, *types.Tuple:
		return slices.ContainsFunc(parts(t, false), refersToMemory)
	}
	return true
}

// parts returns the types that t is directly made of. With exportedOnly it
// leaves out the fields whose methods reflection cannot call.
func parts(t types.Type, exportedOnly bool) []types.Type {
	var list []types.Type
	switch t := t.Underlying().(type) {
	case *types.Map:
		return []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		return []types.Type{t.Elem()}
	case *types.Struct:
		for field := range t.Fields() {
			if !exportedOnly || field.Exported() || field.Embedded() {
				list = append(list, field.Type())
			}
		}
	case *types.Tuple:
		for v := range t.Variables() {
			list = append(list, v.Type())
		}
	}
	return list
}

// within yields t and all the types that it is made of, at any depth.
func within(t types.Type, exportedOnly bool) iter.Seq[types.Type] {
	return func(yield func(types.Type) bool) {
		// Named types end every cycle. The iterator types of ssa cannot be hashed.
		var seen typeutil.Map
		for queue := []types.Type{t}; len(queue) > 0; queue = queue[1:] {
			if named, ok := types.Unalias(queue[0]).(*types.Named); ok && seen.Set(named, true) != nil {
				continue
			}
			if !yield(queue[0]) {
				return
			}
			queue = append(queue, parts(queue[0], exportedOnly)...)
		}
	}
}

// HoldsCode reports whether a value of type t can lead to a function or to an interface's methods.
func HoldsCode(t types.Type) bool {
	for part := range within(t, false) {
		switch part := part.Underlying().(type) {
		case *types.Signature, *types.Interface:
			return true
		case *types.Basic:
			if part.Kind() == types.UnsafePointer { // as in atomic.Pointer
				return true
			}
		}
	}
	return false
}

// LeadsTo reports whether a value of type t can be, hold or refer to one of type target, other than in an interface.
func LeadsTo(t, target types.Type) bool {
	for part := range within(t, false) {
		if types.Identical(part, target) {
			return true
		}
	}
	return false
}

// holdsCode is [HoldsCode] with a cache.
func (p *Program) holdsCode(t types.Type) bool {
	holds, known := p.codeTypes[t]
	if !known {
		holds = HoldsCode(t)
		p.codeTypes[t] = holds
	}
	return holds
}

// methods returns the methods of t and of a pointer to it.
func (p *Program) methods(t types.Type) []*types.Func {
	list, known := p.methodSets[t]
	if !known {
		for _, selection := range typeutil.IntuitiveMethodSet(t, &p.ssa.MethodSets) {
			list = append(list, selection.Obj().(*types.Func).Origin())
		}
		p.methodSets[t] = list
	}
	return list
}

// methodNames returns the names of the methods of an interface type, or of a type parameter.
func methodNames(t types.Type) []string {
	var names []string
	if iface, ok := t.Underlying().(*types.Interface); ok {
		for method := range iface.Methods() {
			names = append(names, method.Name())
		}
	}
	return names
}

// matching returns the methods with the given names, or nothing unless all are
// there. Comparing names alone also suits generic types and interfaces.
func matching(methods []*types.Func, names []string) []*types.Func {
	var found []*types.Func
	for _, method := range methods {
		if slices.Contains(names, method.Name()) || method.Exported() && slices.Contains(names, anyMethod) {
			found = append(found, method)
		}
	}
	if len(found) < len(names) {
		return nil
	}
	return found
}

func isAbstract(method *types.Func) bool {
	recv := method.Signature().Recv()
	return recv != nil && types.IsInterface(recv.Type())
}

func isFunction(t types.Type) bool {
	_, ok := t.Underlying().(*types.Signature)
	return ok
}
