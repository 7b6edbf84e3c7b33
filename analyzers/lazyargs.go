package analyzers

import (
	"cmp"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func lazyArgsRule() *analysis.Analyzer {
	return newRule("lazyargs", `evaluate the arguments of an assertion or a log call only when they are needed

	assert(i < n, "index %d", i)    =>    if !(i < n) {
	                                          assert(false, "index %d", i)
	                                      }

Arguments are formatted and boxed even if the function returns at once. The rule
repeats the function's own first test at the call. The arguments must have no
effects, and be unable to panic.`, lazyArgs)
}

// A lazyCall is a call statement that is getting a guard: a test that says whether it would do anything.
type lazyCall struct {
	*pass
	stmt inspector.Cursor
	call *ast.CallExpr
	fix  *edit.Fix

	guard    string
	asserted ast.Expr // the argument that moves into the guard, if any
	acts     bool     // its value when the callee has something to do
}

func lazyArgs(p *pass) {
	for stmt := range p.Root.Preorder((*ast.ExprStmt)(nil)) {
		call, ok := stmt.Node().(*ast.ExprStmt).X.(*ast.CallExpr)
		if !ok || !index.Listed(stmt) || !p.mayRepeat(stmt) || !p.hasCostlyArguments(call) {
			continue
		}
		callee, ok := typeutil.Callee(p.Info, call).(*types.Func)
		if !ok {
			continue
		}
		l := &lazyCall{pass: p, stmt: stmt, call: call, fix: p.editor.Fix("Test before calling %s", callee.Name())}
		if !l.findGuard(callee) || l.isGuarded() {
			continue
		}
		p.consider(call, kindAllocation)
		if !l.argumentsCanWait() {
			continue
		}
		l.fix.Insert(call.Pos(), "if "+l.guard+" {\n")
		if l.asserted != nil {
			l.fix.Replace(l.asserted, l.fix.Builtin(call.Pos(), map[bool]string{true: "true", false: "false"}[l.acts]))
		}
		l.fix.InsertAfter(stmt, "}")
		p.suggest(call, kindAllocation, "the arguments of "+callee.Name()+" are built even when it has no use for them", l.fix)
	}
}

// hasCostlyArguments reports whether some argument is boxed, concatenated or computed by a call.
func (p *pass) hasCostlyArguments(call *ast.CallExpr) bool {
	sig, ok := p.Info.TypeOf(call.Fun).Underlying().(*types.Signature)
	if !ok || p.Callee(call) == "" {
		return false
	}
	for i, arg := range call.Args {
		t := p.Info.TypeOf(arg)
		if p.Info.Types[arg].Value != nil || isTuple(t) || index.Is(t, types.IsBoolean) {
			continue
		}
		param := sig.Params().At(min(i, sig.Params().Len()-1)).Type()
		if slice, ok := param.(*types.Slice); ok && sig.Variadic() && i >= sig.Params().Len()-1 && !call.Ellipsis.IsValid() {
			param = slice.Elem()
		}
		_, computed := ast.Unparen(arg).(*ast.CallExpr)
		_, joined := ast.Unparen(arg).(*ast.BinaryExpr)
		if computed || joined && index.Is(t, types.IsString) || types.IsInterface(param) && !types.IsInterface(t) {
			return true
		}
	}
	return false
}

var assertionName = regexp.MustCompile(`(?i)^(debug)?(assert|invariant)(true)?f?$`)

func (l *lazyCall) findGuard(callee *types.Func) bool {
	if fn, ok := l.Source(callee, l.call); ok {
		return l.readGuard(fn)
	}
	// The body of an assertion in another package is not in view, but its name says much.
	named := assertionName.MatchString(callee.Name()) || callee.Pkg() != nil && assertionName.MatchString(callee.Pkg().Name()) && strings.HasPrefix(callee.Name(), "Tru")
	if named && index.Is(l.Info.TypeOf(l.call.Args[0]), types.IsBoolean) {
		l.fix.Assume("%s does nothing when its first argument is true.", callee.Name())
		return l.assert(l.call.Args[0], false)
	}
	return l.loggerGuard(callee)
}

func (l *lazyCall) assert(arg ast.Expr, acts bool) bool {
	l.asserted, l.acts, l.guard = arg, acts, l.fix.Text(arg)
	if !acts {
		l.guard = l.negation(arg, l.fix.Text)
	}
	return l.Info.Types[arg].Value == nil
}

// negation spells the opposite of a condition, whose parts are spelled by text.
func (p *pass) negation(cond ast.Expr, text func(ast.Node) string) string {
	opposites := map[token.Token]string{token.EQL: "!=", token.NEQ: "==", token.LSS: ">=", token.GEQ: "<", token.GTR: "<=", token.LEQ: ">"}
	switch cond := ast.Unparen(cond).(type) {
	case *ast.UnaryExpr:
		if cond.Op == token.NOT {
			return text(ast.Unparen(cond.X))
		}
	case *ast.BinaryExpr:
		// !(x < y) is not x >= y if either is NaN.
		ordered := index.Is(p.Info.TypeOf(cond.X), types.IsInteger|types.IsString) || cond.Op == token.EQL || cond.Op == token.NEQ
		if opposites[cond.Op] != "" && ordered {
			return text(cond.X) + " " + opposites[cond.Op] + " " + text(cond.Y)
		}
		return "!(" + text(cond) + ")"
	}
	return "!" + text(cond)
}

// readGuard takes the guard from a function that is "if test { … }", or starts with "if test { return }".
func (l *lazyCall) readGuard(fn inspector.Cursor) bool {
	body := index.Statements(index.Body(fn))
	if len(body) == 0 {
		return false
	}
	test, ok := body[0].Node().(*ast.IfStmt)
	if !ok || test.Init != nil || test.Else != nil {
		return false
	}
	acts := true
	if ret, ok := onlyStatement(test.Body).(*ast.ReturnStmt); ok && len(ret.Results) == 0 {
		acts = false
	} else if len(body) > 1 {
		return false
	}

	arguments := l.argumentsOf(fn)
	operand, when := ast.Unparen(test.Cond), acts
	if not, ok := operand.(*ast.UnaryExpr); ok && not.Op == token.NOT {
		operand, when = ast.Unparen(not.X), !acts
	}
	if v := l.Var(operand); v != nil && v.Kind() == types.ParamVar && arguments[v] != nil {
		return l.assert(arguments[v], when)
	}

	// The test now runs twice. It may read an atomic variable, which shows as an effect.
	if !l.Effects.Pure(test.Cond) && !l.onlyLoads(body[0].Child(test.Cond)) {
		return false
	}
	if l.guard = l.substituted(test.Cond, arguments); !acts {
		l.guard = l.negation(test.Cond, func(n ast.Node) string { return l.substituted(n.(ast.Expr), arguments) })
	}
	return l.fix.Obstacle().Kind != obstacle.Shape
}

func onlyStatement(block *ast.BlockStmt) ast.Stmt {
	if len(block.List) != 1 {
		return nil
	}
	return block.List[0]
}

// onlyLoads reports whether the calls at c load atomic variables, at most through one-line functions.
func (p *pass) onlyLoads(c inspector.Cursor) bool {
	for call := range c.Preorder((*ast.CallExpr)(nil)) {
		name := p.Callee(call.Node())
		if p.Effects.Pure(call.Node()) || strings.Contains(name, "sync/atomic.") && strings.Contains(name, ".Load") {
			continue
		}
		fn, ok := p.Called(call)
		if !ok || fn.Contains(c) {
			return false
		}
		if _, returns := onlyStatement(index.Body(fn).Node().(*ast.BlockStmt)).(*ast.ReturnStmt); !returns || !p.onlyLoads(index.Body(fn)) {
			return false
		}
	}
	return p.Effects.In(c.Node())&^effects.Syncs == 0
}

// argumentsOf maps the receiver and the plain parameters of fn to what the call gives them.
func (l *lazyCall) argumentsOf(fn inspector.Cursor) map[*types.Var]ast.Expr {
	arguments := map[*types.Var]ast.Expr{}
	// The receiver of a promoted method is not the operand itself.
	if sel, ok := l.call.Fun.(*ast.SelectorExpr); ok && l.Info.Selections[sel] != nil && len(l.Info.Selections[sel].Index()) == 1 {
		arguments[l.Signature(fn).Recv()] = sel.X
	}
	for _, arg := range l.call.Args {
		if param := l.Param(fn, l.stmt.Child(l.call).Child(arg)); param != nil {
			arguments[param] = arg
		}
	}
	return arguments
}

// substituted spells an expression of the callee as the caller must.
func (l *lazyCall) substituted(e ast.Expr, arguments map[*types.Var]ast.Expr) string {
	switch e := e.(type) {
	case *ast.Ident:
		v := l.Var(e)
		if !index.IsLocal(v) {
			break
		}
		// An argument that is converted on its way, as to an interface, may compare differently.
		if arg := arguments[v]; arg != nil && l.Pure(arg) && types.Identical(l.Info.TypeOf(arg), v.Type()) {
			return l.fix.Operand(arg)
		}
		l.fix.Abandon()
	case *ast.SelectorExpr:
		if arg := arguments[l.Var(e.X)]; arg != nil && l.Pure(arg) && l.Var(e.X).Kind() == types.RecvVar {
			return l.fix.Operand(arg) + "." + e.Sel.Name
		}
		return l.substituted(e.X, arguments) + "." + e.Sel.Name
	case *ast.ParenExpr:
		return "(" + l.substituted(e.X, arguments) + ")"
	case *ast.UnaryExpr:
		return e.Op.String() + l.substituted(e.X, arguments)
	case *ast.StarExpr:
		return "*" + l.substituted(e.X, arguments)
	case *ast.BinaryExpr:
		return l.substituted(e.X, arguments) + " " + e.Op.String() + " " + l.substituted(e.Y, arguments)
	case *ast.CallExpr:
		var args []string
		for _, arg := range e.Args {
			args = append(args, l.substituted(arg, arguments))
		}
		return l.substituted(e.Fun, arguments) + "(" + strings.Join(args, ", ") + ")"
	case *ast.BasicLit:
	default:
		l.fix.Abandon()
	}
	if !l.editor.Movable(e, l.call.Pos()) {
		l.fix.Decline(obstacle.Shadowed, types.ExprString(e))
	}
	return types.ExprString(e)
}

// loggerGuard knows how to ask the usual loggers whether they would log a debug message.
func (l *lazyCall) loggerGuard(callee *types.Func) bool {
	sel, ok := l.call.Fun.(*ast.SelectorExpr)
	if !ok || callee.Pkg() == nil {
		return false
	}
	pos, logger := l.call.Pos(), l.fix.Operand(sel.X)
	member := func(name string) string { // of the logger's package, which the file may not import
		return strings.TrimSuffix(l.fix.Type(pos, callee.Pkg().Scope().Lookup("Level").Type()), "Level") + name
	}
	level := regexp.MustCompile(`^(Debug|Trace)`).FindString(callee.Name())
	switch path := callee.Pkg().Path(); {
	case path == "log/slog" && level != "":
		if callee.Signature().Recv() == nil {
			logger += ".Default()"
		}
		var ctx string
		if strings.HasSuffix(callee.Name(), "Context") {
			ctx = l.fix.Text(l.call.Args[0])
		} else {
			ctx = l.fix.Import(pos, "context", "Background") + "()"
		}
		l.guard = logger + ".Enabled(" + ctx + ", " + l.fix.Import(pos, "log/slog", "LevelDebug") + ")"
		return l.Pure(sel.X) && (!strings.HasSuffix(callee.Name(), "Context") || l.Pure(l.call.Args[0]))
	case path == "github.com/sirupsen/logrus" && level != "" && l.hasMethod(sel, "IsLevelEnabled"):
		l.guard = logger + ".IsLevelEnabled(" + member(level+"Level") + ")"
	case strings.HasPrefix(callee.Name(), "Info") && l.hasMethod(sel, "Enabled") && strings.HasSuffix(l.Callee(sel.X), ".V"): // logr and klog
		l.guard = logger + ".Enabled()"
	case level != "" && l.hasMethod(sel, "Is"+level): // hclog
		l.guard = logger + ".Is" + level + "()"
	default:
		return false
	}
	l.fix.Assume("%s does nothing unless %s.", callee.Name(), l.guard)
	return true
}

// hasMethod reports whether the operand of sel, a value or a package, also has a function with a name.
func (p *pass) hasMethod(sel *ast.SelectorExpr, name string) bool {
	if p.Info.Selections[sel] == nil {
		return p.Info.Uses[sel.Sel].Pkg().Scope().Lookup(name) != nil
	}
	method, _, _ := types.LookupFieldOrMethod(p.Info.TypeOf(sel.X), true, p.Types, name)
	_, ok := method.(*types.Func)
	return ok
}

// isGuarded reports whether a person, or this rule, has already put a test around the call.
func (l *lazyCall) isGuarded() bool {
	if l.asserted != nil {
		return false
	}
	for block := range l.stmt.Enclosing((*ast.BlockStmt)(nil)) {
		if block.ParentEdgeKind() == edge.IfStmt_Body {
			squeeze := strings.NewReplacer(" ", "", "\n", "", "\t", "").Replace
			if strings.Contains(squeeze(l.fix.Text(block.Parent().Node().(*ast.IfStmt).Cond)), squeeze(l.guard)) {
				return true
			}
		}
	}
	return false
}

// argumentsCanWait reports whether the arguments may be evaluated after the guard, or never.
func (l *lazyCall) argumentsCanWait() bool {
	operands := slices.Clone(l.call.Args)
	if sel, ok := l.call.Fun.(*ast.SelectorExpr); ok && l.asserted != nil {
		operands = append(operands, sel.X)
	}
	for _, arg := range operands {
		if arg == l.asserted || l.Info.Types[arg].Value != nil {
			continue
		}
		// assert(ok, "got %d", next())
		purity := l.Effects.PurityOf(arg)
		if name := cmp.Or(purity.Acts, purity.Writes); name != "" && !l.onlyReadsClock(arg, purity) {
			return l.decline(obstacle.Effects, name)
		}
		// assert(n, advance(), …) must see n as it was.
		if l.asserted != nil && !l.Effects.Pure(l.asserted) && !l.Stable(arg) && arg.Pos() < l.asserted.Pos() {
			return l.decline(obstacle.Order, types.ExprString(arg))
		}
		// assert(i >= 0, "bad %v", items[i]) also checks that i is not too large.
		if purity.Unseen != "" || !l.Effects.CannotPanic(arg) {
			l.fix.AssumeOfInput("The arguments of this call of %s have no effects, and never panic.", types.ExprString(l.call.Fun))
		}
	}
	return true
}

// onlyReadsClock reports whether the one effect of arg is that of time.Now or time.Since.
func (l *lazyCall) onlyReadsClock(arg ast.Expr, purity effects.Purity) bool {
	return purity.Writes == "" && l.Effects.In(arg) == effects.Ambient && strings.HasPrefix(l.Callee(arg), "time.")
}
