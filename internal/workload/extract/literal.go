package extract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/workload/extract/recorder"
)

const (
	// maxLiterals is the most source, in bytes, that the calls may take up. It
	// holds a usual sample with a short line for each call.
	maxLiterals = 80 << 10
	// lineWidth is where a list is broken into lines.
	lineWidth = 110
)

// A speller writes a sample's values as Go.
type speller struct {
	*writer
	references map[int]int
	variables  map[int]string // of the objects that are shared; "" while one is being spelled

	once       []string // statements that open files
	statements []string // that make what the calls share
	size       int
	// failed is set once some value has no literal: it has a cycle, a type or a
	// field that the package cannot name, or is too long to read.
	failed bool
}

// literals returns the body of a function that makes the calls in Go, if that can be done.
func (w *writer) literals() (body string, ok bool) {
	p := &speller{writer: w, variables: map[int]string{}}
	_, p.references = w.sample.reach(w.sample.roots()...)
	for _, global := range w.sample.globals {
		value := p.value(w.sample.objects[global.Object].Elems[0])
		p.statements = append(p.statements, global.Field+" = "+value)
	}
	var rows []string
	for _, c := range w.sample.calls {
		rows = append(rows, braces(p.values(c.args)))
	}
	if p.failed {
		return "", false
	}
	build := strings.Join(append(p.statements, fmt.Sprintf("return []%s{\n%s,\n}", w.callType, strings.Join(rows, ",\n"))), "\n")
	if w.resets {
		build = fmt.Sprintf("return func() []%s {\n%s\n}", w.callType, build)
	}
	return strings.Join(append(p.once, build), "\n"), true
}

func (p *speller) fail() string {
	p.failed = true
	return ""
}

func (p *speller) values(values []recorder.Value) []string {
	spelled := make([]string, 0, len(values))
	for _, v := range values {
		if !p.failed {
			spelled = append(spelled, p.value(v))
		}
	}
	return spelled
}

// braces keeps short items on one line, and gives long ones a line each.
func braces(items []string) string {
	if joined := strings.Join(items, ", "); len(joined) <= lineWidth || len(items) == 1 {
		return "{" + joined + "}"
	}
	const short = 24
	fills := !slices.ContainsFunc(items, func(item string) bool { return len(item) > short })
	var text strings.Builder
	width := lineWidth
	for _, item := range items {
		if width += len(item) + 2; width > lineWidth || !fills {
			text.WriteString("\n")
			width = len(item) + 2
		}
		text.WriteString(item + ", ")
	}
	return "{" + text.String() + "\n}"
}

// value returns an expression that is assignable to the value's type.
func (p *speller) value(v recorder.Value) string {
	if p.size += len(v.Text) + len(v.Field) + 4; p.size > maxLiterals {
		return p.fail()
	}
	switch v.Kind {
	case recorder.Nil:
		return "nil"
	case recorder.Scalar:
		if f, err := strconv.ParseComplex(v.Text, 128); err == nil && !(recorder.PlainFloat(real(f)) && recorder.PlainFloat(imag(f))) {
			return p.fail() // no constant has such a value
		}
		return v.Text
	case recorder.String:
		return p.string(v)
	case recorder.Expression:
		return v.Text
	case recorder.Reference:
		return p.reference(v)
	case recorder.Dynamic:
		return p.converted(v.Type, p.value(v.Elems[0]))
	case recorder.Struct:
		if v.Text != "" {
			return v.Text
		}
	}
	return p.composite(v)
}

func (p *speller) converted(typ, expr string) string {
	switch {
	case typ == "string" || typ == "int" || typ == "bool", strings.HasPrefix(expr, typ+"{"), strings.HasPrefix(expr, typ+"("):
		return expr
	case strings.HasPrefix(typ, "*") && expr != "nil":
		return expr
	case strings.HasPrefix(typ, "*") || strings.HasPrefix(typ, "func") || strings.Contains(typ, "chan "):
		typ = "(" + typ + ")"
	}
	return typ + "(" + expr + ")"
}

func (p *speller) string(v recorder.Value) string {
	if v.High == 0 {
		return quote(v.Text)
	} else if v.Type == "" {
		return p.fail()
	}
	if p.textName == "" {
		data := p.data()
		p.textName = p.fresh("text")
		p.once = append(p.once, fmt.Sprintf("%s := string(%s)", p.textName, data))
	}
	low, high := p.text.bounds(v)
	return p.converted(v.Type, fmt.Sprintf("%s[%d:%d]", p.textName, low, high))
}

// data returns the variable that holds the text file.
func (p *speller) data() string {
	if p.dataName == "" {
		p.dataName = p.fresh("data")
		p.once = append(p.once, p.checked(p.dataName, mark("os")+"ReadFile("+p.testdata(textFile)+")"))
	}
	return p.dataName
}

func (p *speller) composite(v recorder.Value) string {
	if v.Type == "" || v.Private {
		return p.fail()
	}
	p.size += len(v.Type) / 4 // most are left out
	items := p.values(v.Elems)
	switch {
	case p.failed:
	case v.Kind == recorder.Numbers && v.Text != "":
		items = strings.Split(v.Text, ",")
	case v.Kind == recorder.Struct:
		for i, field := range v.Elems {
			items[i] = field.Field + ": " + items[i]
		}
	default:
		for i, elem := range v.Elems {
			items[i] = p.elided(elem, items[i])
		}
		if v.Kind == recorder.Map {
			var entries []string
			for entry := range slices.Chunk(items, 2) {
				entries = append(entries, entry[0]+": "+entry[1])
			}
			items = entries
		}
	}
	return v.Type + braces(items)
}

// elided leaves out the type of an element, which that of its list implies.
func (p *speller) elided(v recorder.Value, expr string) string {
	switch v.Kind {
	case recorder.Reference:
		v = p.sample.objects[v.Object]
	case recorder.Dynamic:
		return expr
	}
	if rest, ok := strings.CutPrefix(expr, strings.Replace(v.Type, "*", "&", 1)+"{"); ok && v.Kind == recorder.Pointer {
		return "{" + rest
	} else if rest, ok := strings.CutPrefix(expr, v.Type+"{"); ok {
		return "{" + rest
	}
	return expr
}

func (p *speller) reference(v recorder.Value) string {
	object := p.sample.objects[v.Object]
	name, begun := p.variables[v.Object]
	switch {
	case v.Path != nil, begun && name == "", object.Type == "":
		return p.fail()
	case begun:
		return name
	case object.Kind != recorder.Pointer && object.Kind != recorder.Map && object.Kind != recorder.File && object.Cap == 0:
		return object.Type + "{}" // all empty slices have one address
	}
	p.variables[v.Object] = ""
	expr := p.object(object, p.sample.changed[v.Object])
	if p.references[v.Object] > 1 && object.Kind != recorder.File {
		name = p.fresh(fmt.Sprint("shared", len(p.statements)+1))
		expr, p.statements = name, append(p.statements, name+" := "+expr)
	}
	p.variables[v.Object] = expr
	return expr
}

func (p *speller) object(o recorder.Value, changed bool) string {
	switch o.Kind {
	case recorder.File:
		return p.file(o)
	case recorder.Pointer:
		return p.address(o)
	case recorder.Bytes:
		return p.bytes(o, changed)
	}
	whole := p.value(o)
	if o.Cap > o.Len || o.Zeros > 0 {
		return withCapacity(o, whole)
	}
	return whole
}

func withCapacity(o recorder.Value, elements string) string {
	if o.Len == o.Zeros {
		return fmt.Sprintf("make(%s, %d, %d)", o.Type, o.Len, o.Cap)
	}
	filled := fmt.Sprintf("append(make(%s, 0, %d), %s...)", o.Type, o.Cap, elements)
	if o.Zeros > 0 {
		return fmt.Sprintf("%s[:%d]", filled, o.Len)
	}
	return filled
}

func (p *speller) bytes(o recorder.Value, changed bool) string {
	p.size += len(o.Text) + len(o.Type)
	full := o.Cap == o.Len && o.Zeros == 0
	if o.High == 0 && full {
		return o.Type + "(" + quote(o.Text) + ")"
	} else if o.High == 0 {
		return withCapacity(o, quote(o.Text))
	}
	low, high := p.text.bounds(o)
	if changed || !full {
		return withCapacity(o, fmt.Sprintf("%s[%d:%d]", p.data(), low, high))
	}
	shared := fmt.Sprintf("%s[%d:%d:%[3]d]", p.data(), low, high)
	if o.Type == "[]byte" {
		return shared
	}
	return p.converted(o.Type, shared)
}

func (p *speller) address(o recorder.Value) string {
	target, ok := strings.CutPrefix(o.Type, "*")
	if !ok {
		return p.fail()
	}
	if made := p.constructed(o.Elems[0]); made != "" {
		return made
	}
	expr := p.value(o.Elems[0])
	if strings.HasPrefix(expr, target+"{") {
		return "&" + expr
	}
	name := p.fresh(fmt.Sprint("v", len(p.statements)+1))
	p.statements = append(p.statements, fmt.Sprintf("var %s %s = %s", name, target, expr))
	return "&" + name
}

// constructed spells a pointer to one of the library's readers, if it is at its start.
func (p *speller) constructed(v recorder.Value) string {
	constructor := map[string]string{
		mark("strings") + "Reader": mark("strings") + "NewReader",
		mark("bytes") + "Reader":   mark("bytes") + "NewReader",
		mark("bytes") + "Buffer":   mark("bytes") + "NewBuffer",
	}[v.Type]
	// The contents come first in each, and a place in them would come second.
	if constructor == "" || len(v.Elems) == 0 || v.Elems[0].Kind == recorder.Scalar {
		return ""
	} else if len(v.Elems) > 1 && (v.Elems[1].Field == "i" || v.Elems[1].Field == "off") {
		return ""
	}
	return constructor + "(" + p.value(v.Elems[0]) + ")"
}

func (p *speller) file(o recorder.Value) string {
	if o.Text == "" {
		return recorder.NullDevice
	}
	name := p.fresh("file")
	p.once = append(p.once, p.opened(name, mark("os")+"Open("+p.testdata(p.copyOf(o))+")"))
	p.statements = append(p.statements, fmt.Sprintf("_, _ = %s.Seek(%d, %sSeekStart)", name, o.Len, mark("io")))
	p.size += 200
	return name
}
