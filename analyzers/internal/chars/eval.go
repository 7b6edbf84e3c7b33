// Package chars works out what code does with each character of a text, by
// running its tests on every possible value.
package chars

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/whet/whet/analyzers/internal/index"
)

// A Value is the range in which an integer lies. False is 0 and true is 1.
// Nothing is known of the zero Value.
type Value struct {
	low, high int64
	known     bool
}

// Exactly returns the Value that is n.
func Exactly(n int) Value { return Value{int64(n), int64(n), true} }

// NonASCII returns the Value of any rune above ASCII.
func NonASCII() Value { return Value{utf8.RuneSelf, math.MaxInt32, true} }

// Negative returns the Value of any negative rune.
func Negative() Value { return Value{math.MinInt32, -1, true} }

// Truth returns the Value of a boolean.
func Truth(b bool) Value {
	if b {
		return Exactly(1)
	}
	return Exactly(0)
}

// IsExact reports whether v is a single number.
func (v Value) IsExact() bool { return v.known && v.low == v.high }

// A Machine evaluates code for one value of a character.
type Machine struct {
	*index.Package
	Char   Value
	IsChar func(ast.Expr) bool  // recognises the character, such as c or s[i]
	Vars   map[*types.Var]Value // local variables whose values are known

	Tests int // how many tests of the character it has made
	depth int // of calls
}

// Eval returns the value of e. If that is known, evaluating e has no effects and does not panic.
func (m *Machine) Eval(e ast.Expr) Value {
	if v := m.Info.Types[e].Value; v != nil {
		if v.Kind() == constant.Bool {
			return Truth(constant.BoolVal(v))
		}
		n, ok := m.Int(e)
		return Value{n, n, ok && index.Is(m.Info.TypeOf(e), types.IsInteger)}
	}
	if m.IsChar != nil && m.IsChar(e) {
		return m.Char
	}
	switch e := e.(type) {
	case *ast.Ident:
		return m.Vars[m.Var(e)]
	case *ast.ParenExpr:
		return m.Eval(e.X)
	case *ast.UnaryExpr:
		if x := m.Eval(e.X); e.Op == token.NOT && x.known {
			return Truth(x.low == 0)
		}
	case *ast.BinaryExpr:
		return m.binary(e)
	case *ast.CallExpr:
		if x, ok := m.Conversion(e); ok {
			return wrap(m.Eval(x), m.Info.TypeOf(e))
		}
		return m.call(e)
	}
	return Value{}
}

func (m *Machine) binary(e *ast.BinaryExpr) Value {
	x := m.Eval(e.X)
	if e.Op == token.LAND || e.Op == token.LOR {
		decisive := Truth(e.Op == token.LOR)
		switch {
		case x == decisive:
			return x
		case x.known:
			return m.Eval(e.Y)
		case m.harmless(e.X) && m.Eval(e.Y) == decisive: // i > 0 && isDigit(c)
			return decisive
		}
		return Value{}
	}
	y := m.Eval(e.Y)
	if e.Op.Precedence() == token.EQL.Precedence() {
		return m.compare(x, e.Op, y)
	}
	if !x.IsExact() || !y.IsExact() {
		return Value{}
	}
	switch e.Op {
	case token.ADD, token.SUB, token.OR, token.AND, token.AND_NOT, token.XOR:
		n, ok := constant.Int64Val(constant.BinaryOp(constant.MakeInt64(x.low), e.Op, constant.MakeInt64(y.low)))
		return wrap(Value{n, n, ok}, m.Info.TypeOf(e))
	}
	return Value{}
}

// harmless reports whether a condition whose value is not known can neither panic nor have effects.
func (m *Machine) harmless(e ast.Expr) bool {
	if test, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && test.Op.Precedence() <= token.EQL.Precedence() {
		return m.harmless(test.X) && m.harmless(test.Y)
	}
	return m.Eval(e).known || m.Stable(e) && index.Is(m.Info.TypeOf(e), types.IsConstType)
}

func (m *Machine) compare(x Value, op token.Token, y Value) Value {
	if !x.known || !y.known {
		return Value{}
	}
	m.Tests++
	// The answer must be the same for each order that the two may be in.
	var answers []Value
	for order, possible := range []bool{x.low < y.high, x.low <= y.high && y.low <= x.high, x.high > y.low} {
		if possible {
			answers = append(answers, Truth(constant.Compare(constant.MakeInt64(int64(order)), op, constant.MakeInt64(1))))
		}
	}
	for _, answer := range answers {
		if answer != answers[0] {
			return Value{}
		}
	}
	return answers[0]
}

// wrap returns v as a variable of type t holds it.
func wrap(v Value, t types.Type) Value {
	basic, ok := t.Underlying().(*types.Basic)
	switch {
	case !ok || !v.known || basic.Info()&types.IsInteger == 0:
		return Value{}
	case basic.Kind() == types.Byte && v.IsExact():
		return Exactly(int(byte(v.low)))
	case basic.Kind() == types.Byte, basic.Kind() == types.Int8, basic.Kind() == types.Int16, basic.Kind() == types.Uint16:
		v.known = 0 <= v.low && v.high <= math.MaxInt8
	case basic.Info()&types.IsUnsigned != 0:
		v.known = 0 <= v.low && v.high <= math.MaxInt32
	default: // an int may have only 32 bits
		v.known = math.MinInt32 <= v.low && v.high <= math.MaxInt32
	}
	if !v.known {
		return Value{}
	}
	return v
}

func (m *Machine) call(call *ast.CallExpr) Value {
	if len(call.Args) == 0 {
		return Value{}
	}
	if _, plain := call.Fun.(*ast.Ident); plain {
		var args []Value
		for _, arg := range call.Args {
			args = append(args, m.Eval(arg))
		}
		return m.Apply(call.Fun, args...)
	}
	// A search of a constant string for the character costs as much as several tests.
	const searchTests = 4
	c := m.Eval(call.Args[len(call.Args)-1])
	if set, ok := m.String(call.Args[0]); ok && c.IsExact() {
		m.Tests += searchTests
		switch m.Callee(call) {
		case "strings.IndexByte":
			return Exactly(strings.IndexByte(set, byte(c.low)))
		case "strings.IndexRune":
			return Exactly(strings.IndexRune(set, rune(c.low)))
		case "strings.ContainsRune":
			return Truth(strings.ContainsRune(set, rune(c.low)))
		}
	}
	if set, ok := m.String(call.Args[0]); ok && (c == NonASCII() || c == Negative()) && m.Callee(call) == "strings.ContainsRune" &&
		!strings.ContainsFunc(set, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return Truth(false)
	}
	// Unicode changes from release to release, but not within its first 256 characters.
	if is := unicodeTests()[m.Callee(call)]; is != nil && c.IsExact() && c.low <= unicode.MaxLatin1 {
		m.Tests += 2
		return Truth(is(rune(c.low)))
	}
	return Value{}
}

func unicodeTests() map[string]func(rune) bool {
	return map[string]func(rune) bool{
		"unicode.IsLetter": unicode.IsLetter, "unicode.IsDigit": unicode.IsDigit, "unicode.IsNumber": unicode.IsNumber,
		"unicode.IsSpace": unicode.IsSpace, "unicode.IsUpper": unicode.IsUpper, "unicode.IsLower": unicode.IsLower,
		"unicode.IsPrint": unicode.IsPrint, "unicode.IsControl": unicode.IsControl, "unicode.IsPunct": unicode.IsPunct,
	}
}

// Apply returns the result of calling fun, which names a function of the package that only makes tests.
func (m *Machine) Apply(fun ast.Expr, args ...Value) Value {
	const maxDepth = 3 // also ends a recursion
	id, _ := fun.(*ast.Ident)
	fn, ok := m.Info.Uses[id].(*types.Func)
	if !ok || m.depth == maxDepth || fn.Signature().Variadic() || fn.Signature().Params().Len() != len(args) {
		return Value{}
	}
	decl, ok := m.Source(fn, fun)
	if !ok {
		return Value{}
	}
	callee := Machine{Package: m.Package, Vars: map[*types.Var]Value{}, depth: m.depth + 1}
	for i, arg := range args {
		if !arg.known {
			return Value{}
		}
		callee.Vars[fn.Signature().Params().At(i)] = arg
	}
	defer func() { m.Tests += callee.Tests }()
	path, ok := callee.Run(index.Body(decl).Node().(*ast.BlockStmt).List)
	if exit, returns := path.Exit.(*ast.ReturnStmt); ok && returns && len(path.Steps) == 0 && len(exit.Results) == 1 {
		return callee.Eval(exit.Results[0])
	}
	return Value{}
}
