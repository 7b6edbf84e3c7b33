package analyzers

import (
	"fmt"
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/alias"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

// An appender is a function that is being given a buffer to append its result to.
type appender struct {
	*appendGroup
	fn      inspector.Cursor
	returns []inspector.Cursor
	acc     *types.Var // the accumulator: the variable in which it builds its result; may be nil

	name, dst string
	wrapped   bool
}

// analyse reports whether the function would work as well with earlier elements in its accumulator.
func (a *appender) analyse() bool {
	sig := a.Signature(a.fn)
	// A deferred call may change the result, and a goto hides what has been appended.
	if index.HasGoto(a.fn) || sig.Results().At(0).Name() != "" && index.Has(a.fn, (*ast.DeferStmt)(nil)) {
		return a.decline(obstacle.ControlFlow, functionName(a.fn))
	}
	a.returns = index.Jumps(index.Body(a.fn))
	for _, ret := range a.returns {
		v := sig.Results().At(0)
		if value, ok := ret.FirstChild(); ok {
			v = a.Var(a.appendBase(value.Node().(ast.Expr)))
		}
		if a.acc == nil && a.isAccumulator(v) {
			a.acc = v
		}
	}
	for _, ret := range a.returns {
		value, ok := ret.FirstChild()
		switch {
		case !ok && a.acc != sig.Results().At(0):
			return a.decline(obstacle.Use, sig.Results().At(0).Name())
		case !ok || a.returnsAccumulator(value) || a.isFailedReturn(ret):
		// b = append(b, '['); if empty { return []byte("null") }
		case a.hasBegun(ret):
			return a.decline(obstacle.Use, a.acc.Name())
		}
	}
	return true
}

// appendBase returns b if e is append(append(b, x), y) or the like, and otherwise e.
func (p *pass) appendBase(e ast.Expr) ast.Expr {
	for alias.Appends(p.Callee(e)) {
		e = ast.Unparen(e).(*ast.CallExpr).Args[0]
	}
	return e
}

func (a *appender) returnsAccumulator(value inspector.Cursor) bool {
	return a.acc != nil && a.Var(a.appendBase(value.Node().(ast.Expr))) == a.acc
}

// isFailedReturn reports whether ret is "return nil, err", with an error that is not nil.
func (a *appender) isFailedReturn(ret inspector.Cursor) bool {
	results := ret.Node().(*ast.ReturnStmt).Results
	return len(results) == 2 && a.Info.Types[results[0]].IsNil() && a.isFailure(ret.Child(results[1]), 0)
}

// hasBegun reports whether something may have been put in the accumulator when ret runs.
func (a *appender) hasBegun(ret inspector.Cursor) bool {
	if a.acc == nil {
		return false
	}
	if d, ok := a.Declaration(a.acc); ok && d.Value.Valid() && d.Stmt.Index() < ret.Index() && a.Callee(d.Value.Node()) != "make" {
		return true
	}
	return slices.ContainsFunc(a.Uses(a.acc), func(use inspector.Cursor) bool {
		loop := outermostLoop(ret)
		return storedTo(use) && (use.Index() < ret.Index() && !index.Exclusive(use, ret) || loop.Valid() && loop.Contains(use))
	})
}

// isAccumulator reports whether v starts with contents of its own, and is only appended to and returned.
func (a *appender) isAccumulator(v *types.Var) bool {
	if !index.IsLocal(v) || a.Captured(v) || !types.Identical(v.Type(), a.Signature(a.fn).Results().At(0).Type()) {
		return false
	}
	if v.Kind() != types.ResultVar {
		d, ok := a.Declaration(v)
		if !ok || d.Stmt.Parent() != index.Body(a.fn) || d.Value.Valid() && a.elementsOf(d.Value) == "" && !a.isRoom(d.Value) {
			return false
		}
		// As a parameter it is in scope from the start.
		if slices.ContainsFunc(a.Objects(a.fn.Node()), func(obj types.Object) bool { return obj != v && obj.Name() == v.Name() && obj.Parent() != nil }) {
			return false
		}
	}
	return !slices.ContainsFunc(a.Uses(v), func(use inspector.Cursor) bool {
		for use.ParentEdgeKind() == edge.CallExpr_Args && use.ParentEdgeIndex() == 0 && alias.Appends(a.Callee(use.Parent().Node())) && a.Callee(use.Parent().Node()) != "slices.Insert" {
			use = use.Parent()
		}
		assign, ok := use.Parent().Node().(*ast.AssignStmt)
		return !isReturn(use.Parent()) && (!ok || len(assign.Lhs) != 1 || a.Var(assign.Lhs[0]) != v || a.Var(a.appendBase(assign.Rhs[0])) != v)
	})
}

// isRoom reports whether c is an empty slice that is not nil.
func (a *appender) isRoom(c inspector.Cursor) bool {
	return a.emptyType(c.Node()) != nil || a.Callee(c.Node()) == "make" && a.IsInt(c.Unparen().Node().(*ast.CallExpr).Args[1], 0)
}

// elementsOf spells the arguments of an append that adds what a literal or a
// converted string holds, or returns "" if c is neither.
func (a *appender) elementsOf(c inspector.Cursor) string {
	if x, ok := a.Conversion(c.Node().(ast.Expr)); ok && index.TypeName(a.TypeOf(c)) == "[]byte" && index.Is(a.Info.TypeOf(x), types.IsString) {
		return a.fix.Text(x) + "..."
	}
	lit, ok := c.Node().(*ast.CompositeLit)
	if !ok {
		return ""
	}
	var elements []string
	for _, elt := range lit.Elts {
		switch elt := elt.(type) {
		case *ast.KeyValueExpr:
			return ""
		case *ast.CompositeLit:
			if elt.Type == nil {
				return ""
			}
		}
		elements = append(elements, a.fix.Text(elt))
	}
	return strings.Join(elements, ", ")
}

// makesLiterals reports whether some result is a literal or a converted string, which need not be allocated.
func (a *appender) makesLiterals() bool {
	return slices.ContainsFunc(a.returns, func(ret inspector.Cursor) bool {
		value, ok := ret.FirstChild()
		return ok && a.elementsOf(value) != ""
	})
}

// passesOn reports whether a call, whose result the function returns, can be given its buffer.
func (a *appender) passesOn(call inspector.Cursor) bool {
	callee, _ := a.Called(call)
	return types.Identical(a.Signature(callee).Results().At(0).Type(), a.Signature(a.fn).Results().At(0).Type())
}

func (a *appender) chooseNames() {
	a.name, a.wrapped = a.newFunctionName(a.fix, a.fn, "append"), a.keepsOldForm(a.fn)
	if a.acc != nil && !slices.ContainsFunc(a.returns, func(ret inspector.Cursor) bool {
		return a.acc.Kind() == types.ResultVar && a.editor.Lookup(ret.Node().Pos(), a.acc.Name()) != a.acc
	}) {
		a.dst = a.acc.Name()
		return
	}
	if a.acc != nil {
		a.fix.Decline(obstacle.Shadowed, a.acc.Name())
	}
	a.dst = a.fix.Local(a.fn, "dst", "buf", "out")
}

// rewriteFunction changes the function itself. With plain, some caller gives nil
// and uses the result as it is. With begun, no other caller's buffer is empty.
func (a *appender) rewriteFunction(plain, begun bool) {
	decl := a.fn.Node().(*ast.FuncDecl)
	wrapper := ""
	if a.wrapped {
		header, selector, args := a.wrapperParts(a.fix, a.fn)
		wrapper = fmt.Sprintf("%s {\nreturn %s%s(nil%s)\n}", header, selector, a.name, args)
	}
	result := decl.Type.Results.List[0]
	a.retitle(a.fix, a.fn, a.name, a.dst+" "+a.fix.Text(result.Type), wrapper, "appends its result to "+a.dst)
	if a.acc != nil && a.acc.Kind() == types.ResultVar {
		a.fix.Replace(result.Names[0], "_")
	} else if a.acc != nil {
		a.startAccumulator(plain)
	}
	for _, ret := range a.returns {
		a.rewriteReturn(ret, plain, begun)
	}
}

func (a *appender) startAccumulator(plain bool) {
	d, _ := a.Declaration(a.acc)
	pos := d.Stmt.Node().Pos()
	switch call, _ := ast.Unparen(a.valueOf(d)).(*ast.CallExpr); {
	case d.Value.Valid() && a.elementsOf(d.Value) != "":
		a.fix.Replace(d.Stmt.Node(), fmt.Sprintf("%s = %s(%[1]s, %[3]s)", a.dst, a.fix.Builtin(pos, "append"), a.elementsOf(d.Value)))
	case call != nil && len(call.Args) == 3 && a.Allows(pos, "go1.21") && isInt(a.Info.TypeOf(call.Args[2])):
		a.fix.Replace(d.Stmt.Node(), fmt.Sprintf("%s = %s(%[1]s, %[3]s)", a.dst, a.fix.Import(pos, "slices", "Grow"), a.fix.Text(call.Args[2])))
	case d.Value.Valid() && !a.canDrop(d.Value):
		a.fix.Abandon()
	default:
		if above, after := a.fix.Cut(d.Stmt); above+after != "" {
			a.fix.Decline(obstacle.Comment, "")
		}
	}
	// out := []int{}; …; return out
	if plain && d.Value.Valid() && slices.ContainsFunc(a.returns, func(ret inspector.Cursor) bool {
		value, _ := ret.FirstChild()
		return a.returnsAccumulator(value) && !a.hasElements(a.acc, ret)
	}) {
		a.assumeNilIsEmpty()
	}
}

func (a *appender) valueOf(d index.Declaration) ast.Expr {
	if !d.Value.Valid() {
		return nil
	}
	return d.Value.Node().(ast.Expr)
}

func (a *appender) assumeNilIsEmpty() {
	a.fix.AssumeOfInput("The callers of %s treat a nil result as they do an empty one, and expect it to share no memory.", functionName(a.funcs[0].fn))
}

// In extendSource, SLICE is the type of the slices.
const extendSource = `// $name appends src to the SLICE dst. With no dst, it returns src itself.
func $name(dst, src SLICE) SLICE {
	if dst == nil {
		return src
	}
	return append(dst, src...)
}`

func (a *appender) rewriteReturn(ret inspector.Cursor, plain, begun bool) {
	n := ret.Node().(*ast.ReturnStmt)
	if len(n.Results) == 0 {
		results := a.dst
		if sig := a.Signature(a.fn); sig.Results().Len() == 2 {
			results += ", " + sig.Results().At(1).Name()
		}
		a.fix.Insert(n.End(), " "+results)
		return
	}
	value, pos := ret.Child(n.Results[0]), n.Pos()
	if _, isCall := value.Node().(*ast.CallExpr); isCall {
		if callee, ok := a.Called(value); ok && a.member(callee) != nil && a.passesOn(value) {
			return // it is given the buffer
		}
	}
	if a.returnsAccumulator(value) || a.isFailedReturn(ret) {
		return
	}
	if a.Info.Types[n.Results[0]].IsNil() {
		a.fix.Replace(value.Node(), a.dst)
		return
	}
	if elements := a.elementsOf(value); elements != "" {
		if x, converted := a.Conversion(n.Results[0]); converted && plain {
			if text, _ := a.String(x); text == "" { // []byte("") is not nil
				a.assumeNilIsEmpty()
			}
		}
		a.refuseOverlap(value)
		a.fix.Replace(value.Node(), fmt.Sprintf("%s(%s, %s)", a.fix.Builtin(pos, "append"), a.dst, elements))
		return
	}
	if base := a.appendBase(n.Results[0]); a.Info.Types[base].IsNil() { // strconv.AppendInt(nil, n, 10)
		a.fix.Replace(base, a.dst)
		return
	}

	opening, closing := a.fix.Builtin(pos, "append")+"("+a.dst+", ", "...)"
	if plain && begun {
		slice := a.fix.Type(a.File(pos).Name.Pos(), a.Signature(a.fn).Results().At(0).Type())
		opening, closing = a.fix.Helper(a.fn, "extend", strings.ReplaceAll(extendSource, "SLICE", slice))+"("+a.dst+", ", ")"
	} else if plain {
		a.assumeNilIsEmpty()
	}
	if !isTuple(a.TypeOf(value)) {
		a.fix.Insert(value.Node().Pos(), opening)
		a.fix.Insert(value.Node().End(), closing)
		return
	}
	part := a.fix.Local(ret.Parent(), "part", "encoded")
	if obj := a.editor.Lookup(pos, "err"); !index.Listed(ret) || a.declaredIn(ret.Parent(), "err") && !isError(obj.Type()) {
		a.fix.Abandon()
	}
	a.fix.ReplaceRange(pos, value.Node().Pos(), part+", err := ")
	a.fix.InsertAfter(ret, "return "+opening+part+closing+", err")
}

// refuseOverlap gives up if code that is spelled anew holds a call that changes too.
func (a *appender) refuseOverlap(code inspector.Cursor) {
	for call := range code.Preorder((*ast.CallExpr)(nil)) {
		if callee, ok := a.Called(call); ok && a.member(callee) != nil {
			a.fix.Abandon()
		}
	}
}
