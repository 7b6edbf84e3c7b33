package extract

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/workload/extract/recorder"
)

// A dataFile writes a sample's values in the form that package replay reads.
type dataFile struct {
	*writer
	bytes.Buffer
	index         map[int]int // of each object in the file
	types, values map[string]bool
}

// loaded stores the calls as test data. It returns the body of a function that
// reads them, and the declarations that this needs.
func (w *writer) loaded() (body, loader string, err error) {
	d := &dataFile{writer: w, index: map[int]int{}, types: map[string]bool{}, values: map[string]bool{}}
	w.files[callsFile] = d.encode()

	calls, load := w.fresh("recorded"), w.fresh("loader")
	var code strings.Builder
	fmt.Fprintf(&code, "%s := &%s{\nb: %s,\ndir: %s,\nresets: %t,\n", load, w.loaderType, w.b, w.testdata(""), w.resets)
	if len(d.types) > 0 {
		fmt.Fprintf(&code, "types: map[string]%sType{\n", mark("reflect"))
		for _, t := range slices.Sorted(maps.Keys(d.types)) {
			fmt.Fprintf(&code, "%s: %sTypeFor[%s](),\n", quote(label(t)), mark("reflect"), t)
		}
		code.WriteString("},\n")
	}
	if len(d.values) > 0 {
		code.WriteString("values: map[string]any{\n")
		for _, expr := range slices.Sorted(maps.Keys(d.values)) {
			fmt.Fprintf(&code, "%s: %s,\n", quote(label(expr)), expr)
		}
		code.WriteString("},\n")
	}
	fmt.Fprintf(&code, "}\n%s := new([%d]%s)\n%s.load(map[string]any{%q: %[1]s", calls, len(w.sample.calls), w.callType, load, callsRoot)
	for _, global := range w.sample.globals {
		fmt.Fprintf(&code, ", %q: &%[1]s", global.Field)
	}
	if code.WriteString("})\n"); w.resets {
		fmt.Fprintf(&code, "%s := false\nreturn func() []%s {\nif %[1]s {\n%[3]s.reset()\n}\n%[1]s = true\nreturn %[4]s[:]\n}", w.fresh("used"), w.callType, load, calls)
	} else {
		fmt.Fprintf(&code, "return %s[:]", calls)
	}
	loader, err = loaderSource(w.loaderType)
	return code.String(), loader, err
}

// callsRoot is the key of the calls among the variables. No variable can have it.
const callsRoot = "the calls"

// loaderSource returns package replay's declarations, with its type renamed and its imports as marks.
func loaderSource(name string) (string, error) {
	text, err := embedded.ReadFile("replay/replay.go")
	head, code, _ := strings.Cut(strings.ReplaceAll(string(text), "\r\n", "\n"), "\n)\n")
	for _, match := range regexp.MustCompile(`(?m)^\t"((?:\w+/)*(\w+))"$`).FindAllStringSubmatch(head, -1) {
		code = regexp.MustCompile(`([^\w/"])`+match[2]+`\.([A-Z])`).ReplaceAllString(code, "${1}"+mark(match[1])+"$2")
	}
	return regexp.MustCompile(`\bloader\b`).ReplaceAllLiteralString(code, name), err
}

// label is how the file names a type or an expression.
func label(code string) string {
	return strings.NewReplacer(recorder.NullDevice, "the null device", recorder.PathStart, "", recorder.PathEnd, ".").Replace(code)
}

// encode gives each call and each object a line.
func (d *dataFile) encode() []byte {
	roots := slices.DeleteFunc(d.sample.roots(), func(v recorder.Value) bool { return v.Field != "" })
	for _, global := range d.sample.globals {
		roots = append(roots, d.sample.objects[global.Object].Elems[0])
	}
	order, _ := d.sample.reach(roots...)
	for i, id := range order {
		d.index[id] = i
	}

	d.WriteString(`{"roots": {` + "\n")
	for _, global := range d.sample.globals {
		d.string(global.Field)
		d.WriteString(": ")
		d.value(d.sample.objects[global.Object].Elems[0])
		d.WriteString(",\n")
	}
	d.string(callsRoot)
	d.sequence(": [\n", ",\n", "\n]},\n", len(d.sample.calls), func(i int) {
		args := slices.Clone(d.sample.calls[i].args)
		for n := range args {
			args[n].Field = d.fields[n]
		}
		d.value(recorder.Value{Kind: recorder.Struct, Elems: args})
	})
	d.sequence(`"objects": [`+"\n", ",\n", "\n]}\n", len(order), func(i int) { d.object(order[i]) })
	return d.Bytes()
}

func (d *dataFile) sequence(open, separator, end string, n int, item func(int)) {
	d.WriteString(open)
	for i := range n {
		if i > 0 {
			d.WriteString(separator)
		}
		item(i)
	}
	d.WriteString(end)
}

func (d *dataFile) string(text string) {
	encoder := json.NewEncoder(d)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string and a buffer cannot fail
	d.Truncate(d.Len() - len("\n"))
}

func (d *dataFile) object(id int) {
	o := d.sample.objects[id]
	switch o.Kind {
	case recorder.File:
		fmt.Fprintf(d, `{"file":%q,"len":%d}`, d.copyOf(o), o.Len)
		return
	case recorder.Pointer:
		o = o.Elems[0]
		d.WriteString(`{"value":`)
	case recorder.Map:
		d.WriteString(`{"value":`)
	default:
		if d.WriteString("{"); d.sample.changed[id] || o.Zeros > 0 {
			d.WriteString(`"copy":true,`)
		}
		fmt.Fprintf(d, `"len":%d,"cap":%d,"value":`, o.Len, o.Cap)
	}
	d.value(o)
	d.WriteString("}")
}

func (d *dataFile) value(v recorder.Value) {
	switch v.Kind {
	case recorder.Nil:
		d.WriteString("null")
	case recorder.Scalar:
		if json.Valid([]byte(v.Text)) {
			d.WriteString(v.Text)
		} else {
			d.string(v.Text)
		}
	case recorder.String, recorder.Bytes:
		if v.High == 0 {
			d.string(v.Text)
		} else {
			low, high := d.text.bounds(v)
			fmt.Fprintf(d, "[%d,%d]", low, high)
		}
	case recorder.Numbers:
		d.WriteString("[" + v.Text + "]")
	case recorder.List, recorder.Map:
		d.sequence("[", ",", "]", len(v.Elems), func(i int) { d.value(v.Elems[i]) })
	case recorder.Struct:
		d.sequence("{", ",", "}", len(v.Elems), func(i int) {
			d.string(v.Elems[i].Field)
			d.WriteString(":")
			d.value(v.Elems[i])
		})
	case recorder.Reference:
		if d.WriteString("[" + strconv.Itoa(d.index[v.Object])); v.Path != nil {
			outer := d.sample.objects[v.Object].Type
			d.types[outer] = true
			path := append([]string{label(outer)}, v.Path...)
			d.sequence(",", ",", "", len(path), func(i int) { d.string(path[i]) })
		}
		d.WriteString("]")
	case recorder.Dynamic:
		d.types[v.Type] = true
		d.WriteString("[")
		d.string(label(v.Type))
		d.WriteString(",")
		d.value(v.Elems[0])
		d.WriteString("]")
	default:
		d.values[v.Text] = true
		d.WriteString(`{"=":`)
		d.string(label(v.Text))
		d.WriteString("}")
	}
}
