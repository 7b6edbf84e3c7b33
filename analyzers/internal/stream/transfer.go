package stream

import (
	"go/ast"
	"go/types"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/index"
)

// smallTransfer is the size up to which a 4 KiB buffer saves most system calls.
const smallTransfer = 1024

// method accounts for a call of one of the file's own methods.
func (t *Trace) method(call inspector.Cursor, name string) Effect {
	args := call.Node().(*ast.CallExpr).Args
	switch {
	case name == "Close":
		t.Effect |= Closes
		return Closes
	case name == "Name" || name == "Stat" && t.dir == Reading:
		t.Effect |= Inspects
		return Inspects
	case name == "Read" && t.dir == Reading:
		size := t.size(args[0], 0)
		return t.transfer(call, Traits{Small: size <= smallTransfer, Raw: []int64{size}})
	case name == "Write" && t.dir == Writing:
		return t.transfer(call, Traits{Small: t.size(args[0], 0) <= smallTransfer})
	case name == "WriteString" && t.dir == Writing:
		if t.Callee(call.Node()) == "(*os.File).WriteString" {
			t.WriteStrings = append(t.WriteStrings, call)
		}
		return t.transfer(call, Traits{Small: true})
	}
	return t.fail()
}

func (t *Trace) transfer(call inspector.Cursor, traits Traits) Effect {
	traits.Checked = traits.Checked || t.errorKept(call)
	t.Effect |= Moves
	t.add(traits)
	t.Transfers = append(t.Transfers, call)
	return Moves
}

// errorKept reports whether the last result of call is not thrown away.
func (t *Trace) errorKept(call inspector.Cursor) bool {
	last := 0
	if tuple, ok := t.TypeOf(call).(*types.Tuple); ok {
		last = tuple.Len() - 1
	}
	if call.ParentEdgeKind() == edge.ExprStmt_X || index.Delayed(call) {
		return false
	}
	target, ok := index.Target(call, last)
	return !ok || !index.IsBlank(target.Node().(ast.Expr))
}

// foreign follows value into a function of another package.
func (t *Trace) foreign(arg inspector.Cursor, value *Value) Effect {
	call := arg.Parent()
	traits, ok := t.standard(arg)
	if !ok {
		if fn := typeutil.StaticCallee(t.Info, call.Node().(*ast.CallExpr)); fn != nil && t.Callee(call.Node()) != "" {
			traits, ok = t.imported[fn.Origin()].Params[param{arg.ParentEdgeIndex(), t.dir}]
		}
	}
	switch {
	case !ok:
		return t.fail()
	case traits.Kept && value.isFile():
		t.received(call, result{0, &Value{foreign: &traits}})
		return Moves
	case traits.Kept:
		return t.fail()
	case value.isFile():
		return t.transfer(call, traits)
	case value.field == nil:
		return t.fail()
	}
	// The callee knows the struct only as an io.Reader or an io.Writer, but may
	// look for one of the optional methods.
	t.Repeated = t.Repeated || traits.Repeated
	var effect Effect
	for _, name := range []string{"Read", "ReadByte", "ReadRune", "UnreadRune", "WriteTo", "Write", "WriteString", "ReadFrom"} {
		if method, _, _ := types.LookupFieldOrMethod(value.holder, true, t.Types, name); method != nil {
			effect |= t.holderMethod(call, value, name)
		}
	}
	return effect
}

// standard describes what a function of the standard library does with the
// argument at arg. It lists only those that do not buffer it themselves.
func (t *Trace) standard(arg inspector.Cursor) (Traits, bool) {
	call := arg.Parent().Node().(*ast.CallExpr)
	name, first := t.Callee(call), arg.ParentEdgeIndex() == 0
	if t.dir == Writing {
		switch name {
		case "fmt.Fprint", "fmt.Fprintf", "fmt.Fprintln", "io.WriteString", "encoding/binary.Write", "io.CopyN":
			return Traits{Small: true}, first
		case "encoding/json.NewEncoder":
			return Traits{Small: true, Kept: true}, true
		case "io.Copy":
			return Traits{}, first
		}
		return Traits{}, false
	}
	switch name {
	case "io.ReadFull":
		size := t.size(call.Args[1], 0)
		return Traits{Small: size <= smallTransfer, Whole: []int64{size}}, first
	case "io.ReadAtLeast":
		return Traits{Small: true, Raw: []int64{0}}, first
	case "encoding/binary.Read":
		return Traits{Small: true, Whole: []int64{0}}, first
	case "encoding/binary.ReadUvarint", "encoding/binary.ReadVarint":
		return Traits{Small: true, Repeated: true}, first
	case "fmt.Fscan", "fmt.Fscanf", "fmt.Fscanln":
		return Traits{Small: true, Repeated: true, Scanned: true, Whole: []int64{1}}, first
	case "io.ReadAll", "io/ioutil.ReadAll":
		return Traits{}, first
	case "io.CopyN":
		return Traits{Whole: []int64{0}}, !first && types.ExprString(call.Args[0]) == "io.Discard"
	}
	return Traits{}, false
}

// size returns the length of a byte slice if it is always the same, or else 0.
func (t *Trace) size(e ast.Expr, depth int) int64 {
	const maxHops = 4
	if array, ok := t.Info.TypeOf(e).Underlying().(*types.Array); ok {
		return array.Len()
	}
	switch e := ast.Unparen(e).(type) {
	case *ast.SliceExpr:
		var low, high int64
		ok := true
		if e.Low != nil {
			low, ok = t.Int(e.Low)
		}
		if e.High == nil {
			high = t.size(e.X, depth)
		} else {
			high, _ = t.Int(e.High)
		}
		if ok && high > low {
			return high - low
		}
	case *ast.CompositeLit:
		for _, elt := range e.Elts {
			if _, keyed := elt.(*ast.KeyValueExpr); keyed {
				return 0
			}
		}
		return int64(len(e.Elts))
	case *ast.CallExpr:
		if t.Callee(e) == "make" {
			size, _ := t.Int(e.Args[1])
			return size
		}
	case *ast.SelectorExpr:
		return t.size(e.Sel, depth)
	case *ast.Ident:
		v := t.Var(e)
		if v == nil || depth == maxHops {
			return 0
		}
		values, all := t.Stores(v)
		if !all || len(values) == 0 {
			return 0
		}
		size := t.size(values[0], depth+1)
		for _, value := range values[1:] {
			if t.size(value, depth+1) != size {
				return 0
			}
		}
		return size
	}
	return 0
}
