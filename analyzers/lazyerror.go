package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func lazyErrorRule() *analysis.Analyzer {
	return newRule("lazyerror", `word a frequent error only when its text is asked for

	fmt.Errorf("bad size %d: %w", n, err)    =>    &parseError{n, err}
	errors.New("not found")                  =>    errNotFound

Code that fails often mostly tests its errors for nil. The new type holds the
operands without boxing them, and has the same text and the same Unwrap. It is
another type, and a shared error is equal to itself, so both are suggestions.`, lazyError)
}

func lazyError(p *pass) {
	for _, c := range p.Calls("fmt.Errorf", "errors.New") {
		call := c.Node().(*ast.CallExpr)
		if !isReturn(c.Parent()) || functionName(c) == "" || functionName(c) == "Error" || !p.mayRepeat(c) {
			continue
		}
		words := call
		if p.Callee(call) == "errors.New" && p.Callee(call.Args[0]) == "fmt.Sprintf" {
			words = ast.Unparen(call.Args[0]).(*ast.CallExpr)
		}
		if _, constant := p.String(words.Args[0]); !constant || words.Ellipsis.IsValid() {
			continue
		}
		p.consider(call, kindFormatting)
		title, rewrite := "Word the error only when it is asked for", p.declareErrorType
		if len(words.Args) == 1 {
			title, rewrite = "Make the error once", p.shareError
		}
		fix := p.editor.Fix("%s", title)
		if !p.editor.Movable(words.Args[0], p.File(call.Pos()).Name.Pos()) {
			fix.Decline(obstacle.Shadowed, types.ExprString(words.Args[0]))
		}
		rewrite(fix, c, words)
		p.suggest(call, kindFormatting, "the error is built on every failure, though its text may never be read", fix)
	}
}

// shareError moves an error with a constant text to package level.
func (p *pass) shareError(fix *edit.Fix, c inspector.Cursor, words *ast.CallExpr) {
	call := c.Node()
	// The new variable might still be nil when an initialiser returns it.
	if p.initialisersRunCode() {
		fix.Assume("No initialiser of a package-level variable reaches this error through an interface.")
	}
	fix.Assume("Nothing relies on two errors from this line being unequal.")
	text, _ := p.String(words.Args[0])
	if _, after, prefixed := strings.Cut(text, ": "); prefixed {
		text = after
	}
	const maxWords = 4
	parts := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	name := fix.Global(c, edit.Join(append([]string{"err"}, parts[:min(len(parts), maxWords)]...)...))
	fix.InsertBefore(index.Decl(c), fmt.Sprintf("var %s = %s\n", name, fix.Text(call)))
	fix.Overwrite(call.Pos(), call.End(), name)
}

// declareErrorType replaces the call at c by a value of a new type, whose Error method makes the call words.
func (p *pass) declareErrorType(fix *edit.Fix, c inspector.Cursor, words *ast.CallExpr) {
	fix.Assume("Nothing depends on the type of this error, or compares it with reflect.DeepEqual.")
	pos := p.File(words.Pos()).Name.Pos()
	name := fix.Global(c, edit.Join(functionName(c), "error"))
	var fields, declarations, values []string
	for i, arg := range words.Args[1:] {
		t := types.Default(p.Info.TypeOf(arg))
		switch {
		case p.Info.Types[arg].IsNil() || isTuple(t):
			fix.Abandon()
			return
		case types.IsInterface(t):
			fix.Assume("What %s holds does not change afterwards.", types.ExprString(arg))
		case !index.Flat(t): // a buffer is likely to be used again
			fix.Decline(obstacle.Written, types.ExprString(arg))
		}
		field := lastName(arg)
		if field == "" || slices.Contains(fields, "e."+field) {
			field = fmt.Sprint("arg", i+1)
		}
		fields, declarations, values = append(fields, "e."+field), append(declarations, field+" "+fix.Type(pos, t)), append(values, fix.Text(arg))
	}
	format, _ := p.String(words.Args[0])
	text, unwrap := fix.Import(pos, "fmt", "Sprintf")+"(%s)", ""
	if verbs := verbsOf(format); strings.Contains(verbs, "w") && p.Callee(words) == "fmt.Errorf" {
		// With several %w, an index or a star, it is not plain which operand is wrapped.
		i := strings.Index(verbs, "w")
		if strings.Count(verbs, "w") > 1 || len(verbs) != len(fields) || strings.ContainsAny(verbs, "*[") || index.TypeName(p.Info.TypeOf(words.Args[i+1])) != "error" {
			fix.Abandon()
			return
		}
		text = fix.Import(pos, "fmt", "Errorf") + "(%s).Error()"
		unwrap = fmt.Sprintf("\n\nfunc (e *%s) Unwrap() %s { return %s }", name, fix.Builtin(pos, "error"), fields[i])
	}
	if slices.Contains(names(p.Objects(words.Args[0])), "e") {
		fix.Decline(obstacle.Shadowed, "e")
	}
	fix.Insert(index.Decl(c).Node().End(), fmt.Sprintf(`

// %s is an error of %s that is worded only if its text is asked for.
type %[1]s struct {
%[3]s
}

func (e *%[1]s) Error() %[4]s {
return %[5]s
}%[6]s`, name, functionName(c), strings.Join(declarations, "\n"), fix.Builtin(pos, "string"),
		fmt.Sprintf(text, fix.Text(words.Args[0])+", "+strings.Join(fields, ", ")), unwrap))
	fix.Replace(c.Node(), "&"+name+"{"+strings.Join(values, ", ")+"}")
}

// verbsOf returns a format's verbs, one letter for each operand. A star or a bracket stands for its directive.
func verbsOf(format string) string {
	var verbs strings.Builder
	for _, directive := range regexp.MustCompile(`%[-+# 0-9.]*(?s:.)`).FindAllString(format, -1) {
		verbs.WriteString(strings.TrimLeft(directive, "%-+# 0123456789."))
	}
	return verbs.String()
}

// lastName returns an unexported name for the value of e, such as "name" for user.Name, or "".
func lastName(e ast.Expr) string {
	name := ""
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		name = edit.Join(e.Name)
	case *ast.SelectorExpr:
		name = edit.Join(e.Sel.Name)
	case *ast.CallExpr:
		name = lastName(e.Fun)
	}
	if !token.IsIdentifier(name) || types.Universe.Lookup(name) != nil {
		return ""
	}
	return name
}
