package effects

import (
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A trace follows a value back, within one package, to the instructions that make it.
type trace struct {
	*Package
	sources []ssa.Value // functions, closures, conversions to an interface, allocations and calls of other packages
	open    bool        // it may also come from somewhere that cannot be seen

	stopAt *ssa.Function // whose parameters are not followed; may be nil
	seen   map[ssa.Value]bool
}

func (p *Package) newTrace(stopAt *ssa.Function) *trace {
	return &trace{Package: p, stopAt: stopAt, seen: map[ssa.Value]bool{}}
}

// maxTrace bounds the values that one trace visits, so that a large package takes linear time.
const maxTrace = 300

func (t *trace) value(v ssa.Value) {
	if t.seen[v] {
		return
	}
	if t.seen[v] = true; len(t.seen) > maxTrace {
		t.open = true
		return
	}
	if t.followsType(v.Type()) {
		return
	}
	switch v := v.(type) {
	case *ssa.Const:
	case *ssa.Function, *ssa.MakeClosure, *ssa.MakeInterface, *ssa.Alloc, *ssa.MakeMap:
		t.sources = append(t.sources, v)
	case *ssa.Phi, *ssa.ChangeType, *ssa.ChangeInterface:
		for _, operand := range operands(v.(ssa.Instruction)) {
			t.value(operand)
		}
	case *ssa.Parameter:
		t.parameter(v)
	case *ssa.Call:
		t.result(v, 0)
	case *ssa.Extract:
		t.component(v)
	case *ssa.Lookup:
		t.elements(v.X)
	case *ssa.Field:
		t.cell(fieldOf(v.X.Type(), v.Field))
	case *ssa.UnOp:
		t.load(v)
	default:
		t.open = true
	}
}

func (t *trace) component(v *ssa.Extract) {
	switch tuple := v.Tuple.(type) {
	case *ssa.Call:
		t.result(tuple, v.Index)
	case *ssa.Lookup:
		t.elements(tuple.X)
	default:
		t.open = true
	}
}

// followsType handles an interface type that a command declares. No other
// package can name it, so all its values are made by this package's conversions.
func (t *trace) followsType(typ types.Type) bool {
	named, ok := types.Unalias(typ).(*types.Named)
	if !ok || t.types.Name() != "main" || named.Obj().Pkg() != t.types || !types.IsInterface(named) || named.TypeArgs() != nil {
		return false
	}
	for _, boxed := range t.boxed {
		if types.Identical(boxed.Type(), named) && !slices.Contains(t.sources, ssa.Value(boxed)) {
			t.sources = append(t.sources, boxed)
		}
	}
	for _, cast := range t.casts {
		if assert, ok := cast.(*ssa.TypeAssert); ok && types.Identical(assert.AssertedType, named) {
			t.value(assert.X)
		} else if !ok && types.Identical(cast.Type(), named) {
			t.value(operands(cast.(ssa.Instruction))[0])
		}
	}
	return true
}

func (t *trace) parameter(v *ssa.Parameter) {
	fn := v.Parent()
	if fn == t.stopAt && isFunction(v.Type()) {
		return
	}
	calls, all := t.callsOf(fn)
	// A function that nothing here calls is called by a test, or on another platform.
	t.open = t.open || !all || len(calls) == 0 || t.exported(fn.Object())
	for _, call := range calls {
		t.value(call.Common().Args[slices.Index(fn.Params, v)])
	}
}

// exported reports whether other packages can name obj, which may be nil.
func (p *Package) exported(obj types.Object) bool {
	return obj != nil && (obj.Pkg() != p.types || obj.Exported() && p.types.Name() != "main")
}

// callsOf returns the package's calls of fn. The result is false if the package
// also uses it as a value, or may call it through an interface.
func (p *Package) callsOf(fn *ssa.Function) (calls []ssa.CallInstruction, all bool) {
	all = !p.dispatched(fn)
	for _, instr := range p.program.mentions[fn] {
		uses, value := []ssa.Instruction{instr}, ssa.Value(nil)
		if closure, ok := instr.(*ssa.MakeClosure); ok {
			uses, value = *closure.Referrers(), closure
		}
		for _, use := range uses {
			if _, debug := use.(*ssa.DebugRef); debug {
				continue
			}
			if takesValue(use, fn) || slices.Contains(use.(ssa.CallInstruction).Common().Args, value) {
				all = false
				continue
			}
			calls = append(calls, use.(ssa.CallInstruction))
		}
	}
	return calls, all
}

// dispatched reports whether fn is a method that may be called through an interface.
func (p *Package) dispatched(fn *ssa.Function) bool {
	if fn.Signature.Recv() == nil {
		return false
	}
	if len(p.program.dispatches().invokes[fn.Name()]) > 0 {
		return true
	}
	return token.IsExported(fn.Name()) && slices.ContainsFunc(p.boxed, func(boxed *ssa.MakeInterface) bool {
		return slices.Contains(p.program.methods(boxed.X.Type()), declared(fn))
	})
}

func (t *trace) result(call *ssa.Call, index int) {
	callee := generic(call.Call.StaticCallee())
	switch {
	case callee == nil:
		t.open = true
	case callee.Blocks == nil:
		t.sources = append(t.sources, call)
	default:
		for _, block := range callee.Blocks {
			if ret, ok := block.Instrs[len(block.Instrs)-1].(*ssa.Return); ok {
				t.stored(ret.Results[index])
			}
		}
	}
}

// stored follows a value that may have been put aside by an earlier call of
// stopAt, whose arguments are not those of the present call.
func (t *trace) stored(v ssa.Value) {
	stopAt := t.stopAt
	t.stopAt = nil
	if _, parameter := v.(*ssa.Parameter); parameter && v.Parent() == stopAt {
		t.parameter(v.(*ssa.Parameter))
	} else {
		t.value(v)
	}
	t.stopAt = stopAt
}

func (t *trace) load(v *ssa.UnOp) {
	if v.Op != token.MUL {
		t.open = true
	} else if element, ok := v.X.(*ssa.IndexAddr); ok {
		t.elements(element.X)
	} else {
		t.cell(t.cellKey(v.X))
	}
}

// A cell is a variable, or a field of all the structs that have it.
type cell struct {
	stores  []ssa.Value
	loads   []ssa.Value
	escapes bool // its address is used for more than those
}

// cellKey returns the key of the cell at an address, or nil for any other address.
func (p *Package) cellKey(address ssa.Value) any {
	switch address := address.(type) {
	case *ssa.Alloc:
		return address
	case *ssa.Global:
		return address.Object()
	case *ssa.FieldAddr:
		return fieldOf(pointee(address.X.Type()), address.Field)
	case *ssa.FreeVar:
		fn := address.Parent()
		if made := p.program.mentions[fn]; len(made) == 1 && fn.Parent() != nil {
			return p.cellKey(made[0].(*ssa.MakeClosure).Bindings[slices.Index(fn.FreeVars, address)])
		}
	}
	return nil
}

// fieldOf returns a field of a struct type, or nil if t is a type parameter.
func fieldOf(t types.Type, i int) any {
	if s, ok := t.Underlying().(*types.Struct); ok {
		return s.Field(i).Origin()
	}
	return nil
}

func (p *Package) cellAt(key any) *cell {
	if p.cells[key] == nil {
		obj, _ := key.(types.Object)
		p.cells[key] = &cell{escapes: key == nil || p.exported(obj)}
	}
	return p.cells[key]
}

// indexFlow records what an instruction does with cells and interfaces.
func (p *Package) indexFlow(instr ssa.Instruction) {
	switch instr := instr.(type) {
	case *ssa.MakeInterface:
		p.boxed = append(p.boxed, instr)
	case *ssa.TypeAssert, *ssa.ChangeInterface, *ssa.ChangeType:
		p.casts = append(p.casts, instr.(ssa.Value))
	case *ssa.DebugRef:
		return
	case *ssa.MakeClosure:
		if instr.Fn.(*ssa.Function).Parent() != nil {
			return // the literal's own uses of what it captures are indexed
		}
	case *ssa.Field:
		c := p.cellAt(fieldOf(instr.X.Type(), instr.Field))
		c.loads = append(c.loads, instr)
	}
	for _, operand := range operands(instr) {
		key := p.cellKey(operand)
		if key == nil {
			continue
		}
		c := p.cellAt(key)
		if store, ok := instr.(*ssa.Store); ok && store.Val != operand {
			c.stores = append(c.stores, store.Val)
		} else if load, ok := instr.(*ssa.UnOp); ok {
			c.loads = append(c.loads, load)
		} else {
			c.escapes = true
		}
	}
}

func (t *trace) cell(key any) {
	c := t.cellAt(key)
	t.open = t.open || c.escapes
	for _, v := range c.stores {
		t.stored(v)
	}
}

// elements follows the elements of a map or slice that is made by a literal, and then only read.
func (t *trace) elements(table ssa.Value) {
	if slice, ok := table.(*ssa.Slice); ok { // a literal, or the operands of a variadic call
		if array, ok := slice.X.(*ssa.Alloc); ok && array.Comment == "varargs" {
			t.entries(array, slice)
			return
		}
	}
	made := []ssa.Value{table}
	if load, ok := table.(*ssa.UnOp); ok && load.Op == token.MUL {
		c := t.cellAt(t.cellKey(load.X))
		t.open = t.open || c.escapes
		made = c.stores
		for _, load := range c.loads {
			t.entries(load, nil)
		}
	}
	for _, v := range made {
		switch v := v.(type) {
		case *ssa.Const:
		case *ssa.MakeMap:
			t.literal(v, v == table)
		case *ssa.Slice:
			_, fresh := v.X.(*ssa.Alloc)
			t.open = t.open || !fresh
			t.entries(v.X, v)
			t.literal(v, v == table)
		default:
			t.open = true
		}
	}
}

// literal follows the entries of a new table, which unless it is used in place is stored in just one cell.
func (t *trace) literal(table ssa.Value, inPlace bool) {
	var stored ssa.Instruction
	if i := slices.IndexFunc(*table.Referrers(), func(instr ssa.Instruction) bool { _, ok := instr.(*ssa.Store); return ok }); i >= 0 && !inPlace {
		stored = (*table.Referrers())[i]
	}
	t.entries(table, stored)
}

// entries follows what is put in a table through one value, whose uses other than except must only index it.
func (t *trace) entries(table ssa.Value, except ssa.Instruction) {
	if table.Referrers() == nil {
		t.open = true
		return
	}
	for _, use := range *table.Referrers() {
		switch use := use.(type) {
		case *ssa.Lookup, *ssa.Range, *ssa.DebugRef:
		case *ssa.MapUpdate:
			t.stored(use.Value)
		case *ssa.IndexAddr:
			for _, access := range *use.Referrers() {
				switch access := access.(type) {
				case *ssa.UnOp, *ssa.DebugRef:
				case *ssa.Store:
					t.stored(access.Val)
				default:
					t.open = true
				}
			}
		default:
			call, isCall := use.(*ssa.Call)
			t.open = t.open || use != except && (!isCall || builtinName(&call.Call) != "len")
		}
	}
}
