package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/printf"
	"github.com/whet/whet/analyzers/obstacle"
)

func typeGuardRule() *analysis.Analyzer {
	return newRule("typeguard", `take a short cut for the type that an interface usually holds

	fmt.Fprintf(&b, "=%v", v)    =>    if s, ok := v.(string); ok {
	                                       b.WriteByte('=')
	                                       b.WriteString(s)
	                                   } else {
	                                       fmt.Fprintf(&b, "=%v", v)
	                                   }

A call of a method in a loop gets the same guard, so that the compiler can inline
it. The type is the one that a run showed; for fmt, it is string until one has.
The old code stays behind the guard, so any other type works as before.`, typeGuard)
}

// usualShare is how much of what a run showed must have one type, for a test of that type to pay.
const usualShare = 0.5

func typeGuard(p *pass) {
	for _, c := range p.printingCalls() {
		p.guardPrinting(c)
	}
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		if index.InLoop(c) {
			p.guardMethod(c)
		}
	}
}

func (p *pass) guardPrinting(c inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	operands := slices.DeleteFunc(slices.Clone(p.printed(call)), func(arg ast.Expr) bool {
		empty, ok := types.Unalias(p.Info.TypeOf(arg)).(*types.Interface)
		return !ok || !empty.Empty()
	})
	if len(operands) != 1 || testsType(c, operands[0]) {
		return false
	}
	x := operands[0]
	p.consider(call, kindFormatting)
	stmt, ok := p.guardable(c, x)
	if !ok {
		return false
	}
	guess := printf.Guess{Arg: x, Type: types.Typ[types.String]}
	if seen, ok := p.observedType(stmt, x); ok {
		basic, ok := types.Universe.Lookup(usualType(seen)).(*types.TypeName)
		if !ok {
			return p.decline(obstacle.Type, types.ExprString(x))
		}
		guess.Type = basic.Type()
	}
	fix := p.editor.Fix("Format a %s without fmt", guess.Type)
	guess.Name = fix.Local(stmt, map[bool]string{true: "s", false: "n"}[index.Is(guess.Type, types.IsString)], edit.Join(guess.Type.String(), "value"))
	p.guardStatement(fix, stmt, x, guess.Name, guess.Type, func() { p.printWithout(c, fix, guess) })
	p.suggest(call, kindFormatting, fmt.Sprintf("%s parses a format, though %s is likely to be a %s", p.Callee(call), types.ExprString(x), guess.Type), fix)
	return true
}

// usualType returns the name of the type that most values had, or "".
func usualType(seen Observation) string {
	for _, name := range slices.Sorted(maps.Keys(seen.Types)) {
		if seen.TypeShare(name) > usualShare {
			return name
		}
	}
	return ""
}

// guardable returns the statement around the call at c, if x may be evaluated before it as well as in it.
func (p *pass) guardable(c inspector.Cursor, x ast.Expr) (inspector.Cursor, bool) {
	stmt := index.Stmt(c)
	switch n := stmt.Node().(type) {
	case *ast.ExprStmt, *ast.ReturnStmt:
	case *ast.AssignStmt:
		if n.Tok == token.DEFINE && (len(n.Lhs) > 1 || slices.Contains(names(p.Objects(n.Rhs[0])), types.ExprString(n.Lhs[0]))) {
			return stmt, p.decline(obstacle.Shape, "")
		}
	default:
		return stmt, p.decline(obstacle.Shape, "")
	}
	// The statement is written twice.
	if index.Func(stmt) != index.Func(c) || index.Has(stmt, (*ast.FuncLit)(nil)) || index.HasGoto(c) {
		return stmt, p.decline(obstacle.Shape, "")
	}
	if p.Stable(x) {
		return stmt, true
	}
	// return e != nil && e.value.Less(y)
	for outer := c; outer != stmt; outer = outer.Parent() {
		if outer.ParentEdgeKind() == edge.BinaryExpr_Y && index.Is(p.TypeOf(outer.Parent()), types.IsBoolean) {
			return stmt, p.decline(obstacle.Panics, types.ExprString(x))
		}
	}
	// fmt.Fprint(&b, advance(), e.value)
	for other := range stmt.Preorder((*ast.CallExpr)(nil), (*ast.UnaryExpr)(nil)) {
		if !other.Contains(c) && !p.Pure(other.Node()) {
			return stmt, p.decline(obstacle.Effects, types.ExprString(other.Node().(ast.Expr)))
		}
	}
	return stmt, true
}

// guardStatement makes stmt the branch for when x has type t, and a copy of it the other.
// The first is then changed by rewrite.
func (p *pass) guardStatement(fix *edit.Fix, stmt inspector.Cursor, x ast.Expr, name string, t types.Type, rewrite func()) {
	n := stmt.Node()
	old, ok := fix.Text(n), "ok"
	if slices.Contains(names(p.Objects(n)), ok) {
		ok = fix.Local(stmt, "usual")
	}
	test := fmt.Sprintf("if %s, %s := %s.(%s); %[2]s {\n", name, ok, fix.Operand(x), fix.Type(n.Pos(), t))
	if assign, isAssign := n.(*ast.AssignStmt); isAssign && assign.Tok == token.DEFINE {
		test = fmt.Sprintf("var %s %s\n%s", fix.Text(assign.Lhs[0]), fix.Type(n.Pos(), p.Info.TypeOf(assign.Lhs[0])), test)
		old = strings.Replace(old, ":=", "=", 1)
		fix.Overwrite(assign.TokPos, assign.TokPos+1, "")
	}
	fix.Insert(n.Pos(), test)
	rewrite()
	if isReturn(stmt) {
		fix.InsertAfter(stmt, "}\n"+old)
	} else {
		fix.InsertAfter(stmt, "} else {\n"+old+"\n}")
	}
}

// guardMethod handles a call through an interface that a run showed to hold one type.
func (p *pass) guardMethod(c inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	sel, ok := call.Fun.(*ast.SelectorExpr)
	if !ok || p.Info.Selections[sel] == nil || p.Info.Selections[sel].Kind() != types.MethodVal || !isPath(sel.X) || index.Delayed(c) {
		return false
	}
	t := p.Info.TypeOf(sel.X)
	if _, generic := types.Unalias(t).(*types.TypeParam); generic || !types.IsInterface(t) || index.TypeName(t) == "error" || testsType(c, sel.X) {
		return false
	}
	// Most such calls are not worth a word, so there is no candidate until a run has shown a type.
	p.candidate = analysis.Diagnostic{}
	stmt, ok := p.guardable(c, sel.X)
	if !ok {
		return false
	}
	seen, _ := p.observedType(stmt, sel.X)
	usual := p.typeNamed(usualType(seen))
	if usual == nil || !types.AssignableTo(usual, t) {
		return false
	}
	p.consider(call, kindCompute)
	fix := p.editor.Fix("Call the method of %s directly", usualType(seen))
	name := fix.Local(stmt, edit.Join(usualType(seen)[strings.LastIndex(usualType(seen), ".")+1:]), "concrete")
	p.guardStatement(fix, stmt, sel.X, name, usual, func() { fix.Replace(sel.X, name) })
	p.suggest(call, kindCompute, fmt.Sprintf("%s is called through an interface, which mostly holds a %s", sel.Sel.Name, usualType(seen)), fix)
	return true
}

// typeNamed returns the type that %T spells as name, if it is of this package or of one that it imports.
func (p *pass) typeNamed(name string) types.Type {
	if rest, ok := strings.CutPrefix(name, "*"); ok {
		if elem := p.typeNamed(rest); elem != nil {
			return types.NewPointer(elem)
		}
		return nil
	}
	qualifier, member, _ := strings.Cut(name, ".")
	for _, pkg := range append([]*types.Package{p.Types}, p.Types.Imports()...) {
		if obj, ok := pkg.Scope().Lookup(member).(*types.TypeName); ok && pkg.Name() == qualifier && (pkg == p.Types || obj.Exported()) && p.Portable(obj, token.NoPos) {
			return obj.Type()
		}
	}
	return nil
}
