package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/scangen"
	"github.com/whet/whet/analyzers/obstacle"
)

func regexpScanRule() *analysis.Analyzer {
	return newRule("regexpscan", `match a constant regular expression with plain code

	var labelRE = regexp.MustCompile("^[a-z]+$")    =>    func matchLabel(s string) bool { … }
	labelRE.MatchString(s)                                matchLabel(s)

The function finds what package regexp does: the leftmost-first match and its
groups, with the same view of invalid UTF-8. A pattern that needs backtracking
is rewritten only for MatchString and Match, as a small state machine. Word
boundaries, line anchors and classes such as \pL are not handled.`, regexpScan)
}

// A constantRegexp is a call of MustCompile, with the places where its result is used.
type constantRegexp struct {
	compile  inspector.Cursor
	variable *types.Var         // that holds it or yields it; nil if it is used at once
	uses     []inspector.Cursor // expressions of type *regexp.Regexp
	hidden   bool               // other code may use it too
}

func regexpScan(p *pass) {
	for _, c := range p.Calls("regexp.MustCompile") {
		source, constant := p.String(c.Node().(*ast.CallExpr).Args[0])
		re, ok := p.constantRegexp(c)
		if !constant || !ok {
			continue
		}
		var calls []inspector.Cursor
		for _, use := range re.uses {
			if call, method := methodCall(use); scangen.Supports(method) && !inTestFile(p.Fset, use.Node().Pos()) && index.Func(use).Valid() {
				calls = append(calls, call)
			}
		}
		if len(calls) > 0 {
			p.consider(calls[0].Node(), kindCompute, nodes(calls)...)
			p.writeScanners(re, source, calls)
		}
	}
}

// methodCall returns the call of a method of the value at c, and the method's name.
func methodCall(c inspector.Cursor) (call inspector.Cursor, method string) {
	c = index.Outer(c)
	if c.ParentEdgeKind() != edge.SelectorExpr_X || c.Parent().ParentEdgeKind() != edge.CallExpr_Fun {
		return call, ""
	}
	return c.Parent().Parent(), c.Parent().Node().(*ast.SelectorExpr).Sel.Name
}

func nodes(cursors []inspector.Cursor) []ast.Node {
	var list []ast.Node
	for _, c := range cursors {
		list = append(list, c.Node())
	}
	return list
}

// constantRegexp follows the result of MustCompile into a variable that is never
// assigned again, perhaps by way of sync.OnceValue.
func (p *pass) constantRegexp(compile inspector.Cursor) (constantRegexp, bool) {
	if _, method := methodCall(compile); method != "" {
		return constantRegexp{compile: compile, uses: []inspector.Cursor{compile}}, true
	}
	value := compile
	if fn := index.Func(compile); isReturn(compile.Parent()) && p.passedTo(fn, "sync.OnceValue") && len(index.Statements(index.Body(fn))) == 1 {
		value = fn.Parent()
	}
	v := p.TargetVar(value)
	if v == nil {
		return constantRegexp{}, false
	}
	if def, ok := p.Def(v); !ok || def.Parent() != value.Parent() || types.IsInterface(v.Type()) {
		return constantRegexp{}, false
	}
	re := constantRegexp{compile: compile, variable: v, hidden: !index.IsLocal(v) && !p.Internal(v)}
	for _, use := range p.Uses(v) {
		if p.Access(use) != index.Read {
			return re, false
		}
		if value != compile && use.ParentEdgeKind() == edge.CallExpr_Fun {
			use = use.Parent()
		}
		re.hidden = re.hidden || use.ParentEdgeKind() != edge.SelectorExpr_X
		re.uses = append(re.uses, use)
	}
	return re, true
}

func (p *pass) writeScanners(re constantRegexp, source string, calls []inspector.Cursor) bool {
	argument := re.compile.Node().(*ast.CallExpr).Args[0]
	// regexp.MustCompile("^" + string(os.PathSeparator))
	if slices.ContainsFunc(p.Objects(argument), func(obj types.Object) bool {
		_, constant := obj.(*types.Const)
		return constant && (obj.Pkg() != p.Types && strings.HasSuffix(obj.Name(), "Separator") || !p.Portable(obj, argument.Pos()))
	}) {
		return p.decline(obstacle.NotConstant, "the pattern")
	}
	for _, use := range re.uses {
		if sel, ok := use.Parent().Node().(*ast.SelectorExpr); ok && (sel.Sel.Name == "Longest" || sel.Sel.Name == "UnmarshalText") {
			return p.decline(obstacle.Written, "the regular expression")
		}
	}
	pattern, blocked := scangen.Parse(source)
	if blocked != 0 {
		return p.decline(scannerObstacle(blocked), "the pattern")
	}

	// A rehearsal shows which calls can be replaced, and so whether the variable goes.
	var wanted []scangen.Call
	calls = slices.DeleteFunc(calls, func(c inspector.Cursor) bool {
		call, ok := p.scannerCall(c)
		if ok {
			if _, blocked := pattern.Write(call, "", func(name, _ string) string { return name }); blocked != 0 {
				return !p.decline(scannerObstacle(blocked), "the pattern")
			}
			wanted = append(wanted, call)
		}
		return !ok
	})
	if len(calls) == 0 {
		return false
	}
	fix := p.editor.Fix("Replace the regular expression by a scanner")
	comment := ""
	if re.variable != nil && len(calls) == len(re.uses) && !re.hidden && (index.IsLocal(re.variable) || !p.Unseen(re.variable.Name())) {
		comment = p.removeVariable(fix, re.variable)
	}
	if re.hidden {
		fix.Assume("No other code changes %s, or calls its Longest method.", re.variable.Name())
	}
	for i, c := range calls {
		call, spec := c.Node().(*ast.CallExpr), wanted[i]
		if spec == wanted[0] {
			spec.Comment = comment
		}
		function, _ := pattern.Write(spec, re.noun(), func(name, source string) string { return fix.Helper(re.compile, name, source) })
		if function.Quadratic {
			fix.Assume("The text is short or trusted, since the scanner takes quadratic time on some texts.")
		}
		if obj := p.editor.Lookup(call.Pos(), function.Name); obj != nil && obj.Parent() != p.Types.Scope() {
			fix.Decline(obstacle.Shadowed, function.Name)
		}
		fix.Replace(call.Fun, function.Name)
		if spec.Method == "ReplaceAllString" || spec.Method == "Split" {
			fix.ReplaceRange(call.Args[0].End(), call.Args[1].End(), "")
		}
	}
	p.suggest(calls[0].Node(), kindCompute, "package regexp interprets this constant pattern, which plain code could match", fix, nodes(calls)...)
	return true
}

func scannerObstacle(o scangen.Obstacle) obstacle.Kind {
	if o == scangen.Backtracks {
		return obstacle.Backtracks
	}
	return obstacle.Shape
}

// scannerCall describes the call of a method at c, if its arguments suit a scanner.
func (p *pass) scannerCall(c inspector.Cursor) (scangen.Call, bool) {
	n := c.Node().(*ast.CallExpr)
	call := scangen.Call{Method: n.Fun.(*ast.SelectorExpr).Sel.Name}
	last := n.Args[len(n.Args)-1]
	switch call.Method {
	case "ReplaceAllString":
		var constant bool
		if call.Template, constant = p.String(last); !constant {
			return call, p.decline(obstacle.NotConstant, types.ExprString(last))
		}
	case "Split":
		if count, _ := p.Int(last); count >= 0 {
			return call, p.decline(obstacle.Use, "Split")
		}
	}
	return call, true
}

// noun names what the pattern matches: "Duration" for durationRE.
func (re constantRegexp) noun() string {
	name := ""
	if re.variable != nil {
		name = re.variable.Name()
	}
	for _, affix := range []string{"Regexp", "RegExp", "Regex", "Pattern", "Matcher", "RE", "Re", "Rx", "Rgx", "Reg", "Exp"} {
		name = strings.TrimSuffix(name, affix)
		if rest, ok := strings.CutPrefix(name, strings.ToLower(affix)); ok && (rest == "" || ast.IsExported(rest)) {
			name = rest
		}
	}
	const tooShort = 2
	if decl, ok := index.Decl(re.compile).Node().(*ast.FuncDecl); ok && len(name) <= tooShort {
		name = decl.Name.Name
	}
	if name == "" {
		name = "pattern"
	}
	return strings.TrimPrefix(edit.Join("x", name), "x")
}

// removeVariable deletes the declaration of v if that declares nothing else, and returns its comments.
func (p *pass) removeVariable(fix *edit.Fix, v *types.Var) string {
	def, _ := p.Def(v)
	decl := def.Parent()
	if d, ok := p.Declaration(v); ok {
		decl = d.Stmt
	} else if spec, ok := decl.Node().(*ast.ValueSpec); index.IsLocal(v) || !ok || len(spec.Names) > 1 {
		if index.IsLocal(v) { // it may not stay unused
			fix.Abandon()
		}
		return ""
	} else if len(decl.Parent().Node().(*ast.GenDecl).Specs) == 1 {
		decl = decl.Parent()
	}
	if len(fix.Comments(decl.Node().Pos(), decl.Node().End())) > 0 {
		fix.Decline(obstacle.Comment, "")
	}
	above, after := fix.Cut(decl)
	if after != "" {
		above += strings.TrimSpace(after) + "\n"
	}
	if above == "" {
		return ""
	}
	return "//\n" + strings.Replace(above, "// "+v.Name()+" ", "// The pattern ", 1)
}
