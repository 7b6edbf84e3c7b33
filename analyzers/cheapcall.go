package analyzers

import (
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"net/textproto"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/template"
)

func cheapCallRule() *analysis.Analyzer {
	return newRule("cheapcall", `use a cheaper library call that gives the same result

	strings.Index(s, t) == 0             =>    strings.HasPrefix(s, t)
	append(b, strconv.Itoa(n)...)        =>    strconv.AppendInt(b, int64(n), 10)
	re.FindStringIndex(s) != nil         =>    re.MatchString(s)
	header.Get("content-type")           =>    header.Get("Content-Type")

The rule is a table. Each row names the Go releases in which it compiles and
gains. A row whose two sides differ for some inputs, such as EqualFold for
ToLower, makes a suggestion that says which.`, func(p *pass) {
		p.replace(slices.Concat(searchCalls(), caseCalls(), appendCalls(), writeCalls(), regexpCalls(), numberCalls(), otherCalls()), kindCompute)
	})
}

// searchCalls stop at the first answer, or search for less.
func searchCalls() []replacement {
	return slices.Concat(
		withBytes(equalTo("0", replacement{from: "strings.Index(s, t)", to: "strings.HasPrefix(s, t)"})...),
		withBytes(positive(replacement{from: "strings.Count(s, t)", to: "strings.Contains(s, t)"})...),
		withBytes(compared(replacement{from: "len(strings.Split(s, t))", to: "strings.Contains(s, t)", when: nonEmptyT},
			[]string{"> 1", ">= 2"}, []string{"== 1", "< 2"})...),
		withBytes(compared(replacement{from: "strings.LastIndex(s, t)", to: "strings.Contains(s, t)"},
			[]string{">= 0", "!= -1", "> -1"}, []string{"< 0", "== -1"})...),
		equalTo("0", replacement{from: "bytes.Compare(a, b)", to: "bytes.Equal(a, b)"}),
		equalTo("0", replacement{from: "strings.Compare(a, b)", to: "a == b"}),
		equalTo("s", replacement{from: "strings.ReplaceAll(s, t, \"\")", to: "!strings.Contains(s, t)", when: nonEmptyT}),
		positive(replacement{from: "utf8.RuneCountInString(s)", to: `s != ""`}),
		positive(replacement{from: "utf8.RuneCount(s)", to: "len(s) != 0", types: "s []byte"}),
		positive(replacement{from: "len(strings.Fields(s))", to: `strings.TrimSpace(s) != ""`}),
		withBytes(
			replacement{from: "strings.IndexAny(s, t)", to: "strings.IndexByte(s, c)", when: oneByte("t")},
			replacement{from: "strings.LastIndexAny(s, t)", to: "strings.LastIndexByte(s, c)", when: oneByte("t")},
			replacement{from: "strings.IndexRune(s, t)", to: "strings.IndexByte(s, c)", when: oneByte("t")},
		),
		[]replacement{
			{from: "strings.Index(s, t)", to: "strings.IndexByte(s, c)", when: oneByte("t")},
			{from: "strings.LastIndex(s, t)", to: "strings.LastIndexByte(s, c)", when: oneByte("t")},
			{from: "bytes.Index(s, []byte(t))", to: "bytes.IndexByte(s, c)", when: oneByte("t")},
			{from: "bytes.Index(s, []byte{c})", to: "bytes.IndexByte(s, c)"},
			// ContainsRune would take U+FFFD for any invalid byte.
			{from: "strings.Contains(s, string(c))", to: "strings.ContainsRune(s, rune(c))", types: "c byte"},
			{from: "strings.Contains(s, string(c))", to: "strings.ContainsRune(s, c)", types: "c rune", when: validText("s")},
			{from: "strings.Join(strings.Split(s, t), u)", to: "strings.ReplaceAll(s, t, u)", when: nonEmptyT},
			{from: "strings.NewReplacer(t, u).Replace(s)", to: "strings.ReplaceAll(s, t, u)", when: nonEmptyT},
			{from: `strings.Join([]string{a, b}, "")`, to: "a + b"},
			{from: `strings.Join([]string{a, b, c}, "")`, to: "a + b + c"},
			{from: "strings.Join([]string{a, b}, sep)", to: "a + sep + b"},
			{from: "strings.Join([]string{a, b, c}, sep)", to: "a + sep + b + sep + c"},
		},
	)
}

// caseCalls compare without making a copy in one case.
func caseCalls() (rows []replacement) {
	const folds = "The text has none of the few letters, such as ſ, İ and ς, on which EqualFold and a change of case disagree."
	// With each function go the ASCII letters on which it differs from EqualFold (ſ folds to s,
	// but İ only lowers to i), and those that it makes of other letters (the Kelvin sign lowers to k).
	for _, c := range [][3]string{{"ToLower", "is", "ik"}, {"ToUpper", "IK", "IS"}} {
		convert, letters := c[0], c[1:]
		call := "strings." + convert + "(s)"
		rows = slices.Concat(rows,
			equalTo("t", replacement{from: call, to: "strings.EqualFold(s, t)", when: sameCase(convert, letters[0])}),
			// With as many bytes as t, s can match only if it is ASCII too.
			equalTo("t", replacement{from: call, to: "len(s) == len(t) && strings.EqualFold(s, t)", when: sameCase(convert, letters[1])}),
			equalTo("t", replacement{from: call, to: "strings.EqualFold(s, t)", when: sameCase(convert, ""), assumes: folds}),
			equalTo("strings."+convert+"(t)", replacement{from: call, to: "strings.EqualFold(s, t)", assumes: folds}),
			equalTo("t", replacement{from: call, to: "strings.EqualFold(s, t)", when: converted(convert), assumes: folds}),
			[]replacement{
				{from: "strings.HasPrefix(" + call + ", t)", to: "len(s) >= len(t) && strings.EqualFold(s[:len(t)], t)", when: sameCase(convert, letters[1])},
				{from: "strings.HasSuffix(" + call + ", t)", to: "len(s) >= len(t) && strings.EqualFold(s[len(s)-len(t):], t)", when: sameCase(convert, letters[1])},
				{from: "strings.HasPrefix(" + call + ", t)", to: "len(s) >= len(t) && strings.EqualFold(s[:len(t)], t)", when: sameCase(convert, ""), assumes: folds},
				{from: "bytes.Equal(bytes." + convert + "(s), bytes." + convert + "(t))", to: "bytes.EqualFold(s, t)", assumes: folds},
			})
	}
	return rows
}

// appendCalls format into bytes that are there, with no string between.
func appendCalls() (rows []replacement) {
	for _, f := range []struct{ format, appends, types string }{
		{"strconv.Itoa(n)", "strconv.AppendInt(%s, int64(n), 10)", ""},
		{"strconv.FormatInt(n, base)", "strconv.AppendInt(%s, n, base)", ""},
		{"strconv.FormatUint(n, base)", "strconv.AppendUint(%s, n, base)", ""},
		{"strconv.FormatFloat(x, verb, digits, bits)", "strconv.AppendFloat(%s, x, verb, digits, bits)", ""},
		{"strconv.Quote(s)", "strconv.AppendQuote(%s, s)", ""},
		{"strconv.QuoteToASCII(s)", "strconv.AppendQuoteToASCII(%s, s)", ""},
		{"strconv.QuoteRune(r)", "strconv.AppendQuoteRune(%s, r)", ""},
		{"t.Format(layout)", "t.AppendFormat(%s, layout)", "t time.Time"},
	} {
		rows = append(rows,
			replacement{from: "append(b, " + f.format + "...)", to: fmt.Sprintf(f.appends, "b"), types: "b []byte, " + f.types},
			replacement{from: "append(b, []byte(" + f.format + ")...)", to: fmt.Sprintf(f.appends, "b"), types: "b []byte, " + f.types},
		)
		for _, write := range []string{"b.WriteString(%s)", "b.Write([]byte(%s))"} {
			for _, statement := range []bool{true, false} {
				rows = append(rows, replacement{
					from: fmt.Sprintf(write, f.format), to: "b.Write(" + fmt.Sprintf(f.appends, "b.AvailableBuffer()") + ")",
					types: "b bytes.Buffer, " + f.types, since: "go1.21", statement: statement, when: pureHoles,
				})
			}
		}
	}
	// In append(src[:0], hex.EncodeToString(src)...), the digits would overwrite their source.
	const apart = "The spare capacity of the destination does not overlap the bytes that are encoded."
	return append(rows,
		replacement{from: "append(b, hex.EncodeToString(src)...)", to: "hex.AppendEncode(b, src)", types: "b []byte", since: "go1.22", when: isVariable("b"), assumes: apart},
		replacement{
			from: "append(b, encoding.EncodeToString(src)...)", to: "encoding.AppendEncode(b, src)", since: "go1.22", when: isVariable("b"), assumes: apart,
			types: "b []byte, encoding encoding/base64.Encoding|encoding/base32.Encoding",
		},
	)
}

// writeCalls add to a buffer with less work.
func writeCalls() []replacement {
	const buffer = "b bytes.Buffer|strings.Builder"
	return slices.Concat(
		[]replacement{
			{from: "b.WriteString(s)", to: "b.WriteByte(c)", types: buffer + "|bufio.Writer", statement: true, when: oneByte("s")},
			{from: "b.WriteRune(s)", to: "b.WriteByte(c)", types: buffer + "|bufio.Writer", statement: true, when: oneByte("s")},
			{from: "b.Write([]byte{c})", to: "b.WriteByte(c)", types: buffer + "|bufio.Writer", statement: true},
			{from: "b.WriteString(string(r))", to: "b.WriteRune(r)", types: buffer + ", r rune", statement: true},
			{from: "b.WriteString(string(c))", to: "b.WriteRune(rune(c))", types: buffer + ", c byte", statement: true},
			{from: "b.WriteString(s + t + u)", to: "b.WriteString(s)\nb.WriteString(t)\nb.WriteString(u)", types: buffer, statement: true, when: stableHoles("t", "u")},
			{from: "b.WriteString(s + t)", to: "b.WriteString(s)\nb.WriteString(t)", types: buffer, statement: true, when: stableHoles("t")},
			{from: "len(b.String())", to: "b.Len()", types: "b bytes.Buffer", when: notPointer("b")},
		},
		equalTo(`""`, replacement{from: "b.String()", to: "b.Len() == 0", types: "b bytes.Buffer", when: notPointer("b")}),
	)
}

// regexpCalls ask a regular expression for no more than is used.
func regexpCalls() (rows []replacement) {
	const re = "re regexp.Regexp"
	for _, kind := range []string{"String", ""} {
		match := "re.Match" + kind + "(s)"
		for _, result := range []string{"Index", "Submatch", "SubmatchIndex"} {
			find := "re.Find" + kind + result + "(s)"
			rows = slices.Concat(rows, nonNil(replacement{from: find, to: match, types: re}), positive(replacement{from: "len(" + find + ")", to: match, types: re}))
		}
		for _, result := range []string{"", "Index", "Submatch"} {
			all := "re.FindAll" + kind + result
			rows = slices.Concat(rows,
				nonNil(replacement{from: all + "(s, -1)", to: match, types: re}),
				positive(replacement{from: "len(" + all + "(s, -1))", to: match, types: re}),
				[]replacement{{from: all + "(s, -1)[0]", to: all + "(s, 1)[0]", types: re}})
		}
	}
	return rows
}

func numberCalls() []replacement {
	const exact = "The numbers are within ±2^53, where a float64 is exact."
	rows := []replacement{
		// Pow rounds twice when its result is subnormal.
		{from: "math.Pow(x, 2)", to: "float64(x * x)", assumes: "No square is below 1e-308, where its last bit may differ."},
		{from: "math.Pow(x, 0.5)", to: "math.Sqrt(x)", assumes: "The base is never -0 or -Inf."},
		{from: "math.Pow(2, float64(n))", to: "math.Ldexp(1, n)", types: "n int"},
		{from: "x.Cmp(big.NewInt(0))", to: "x.Sign()", types: "x math/big.Int"},
		{from: "time.Now().Sub(t)", to: "time.Since(t)", when: pureHoles},
		{from: "t.Sub(time.Now())", to: "time.Until(t)", types: "t time.Time", when: notPointer("t")},
	}
	for _, name := range []string{"Max", "Min"} {
		builtin := strings.ToLower(name) + "(a, b)"
		rows = append(rows,
			replacement{from: "int(math." + name + "(float64(a), float64(b)))", to: builtin, types: "a int, b int", since: "go1.21", assumes: exact},
			replacement{from: "math." + name + "(a, b)", to: builtin, since: "go1.21", assumes: "NaN is never compared with an infinity."})
	}
	return rows
}

func otherCalls() (rows []replacement) {
	// A key that is not canonical is copied on every call.
	for _, method := range []string{"Get(key)", "Values(key)", "Del(key)", "Set(key, value)", "Add(key, value)"} {
		rows = append(rows, replacement{
			from: "h." + method, to: "h." + strings.Replace(method, "key", "canonical", 1), when: canonicalKey,
			types: "h net/http.Header|net/textproto.MIMEHeader", statement: method != "Get(key)" && method != "Values(key)",
		})
	}
	// Before Go 1.22, these went through sort.Interface.
	for _, name := range []string{"Strings", "Ints"} {
		rows = append(rows,
			replacement{from: "sort." + name + "(s)", to: "slices.Sort(s)", types: "s []string|[]int", since: "go1.21", until: "go1.22", statement: true},
			replacement{from: "sort." + name + "AreSorted(s)", to: "slices.IsSorted(s)", types: "s []string|[]int", since: "go1.21", until: "go1.22"})
	}
	for _, pkg := range []string{"io", "ioutil"} {
		rows = append(rows, replacement{from: pkg + ".ReadAll(r)", to: "helper(r)", until: "go1.26", name: "readAll", helper: `// $name is io.ReadAll with a buffer that doubles, and so is copied less often.
func $name(r ${io.Reader}) ([]byte, error) {
	var b ${bytes.Buffer}
	_, err := b.ReadFrom(r)
	return b.Bytes(), err
}`})
	}
	return slices.Concat(rows,
		equalTo("hex.EncodeToString(b)", replacement{from: "hex.EncodeToString(a)", to: "bytes.Equal(a, b)", when: pureHoles}))
}

// The conditions of rows.

// nonEmptyT holds if the hole t is a constant string that is not empty.
func nonEmptyT(m *template.Match) bool {
	text, _ := m.String(m.Holes["t"])
	return text != ""
}

func validText(hole string) func(*template.Match) bool {
	return func(m *template.Match) bool {
		text, constant := m.String(m.Holes[hole])
		return constant && !strings.ContainsRune(text, utf8.RuneError)
	}
}

// oneByte accepts a literal that is one ASCII character, and calls it c.
func oneByte(hole string) func(*template.Match) bool {
	return func(m *template.Match) bool {
		lit, ok := m.Holes[hole].(*ast.BasicLit)
		if !ok || lit.Kind == token.INT {
			return false
		}
		text, _ := strconv.Unquote(lit.Value)
		if len(text) != 1 || text[0] >= utf8.RuneSelf || lit.Kind == token.CHAR && !m.IsInt(lit, int64(text[0])) {
			return false
		}
		m.Texts["c"] = strconv.QuoteRune(rune(text[0]))
		return true
	}
}

// sameCase accepts an ASCII constant t that is in the case of convert already, and has none of some letters.
func sameCase(convert, letters string) func(*template.Match) bool {
	return func(m *template.Match) bool {
		text, constant := m.String(m.Holes["t"])
		inCase := map[string]string{"ToLower": strings.ToLower(text), "ToUpper": strings.ToUpper(text)}[convert]
		return constant && text == inCase && !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) && !strings.ContainsAny(text, letters)
	}
}

// converted accepts a variable t whose last assignment, earlier in an enclosing block, is a change of case.
func converted(convert string) func(*template.Match) bool {
	return func(m *template.Match) bool {
		v := m.Var(m.Holes["t"])
		if !m.Private(v) {
			return false
		}
		for c := range m.At.Enclosing() {
			for stmt, ok := c.PrevSibling(); ok && index.Listed(stmt); stmt, ok = stmt.PrevSibling() {
				if assign, ok := stmt.Node().(*ast.AssignStmt); ok && len(assign.Lhs) == 1 && m.Var(assign.Lhs[0]) == v {
					return assign.Tok != token.ADD_ASSIGN && m.Callee(assign.Rhs[0]) == "strings."+convert && !m.ChangedIn(v, assign.End(), c.Node().End())
				}
			}
		}
		return false
	}
}

func canonicalKey(m *template.Match) bool {
	_, literal := m.Holes["key"].(*ast.BasicLit)
	key, _ := m.String(m.Holes["key"])
	m.Texts["canonical"] = strconv.Quote(textproto.CanonicalMIMEHeaderKey(key))
	return literal && textproto.CanonicalMIMEHeaderKey(key) != key
}

func pureHoles(m *template.Match) bool {
	return !slices.ContainsFunc(m.Order, func(hole string) bool { return !m.Pure(m.Holes[hole]) })
}

// stableHoles accepts operands that cannot panic, and that no earlier write can change.
func stableHoles(holes ...string) func(*template.Match) bool {
	return func(m *template.Match) bool {
		return pureHoles(m) && m.Info.Types[m.At.Node().(*ast.CallExpr).Args[0]].Value == nil &&
			!slices.ContainsFunc(holes, func(hole string) bool { return !m.Stable(m.Holes[hole]) })
	}
}

func isVariable(hole string) func(*template.Match) bool {
	return func(m *template.Match) bool { return isPath(m.Holes[hole]) }
}

// notPointer accepts a value. A nil *bytes.Buffer prints as "<nil>".
func notPointer(hole string) func(*template.Match) bool {
	return func(m *template.Match) bool { return !isPointer(types.Default(m.Info.TypeOf(m.Holes[hole]))) }
}
