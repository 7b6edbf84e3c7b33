package inputs

// This file spells values as Go. Each stand-in must behave as the harness's does.

import (
	"fmt"
	"go/types"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

func (p *printer) typeName(t types.Type) string { return types.TypeString(t, p.qualify) }

// typed returns an expression that has the shape's type even where no
// declaration gives it one.
func (p *printer) typed(s *catalog.Shape, v harness.Value, name string) string {
	expr := p.literal(s, v, name)
	switch t := p.typeName(s.Type); {
	case t == "int" || t == "string" || t == "bool":
		return expr
	case expr == "nil" && (s.Kind == catalog.Pointer || s.Kind == catalog.Made):
		return "(" + t + ")(nil)"
	case expr == "nil" || s.Kind <= catalog.String || s.Kind == catalog.Interface || s.Kind == catalog.Pointer && !strings.HasPrefix(t, "*"):
		return t + "(" + expr + ")"
	}
	return expr
}

// literal returns an expression that is assignable to the shape's type. Name is
// the harness's variable for the value, or "".
func (p *printer) literal(s *catalog.Shape, v harness.Value, name string) string {
	switch v.Kind {
	case harness.Zero:
		return p.zero(s.Type)
	case harness.Integer:
		if s.Kind == catalog.Bool {
			return strconv.FormatBool(v.Bits&1 == 1)
		} else if s.Signed {
			return strconv.FormatInt(int64(wrap(v.Bits, s)), 10)
		}
		return strconv.FormatUint(wrap(v.Bits, s), 10)
	case harness.Float:
		return p.float(s, math.Float64frombits(v.Bits))
	case harness.Text:
		return p.text(s, v)
	case harness.List:
		return p.list(s, v)
	case harness.Map:
		return p.mapping(s, v)
	case harness.Struct:
		var fields []string
		for i, elem := range v.Elems {
			fields = append(fields, v.Fields[i]+": "+p.literal(partShape(s, v, i), elem, ""))
		}
		return p.typeName(s.Type) + "{" + strings.Join(fields, ", ") + "}"
	case harness.Pointer:
		return p.address(s.Elem, v.Elems[0])
	case harness.Dynamic:
		return p.typed(partShape(s, v, 0), v.Elems[0], "")
	case harness.Result:
		return p.result(s, v)
	case harness.Reader:
		return p.reader(v, name)
	case harness.Writer:
		return p.writer(v)
	case harness.Context:
		if v.Bits == 1 {
			ctx, cancel := p.fresh("ctx"), p.fresh("cancel")
			p.statement("%s, %s := context.WithCancel(context.Background())\n%[2]s()", ctx, cancel)
			return ctx
		}
		return "context.Background()"
	case harness.Error:
		return "errors.New(" + quote(v.Text) + ")"
	case harness.Callback:
		return p.callback(s, v)
	}
	return p.sequence(s, v)
}

func (p *printer) zero(t types.Type) string {
	switch u := t.Underlying().(type) {
	case *types.Struct, *types.Array:
		return p.typeName(t) + "{}"
	case *types.Basic:
		if u.Info()&types.IsString != 0 {
			return `""`
		} else if u.Info()&types.IsBoolean != 0 {
			return "false"
		}
		return "0"
	}
	return "nil"
}

func (p *printer) float(s *catalog.Shape, f float64) string {
	if s.Bits == 32 {
		f = float64(float32(f))
	}
	var expr string
	switch {
	case math.IsNaN(f):
		expr = "math.NaN()"
	case math.IsInf(f, 0):
		expr = fmt.Sprintf("math.Inf(%v)", math.Copysign(1, f))
	case f == 0 && math.Signbit(f):
		expr = "math.Copysign(0, -1)"
	default:
		return strconv.FormatFloat(f, 'g', -1, s.Bits)
	}
	if t := p.typeName(s.Type); t != "float64" {
		return t + "(" + expr + ")"
	}
	return expr
}

// quote spells a string, with a call in place of each long run of one byte.
func quote(s string) string {
	const longRun = 24
	var parts []string
	plain := 0
	for i := 0; i < len(s); {
		end := len(s) - len(strings.TrimLeft(s[i:], s[i:i+1]))
		if end-i >= longRun && s[i] < 0x80 {
			if plain < i {
				parts = append(parts, strconv.Quote(s[plain:i]))
			}
			parts, plain = append(parts, fmt.Sprintf("strings.Repeat(%q, %d)", s[i:i+1], end-i)), end
			i = end
		} else {
			i++
		}
	}
	if plain < len(s) || len(parts) == 0 {
		parts = append(parts, strconv.Quote(s[plain:]))
	}
	return strings.Join(parts, " + ")
}

func (p *printer) text(s *catalog.Shape, v harness.Value) string {
	t, quoted := p.typeName(s.Type), quote(v.Text)
	switch {
	case s.Kind == catalog.String && (t == "string" || !strings.Contains(quoted, "strings.Repeat(")):
		return quoted
	case v.Bits > 0:
		return fmt.Sprintf("append(make(%s, 0, %d), %s...)", t, len(v.Text)+int(v.Bits), quoted)
	}
	return t + "(" + quoted + ")"
}

func (p *printer) list(s *catalog.Shape, v harness.Value) string {
	t := p.typeName(s.Type)
	// Runs of zeros are skipped by giving the next element its index.
	const long = 16
	var elems []string
	for i, elem := range v.Elems {
		switch skip := len(v.Elems) > long; {
		case skip && elem.Kind == harness.Zero && i < len(v.Elems)-1:
		case skip && i > 0 && v.Elems[i-1].Kind == harness.Zero:
			elems = append(elems, fmt.Sprintf("%d: %s", i, p.element(s.Elem, elem)))
		default:
			elems = append(elems, p.element(s.Elem, elem))
		}
	}
	whole := t + "{" + strings.Join(elems, ", ") + "}"
	if v.Bits > 0 {
		return fmt.Sprintf("append(make(%s, 0, %d), %s...)", t, len(v.Elems)+int(v.Bits), whole)
	}
	return whole
}

// element leaves out the type that a composite literal implies.
func (p *printer) element(s *catalog.Shape, v harness.Value) string {
	expr := p.literal(s, v, "")
	if rest, ok := strings.CutPrefix(expr, p.typeName(s.Type)+"{"); ok && s.Kind != catalog.Interface {
		return "{" + rest
	}
	return expr
}

func (p *printer) mapping(s *catalog.Shape, v harness.Value) string {
	// Go refuses a repeated constant key. The last one counts, as when building.
	var keys []string
	values := map[string]string{}
	for entry := range slices.Chunk(v.Elems, 2) {
		key := p.element(s.Key, entry[0])
		if _, repeated := values[key]; !repeated || strings.Contains(key, "math.NaN()") {
			keys = append(keys, key)
		}
		values[key] = p.element(s.Elem, entry[1])
	}
	for i, key := range keys {
		keys[i] = key + ": " + values[key]
	}
	return p.typeName(s.Type) + "{" + strings.Join(keys, ", ") + "}"
}

func (p *printer) address(s *catalog.Shape, v harness.Value) string {
	expr := p.typed(s, v, "")
	if strings.HasPrefix(expr, p.typeName(s.Type)+"{") {
		return "&" + expr
	}
	variable := p.fresh("v")
	p.statement("%s := %s", variable, expr)
	return "&" + variable
}

func (p *printer) result(s *catalog.Shape, v harness.Value) string {
	name := harness.ResultName(int(v.Bits), v.Index)
	switch t := p.types[name]; {
	case t == nil:
		return "nil"
	case types.AssignableTo(t, s.Type):
		return p.names[name]
	case types.AssignableTo(types.NewPointer(t), s.Type):
		return "&" + p.names[name]
	}
	return "*" + p.names[name]
}

func (p *printer) reader(v harness.Value, name string) string {
	if v.Bits == harness.ReadInPieces {
		var readers []string
		for _, piece := range harness.Pieces(v.Text) {
			readers = append(readers, "strings.NewReader("+quote(piece)+")")
		}
		return "io.MultiReader(" + strings.Join(readers, ", ") + ")"
	}
	data := "strings.NewReader(" + quote(v.Text) + ")"
	if name != "" && p.mentions(name+"Data") {
		p.statement("%s := %s", p.declare(name+"Data", "data"), data)
		data = p.names[name+"Data"]
	}
	return fmt.Sprintf(map[uint64]string{
		harness.ReadWhole:       "%s",
		harness.ReadPlain:       "struct{ io.Reader }{%s}",
		harness.ReadOneByte:     "iotest.OneByteReader(%s)",
		harness.ReadHalf:        "iotest.HalfReader(%s)",
		harness.ReadDataWithEOF: "iotest.DataErrReader(%s)",
		harness.ReadThenFail:    "io.MultiReader(%s, iotest.ErrReader(iotest.ErrTimeout))",
	}[v.Bits], data)
}

func (p *printer) writer(v harness.Value) string {
	written := p.declare(harness.WriterName(p.writers), "written")
	p.writers++
	p.statement("%s := new(bytes.Buffer)", written)
	switch v.Bits {
	case harness.WritePlain:
		return "struct{ io.Writer }{" + written + "}"
	case harness.WriteThenFail:
		return fmt.Sprintf("&failingWriter{%s, %d}", written, int(v.Elems[0].Bits))
	}
	return written
}

// signature returns the start of a function literal, with parameters x0, x1 and so on.
func (p *printer) signature(t *types.Signature) string {
	var params, results []string
	for i := range t.Params().Len() {
		typ := p.typeName(t.Params().At(i).Type())
		if t.Variadic() && i == t.Params().Len()-1 {
			typ = "..." + strings.TrimPrefix(typ, "[]")
		}
		params = append(params, fmt.Sprintf("x%d %s", i, typ))
	}
	for result := range t.Results().Variables() {
		results = append(results, p.typeName(result.Type()))
	}
	return "func(" + strings.Join(params, ", ") + ") (" + strings.Join(results, ", ") + ")"
}

func (p *printer) tuple(shapes []*catalog.Shape, v harness.Value) string {
	var parts []string
	for i, elem := range v.Elems {
		parts = append(parts, p.literal(shapes[i], elem, ""))
	}
	return strings.Join(parts, ", ")
}

func (p *printer) callback(s *catalog.Shape, v harness.Value) string {
	t := s.Type.Underlying().(*types.Signature)
	var printable []string
	for i, flag := range v.Text {
		if flag == '1' {
			printable = append(printable, fmt.Sprint("x", i))
		}
	}
	arguments := "[]any{" + strings.Join(printable, ", ") + "}"
	var body string
	if v.Bits&harness.CallLogged != 0 {
		log := p.declare(harness.LogName(p.logs), "calls")
		p.logs++
		p.statement("var %s []string", log)
		body = fmt.Sprintf("\n%s = append(%[1]s, fmt.Sprint(%s))\n", log, arguments)
	}
	left, right := "fmt.Sprint(x0)", "fmt.Sprint(x1)"
	switch manner := v.Bits &^ harness.CallLogged; {
	case len(s.Results) == 0:
	case manner == harness.CallIdentity:
		body += "return x0"
	case manner == harness.CallPick && len(v.Elems) == 1:
		body += "return " + p.tuple(s.Results, v.Elems[0])
	case manner == harness.CallPick:
		body += fmt.Sprintf("\nswitch crc32.ChecksumIEEE(fmt.Append(nil, %s)) %% %d {\n", arguments, len(v.Elems))
		for i, choice := range v.Elems[1:] {
			body += fmt.Sprintf("case %d:\nreturn %s\n", i+1, p.tuple(s.Results, choice))
		}
		body += "}\nreturn " + p.tuple(s.Results, v.Elems[0]) + "\n"
	case manner == harness.CallEqual:
		body += "return " + left + " == " + right
	default:
		if manner == harness.CallOrderWithTie {
			left, right = "len("+left+")", "len("+right+")"
		}
		if s.Results[0].Kind == catalog.Bool {
			body += "return " + left + " < " + right
		} else {
			body += "return cmp.Compare(" + left + ", " + right + ")"
		}
	}
	return p.signature(t) + " {" + body + "}"
}

func (p *printer) sequence(s *catalog.Shape, v harness.Value) string {
	var yields []string
	for _, step := range v.Elems {
		yields = append(yields, "x0("+p.tuple(s.Results, step)+")")
	}
	body := ""
	if len(yields) > 0 {
		body = "_ = " + strings.Join(yields, " && ")
	}
	return p.signature(s.Type.Underlying().(*types.Signature)) + " {" + body + "}"
}
