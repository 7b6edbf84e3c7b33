// Package alias works out who else can see the memory of a slice, map or array.
package alias

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/internal/effects"
)

// A Usage is the set of things done with a slice, map or array, callees included.
type Usage int

// The usages. None at all means that the elements are only read.
const (
	Escapes    Usage = 1 << iota // it is kept, or its capacity or nil-ness is seen
	Written                      // elements change
	Appended                     // its variable is assigned an append or a slice of itself
	Replaced                     // its variable is assigned something else
	Shared                       // a second slice refers to its array for a while
	Stretched                    // it is sliced with a bound that might pass its length
	Dispatched                   // it goes to an interface method, and so lives on the heap
)

// Of returns what is done with the value of the local variable v.
func Of(p *index.Package, v *types.Var) Usage {
	w := walker{p, v, map[*types.Var]bool{}}
	return w.variable(v)
}

// OfUse returns what one use of a local variable does with its value.
func OfUse(p *index.Package, use inspector.Cursor) Usage {
	v := p.Var(use.Node())
	return walker{p, v, map[*types.Var]bool{v: true}}.value(use)
}

// OfValue returns what is done with the value at c.
func OfValue(p *index.Package, c inspector.Cursor) Usage {
	w := walker{p, nil, map[*types.Var]bool{}}
	return w.value(c)
}

type walker struct {
	*index.Package
	root *types.Var
	seen map[*types.Var]bool
}

func (w walker) variable(v *types.Var) Usage {
	def, ok := w.Def(v)
	if w.seen[v] || !ok {
		return 0
	}
	w.seen[v] = true
	var usage Usage
	for _, use := range w.Uses(v) {
		usage |= w.value(use)
		for fn := index.Func(use); fn != index.Func(def); fn = index.Func(fn) {
			if fn.ParentEdgeKind() != edge.CallExpr_Args || !sorts(w.Callee(fn.Parent().Node())) || index.Delayed(fn.Parent()) {
				usage |= Escapes
			}
		}
	}
	return usage
}

func (w walker) value(c inspector.Cursor) Usage {
	c = index.Outer(c)
	parent := c.Parent()
	switch c.ParentEdgeKind() {
	case edge.IndexExpr_X:
		return map[index.Access]Usage{index.Assigned: Written, index.Modified: Written, index.Addressed: Escapes}[w.Access(parent)]
	case edge.SliceExpr_X:
		if w.withinLength(parent.Node().(*ast.SliceExpr)) {
			return w.value(parent)
		}
		return Stretched | w.value(parent)
	case edge.RangeStmt_X:
		if v := w.Var(c.Node()); v != nil && w.ChangedIn(v, parent.Node().Pos(), parent.Node().End()) {
			return Shared
		}
		return 0
	case edge.AssignStmt_Lhs:
		if v := w.Var(c.Node()); v == w.root && !reassigns(w.Package, parent, v) {
			return Replaced
		}
		return 0
	case edge.AssignStmt_Rhs, edge.ValueSpec_Values:
		return w.assigned(c)
	case edge.CallExpr_Args:
		if !index.Delayed(parent) {
			return w.argument(c)
		}
	}
	return Escapes
}

func (w walker) withinLength(e *ast.SliceExpr) bool {
	if e.High == nil || w.IsInt(e.High, 0) && !e.Slice3 {
		return true
	}
	high := ast.Unparen(e.High)
	if less, ok := high.(*ast.BinaryExpr); ok && less.Op == token.SUB {
		if n, ok := w.Int(less.Y); ok && n >= 0 {
			high = less.X
		}
	}
	return !e.Slice3 && w.Callee(high) == "len" && w.Same(ast.Unparen(high).(*ast.CallExpr).Args[0], e.X)
}

func (w walker) assigned(c inspector.Cursor) Usage {
	v := w.TargetVar(c)
	if !index.IsLocal(v) || types.IsInterface(index.Core(v.Type())) {
		return Escapes
	}
	if reassigns(w.Package, c.Parent(), v) {
		if v == w.root {
			return Appended
		}
		return 0
	}
	// The other variable must not outlive the block.
	if def, _ := w.Def(v); def.Parent() != c.Parent() {
		return Escapes
	}
	return Shared | w.variable(v)
}

// reassigns reports whether stmt gives v an append to itself or a slice of itself.
func reassigns(p *index.Package, stmt inspector.Cursor, v *types.Var) bool {
	assign, ok := stmt.Node().(*ast.AssignStmt)
	if !ok || len(assign.Lhs) != 1 || p.Var(assign.Lhs[0]) != v {
		return false
	}
	for e := assign.Rhs[0]; ; {
		switch n := ast.Unparen(e).(type) {
		case *ast.SliceExpr:
			e = n.X
		case *ast.CallExpr:
			if !Appends(p.Callee(n)) {
				return false
			}
			e = n.Args[0]
		default:
			return p.Var(n) == v
		}
	}
}

// Appends reports whether a standard function adds to the slice that is its first argument, and returns that.
func Appends(callee string) bool {
	return callee == "append" || callee == "slices.Insert" || callee == "unicode/utf8.AppendRune" ||
		strings.HasPrefix(callee, "strconv.Append") || strings.HasPrefix(callee, "fmt.Append")
}

func sorts(callee string) bool {
	return strings.HasPrefix(callee, "sort.Slice") || strings.HasPrefix(callee, "slices.Sort") ||
		callee == "sort.Ints" || callee == "sort.Strings" || callee == "sort.Float64s" || callee == "slices.Reverse"
}

func (w walker) argument(arg inspector.Cursor) Usage {
	call, first := arg.Parent(), arg.ParentEdgeIndex() == 0
	n := call.Node().(*ast.CallExpr)
	if _, ok := w.Conversion(n); ok {
		if index.Is(w.TypeOf(call), types.IsString) {
			return 0
		}
		return Escapes
	}
	switch name := w.Callee(n); {
	case Appends(name) && first:
		if v := w.TargetVar(call); v == w.root && v != nil && reassigns(w.Package, call.Parent(), v) {
			return w.value(call)
		}
		return Written | Shared | w.value(call)
	case name == "append" && n.Ellipsis.IsValid(), name == "copy" && !first, name == "len":
		return 0
	case name == "copy", name == "clear", name == "delete":
		return Written
	case name == "io.ReadFull":
		return Written | w.dispatched("Read")
	}
	if fn, ok := w.Called(call); ok {
		if param := w.Param(fn, arg); param != nil && !types.IsInterface(param.Type()) {
			return w.variable(param)
		}
		return Escapes
	}
	// The contracts of io.Reader and io.Writer forbid keeping the slice.
	if sel, ok := n.Fun.(*ast.SelectorExpr); ok && w.Info.Selections[sel] != nil && isIOMethod(w.Info.TypeOf(sel)) {
		switch sel.Sel.Name {
		case "Read":
			return Written | w.dispatched("Read")
		case "Write":
			return w.dispatched("Write")
		}
	}
	if usage, ok := w.standard(arg); ok {
		return usage
	}
	return Escapes
}

// dispatched checks that the Read or Write methods in sight keep the contract.
func (w walker) dispatched(method string) Usage {
	usage := Dispatched
	if w.Effects.ImportedKeeps(method) {
		usage |= Escapes
	}
	for _, fn := range w.Methods(method) {
		if sig := w.Signature(fn); isIOMethod(sig) {
			usage |= w.variable(sig.Params().At(0)) & (Escapes | Written)
		}
	}
	return usage
}

func isIOMethod(t types.Type) bool {
	sig, ok := t.(*types.Signature)
	return ok && sig.Params().Len() == 1 && sig.Results().Len() == 2 &&
		types.Identical(sig.Params().At(0).Type(), types.NewSlice(types.Typ[types.Byte]))
}

// standard looks an argument up in the table of the standard library. The result
// is false if the callee may keep the slice, or tell nil from empty.
func (w walker) standard(arg inspector.Cursor) (Usage, bool) {
	call := arg.Parent().Node().(*ast.CallExpr)
	fn := typeutil.StaticCallee(w.Info, call)
	if fn == nil || w.Callee(call) == "" {
		return 0, false
	}
	sig, i := w.Info.TypeOf(call.Fun).Underlying().(*types.Signature), arg.ParentEdgeIndex()
	// Reflection tells nil from empty: json.Marshal(s), fmt.Sprintf("%#v", s).
	packed := sig.Variadic() && i >= sig.Params().Len()-1 && !call.Ellipsis.IsValid()
	if packed || types.IsInterface(sig.Params().At(i).Type()) && !sorts(w.Callee(call)) {
		return 0, false
	}
	if fn.Signature().Recv() != nil {
		i++
	}
	behaviour := effects.Standard(fn)
	if behaviour.Keeps(i) {
		return 0, false
	}
	// bytes.TrimSpace(s)
	if behaviour.Shares(i) && slices.ContainsFunc(slices.Collect(sig.Results().Variables()), func(result *types.Var) bool {
		return !index.Flat(result.Type()) && index.TypeName(result.Type()) != "error"
	}) {
		return 0, false
	}
	if behaviour.Writes(i) {
		return Written, true
	}
	return 0, true
}
