package effects

import (
	"go/ast"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// MayWrite reports whether running n may change an element of some slice or
// array of elem that existed before. It goes by types.
func (p *Package) MayWrite(n ast.Node, elem types.Type) bool {
	defer p.lock()()
	return writeSearch{Package: p, code: n, target: elem}.run()
}

// MayAssign reports whether running n may change a variable or a field, other
// than by an assignment in n itself to a local variable of that name.
func (p *Package) MayAssign(n ast.Node, v *types.Var) bool {
	defer p.lock()()
	return writeSearch{Package: p, code: n, target: v.Type(), variable: v.Origin()}.run()
}

// Inputs lists memory that some code reads.
type Inputs struct {
	Variables []*types.Var // local and package-level ones, and fields
	Elements  []types.Type // of slices and arrays
	Maps      []types.Type
}

// MayChange reports whether running n may change any of the inputs, as [Package.MayWrite]
// and [Package.MayAssign] do. With onlySeen, code that cannot be seen is taken to change nothing.
func (p *Package) MayChange(n ast.Node, in Inputs, onlySeen bool) bool {
	defer p.lock()()
	var searches []writeSearch
	for _, v := range in.Variables {
		searches = append(searches, writeSearch{target: v.Type(), variable: v.Origin()})
	}
	for _, elem := range in.Elements {
		searches = append(searches, writeSearch{target: elem})
	}
	for _, m := range in.Maps {
		searches = append(searches, writeSearch{target: m, entries: true})
	}
	return slices.ContainsFunc(searches, func(w writeSearch) bool {
		w.Package, w.code, w.onlySeen = p, n, onlySeen
		return w.run()
	})
}

type writeSearch struct {
	*Package
	code     ast.Node
	target   types.Type
	variable *types.Var // if set, the search is for this and not for elements
	entries  bool       // the search is for the entries of maps of the target type
	onlySeen bool
	entered  map[*ssa.Function]bool
}

func (w writeSearch) run() bool {
	w.entered = map[*ssa.Function]bool{}
	return slices.ContainsFunc(w.between(w.code.Pos(), w.code.End()), func(s site) bool { return w.instruction(s.instr, false) })
}

func (w writeSearch) instruction(instr ssa.Instruction, inCallee bool) bool {
	r := w.runsOf(instr, inCallee)
	// Another goroutine may take its turn, or code may run that is not known.
	if r.does&(Spawns|Blocks|Syncs) != 0 || !w.onlySeen && (r.unseen || r.updates || r.does&(System|Unknown) != 0) {
		return true
	}
	switch instr := instr.(type) {
	case *ssa.MapUpdate:
		return w.entries && w.overlaps(instr.Map.Type())
	case *ssa.Store:
		return !w.entries && w.stores(instr.Addr, instr.Val.Type())
	case ssa.CallInstruction:
		if w.writesArguments(instr.Common()) {
			return true
		}
	}
	for _, fn := range r.functions {
		if w.entered[fn] {
			continue
		}
		w.entered[fn] = true
		for inner := range instructions(fn) {
			if w.instruction(inner, true) {
				return true
			}
		}
	}
	return false
}

// writesArguments reports whether a builtin or a standard function writes the target through an argument.
func (w writeSearch) writesArguments(call *ssa.CallCommon) bool {
	switch builtinName(call) {
	case "append", "copy", "clear", "delete":
		if w.entries {
			return w.overlaps(call.Args[0].Type())
		}
		return w.inContainer(call.Args[0].Type())
	}
	callee := generic(call.StaticCallee())
	if callee == nil || callee.Blocks != nil {
		return false
	}
	for i, arg := range call.Args {
		// Nothing else can see the bytes of a Builder as a slice.
		if !w.program.behaviourOf(callee).uses.Writes.has(i) || isNamed(pointee(arg.Type()), "strings.Builder") {
			continue
		}
		for part := range within(arg.Type(), false) {
			if types.IsInterface(part) || w.overlaps(part) {
				return true
			}
		}
	}
	return false
}

// stores reports whether storing a value of type t at an address may reach the target.
func (w writeSearch) stores(address ssa.Value, t types.Type) bool {
	if w.isNew(address) {
		return false
	}
	if w.variable == nil {
		return w.inElement(address)
	}
	if !holds(t, w.target) {
		return false
	}
	// Another variable or field of the same type is not this one.
	other, named := w.cellKey(address).(*types.Var)
	return !named || other == w.variable || !types.Identical(t, w.target)
}

// isNew reports whether an address lies in memory that the searched code allocates itself.
func (w writeSearch) isNew(address ssa.Value) bool {
	switch address := address.(type) {
	case *ssa.FieldAddr:
		return w.isNew(address.X)
	case *ssa.IndexAddr:
		return w.isNew(address.X)
	case *ssa.Alloc:
		inCode := w.code.Pos() <= address.Pos() && address.Pos() < w.code.End()
		return inCode || address.Comment == "varargs"
	}
	return false
}

// inElement reports whether an address may be that of an element, or overlap one.
func (w writeSearch) inElement(address ssa.Value) bool {
	switch address := address.(type) {
	case *ssa.FieldAddr:
		return w.inElement(address.X)
	case *ssa.IndexAddr:
		if pointee(address.X.Type()) != address.X.Type() { // an array, whose place decides
			return w.inElement(address.X)
		}
		return w.inContainer(address.X.Type())
	case *ssa.Alloc, *ssa.Global:
		// A variable is an element only if it holds an array of them.
		return holdsArrayOf(pointee(address.Type()), w.target)
	}
	return w.overlaps(pointee(address.Type()))
}

// inContainer reports whether the elements of a slice or a map may overlap the target.
func (w writeSearch) inContainer(container types.Type) bool {
	switch t := container.Underlying().(type) {
	case *types.Map:
		return false
	case *types.Slice:
		return holds(t.Elem(), w.target) || holdsArrayOf(w.target, t.Elem())
	}
	return true
}

func (w writeSearch) overlaps(t types.Type) bool { return holds(t, w.target) || holds(w.target, t) }

// holds reports whether a value of type outer may be, or have within it, one of type inner.
func holds(outer, inner types.Type) bool {
	return AnyPart(outer, func(part types.Type) bool {
		_, isParam := types.Unalias(part).(*types.TypeParam)
		return isParam || types.IdenticalIgnoreTags(part.Underlying(), inner.Underlying())
	})
}

func holdsArrayOf(outer, inner types.Type) bool {
	return AnyPart(outer, func(part types.Type) bool {
		array, ok := part.Underlying().(*types.Array)
		return ok && holds(array.Elem(), inner)
	})
}

// AnyPart reports whether match accepts t, or a field or array element within it.
func AnyPart(t types.Type, match func(types.Type) bool) bool {
	if match(t) {
		return true
	}
	switch t.Underlying().(type) {
	case *types.Array, *types.Struct:
		return slices.ContainsFunc(parts(t, false), func(part types.Type) bool { return AnyPart(part, match) })
	}
	return false
}
