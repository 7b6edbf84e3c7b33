package analyzers

import (
	"go/ast"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

// This file holds the conditions of the rules that evaluate code at another time, or not at all.

// requirePure gives the fix up if running n has effects. If n runs code that
// cannot be seen, the fix assumes that this has none.
func (p *pass) requirePure(fix *edit.Fix, n ast.Node) {
	switch purity := p.purityOf(n); {
	case purity.Acts != "":
		fix.Decline(obstacle.Effects, purity.Acts)
	case purity.Writes != "":
		fix.Decline(obstacle.Effects, purity.Writes)
	case purity.Unseen != "" && takesAddress(n): // reader.Scan(&n) is meant to change n
		fix.Decline(obstacle.UnknownCall, purity.Unseen)
	case purity.Unseen != "":
		fix.Assume("Calling %s here has no side effects.", purity.Unseen)
	}
}

func takesAddress(n ast.Node) bool {
	for part := range ast.Preorder(n) {
		if address, ok := part.(*ast.UnaryExpr); ok && address.Op == token.AND {
			return true
		}
	}
	return false
}

// purityOf is like the method of [effects.Package], but knows that a reflect.Type only answers questions.
func (p *pass) purityOf(n ast.Node) effects.Purity {
	purity := p.Effects.PurityOf(n)
	if _, ok := n.(ast.Expr); ok && purity.Acts == "" && purity.Writes == "" {
		for part := range ast.Preorder(n) {
			if call, ok := part.(*ast.CallExpr); ok && !p.isTypeQuery(call) && !p.Pure(&ast.CallExpr{Fun: call.Fun, Args: call.Args}) {
				return purity
			}
		}
		purity.Unseen = ""
	}
	return purity
}

func (p *pass) isTypeQuery(call *ast.CallExpr) bool {
	name := p.Callee(call)
	return name == "reflect.TypeOf" || strings.HasPrefix(name, "(reflect.Type).") && !strings.HasSuffix(name, "Func")
}

// The inputs of some code are what its result depends on.
type inputs struct {
	effects.Inputs
	unknown bool       // there may be others
	output  *types.Var // a slice that the code only appends to, and so does not read
}

// inputsOf finds what n reads, itself and in the functions of the package that it calls.
func (p *pass) inputsOf(c inspector.Cursor) inputs { return p.inputsApartFrom(c, nil) }

func (p *pass) inputsApartFrom(c inspector.Cursor, output *types.Var) inputs {
	in := inputs{output: output}
	p.addInputs(&in, c, map[inspector.Cursor]bool{})
	return in
}

func (p *pass) addInputs(in *inputs, code inspector.Cursor, entered map[inspector.Cursor]bool) {
	entered[code] = true
	for c := range code.Preorder() {
		switch n := c.Node().(type) {
		case *ast.Ident:
			// The variables that the code declares are no inputs, and neither is a key of a struct literal.
			v, ok := p.Info.Uses[n].(*types.Var)
			own := ok && index.IsLocal(v) && code.Node().Pos() <= v.Pos() && v.Pos() < code.Node().End()
			if ok && !own && v != in.output && (!v.IsField() || c.ParentEdgeKind() != edge.KeyValueExpr_Key) && !slices.Contains(in.Variables, v) {
				in.Variables = append(in.Variables, v)
			}
		case *ast.SelectorExpr:
			// An embedded field is read without being named, and a method may copy all that its pointer leads to.
			if sel := p.Info.Selections[n]; sel != nil && (len(sel.Index()) > 1 && sel.Indirect() || copiesReceiver(sel)) {
				in.unknown = true
			}
		case *ast.StarExpr:
			in.unknown = in.unknown || p.Info.Types[n].IsValue()
		case *ast.IndexExpr:
			in.addContents(p.Info.TypeOf(n.X))
		case *ast.RangeStmt:
			in.addContents(p.Info.TypeOf(n.X))
		case *ast.CallExpr:
			if fn, ok := p.Called(c); !ok {
				p.addArguments(in, n)
			} else if !entered[fn] {
				p.addInputs(in, fn, entered)
			}
		}
	}
}

func copiesReceiver(sel *types.Selection) bool {
	method, ok := sel.Obj().(*types.Func)
	return ok && isPointer(sel.Recv()) && !isPointer(method.Signature().Recv().Type())
}

// addArguments adds all that a builtin, a conversion or a function of another package may read.
func (p *pass) addArguments(in *inputs, call *ast.CallExpr) {
	args := call.Args
	switch callee := typeutil.Callee(p.Info, call).(type) {
	case *types.Builtin:
		if name := callee.Name(); name == "make" || name == "new" || (name == "len" || name == "cap") && !isMap(index.Core(p.Info.TypeOf(args[0]))) {
			return
		}
		if callee.Name() == "append" && in.output != nil && p.Var(args[0]) == in.output {
			return
		}
	case *types.Func:
		if p.isTypeQuery(call) {
			return
		}
		in.unknown = in.unknown || !effects.Standard(callee).Computes()
		if sel, ok := call.Fun.(*ast.SelectorExpr); ok && callee.Signature().Recv() != nil {
			args = append([]ast.Expr{sel.X}, args...)
		}
	default:
		in.unknown = in.unknown || !p.Info.Types[call.Fun].IsType()
	}
	for _, arg := range args {
		t := p.Info.TypeOf(arg)
		if container, ok := index.Core(t).(interface{ Elem() types.Type }); ok && !isPointer(t) && isImmutable(container.Elem()) {
			in.addContents(t)
		} else if !isImmutable(t) && !p.Info.Types[arg].IsNil() {
			in.unknown = true
		}
	}
}

func (in *inputs) addContents(container types.Type) {
	switch t := index.Core(container).(type) {
	case *types.Map:
		in.Maps = append(in.Maps, container)
	case *types.Slice:
		in.Elements = append(in.Elements, t.Elem())
	case *types.Array:
		in.Elements = append(in.Elements, t.Elem())
	case *types.Basic, *types.Signature: // a string, or the instantiation of a function
	default:
		in.unknown = true
	}
}

// isImmutable reports whether nothing that a value of type t leads to can change.
func isImmutable(t types.Type) bool {
	return index.Flat(t) || slices.Contains([]string{"reflect.Type", "reflect.StructField", "time.Time", "*regexp.Regexp", "*strings.Replacer"}, index.TypeName(t))
}

// requireUnchanged gives the fix up if running some code may change the value of the
// expression at c. If only code that cannot be seen could do so, the fix assumes that it does not.
func (p *pass) requireUnchanged(fix *edit.Fix, c inspector.Cursor, code ...ast.Node) {
	p.requireInputs(fix, p.inputsOf(c), types.ExprString(c.Node().(ast.Expr)), code...)
}

func (p *pass) requireInputs(fix *edit.Fix, in inputs, what string, code ...ast.Node) {
	for _, n := range code {
		if i := slices.IndexFunc(in.Variables, func(v *types.Var) bool { return p.ChangedIn(v, n.Pos(), n.End()) }); i >= 0 {
			fix.Decline(obstacle.Written, in.Variables[i].Name())
			return
		}
		if !p.mayDisturb(n, in, false) {
			continue
		}
		unseen := p.purityOf(n).Unseen
		if unseen == "" || p.mayDisturb(n, in, true) {
			fix.Decline(obstacle.Written, what)
			return
		}
		fix.Assume("Calling %s does not change %s.", unseen, what)
	}
}

// mayDisturb reports whether running n may change some inputs, other than by assigning a local variable.
func (p *pass) mayDisturb(n ast.Node, in inputs, onlySeen bool) bool {
	in.Variables = slices.DeleteFunc(slices.Clone(in.Variables), p.isOutOfReach)
	if !in.unknown && len(in.Variables)+len(in.Elements)+len(in.Maps) == 0 {
		return false
	}
	if purity := p.purityOf(n); purity.Acts == "" && purity.Writes == "" && (onlySeen || purity.Unseen == "") {
		return false
	}
	return in.unknown || p.Effects.MayChange(n, in.Inputs, onlySeen)
}

// isOutOfReach reports whether no call can change v: it is private to a function, or nothing in its package assigns it.
func (p *pass) isOutOfReach(v *types.Var) bool {
	if v.Kind() != types.PackageVar {
		return p.Private(v)
	}
	return p.Internal(v) && !slices.ContainsFunc(p.Uses(v), func(use inspector.Cursor) bool { return p.Access(use) != index.Read })
}

// runsBefore returns the code that may run between the start of from and c, which
// lies in from or in a later statement of its block.
func runsBefore(from, c inspector.Cursor) (code []ast.Node) {
	for ; c.Parent() != from.Parent(); c = c.Parent() {
		_, isExpr := c.Node().(ast.Expr)
		switch c.ParentEdgeKind() {
		case edge.ForStmt_Body, edge.ForStmt_Cond, edge.ForStmt_Post, edge.RangeStmt_Body:
			code = append(code, c.Parent().Node())
			continue
		}
		for sibling := range c.Parent().Children() {
			// The operands of one statement have no fixed order, and its assignment comes last.
			_, operand := sibling.Node().(ast.Expr)
			if sibling.ParentEdgeKind() == edge.AssignStmt_Lhs {
				code = append(code, callsIn(sibling)...)
			} else if sibling != c && (sibling.Index() < c.Index() || isExpr && operand) {
				code = append(code, sibling.Node())
			}
		}
	}
	for stmt := from; stmt != c; stmt, _ = stmt.NextSibling() {
		code = append(code, stmt.Node())
	}
	return code
}

func callsIn(c inspector.Cursor) []ast.Node {
	return nodes(slices.Collect(c.Preorder((*ast.CallExpr)(nil))))
}

// alwaysRuns reports whether stmt evaluates c once, and before any statement within it.
func alwaysRuns(stmt, c inspector.Cursor) bool {
	for ; c != stmt; c = c.Parent() {
		switch c.ParentEdgeKind() {
		case edge.BinaryExpr_Y:
			if op := c.Parent().Node().(*ast.BinaryExpr).Op; op == token.LAND || op == token.LOR {
				return false
			}
		case edge.IfStmt_Else, edge.ForStmt_Cond, edge.ForStmt_Post, edge.LabeledStmt_Stmt, edge.CaseClause_List, edge.CommClause_Comm, edge.BlockStmt_List:
			return false
		}
	}
	return true
}

// mayShare reports whether one result of the expression at c could serve several
// evaluations of it: nobody can change the result, or tell it from a fresh one.
func (p *pass) mayShare(c inspector.Cursor) bool {
	if _, lookup := c.Node().(*ast.IndexExpr); lookup || isImmutable(p.TypeOf(c)) {
		return true
	}
	if d, ok := p.Declaration(p.TargetVar(c)); ok && d.Value == c {
		return p.Fixed(d.Var) && !p.Captured(d.Var) && !slices.ContainsFunc(p.Uses(d.Var), func(use inspector.Cursor) bool { return !p.onlyInspected(use) })
	}
	return p.onlyInspected(c)
}

// onlyInspected reports whether the slice, map or pointer at c is only read, for something that cannot change.
func (p *pass) onlyInspected(c inspector.Cursor) bool {
	parent := c.Parent()
	if call, method := methodCall(c); method != "" {
		parent = call
	} else if kind := c.ParentEdgeKind(); kind == edge.RangeStmt_X {
		value := parent.Node().(*ast.RangeStmt).Value
		return !index.Blocks(p.TypeOf(c)) && (index.IsBlank(value) || isImmutable(p.Info.TypeOf(value)))
	} else if kind != edge.IndexExpr_X && kind != edge.SelectorExpr_X && kind != edge.CallExpr_Args {
		return false
	}
	if call, ok := parent.Node().(*ast.CallExpr); ok && !p.Pure(&ast.CallExpr{Fun: call.Fun, Args: call.Args}) {
		return false
	}
	return isImmutable(p.TypeOf(parent)) && p.Access(parent) == index.Read
}

// nameFor proposes names for a variable that holds the value of e.
func (p *pass) nameFor(e ast.Expr) []string {
	name := lastName(e)
	switch n := ast.Unparen(e).(type) {
	case *ast.IndexExpr:
		if one, plural := strings.CutSuffix(lastName(n.X), "s"); plural && len(one) > 2 && !strings.HasSuffix(one, "ie") {
			return []string{one, "value", edit.Join(one, "value")}
		}
	case *ast.BinaryExpr:
		return []string{"joined", "text"}
	case *ast.CallExpr:
		if x, ok := p.Conversion(n); ok {
			kind := map[bool]string{true: "string", false: "bytes"}[index.Is(p.Info.TypeOf(n), types.IsString)]
			if isRunes(p.Info.TypeOf(n)) {
				kind = "runes"
			}
			return []string{edit.Join(lastName(x), kind), edit.Join("as", kind)}
		}
		for verb, result := range map[string]string{
			"trim": "trimmed", "split": "parts", "join": "joined", "replace": "replaced", "repeat": "repeated", "sprint": "text", "itoa": "digits",
		} {
			if strings.HasPrefix(name, verb) {
				return []string{result, edit.Join(result, "text")}
			}
		}
		for _, verb := range []string{"get", "to", "compute", "make", "new"} {
			if rest, ok := strings.CutPrefix(name, verb); ok && ast.IsExported(rest) {
				name = edit.Join(rest)
			}
		}
		if len(n.Args) > 0 && name != "" {
			return []string{name, edit.Join(name, lastName(n.Args[0])), edit.Join(name, "value")}
		}
	}
	if name == "" {
		return []string{"value", "v"}
	}
	return []string{name, edit.Join(name, "value")}
}
