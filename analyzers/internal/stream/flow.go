package stream

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/index"
)

// maxNesting limits structs within structs, and so ends the trace of a list.
const maxNesting = 3

// flow follows value from the expression at c to wherever it goes next.
func (t *Trace) flow(c inspector.Cursor, value *Value) Effect {
	if t.Failed {
		return 0
	}
	if loop := index.Loop(c); loop.Valid() && !loop.Contains(t.origin) {
		t.Repeated = true
	}
	if value.isFile() {
		t.fit(t.TypeOf(c))
	} else if value.foreign != nil && types.IsInterface(t.TypeOf(c)) {
		return t.fail()
	}
	parent := c.Parent()
	switch c.ParentEdgeKind() {
	case edge.ParenExpr_X:
		return t.flow(parent, value)
	case edge.UnaryExpr_X, edge.StarExpr_X:
		if value.field != nil {
			return t.flow(parent, value)
		}
	case edge.SelectorExpr_X:
		return t.selector(parent, value)
	case edge.CallExpr_Args:
		return t.argument(c, value)
	case edge.CallExpr_Fun:
		if value.closure.Valid() {
			return t.enter(parent, value.closure, nil, nil)
		}
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		if target, ok := index.Target(c, 0); ok {
			return t.store(target, value)
		}
	case edge.KeyValueExpr_Value, edge.CompositeLit_Elts:
		literal := parent
		if c.ParentEdgeKind() == edge.KeyValueExpr_Value {
			literal = parent.Parent()
		}
		if holder, ok := t.hold(t.FieldSet(c), t.TypeOf(literal), value); ok {
			return t.flow(literal, holder)
		}
	case edge.ReturnStmt_Results:
		return t.returned(index.Func(c), result{c.ParentEdgeIndex(), value})
	case edge.BinaryExpr_X:
		// A nil *os.File would not be nil in an interface.
		if t.Info.Types[parent.Node().(*ast.BinaryExpr).Y].IsNil() && !IsFile(t.TypeOf(c)) {
			return 0
		}
	case edge.AssignStmt_Lhs:
		return 0
	}
	return t.fail()
}

// fit checks that a buffer could stand in for the file in a place of type place.
func (t *Trace) fit(place types.Type) {
	iface, ok := place.Underlying().(*types.Interface)
	if !ok {
		return
	}
	if _, generic := types.Unalias(place).(*types.TypeParam); generic {
		t.fail()
	}
	for method := range iface.Methods() {
		switch name := method.Name(); {
		case name == "Close":
			t.Effect |= Closes
		case name != "Read" && t.dir == Reading, name != "Write" && t.dir == Writing:
			t.fail()
		}
	}
}

// store follows value into the variable or field at target.
func (t *Trace) store(target inspector.Cursor, value *Value) Effect {
	if index.IsBlank(target.Node().(ast.Expr)) {
		return 0
	}
	if sel, ok := target.Node().(*ast.SelectorExpr); ok {
		// The struct must be one that nothing else points to yet.
		d, declared := t.Declaration(t.Var(sel.X))
		if !declared || !t.fresh(d) {
			return t.fail()
		}
		holder, ok := t.hold(t.Var(sel.Sel), d.Var.Type(), value)
		if !ok {
			return t.fail()
		}
		return t.variable(d.Var, holder)
	}
	v := t.Var(target.Node())
	if !index.IsLocal(v) || v.Kind() == types.ResultVar {
		return t.fail()
	}
	if def, _ := t.Def(v); index.Func(def) != index.Func(target) {
		return t.fail()
	}
	return t.variable(v, value)
}

func (t *Trace) fresh(d index.Declaration) bool {
	if _, pointer := d.Var.Type().Underlying().(*types.Pointer); !pointer {
		return true
	}
	if !d.Value.Valid() || !t.Fixed(d.Var) {
		return false
	}
	if address, ok := d.Value.Node().(*ast.UnaryExpr); ok && address.Op == token.AND {
		_, literal := address.X.(*ast.CompositeLit)
		return literal
	}
	return t.Callee(d.Value.Node()) == "new"
}

// hold returns the value of a struct that has inner in a field.
func (t *Trace) hold(field *types.Var, holder types.Type, inner *Value) (*Value, bool) {
	if field == nil || !field.IsField() || field.Embedded() || field.Pkg() != t.Types || inner.depth() == maxNesting {
		return nil, false
	}
	field = field.Origin()
	if inner.isFile() && !t.fields[field] {
		t.fields[field] = true
		t.fit(field.Type())
		t.Slots = append(t.Slots, field)
		if IsFile(field.Type()) {
			// Its type will change, and that affects every struct of this kind.
			for _, use := range t.Program.Uses(field) {
				if use.ParentEdgeKind() == edge.SelectorExpr_Sel {
					t.flow(use.Parent(), inner)
				}
			}
		}
	}
	return &Value{field: field, inner: inner, holder: holder}, true
}

// variable follows value through every use of v.
func (t *Trace) variable(v *types.Var, value *Value) Effect {
	for _, carrier := range t.Carriers {
		if carrier.Var == v && carrier.Value.equal(value) {
			return carrier.effect
		}
	}
	carrier := &Carrier{Var: v, Value: value, effect: Moves} // the safe guess within a recursion
	t.Carriers = append(t.Carriers, carrier)
	if value.isFile() {
		t.fit(v.Type())
		t.Slots = append(t.Slots, v)
	}
	def, _ := t.Def(v)
	var effect Effect
	for _, use := range t.Program.Uses(v) {
		effect |= t.use(use, value, index.Func(def))
	}
	if t.UsedAfterClose(v) {
		t.fail()
	}
	carrier.effect = effect
	return effect
}

// use follows one use of a variable of the function home.
func (t *Trace) use(use inspector.Cursor, value *Value, home inspector.Cursor) Effect {
	effect := t.flow(use, value)
	t.Uses[use] |= effect
	for fn := index.Func(use); fn != home && effect&Moves != 0; fn = index.Func(fn) {
		// The closure holds the file too, and must not reach another goroutine.
		t.Repeated = true
		t.flow(fn, &Value{closure: fn})
	}
	return effect
}

// UsedAfterClose reports whether data may move through v after a use of v has
// closed the file. That fails on a file, but might succeed on a buffer.
func (t *Trace) UsedAfterClose(v *types.Var) bool {
	def, _ := t.Def(v)
	uses := t.Program.Uses(v)
	for i, closer := range uses {
		stmt := index.Stmt(closer)
		if t.Uses[closer]&Closes == 0 || Deferred(closer) {
			continue
		}
		// What may follow is the rest of the first block that does not end by returning or exiting.
		rest := index.Func(def)
		if last, _ := stmt.Parent().LastChild(); t.Leaves(last) && !index.Has(stmt.Parent(), (*ast.BranchStmt)(nil)) {
			rest = stmt.Parent()
		}
		loop := index.Loop(closer)
		again := loop.Valid() && rest.Contains(loop) && !loop.Contains(def)
		for j, use := range uses {
			follows := j > i && !index.Exclusive(closer, use) || again && loop.Contains(use)
			if t.Uses[use]&Moves != 0 && rest.Contains(use) && follows {
				return true
			}
		}
	}
	return false
}

// Deferred reports whether c lies within a defer statement.
func Deferred(c inspector.Cursor) bool {
	for range c.Enclosing((*ast.DeferStmt)(nil)) {
		return true
	}
	return false
}

// selector follows value into a field or a method.
func (t *Trace) selector(c inspector.Cursor, value *Value) Effect {
	sel := t.Info.Selections[c.Node().(*ast.SelectorExpr)]
	if sel.Kind() == types.FieldVal {
		if value.foreign != nil {
			return 0 // the file is in an unexported field
		}
		if value.field == nil {
			return t.fail()
		}
		if sel.Obj().(*types.Var).Origin() == value.field {
			return t.flow(c, value.inner)
		}
		return 0
	}
	if c.ParentEdgeKind() != edge.CallExpr_Fun || c.Parent().ParentEdgeKind() == edge.GoStmt_Call {
		return t.fail()
	}
	if value.isFile() {
		return t.method(c.Parent(), sel.Obj().Name())
	}
	if value.foreign != nil {
		return t.transfer(c.Parent(), *value.foreign)
	}
	return t.holderMethod(c.Parent(), value, sel.Obj().Name())
}

// holderMethod follows a struct into its method that call runs, perhaps through an interface.
func (t *Trace) holderMethod(call inspector.Cursor, value *Value, name string) Effect {
	if value.field == nil {
		return t.fail()
	}
	obj, path, _ := types.LookupFieldOrMethod(value.holder, true, t.Types, name)
	method, ok := obj.(*types.Func)
	if !ok {
		return t.fail()
	}
	if len(path) > 1 {
		return 0 // it belongs to an embedded field, which does not hold the file
	}
	fn, ok := t.Source(method, call.Node())
	if !ok {
		return t.fail()
	}
	return t.enter(call, fn, t.Signature(fn).Recv(), value)
}

// argument follows value into the function that it is passed to.
func (t *Trace) argument(arg inspector.Cursor, value *Value) Effect {
	call := arg.Parent()
	if _, ok := t.Conversion(call.Node().(ast.Expr)); ok && types.IsInterface(t.TypeOf(call)) {
		return t.flow(call, value)
	}
	if targets := t.Callees(call); targets != nil {
		var effect Effect
		for _, fn := range targets {
			param := t.Param(fn, arg)
			if param == nil {
				return t.fail()
			}
			effect |= t.enter(call, fn, param, value)
		}
		return effect
	}
	if index.Delayed(call) && t.dir == Reading || call.ParentEdgeKind() == edge.GoStmt_Call {
		return t.fail()
	}
	return t.foreign(arg, value)
}

// enter follows value into param, if any, of the function that call runs.
func (t *Trace) enter(call, fn inspector.Cursor, param *types.Var, value *Value) Effect {
	if call.ParentEdgeKind() == edge.GoStmt_Call {
		return t.fail()
	}
	if fn.Contains(call) {
		t.Repeated = true
	}
	effect := Moves // a closure is followed only if it moves data
	if !slices.Contains(t.Entered[fn], call) {
		t.Entered[fn] = append(t.Entered[fn], call)
		for _, r := range t.returns[fn] {
			t.received(call, r)
		}
	}
	if param != nil {
		effect = 0
		if _, named := t.Def(param); named {
			effect = t.variable(param, value)
		}
	}
	if len(t.returns[fn]) > 0 {
		effect |= Moves
	}
	return effect
}

// returned follows a result of fn to the calls that passed the file in, or to
// all of them if fn opened it.
func (t *Trace) returned(fn inspector.Cursor, r result) Effect {
	if IsFile(t.Signature(fn).Results().At(r.index).Type()) {
		return t.fail()
	}
	if slices.ContainsFunc(t.returns[fn], func(s result) bool { return s.index == r.index && s.value.equal(r.value) }) {
		return Moves
	}
	t.returns[fn] = append(t.returns[fn], r)
	if t.exporting && fn == index.Func(t.origin) {
		return t.export(fn, r)
	}
	calls := t.Entered[fn]
	if t.exporting && len(calls) == 0 {
		return t.fail()
	}
	if fn == index.Func(t.origin) || len(calls) == 0 {
		var all bool
		if calls, all = t.Callers(fn); !all {
			return t.fail()
		}
		t.Owners = append(t.Owners, calls...)
	}
	for _, call := range calls {
		t.received(call, r)
	}
	return Moves
}

func (t *Trace) received(call inspector.Cursor, r result) {
	tuple, several := t.TypeOf(call).(*types.Tuple)
	switch target, assigned := index.Target(call, r.index); {
	case call.ParentEdgeKind() == edge.ExprStmt_X:
	case assigned:
		t.store(target, r.value)
	case several && tuple.Len() > 1:
		t.fail()
	default:
		t.flow(call, r.value)
	}
}
