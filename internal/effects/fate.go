package effects

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ssa"
)

// A Fate is what may become of an object: the memory that a pointer, slice, map
// or string refers to. Each string names the first function at fault, and is
// empty if there is none.
type Fate struct {
	Kept     string // stores a reference that may outlive the function which has the object
	Unseen   string // is given a reference, and its code is not known
	Written  string // changes the object
	Returned bool   // the function returns a reference
	Compared bool   // a reference is compared with something other than nil, or is a map's key
	// Heap says that the compiler is likely to allocate the object on the heap,
	// which it also does for one that is only lent to an interface's method or to fmt.
	Heap bool
}

// Outlives reports whether a reference is known to survive the function.
func (f Fate) Outlives() bool { return f.Kept != "" || f.Returned }

// A Use is one place where a variable's object is used, and what comes of that use.
type Use struct {
	Pos token.Pos // near the use: within its statement, as a rule
	Fate
}

// Merge returns what comes of all the uses together.
func Merge(uses []Use) Fate {
	var all Fate
	for _, use := range uses {
		note(&all.Kept, use.Kept)
		note(&all.Unseen, use.Unseen)
		note(&all.Written, use.Written)
		all.Returned, all.Compared, all.Heap = all.Returned || use.Returned, all.Compared || use.Compared, all.Heap || use.Heap
	}
	return all
}

// FateOf follows the object that a call or a composite literal yields.
// With deep, all that the object leads to counts as part of it.
func (p *Package) FateOf(e ast.Expr, deep bool) Fate {
	if deep {
		return Merge(p.usesOfResult(e, anywhere))
	}
	return Merge(p.UsesOf(e))
}

// UsesOf follows each use of the object that a call or a composite literal
// yields. Of a call's several results, that is the first.
func (p *Package) UsesOf(e ast.Expr) []Use { return p.usesOfResult(e, "") }

func (p *Package) usesOfResult(e ast.Expr, r route) (uses []Use) {
	defer p.lock()()
	var pos token.Pos
	switch e := ast.Unparen(e).(type) {
	case *ast.CallExpr:
		pos = e.Lparen
	case *ast.CompositeLit:
		pos = e.Lbrace
	}
	sites := p.between(pos, pos+1)
	for _, s := range sites {
		if v, ok := s.instr.(ssa.Value); ok {
			uses = append(uses, p.usesOf(v, r)...)
		}
	}
	if len(sites) == 0 { // it is of another form, or can never run
		return []Use{{e.Pos(), Fate{Kept: types.ExprString(e), Heap: true}}}
	}
	return uses
}

// UsesOfAddress follows each use of the storage of a local variable whose address is taken.
func (p *Package) UsesOfAddress(v *types.Var) []Use {
	defer p.lock()()
	var uses []Use
	for _, s := range p.between(v.Pos(), v.Pos()+1) {
		if alloc, ok := s.instr.(*ssa.Alloc); ok {
			uses = append(uses, p.usesOf(alloc, "")...)
		}
	}
	return uses
}

// UsesOfParameter follows each use of the object that a declared function is passed.
func (p *Package) UsesOfParameter(fn *types.Func, v *types.Var) []Use {
	defer p.lock()()
	p.prepare()
	if body := p.program.body(fn); body != nil {
		if i := slices.IndexFunc(body.Params, func(param *ssa.Parameter) bool { return param.Object() == v }); i >= 0 {
			return p.usesOf(body.Params[i], "")
		}
	}
	return nil
}

func (p *Package) usesOf(v ssa.Value, r route) []Use {
	if !mayRefer(v.Type(), r) {
		return nil
	}
	var uses []Use
	for _, instr := range *v.Referrers() {
		if part, ok := instr.(*ssa.Extract); ok {
			if part.Index == 0 {
				uses = append(uses, p.usesOf(part, r)...)
			}
			continue
		}
		f := p.newFollower(v.Parent())
		f.use(instr, v, r)
		uses = append(uses, Use{near(instr), f.Fate})
	}
	return uses
}

// near returns the position of an instruction, or for an implicit one that of the next in its block.
func near(instr ssa.Instruction) token.Pos {
	if closure, ok := instr.(*ssa.MakeClosure); ok && closure.Fn.(*ssa.Function).Parent() != nil {
		return closure.Fn.Pos()
	}
	list := instr.Block().Instrs
	for _, next := range list[slices.Index(list, instr):] {
		if pos := position(next); pos.IsValid() {
			return pos
		}
	}
	return token.NoPos
}

// A route leads from a value to the object that is followed, one step to a
// rune. It is empty if the value points into the object.
type route string

const (
	deref    = "*" // through a pointer, or to an element of a slice or map
	captured = "f" // to a variable of a closure, whose body is followed apart
	anywhere = "?" // by any number of steps, or none; always the last

	maxRoute  = 8    // steps; a longer route is that of a recursive structure
	maxFollow = 2000 // values, so that a large package takes linear time
)

// field is the step to a struct's field. Its rune is unlike those above.
func field(i int) route { return route(rune('À' + i)) }

// after returns what is left of r once a step is taken. The result is false if the step leads elsewhere.
func (r route) after(step route) (route, bool) {
	if r == anywhere {
		return r, true
	}
	if len(r) < len(step) || r[:len(step)] != step {
		return "", false
	}
	return r[len(step):], true
}

// direct reports whether the value may point into the object itself.
func (r route) direct() bool { return r == "" || r == anywhere }

type tracked struct {
	value ssa.Value
	route route
}

// A follower follows an object forwards, without regard to the order of instructions.
type follower struct {
	*Package
	Fate
	home    *ssa.Function
	seen    map[tracked]bool
	boxed   []types.Type                            // what it has put in interfaces
	holders bool                                    // some of those only lead to the object
	invokes []invocation                            // of methods of those interfaces
	calls   map[*ssa.Function][]ssa.CallInstruction // by which each callee was entered
	results map[*ssa.Function][]result
}

// A result is a value on a route that a callee returns.
type result struct {
	index int
	route route
}

type invocation struct {
	call  ssa.CallInstruction
	route route
}

func (p *Package) newFollower(home *ssa.Function) *follower {
	return &follower{
		Package: p, home: home, seen: map[tracked]bool{},
		calls: map[*ssa.Function][]ssa.CallInstruction{}, results: map[*ssa.Function][]result{},
	}
}

func (f *follower) keep(instr ssa.Instruction) {
	note(&f.Kept, nameOf(instr))
	f.Heap = true
}

func (f *follower) track(v ssa.Value, r route) {
	if f.seen[tracked{v, r}] || v.Referrers() == nil || !mayRefer(v.Type(), r) {
		return
	}
	f.seen[tracked{v, r}] = true
	for _, instr := range *v.Referrers() {
		if len(f.seen) > maxFollow || len([]rune(r)) > maxRoute {
			f.keep(instr)
			return
		}
		f.use(instr, v, r)
	}
}

// mayRefer reports whether a value of type t can be on a route. A string that
// is merely loaded from the object shares nothing that can change.
func mayRefer(t types.Type, r route) bool {
	if tuple, ok := t.(*types.Tuple); ok {
		return slices.ContainsFunc(parts(tuple, false), func(part types.Type) bool { return mayRefer(part, r) })
	}
	return AnyPart(t, func(part types.Type) bool {
		switch part := part.Underlying().(type) {
		case *types.Array, *types.Struct:
			return false
		case *types.Basic:
			return part.Kind() == types.UnsafePointer || part.Kind() == types.String && r != anywhere
		}
		return r != anywhere || !isNamed(part, "reflect.Type")
	})
}

// step tracks the result of an instruction that takes one step from a value on route r.
func (f *follower) step(result ssa.Value, r, step route) {
	if rest, ok := r.after(step); ok {
		f.track(result, rest)
	}
}

func (f *follower) use(instr ssa.Instruction, v ssa.Value, r route) {
	switch instr := instr.(type) {
	case *ssa.Phi, *ssa.ChangeType, *ssa.ChangeInterface, *ssa.TypeAssert, *ssa.Slice, *ssa.IndexAddr,
		*ssa.Index, *ssa.Extract, *ssa.SliceToArrayPointer, *ssa.Range, *ssa.MultiConvert:
		f.track(instr.(ssa.Value), r)
	case *ssa.Convert:
		// Other conversions copy.
		if basic, ok := instr.Type().Underlying().(*types.Basic); ok && basic.Kind() == types.UnsafePointer {
			f.keep(instr)
		}
	case *ssa.MakeInterface:
		f.box(instr, r)
	case *ssa.Field:
		f.step(instr, r, field(instr.Field))
	case *ssa.FieldAddr:
		if r.direct() {
			f.track(instr, r)
		} else if rest, ok := r.after(deref + field(instr.Field)); ok {
			f.track(instr, deref+rest)
		} else if r == deref+anywhere {
			f.track(instr, r)
		}
	case *ssa.UnOp, *ssa.Next:
		f.step(instr.(ssa.Value), r, deref)
	case *ssa.Lookup:
		f.Compared = f.Compared || instr.Index == v && isPointer(v.Type())
		if instr.X == v {
			f.step(instr, r, deref)
		}
	case *ssa.BinOp:
		f.Compared = f.Compared || isPointer(v.Type()) && r.direct() && !isConstant(instr.X) && !isConstant(instr.Y)
	case *ssa.Store:
		f.access(instr, instr.Addr, v, r, instr.Val == v)
	case *ssa.MapUpdate:
		f.Compared = f.Compared || instr.Key == v && isPointer(v.Type())
		f.access(instr, instr.Map, v, r, instr.Key == v || instr.Value == v)
	case *ssa.MakeClosure:
		f.capture(instr, v, r)
	case *ssa.Return:
		f.returns(instr, v, r)
	case *ssa.Call:
		f.call(instr, v, r)
	case *ssa.Defer:
		f.call(instr, v, r)
	case *ssa.DebugRef:
	default: // go, send, select and panic
		f.keep(instr)
	}
}

func isPointer(t types.Type) bool { return pointee(t) != t || types.IsInterface(t) }

// access accounts for a write to an address, where v is the address, or with stored the value.
func (f *follower) access(instr ssa.Instruction, address, v ssa.Value, r route, stored bool) {
	if address == v && r.direct() {
		note(&f.Written, nameOf(instr))
	}
	if stored {
		f.store(instr, address, r)
	}
}

// store follows a value on route r into the memory at an address. Only memory
// that the same function makes can be followed further.
func (f *follower) store(instr ssa.Instruction, address ssa.Value, r route) {
	switch a := address.(type) {
	case *ssa.FieldAddr:
		f.store(instr, a.X, field(a.Field)+r)
	case *ssa.IndexAddr:
		f.store(instr, a.X, r)
	case *ssa.Slice:
		f.store(instr, a.X, r)
	case *ssa.MakeInterface:
		f.store(instr, a.X, r)
	case *ssa.Alloc:
		f.track(a, deref+r)
	case *ssa.MakeSlice, *ssa.MakeMap:
		f.Heap = true
		f.track(a, deref+r)
	case *ssa.Const:
	default:
		f.keep(instr)
	}
}

func (f *follower) capture(closure *ssa.MakeClosure, v ssa.Value, r route) {
	for i, binding := range closure.Bindings {
		if binding == v {
			f.track(closure.Fn.(*ssa.Function).FreeVars[i], r)
		}
	}
	f.track(closure, captured)
}

func (f *follower) returns(ret *ssa.Return, v ssa.Value, r route) {
	fn := ret.Parent()
	switch {
	case fn == f.home:
		f.Returned = true
	case len(f.calls[fn]) == 0: // a closure, whose callers are not known
		f.keep(ret)
	}
	for i, value := range ret.Results {
		if returned := (result{i, r}); value == v && !slices.Contains(f.results[fn], returned) {
			f.results[fn] = append(f.results[fn], returned)
			for _, call := range f.calls[fn] {
				f.receive(call, returned)
			}
		}
	}
}

func (f *follower) receive(instr ssa.CallInstruction, r result) {
	call, ok := instr.(*ssa.Call)
	if !ok {
		return
	}
	if call.Call.Signature().Results().Len() == 1 {
		f.track(call, r.route)
		return
	}
	for _, use := range *call.Referrers() {
		if part, ok := use.(*ssa.Extract); ok && part.Index == r.index {
			f.track(part, r.route)
		}
	}
}
