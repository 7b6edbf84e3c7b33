package analyzers

import (
	"go/ast"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/ast/edge"
	"golang.org/x/tools/go/ast/inspector"
	"golang.org/x/tools/go/types/typeutil"

	"github.com/whet/whet/analyzers/internal/index"
	"github.com/whet/whet/analyzers/internal/template"
	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/effects"
)

func knownTypeRule() *analysis.Analyzer {
	return newRule("knowntype", `skip reflection where the type is known

	reflect.DeepEqual(a, b)                  =>    a == b, or slices.Equal with a test of nil
	reflect.ValueOf(s).Len()                 =>    len(s)
	v.Set(reflect.Zero(v.Type()))            =>    v.SetZero()
	binary.Write(&buf, order, uint32(n))     =>    buf.Write(order.AppendUint32(…))
	json.Marshal(v)                          =>    v.MarshalJSON(), as a suggestion

Where the operand is an interface, DeepEqual and Sprint get a helper that tries
the commonest types first.`, func(p *pass) {
		p.replace(slices.Concat(reflectCalls(), deepEqualCalls(), encodingCalls()), kindCompute)
		for c := range p.Root.Preorder((*ast.CallExpr)(nil)) {
			p.callMarshaler(c)
		}
		for _, c := range p.Calls("(reflect.Value).MapKeys") {
			p.iterateMap(c)
		}
	})
}

func deepEqualCalls() []replacement {
	const from, sameNilness = "reflect.DeepEqual(a, b)", "(a == nil) == (b == nil) && "
	return []replacement{
		{from: from, to: "a == b", when: bothAre(isPlain)},
		{from: from, to: sameNilness + "bytes.Equal(a, b)", types: "a []byte, b []byte"},
		// DeepEqual takes a slice to equal itself without looking, even if it holds a NaN.
		{from: from, to: sameNilness + "slices.Equal(a, b)", since: "go1.21", when: bothAre(func(t types.Type) bool {
			slice, ok := t.Underlying().(*types.Slice)
			return ok && isPlain(slice.Elem()) && !holdsFloat(slice.Elem())
		})},
		{from: from, to: sameNilness + "maps.Equal(a, b)", since: "go1.21", when: bothAre(func(t types.Type) bool {
			m, ok := t.Underlying().(*types.Map)
			return ok && isPlain(m.Elem()) && !holdsFloat(m.Elem()) && isPlain(m.Key()) && !holdsFloat(m.Key())
		})},
		{from: from, to: "helper(a, b)", types: "a any, b any", when: untested("a"), name: "deepEqual", helper: `// $name is reflect.DeepEqual, without reflection for the commonest types.
func $name(a, b interface{}) bool {
	switch a.(type) {
	case string, bool, int, int64, float64:
		return a == b
	}
	return ${reflect.DeepEqual}(a, b)
}`},
	}
}

func reflectCalls() []replacement {
	const value = "v reflect.Value"
	return []replacement{
		{from: "reflect.ValueOf(x).Len()", to: "len(x)", when: underlies("x", func(t types.Type) bool {
			_, slice := t.(*types.Slice)
			return slice || isMap(t) || index.Is(t, types.IsString)
		})},
		{from: "reflect.ValueOf(x).IsNil()", to: "x == nil", when: underlies("x", isNilable)},
		{from: "reflect.ValueOf(x).IsZero()", to: "x == nil", when: underlies("x", isNilable)},
		{from: "reflect.ValueOf(x).IsZero()", to: `x == ""`, when: underlies("x", func(t types.Type) bool { return index.Is(t, types.IsString) })},
		{from: "reflect.ValueOf(x).IsZero()", to: "x == 0", when: underlies("x", func(t types.Type) bool { return index.Is(t, types.IsInteger) })},
		{from: "reflect.ValueOf(x).Type()", to: "reflect.TypeOf(x)", when: underlies("x", func(t types.Type) bool { return !types.IsInterface(t) })},
		{from: "reflect.New(t).Elem().Interface()", to: "reflect.Zero(t).Interface()"},
		{from: "reflect.New(t).Type()", to: "reflect.PointerTo(t)", since: "go1.18"},
		{from: "reflect.TypeOf(reflect.New(t).Interface())", to: "reflect.PointerTo(t)", since: "go1.18"},
		{from: "v.Set(reflect.Zero(v.Type()))", to: "v.SetZero()", types: value, since: "go1.20", statement: true},
		{from: "v.Set(reflect.New(v.Type()).Elem())", to: "v.SetZero()", types: value, since: "go1.20", statement: true},
		{from: "len(v.MapKeys())", to: "v.Len()", types: value, assumes: "The value is always a map."},
		{from: "v.Set(reflect.ValueOf(x))", to: "v.SetString(x)", types: value + ", x string", statement: true, assumes: "The value that is set has the type string."},
		{from: "v.Set(reflect.ValueOf(x))", to: "v.SetInt(int64(x))", types: value + ", x int|int64", statement: true, assumes: "The value that is set has the type of the number."},
		{from: "v.Set(reflect.ValueOf(x))", to: "v.SetFloat(x)", types: value + ", x float64", statement: true, assumes: "The value that is set has the type float64."},
		{from: "reflect.ValueOf(v.Interface())", to: "v", types: value, assumes: "The value is no interface, and nothing depends on its being a copy."},
		{from: "reflect.TypeOf(v.Interface())", to: "v.Type()", types: value, assumes: "The value is no interface, and comes from no unexported field."},
		{
			from: "reflect.DeepEqual(v.Interface(), reflect.Zero(v.Type()).Interface())", to: "v.IsZero()", types: value,
			assumes: "The value comes from no unexported field.",
		},
		{
			from: "copy(v.Slice(0, len(s)).Interface().(T), s)", to: "reflect.Copy(v, reflect.ValueOf(s))", types: value, statement: true,
			when:    underlies("s", func(t types.Type) bool { return !index.Is(t, types.IsString) }),
			assumes: "The destination is at least as long as the source.",
		},
		{from: "v.Interface().(T)", to: "reflect.TypeAssert[T](v)", types: value, since: "go1.25", when: func(m *template.Match) bool {
			_, commaOK := m.TypeOf(m.At).(*types.Tuple)
			return commaOK
		}},
	}
}

func encodingCalls() (rows []replacement) {
	for _, order := range []string{"binary.BigEndian", "binary.LittleEndian"} {
		for _, bits := range []string{"16", "32", "64"} {
			from, word := "binary.Write(b, "+order+", n)", "uint"+bits
			to := "b.Write(" + order + ".AppendUint" + bits + "(b.AvailableBuffer(), %s))"
			signed := strings.Replace(word[1:], "int32", "rune", 1)
			rows = append(rows,
				replacement{from: from, to: strings.Replace(to, "%s", "n", 1), types: "b bytes.Buffer, n " + word, since: "go1.21", statement: true, when: pureHoles},
				replacement{from: from, to: strings.Replace(to, "%s", word+"(n)", 1), types: "b bytes.Buffer, n " + signed, since: "go1.21", statement: true, when: variableHole("n")})
		}
	}
	const sprint = `// $name is fmt.Sprint, without reflection for the commonest types.
func $name(v interface{}) string {
	switch v := v.(type) {
	case string:
		return v
	case int:
		return ${strconv.Itoa}(v)
	case int64:
		return ${strconv.FormatInt}(v, 10)
	case bool:
		return ${strconv.FormatBool}(v)
	}
	return ${fmt.Sprint}(v)
}`
	for _, from := range []string{"fmt.Sprint(v)", `fmt.Sprintf("%v", v)`} {
		rows = append(rows, replacement{from: from, to: "helper(v)", types: "v any", when: untested("v"), name: "formatValue", helper: sprint})
	}
	return rows
}

// isPlain reports whether == and DeepEqual agree on values of type t.
func isPlain(t types.Type) bool {
	blank := effects.AnyPart(t, func(part types.Type) bool {
		fields, ok := part.Underlying().(*types.Struct)
		return ok && slices.ContainsFunc(slices.Collect(fields.Fields()), func(field *types.Var) bool { return field.Name() == "_" })
	})
	return index.Flat(t) && !blank && !index.Is(t, types.IsUntyped)
}

func holdsFloat(t types.Type) bool {
	return effects.AnyPart(t, func(part types.Type) bool { return index.Is(part, types.IsFloat|types.IsComplex) })
}

func isNilable(t types.Type) bool {
	switch t.(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Chan, *types.Signature:
		return true
	}
	return false
}

func bothAre(suits func(types.Type) bool) func(*template.Match) bool {
	return func(m *template.Match) bool {
		t := m.Info.TypeOf(m.Holes["a"])
		return types.Identical(t, m.Info.TypeOf(m.Holes["b"])) && suits(t)
	}
}

func underlies(hole string, suits func(types.Type) bool) func(*template.Match) bool {
	return func(m *template.Match) bool {
		return !m.Info.Types[m.Holes[hole]].IsNil() && suits(m.Info.TypeOf(m.Holes[hole]).Underlying())
	}
}

// variableHole accepts an operand that is no constant, since a negative one could not be converted.
func variableHole(hole string) func(*template.Match) bool {
	return func(m *template.Match) bool { return pureHoles(m) && m.Info.Types[m.Holes[hole]].Value == nil }
}

// untested accepts an interface value unless its function tests its type already.
func untested(hole string) func(*template.Match) bool {
	return func(m *template.Match) bool { return !testsType(m.At, m.Holes[hole]) }
}

// testsType reports whether the function around c has a type assertion or switch on x.
func testsType(c inspector.Cursor, x ast.Expr) bool {
	for assertion := range index.Func(c).Preorder((*ast.TypeAssertExpr)(nil)) {
		if types.ExprString(assertion.Node().(*ast.TypeAssertExpr).X) == types.ExprString(x) {
			return true
		}
	}
	return false
}

// callMarshaler handles json.Marshal(v) where v has a MarshalJSON method. Package
// json finds that by reflection, and then scans and copies all that it returns.
func (p *pass) callMarshaler(c inspector.Cursor) {
	call := c.Node().(*ast.CallExpr)
	// Many programs have a wrapper, or use another package with the same interface.
	callee := typeutil.StaticCallee(p.Info, call)
	if callee == nil || callee.Name() != "Marshal" || callee.Pkg() == nil || !strings.HasSuffix(callee.Pkg().Name(), "json") || len(call.Args) != 1 {
		return
	}
	if callee.Signature().Recv() != nil || index.Delayed(c) || !index.Func(c).Valid() || isTuple(p.Info.TypeOf(call.Args[0])) {
		return
	}
	value := call.Args[0]
	t := p.Info.TypeOf(value)
	method, _, _ := types.LookupFieldOrMethod(t, false, p.Types, "MarshalJSON")
	if fn, ok := method.(*types.Func); !ok || fn.Signature().Params().Len() > 0 || !types.Identical(fn.Signature().Results(), callee.Signature().Results()) {
		return
	}
	p.consider(call, kindCompute)
	fix := p.editor.Fix("Call MarshalJSON directly")
	never := ""
	if isPointer(t) || types.IsInterface(t) {
		never = types.ExprString(value) + " is never nil, "
	}
	fix.AssumeOfInput("Here %sMarshalJSON returns JSON that is already valid, compact and escaped, and nothing depends on its errors being wrapped.", never)
	if _, literal := value.(*ast.CompositeLit); literal {
		fix.Abandon()
	}
	fix.Replace(call, fix.Operand(value)+".MarshalJSON()")
	p.suggest(call, kindCompute, "Marshal finds the method by reflection, and then scans and copies its result", fix)
}

// iterateMap handles "for _, k := range v.MapKeys() { … v.MapIndex(k) … }".
func (p *pass) iterateMap(c inspector.Cursor) bool {
	loop, ranged := c.Parent().Node().(*ast.RangeStmt)
	sel, ok := c.Node().(*ast.CallExpr).Fun.(*ast.SelectorExpr)
	if !ranged || !ok || c.ParentEdgeKind() != edge.RangeStmt_X || !index.IsBlank(loop.Key) || index.IsBlank(loop.Value) || !p.Fixed(p.Var(loop.Value)) {
		return false
	}
	key, body := p.Var(loop.Value), index.Body(c.Parent())
	lookups := slices.DeleteFunc(p.callsWithin(body, "(reflect.Value).MapIndex"), func(lookup inspector.Cursor) bool {
		call := lookup.Node().(*ast.CallExpr)
		return p.Var(call.Args[0]) != key || index.Func(lookup) != index.Func(c) || !p.Same(call.Fun.(*ast.SelectorExpr).X, sel.X)
	})
	if len(lookups) == 0 {
		return false
	}
	p.consider(c.Node(), kindMapAccess, append(nodes(lookups), c.Node())...)
	if !p.Stable(sel.X) || !p.sameAt(sel.X, loop.Pos(), loop.End()) {
		return p.decline(obstacle.Written, types.ExprString(sel.X))
	}
	// The key becomes a variable of the body.
	if p.Captured(key) || p.Info.Scopes[loop.Body].Lookup(key.Name()) != nil || p.Var(loop.Value).Pos() < loop.Pos() {
		return p.decline(obstacle.Captured, key.Name())
	}
	fix := p.editor.Fix("Iterate with MapRange")
	fix.AssumeOfInput("The loop does not change the map in %s, and none of its keys is NaN.", types.ExprString(sel.X))
	entries := fix.Local(c.Parent(), "entries", "iter")
	fix.ReplaceRange(loop.Key.Pos(), loop.X.End(), entries+" := "+fix.Operand(sel.X)+".MapRange(); "+entries+".Next();")
	if len(p.Uses(key)) > len(lookups) {
		fix.Prepend(body, key.Name()+" := "+entries+".Key()")
	}
	for _, lookup := range lookups {
		fix.Replace(lookup.Node(), entries+".Value()")
	}
	p.suggest(c.Node(), kindMapAccess, "the keys are copied to a slice, and each is then looked up", fix, append(nodes(lookups), c.Node())...)
	return true
}
