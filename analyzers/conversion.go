package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/inspector"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/obstacle"
)

func conversionRule() *analysis.Analyzer {
	return newRule("conversion", `drop a conversion between string and []byte

	strings.Contains(string(b), "x")    =>    bytes.Contains(b, []byte("x"))
	buf.Write([]byte(s))                =>    buf.WriteString(s)
	string(bytes.TrimSpace([]byte(s)))  =>    strings.TrimSpace(s)

A conversion copies. It can go where the standard library has a twin for the
other type whose result shares no bytes with its argument, and where nothing
can change the bytes while they are in use.`, conversion)
}

const (
	// Twins in strings and bytes that return a number or a truth value.
	textQueries = "Compare Contains ContainsAny ContainsRune Count EqualFold HasPrefix HasSuffix Index IndexAny IndexByte IndexRune LastIndex LastIndexAny LastIndexByte"
	// Twins that return text.
	textEdits = "Repeat Replace ReplaceAll ToLower ToUpper Trim TrimLeft TrimPrefix TrimRight TrimSpace TrimSuffix"
)

// twins pairs functions for bytes with the names of those for strings.
func twins() map[string]string {
	pairs := map[string]string{
		"unicode/utf8.RuneCount": "RuneCountInString", "unicode/utf8.Valid": "ValidString",
		"unicode/utf8.DecodeRune": "DecodeRuneInString", "unicode/utf8.DecodeLastRune": "DecodeLastRuneInString",
		"(*regexp.Regexp).Match": "MatchString", "(*regexp.Regexp).FindIndex": "FindStringIndex",
		"(*regexp.Regexp).FindAllIndex": "FindAllStringIndex", "(*regexp.Regexp).FindSubmatchIndex": "FindStringSubmatchIndex",
	}
	for _, writer := range []string{"strings.Builder", "bytes.Buffer", "bufio.Writer", "os.File"} {
		pairs["(*"+writer+").Write"] = "WriteString"
	}
	return pairs
}

func conversion(p *pass) {
	renames := map[string]string{}
	for ofBytes, ofString := range twins() {
		dot := strings.LastIndex(ofBytes, ".") + 1
		renames[ofBytes], renames[ofBytes[:dot]+ofString] = ofString, ofBytes[dot:]
	}
	for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
		call := c.Node().(*ast.CallExpr)
		name := p.Callee(call)
		pkg, function, _ := strings.Cut(name, ".")
		if len(call.Args) == 0 || index.Delayed(c) || !index.Func(c).Valid() {
			continue
		}
		var fix *edit.Fix
		switch {
		case renames[name] != "":
			fix = p.renameTwin(c, renames[name])
		case (pkg == "strings" || pkg == "bytes") && slices.Contains(strings.Fields(textQueries), function):
			fix = p.switchPackage(c, c, pkg, function)
		case pkg == "bytes" && slices.Contains(strings.Fields(textEdits), function) && index.TypeName(p.conversionType(c.Parent())) == "string":
			fix = p.switchPackage(c, c.Parent(), pkg, function)
		case name == "append" && call.Ellipsis.IsValid(), name == "copy":
			// Both take a string as their source.
			if source := call.Args[len(call.Args)-1]; index.TypeName(p.Info.TypeOf(source)) == "[]byte" && p.converted(source) != nil {
				fix = p.editor.Fix("Drop the conversion")
				fix.Replace(source, fix.Text(p.converted(source)))
			}
		}
		if fix != nil {
			p.suggest(call, kindConversion, "the conversion copies its operand only to call "+name, fix)
		}
	}
}

func (p *pass) conversionType(c inspector.Cursor) types.Type {
	if e, ok := c.Node().(ast.Expr); ok {
		if _, ok := p.Conversion(e); ok {
			return p.TypeOf(c)
		}
	}
	return types.Typ[types.Invalid]
}

// converted returns x if e is string(x) of bytes, or []byte(x) of a string that is not constant.
func (p *pass) converted(e ast.Expr) ast.Expr {
	x, ok := p.Conversion(e)
	if !ok || p.Info.Types[x].Value != nil {
		return nil
	}
	switch index.TypeName(p.Info.TypeOf(e)) + " of " + index.TypeName(p.Info.TypeOf(x)) {
	case "string of []byte", "[]byte of string":
		return x
	}
	return nil
}

func (p *pass) renameTwin(c inspector.Cursor, twin string) *edit.Fix {
	call := c.Node().(*ast.CallExpr)
	sel, ok := call.Fun.(*ast.SelectorExpr)
	x := p.converted(call.Args[0])
	if !ok || x == nil {
		return nil
	}
	fix := p.editor.Fix("Call %s instead", twin)
	// re.FindAllStringIndex(string(b), change(b))
	if len(call.Args) > 1 && !p.Pure(call.Args[len(call.Args)-1]) {
		fix.Decline(obstacle.Written, types.ExprString(x))
	}
	// A type that embeds the writer may have a twin of its own, which does something else.
	if s := p.Info.Selections[sel]; s != nil && len(s.Index()) > 1 {
		fix.Decline(obstacle.Method, types.ExprString(sel.X))
	}
	if strings.HasPrefix(p.Callee(call), "(*bufio.Writer).") && !p.writesAlike(call) {
		fix.Decline(obstacle.Method, "the writer under "+types.ExprString(sel.X))
	}
	// Bytes that came out of a buffer may move when it is written.
	if p.Callee(call) == "(*bytes.Buffer).WriteString" && len(p.callsWithin(index.Decl(c), "(*bytes.Buffer).Bytes", "(*bytes.Buffer).Next", "bytes.NewBuffer")) > 0 {
		fix.Decline(obstacle.Aliased, types.ExprString(x))
	}
	fix.Replace(sel.Sel, twin)
	fix.Replace(call.Args[0], fix.Text(x))
	return fix
}

// writesAlike reports whether Write and WriteString do the same for the
// *bufio.Writer that call writes to. It passes a long string to the WriteString of
// the writer underneath, which that may have from an embedded field, beside a Write of its own.
func (p *pass) writesAlike(call *ast.CallExpr) bool {
	writers, all := p.Effects.Underneath(call)
	return all && !slices.ContainsFunc(writers, func(t types.Type) bool {
		if slices.Contains([]string{"*os.File", "*bytes.Buffer", "*strings.Builder"}, index.TypeName(t)) {
			return false
		}
		method, _, _ := types.LookupFieldOrMethod(t, true, nil, "WriteString")
		return method != nil || types.IsInterface(t)
	})
}

// switchPackage replaces whole, which is or holds the call at c, with a call of
// the same function in the other one of strings and bytes.
func (p *pass) switchPackage(c, whole inspector.Cursor, pkg, function string) *edit.Fix {
	call := c.Node().(*ast.CallExpr)
	other := map[string]string{"strings": "bytes", "bytes": "strings"}[pkg]
	if p.converted(call.Args[0]) == nil {
		return nil
	}
	fix := p.editor.Fix("Call %s.%s instead", other, function)
	args := []string{fix.Text(p.converted(call.Args[0]))}
	for _, arg := range call.Args[1:] {
		inner, _ := p.Conversion(arg)
		typ := index.TypeName(types.Default(p.Info.TypeOf(arg)))
		switch {
		case !p.Pure(arg): // strings.Contains(string(b), change(b))
			fix.Decline(obstacle.Written, args[0])
		case typ != "[]byte" && !index.Is(p.Info.TypeOf(arg), types.IsConstType):
			fix.Decline(obstacle.Type, types.ExprString(arg))
		case typ != "string" && typ != "[]byte", typ == "string" && (pkg == "bytes" || strings.HasSuffix(function, "Any")):
			args = append(args, fix.Text(arg)) // the same in both: a number, or a set of characters
		case p.converted(arg) != nil:
			args = append(args, fix.Text(inner))
		case typ == "string": // the compiler need not copy a string that is only read
			args = append(args, "[]"+fix.Builtin(arg.Pos(), "byte")+"("+fix.Text(arg)+")")
		case typ == "[]byte" && inner != nil && p.Info.Types[inner].Value != nil && index.TypeName(types.Default(p.Info.TypeOf(inner))) == "string":
			args = append(args, fix.Text(inner))
		default:
			fix.Decline(obstacle.NoGain, args[0]) // it would take a new conversion
		}
	}
	fix.Replace(whole.Node(), fix.Import(call.Pos(), other, function)+"("+strings.Join(args, ", ")+")")
	return fix
}
