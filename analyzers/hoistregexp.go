package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func hoistRegexpRule() *analysis.Analyzer {
	return newRule("hoistregexp", `compile a constant regular expression, or build a Replacer, only once

	func valid(s string) bool {           var validRegexp = sync.OnceValue(func() *regexp.Regexp {
		re := regexp.MustCompile(…)    =>     return regexp.MustCompile(…)
		                                  })

The arguments must be constant and valid, and the value used only through
methods that leave it unchanged. A call of Longest before any other use moves
with it. A regular expression is compiled on first use, so that start-up is no
slower. One whose pattern is only fixed while a loop runs is compiled once for
that loop.`, hoistRegexp)
}

func hoistRegexp(p *pass) {
	for _, c := range p.Calls("regexp.MustCompile", "regexp.MustCompilePOSIX", "regexp.Compile", "regexp.MatchString", "regexp.Match") {
		if p.mayRepeat(c) && !index.Delayed(c) {
			p.consider(c.Node(), kindRegexpCompile)
			p.hoistCompile(c)
		}
	}
	for _, c := range p.Calls("strings.NewReplacer") {
		p.hoistReplacer(c)
	}
}

func (p *pass) hoistCompile(c inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	name := strings.TrimPrefix(p.Callee(call), "regexp.")
	fix := p.editor.Fix("Compile the regular expression once")
	pattern, text := p.constantArgument(fix, c, call.Args[0])
	if text == "" {
		return p.hoistFromLoop(c, name) || p.decline(obstacle.NotConstant, types.ExprString(call.Args[0]))
	}
	compile, compiler := regexp.Compile, "MustCompile"
	if name == "MustCompilePOSIX" {
		compile, compiler = regexp.CompilePOSIX, name
	}
	if _, err := compile(pattern); err != nil {
		return p.decline(obstacle.Panics, name)
	}
	pos := p.File(call.Pos()).Name.Pos()
	value := fix.Import(pos, "regexp", compiler) + "(" + text + ")"
	longest, prefersLongest := p.initialLongest(c)
	if prefersLongest {
		if above, after := fix.Cut(longest); above+after != "" {
			value = "\n" + above + value + "," + after + "\n"
		}
		value = fix.Helper(c, "preferLongest", `// $name makes re prefer its longest match, and returns it.
func $name(re *${regexp.Regexp}) *${regexp.Regexp} {
	re.Longest()
	return re
}`) + "(" + value + ")"
	}
	global := p.globalName(fix, c, "regexp")
	declare := func(comment string) string {
		return p.hoisted(fix, c, global, comment, value, "*"+fix.Import(pos, "regexp", "Regexp"))
	}
	switch {
	case strings.HasPrefix(name, "Match"):
		fix.ReplaceRange(call.Pos(), call.Args[1].Pos(), declare("")+"."+name+"(")
		p.dropError(fix, c)
	case !p.onlyQueried(c, longest):
		return false
	case name == "Compile":
		fix.Replace(call, declare(""))
		p.dropError(fix, c)
	case prefersLongest:
		fix.Overwrite(call.Pos(), call.End(), declare(""))
	default:
		p.substitute(fix, c, global, declare)
	}
	p.suggest(call, kindRegexpCompile, "this constant regular expression is compiled again on every call", fix)
	return true
}

// initialLongest returns the statement "re.Longest()", if that is the first thing done with the result of call.
func (p *pass) initialLongest(call inspector.Cursor) (stmt inspector.Cursor, ok bool) {
	v := p.TargetVar(call)
	if v == nil || len(p.Uses(v)) < 2 || index.HasGoto(call) {
		return stmt, false
	}
	first, method := methodCall(p.Uses(v)[0])
	if method != "Longest" || first.ParentEdgeKind() != edge.ExprStmt_X || !index.Listed(first.Parent()) || first.Parent().Parent() != index.Stmt(call).Parent() {
		return stmt, false
	}
	return first.Parent(), true
}

func (p *pass) hoistReplacer(c inspector.Cursor) bool {
	call := c.Node().(*ast.CallExpr)
	if !p.mayRepeat(c) {
		return false
	}
	p.consider(call, kindAllocation)
	if i := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return p.Info.Types[arg].Value == nil }); i >= 0 {
		return p.decline(obstacle.NotConstant, types.ExprString(call.Args[i]))
	}
	if len(call.Args)%2 != 0 {
		return p.decline(obstacle.Panics, "NewReplacer")
	}
	// A constant that is declared in the function.
	if !p.editor.Movable(call, p.File(call.Pos()).Name.Pos()) {
		return p.decline(obstacle.Shadowed, "")
	}
	if !p.onlyQueried(c, inspector.Cursor{}) {
		return false
	}
	fix := p.editor.Fix("Build the Replacer once")
	global, lazy := p.globalName(fix, c, "replacer"), ""
	if p.initialisersRunCode() { // otherwise there is no need: a Replacer is lazy itself
		lazy = "*" + fix.Import(p.File(call.Pos()).Name.Pos(), "strings", "Replacer")
	}
	p.substitute(fix, c, global, func(comment string) string { return p.hoisted(fix, c, global, comment, fix.Text(call), lazy) })
	// The work happens in the first Replace.
	cost := []ast.Node{call}
	if v := p.TargetVar(c); v != nil {
		for _, use := range p.Uses(v) {
			cost = append(cost, use.Node())
		}
	}
	p.suggest(call, kindAllocation, "this constant Replacer builds its tables again on every call", fix, cost...)
	return true
}

// constantArgument returns the value of a constant string, and its text for use
// at package level. A local name that serves only this call moves with it. The
// text is empty if arg is not constant.
func (p *pass) constantArgument(fix *edit.Fix, call inspector.Cursor, arg ast.Expr) (value, text string) {
	if id, ok := arg.(*ast.Ident); ok && len(p.Uses(p.Info.Uses[id])) == 1 {
		if def, ok := p.Def(p.Info.Uses[id]); ok && index.Stmt(def).Valid() && index.Func(def) == index.Func(call) {
			stmt := index.Stmt(def)
			init, _ := def.Parent().LastChild()
			_, assign := stmt.Node().(*ast.AssignStmt)
			if len(p.Objects(stmt.Node())) != 1+len(p.Objects(init.Node())) || !assign && def.ParentEdgeKind() != edge.ValueSpec_Names {
				return "", ""
			}
			if above, after := fix.Cut(stmt); above != "" || after != "" {
				fix.InsertBefore(index.Decl(call), strings.TrimSpace(above+strings.TrimSpace(after)))
			}
			arg, _ = init.Node().(ast.Expr)
		}
	}
	value, ok := p.String(arg)
	if !ok || !p.editor.Movable(arg, p.File(arg.Pos()).Name.Pos()) ||
		slices.ContainsFunc(p.Objects(arg), func(obj types.Object) bool { return !p.Portable(obj, arg.Pos()) }) {
		return "", ""
	}
	return value, fix.Text(arg)
}

// onlyQueried reports whether the value that call makes is used only as the receiver of
// methods that neither change it nor give out its insides. The statement except may be invalid.
func (p *pass) onlyQueried(call, except inspector.Cursor) bool {
	uses, name := []inspector.Cursor{call}, "the value"
	if v := p.TargetVar(call); v != nil {
		if def, _ := p.Def(v); !index.IsLocal(v) || def.Parent() != call.Parent() || types.IsInterface(v.Type()) {
			return p.decline(obstacle.Escapes, v.Name())
		}
		uses, name = p.Uses(v), v.Name()
	}
	for _, use := range uses {
		sel, ok := use.Parent().Node().(*ast.SelectorExpr)
		if !ok {
			return p.decline(obstacle.Escapes, name)
		}
		changes := slices.Contains([]string{"Longest", "UnmarshalText", "SubexpNames"}, sel.Sel.Name) && !p.readOnlyResult(use.Parent())
		if changes && (!except.Valid() || !except.Contains(use)) {
			return p.decline(obstacle.Written, name)
		}
	}
	return true
}

// readOnlyResult reports whether method is SubexpNames, and its slice is only indexed or ranged over.
func (p *pass) readOnlyResult(method inspector.Cursor) bool {
	return method.Node().(*ast.SelectorExpr).Sel.Name == "SubexpNames" && method.ParentEdgeKind() == edge.CallExpr_Fun && p.onlyRead(method.Parent())
}

// dropError adapts the statement around a call that no longer returns an
// error, since the error was always nil.
func (p *pass) dropError(fix *edit.Fix, call inspector.Cursor) {
	if call.ParentEdgeKind() == edge.ReturnStmt_Results {
		fix.Insert(call.Node().End(), ", "+fix.Builtin(call.Node().Pos(), "nil"))
		return
	}
	stmt := call.Parent()
	assign, ok := stmt.Node().(*ast.AssignStmt)
	if !ok || index.IsBlank(assign.Lhs[0]) {
		fix.Abandon()
		return
	}
	operator := assign.Tok
	if id, ok := assign.Lhs[0].(*ast.Ident); ok && p.Info.Defs[id] == nil {
		operator = token.ASSIGN
	}
	fix.ReplaceRange(assign.Lhs[0].End(), call.Node().Pos(), fmt.Sprintf(" %s ", operator))
	if index.IsBlank(assign.Lhs[1]) {
		return
	}
	// The check of the error goes too, if nothing else uses the variable.
	next, ok := stmt.NextSibling()
	if !ok || !index.Listed(stmt) {
		fix.Abandon()
		return
	}
	check, ok := p.errorCheck(next)
	test, isIf := next.Node().(*ast.IfStmt)
	err, _ := assign.Lhs[1].(*ast.Ident)
	if !ok || !isIf || test.Else != nil || check.source != call || p.Info.Defs[err] == nil ||
		slices.ContainsFunc(p.Uses(p.Info.Defs[err]), func(use inspector.Cursor) bool { return !next.Contains(use) }) || p.keepsInUse(next) {
		fix.Abandon()
		return
	}
	fix.Cut(next)
}

// keepsInUse reports whether some local variable or label is used only within stmt.
func (p *pass) keepsInUse(stmt inspector.Cursor) bool {
	check, _ := p.errorCheck(stmt)
	return slices.ContainsFunc(p.Objects(stmt.Node()), func(obj types.Object) bool {
		v, isVar := obj.(*types.Var)
		_, isLabel := obj.(*types.Label)
		return (isLabel || isVar && v.Kind() == types.LocalVar && v != p.Var(check.operand.Node())) &&
			!slices.ContainsFunc(p.Uses(obj), func(use inspector.Cursor) bool { return !stmt.Contains(use) && p.Access(use) == index.Read })
	})
}
