package inputs

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// A printer spells an input as Go statements.
type printer struct {
	catalog *catalog.Catalog
	// wanted is text that names the variables which must be declared.
	wanted string
	// prelude is statements to make just before the last call.
	prelude string

	statements    []string
	names         map[string]string     // the harness's variables, renamed
	types         map[string]types.Type // of the results
	taken         map[string]bool
	writers, logs int
}

func newPrinter(c *catalog.Catalog, wanted string) *printer {
	p := &printer{catalog: c, wanted: wanted, names: map[string]string{}, types: map[string]types.Type{}, taken: map[string]bool{"t": true, "wg": true, "held": true, "heldBefore": true}}
	for name := range c.Imports() {
		p.taken[name] = true
	}
	return p
}

func (p *printer) qualify(pkg *types.Package) string {
	if pkg == p.catalog.Package() {
		return ""
	}
	return pkg.Name()
}

func (p *printer) statement(format string, args ...any) {
	p.statements = append(p.statements, fmt.Sprintf(format, args...))
}

var variable = regexp.MustCompile(harness.NameMark + `\w+`)

func (p *printer) mentions(name string) bool {
	return slices.Contains(variable.FindAllString(p.wanted, -1), name)
}

// fresh returns a name like the hint that hides no other.
func (p *printer) fresh(hint string) string {
	name := hint
	for n := 2; p.taken[name] || token.IsKeyword(name) || p.catalog.Package().Scope().Lookup(name) != nil || types.Universe.Lookup(name) != nil; n++ {
		name = fmt.Sprint(hint, n)
	}
	p.taken[name] = true
	return name
}

// declare gives one of the harness's variables a name.
func (p *printer) declare(harnessName, hint string) string {
	if hint == "" || hint == "_" {
		hint = "arg"
	}
	p.names[harnessName] = p.fresh(hint)
	return p.names[harnessName]
}

// rename puts a fact's expression in terms of the printed variables.
func (p *printer) rename(expr string) string {
	expr = variable.ReplaceAllStringFunc(expr, func(name string) string { return cmp.Or(p.names[name], name) })
	own := regexp.MustCompile(`([(\[\]*])` + regexp.QuoteMeta(p.catalog.Package().Name()) + `\.`)
	if strings.Contains(expr, `"%T"`) { // the type's printed name keeps its package
		return expr
	}
	return own.ReplaceAllString(expr, "$1")
}

// want adds the results that some calls take to the variables to declare.
func (p *printer) want(in harness.Input) {
	in.Walk(func(v *harness.Value) {
		if v.Kind == harness.Result {
			p.wanted += " " + harness.ResultName(int(v.Bits), v.Index)
		}
	})
}

func (p *printer) call(call harness.Call, isLast bool) {
	f := p.catalog.Funcs[call.Func]
	var args, reused []string
	for i, v := range call.Args {
		s, name := f.Params[i].Shape, harness.ArgName(call.ID, i)
		isReused := call.Reuse && v.Kind != harness.Zero && (s.Kind == catalog.Bytes || s.Kind == catalog.Slice || s.Kind == catalog.Map)
		switch {
		case call.Aliased(i):
			args, isReused = append(args, args[call.Alias[0]]), false
		case p.mentions(name) || isReused || call.Alias != [2]int{} && i == call.Alias[0]:
			expr := p.typed(s, v, name)
			p.statement("%s := %s", p.declare(name, f.Params[i].Name), expr)
			args = append(args, p.names[name])
		case i < receivers(f):
			args = append(args, cmp.Or(p.names[harness.ResultName(int(v.Bits), v.Index)], "nil"))
		case f.Form == catalog.Address:
			args = append(args, p.address(s, v))
		default:
			args = append(args, p.literal(s, v, name))
		}
		if isReused {
			reused = append(reused, p.names[name])
		}
	}
	if f.Form == catalog.Address && p.names[harness.ArgName(call.ID, 0)] != "" {
		args[0] = "whetPointer(" + args[0] + ")"
	}
	if isLast && p.prelude != "" {
		p.statement("%s", p.rename(p.prelude))
	}
	p.statement("%s%s", p.assignment(call, f, isLast), p.callExpression(f, args))
	for _, name := range reused {
		p.statement("clear(%s) // the caller reuses it", name)
	}
}

func (p *printer) callExpression(f *catalog.Func, args []string) string {
	list := strings.Join(args[receivers(f):], ", ")
	if f.Variadic {
		list += "..."
	}
	switch f.Form {
	case catalog.Method:
		return args[0] + "." + f.Object.Name() + "(" + list + ")"
	case catalog.Variable:
		return f.Callee(p.qualify)
	case catalog.Setter:
		return args[0] + "." + f.Object.Name() + " = " + list
	case catalog.Address:
		return list
	case catalog.Invoke:
		return args[0] + "(" + list + ")"
	}
	return f.Callee(p.qualify) + "(" + list + ")"
}

// assignment returns the left side that keeps the results which are wanted.
func (p *printer) assignment(call harness.Call, f *catalog.Func, isLast bool) string {
	left, declares := make([]string, len(f.Results)), false
	for i, result := range f.Results {
		name := harness.ResultName(call.ID, i)
		if left[i] = "_"; p.mentions(name) {
			left[i], p.types[name], declares = p.declare(name, resultHint(result, isLast)), result.Type, true
		}
	}
	switch {
	case declares:
		return strings.Join(left, ", ") + " := "
	case f.Form == catalog.Variable || f.Form == catalog.Address:
		return "_ = "
	}
	return ""
}

func resultHint(result catalog.Result, isLast bool) string {
	name := result.Type.String()
	name = strings.TrimLeft(name[strings.LastIndexAny(strings.Split(name, "[")[0], ".*")+1:], "*")
	switch {
	case name == "error":
		return "err"
	case isLast:
		return "result"
	case result.Object != nil && name != "" && unicode.IsLetter(rune(name[0])):
		return strings.ToLower(name[:1])
	}
	return "first"
}

func (p *printer) calls(in harness.Input) {
	for i, call := range in {
		p.call(call, i == len(in)-1)
	}
}

// tidy formats statements as gofmt would.
func tidy(statements []string) string {
	text := strings.Join(statements, "\n")
	if formatted, err := format.Source([]byte(text)); err == nil {
		return string(formatted)
	}
	return text
}

// Print returns an input on which a fact differs, with a test that shows it.
func Print(entry *catalog.Entry, in harness.Input, before, after harness.Fact) *check.Counterexample {
	// Later calls cannot have affected the fact.
	if i := slices.IndexFunc(in, func(call harness.Call) bool { return call.ID == before.After }); i >= 0 {
		in = in[:i+1].Clone()
		in[i].Reuse = false
	}
	condition := cmp.Or(before.Check, after.Check)
	p := newPrinter(entry.Catalog, before.Subject+" "+condition+" "+after.Prelude)
	p.prelude = after.Prelude
	p.want(in)
	p.calls(in)
	observed := p.rename(before.Subject)
	c := &check.Counterexample{Input: tidy(p.statements), Before: before.Text, After: after.Text, Observed: strings.ReplaceAll(observed, harness.NoExpression, "")}
	c.Test = p.test(entry, "", p.assert(before, observed, p.rename(condition)))
	return c
}

// assert returns the statements of a test that the fact holds as it did before.
func (p *printer) assert(before harness.Fact, subject, condition string) []string {
	statements := p.statements
	form := before.Form
	if strings.Contains(subject+condition, harness.NoExpression) {
		form = harness.Described
	}
	add := func(format string, args ...any) { statements = append(statements, fmt.Sprintf(format, args...)) }
	label := strings.ReplaceAll(strings.ReplaceAll(subject, harness.NoExpression, ""), "%", "%%")
	switch form {
	case harness.Literal:
		verb := map[bool]string{false: "%v", true: "%q"}[strings.HasPrefix(before.Text, `"`)]
		add("if have := %s; have != %s {\nt.Errorf(%q, have)\n}", subject, before.Text, label+" = "+verb+", want "+abridge(before.Text))
	case harness.Printed:
		add("if have, want := fmt.Sprintf(\"%%#v\", %s), %#q; have != want {\nt.Errorf(%q, have, want)\n}", subject, before.Text, label+" = %s, want %s")
	case harness.Flag, harness.Hazard:
		if before.Text == "true" {
			add("if !(%s) {\nt.Error(%q)\n}", condition, "no longer so: "+subject)
		} else {
			add("if %s {\nt.Error(%q)\n}", condition, subject)
		}
	case harness.Ending:
		if before.Text != harness.Returned {
			statements = slices.Insert(statements, len(statements)-1, recovery(before.Text))
		}
	default:
		var variables []string
		for _, name := range slices.Sorted(maps.Keys(p.names)) {
			if p.mentions(name) {
				variables = append(variables, p.names[name])
			}
		}
		add("// No Go expression gives %s, which should be: %s\nt.Log(%s)", label, abridge(before.Text), strings.Join(variables, ", "))
	}
	return statements
}

// abridge shortens a value for a message, on one line.
func abridge(text string) string {
	const most = 80
	return strings.ReplaceAll(strings.Join(strings.Fields(fmt.Sprintf("%.*s", most, text)), " "), "%", "%%")
}

// recovery returns a statement that expects the panic of an Ending.
func recovery(ending string) string {
	failed := "r == nil"
	if text, ok := strings.CutPrefix(ending, harness.PanicPrefix); ok {
		failed = fmt.Sprintf("fmt.Sprint(r) != %q", text)
	}
	return fmt.Sprintf("defer func() {\nif r := recover(); %s {\nt.Errorf(%q, r)\n}\n}()", failed, "recovered %v, but before the change the call "+abridge(ending))
}

// PrintConcurrent returns calls that race, with a test that makes them.
func PrintConcurrent(entry *catalog.Entry, first harness.Input, concurrent []harness.Input) *check.Counterexample {
	p := newPrinter(entry.Catalog, "")
	p.want(slices.Concat(first, slices.Concat(concurrent...)))
	p.calls(first)
	p.statement("var wg sync.WaitGroup\nwg.Add(%d)", len(concurrent))
	for _, in := range concurrent {
		p.wanted = ""
		p.want(in)
		p.statement("go func() {\ndefer wg.Done()")
		p.calls(in)
		p.statement("}()")
	}
	p.statement("wg.Wait()")
	return &check.Counterexample{Input: tidy(p.statements), Test: p.test(entry, "// Run this with go test -race.\n", p.statements)}
}

// helpers are the declarations that a test may need, by name.
var helpers = map[string]string{
	"whetPointer": "func whetPointer[T any](v T) *T { return &v }",
	"failingWriter": `// A failingWriter accepts some bytes and refuses the rest.
type failingWriter struct {
written *bytes.Buffer
limit int
}

func (w *failingWriter) Write(p []byte) (int, error) {
n, _ := w.written.Write(p[:min(len(p), max(0, w.limit-w.written.Len()))])
if n < len(p) {
return n, iotest.ErrTimeout
}
return n, nil
}`,
	"overlap": `// overlap reports whether two slices, strings, maps or pointers share memory.
func overlap(a, b any) bool {
extent := func(x any) (start, end uintptr) {
v, size := reflect.ValueOf(x), uintptr(1)
switch v.Kind() {
case reflect.String:
size = uintptr(v.Len())
case reflect.Slice:
size = uintptr(v.Len()) * v.Type().Elem().Size()
case reflect.Pointer:
size = v.Type().Elem().Size()
}
return v.Pointer(), v.Pointer() + size
}
aStart, aEnd := extent(a)
bStart, bEnd := extent(b)
return max(aStart, bStart) < min(aEnd, bEnd)
}`,
}

// test returns a whole test file with the statements, or "" if they do not parse.
func (p *printer) test(entry *catalog.Entry, comment string, statements []string) string {
	name := []rune(entry.Func.Object.Name())
	name[0] = unicode.ToUpper(name[0])
	code := fmt.Sprintf("%sfunc Test%sIsUnchanged(t *testing.T) {\n%s\n}\n", comment, string(name), strings.Join(statements, "\n"))
	for _, helper := range slices.Sorted(maps.Keys(helpers)) {
		if regexp.MustCompile(`\b` + helper + `[({]`).MatchString(code) {
			code += "\n" + helpers[helper] + "\n"
		}
	}
	clause := "package " + p.catalog.Package().Name() + "\n\n"
	file, err := parser.ParseFile(token.NewFileSet(), "", clause+code, parser.SkipObjectResolution)
	if err != nil {
		return ""
	}
	known, imports := p.catalog.Imports(), map[string]bool{}
	for node := range ast.Preorder(file) {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok && known[id.Name] != "" {
				imports[fmt.Sprintf("%q", known[id.Name])] = true
			}
		}
	}
	header := clause + "import (\n" + strings.Join(slices.Sorted(maps.Keys(imports)), "\n") + "\n)\n\n"
	if p.catalog.OldLanguage() {
		header = "//go:build go1.21\n\n" + header
	}
	return tidy([]string{header + code})
}
