//go:build go1.24

package harness

import (
	"cmp"
	"fmt"
	"go/token"
	"hash/fnv"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Limits on what is observed of one input.
const (
	MaxFacts    = 20000
	maxDepth    = 40
	maxYields   = 1000    // of an iterator, which may be endless
	maxElements = 1 << 20 // of a slice that is printed whole
)

// An observer lists the facts that a caller can learn from values.
type observer struct {
	pkg *Package
	// internal is set if the caller is inside the package.
	internal bool
	// passive is set inside a running program, where calling the user's methods
	// or draining an iterator would change what happens next.
	passive bool
	limit   int // on the number of facts

	after   int
	facts   []Fact
	failed  bool // it has seen an error or a panic
	opaque  bool // it has passed over something hidden
	visited map[visit]bool
}

// A visit is a pointer on the path from a variable, where a cycle would return.
type visit struct {
	address uintptr
	typ     reflect.Type
}

func (o *observer) add(subject, text string, form Form) {
	o.facts = append(o.facts, Fact{After: o.after, Subject: subject, Text: hideIncidentals(text), Form: form})
}

func (o *observer) text(subject, s string) { o.add(subject, strconv.Quote(s), Literal) }

func (o *observer) nilness(path string, v reflect.Value) (isNil bool) {
	o.add(path+" == nil", strconv.FormatBool(v.IsNil()), Literal)
	return v.IsNil()
}

// value observes v, which the Go expression path gives.
func (o *observer) value(path string, v reflect.Value) { o.walk(path, v, 0) }

func (o *observer) walk(path string, v reflect.Value, depth int) {
	if depth > maxDepth || len(o.facts) >= o.limit {
		o.opaque = true
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		o.add(path, strconv.FormatBool(v.Bool()), Literal)
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		o.add(path, strconv.FormatInt(v.Int(), 10), Literal)
	case reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		o.add(path, strconv.FormatUint(v.Uint(), 10), Literal)
	case reflect.Float32, reflect.Float64:
		o.add("float64("+path+")", fmt.Sprintf("%#v", v.Float()), Printed)
	case reflect.Complex64, reflect.Complex128:
		o.add("complex128("+path+")", fmt.Sprintf("%#v", v.Complex()), Printed)
	case reflect.String:
		o.text(path, v.String())
	case reflect.Slice, reflect.Array:
		o.list(path, v, depth)
	case reflect.Map:
		o.mapping(path, v, depth)
	case reflect.Struct:
		o.structure(path, addressable(v), depth)
	case reflect.Pointer:
		o.pointer(path, v, depth)
	case reflect.Interface:
		o.dynamic(path, v, depth)
	case reflect.Func:
		if !o.nilness(path, v) {
			o.function(path, v, depth)
		}
	default: // channels and addresses
		o.opaque = true
	}
}

// printsPlainly reports whether %#v shows all of a value of type t, with no
// address and no call of the user's methods.
func printsPlainly(t reflect.Type) bool {
	_, formats := t.MethodByName("Format")
	_, hasGoString := t.MethodByName("GoString")
	if formats || hasGoString {
		return false
	}
	switch t.Kind() {
	case reflect.Slice, reflect.Array:
		return t.Elem().Kind() != reflect.Slice && printsPlainly(t.Elem())
	case reflect.Map:
		return t.Elem().Kind() != reflect.Map && printsPlainly(t.Key()) && printsPlainly(t.Elem())
	}
	return t.Kind() == reflect.String || t.Kind() <= reflect.Complex128 && t.Kind() != reflect.Uintptr
}

func (o *observer) list(path string, v reflect.Value, depth int) {
	isSlice := v.Kind() == reflect.Slice
	if isSlice && v.Type().Elem() == reflect.TypeFor[byte]() {
		o.text("string("+path+")", string(v.Bytes()))
		o.nilness(path, v)
		return
	}
	if printsPlainly(v.Type()) && v.Len() <= min(maxElements, 50*o.limit) {
		o.add(path, fmt.Sprintf("%#v", v), Printed)
		return
	}
	if isSlice {
		o.add("len("+path+")", strconv.Itoa(v.Len()), Literal)
		o.nilness(path, v)
	}
	for i := 0; i < v.Len() && len(o.facts) < o.limit; i++ {
		o.walk(path+"["+strconv.Itoa(i)+"]", v.Index(i), depth+1)
	}
}

// A mapEntry is a map's value with its key as text.
type mapEntry struct {
	key   string
	value reflect.Value
}

// entries returns a map's entries in an order that does not depend on the map's.
func (o *observer) entries(v reflect.Value) []mapEntry {
	var entries []mapEntry
	for key, value := range v.Seq2() {
		entries = append(entries, mapEntry{o.keyText(key), value})
	}
	slices.SortStableFunc(entries, func(a, b mapEntry) int { return cmp.Compare(a.key, b.key) })
	return entries
}

func (o *observer) keyText(key reflect.Value) string {
	if printsPlainly(key.Type()) {
		return fmt.Sprintf("%#v", key)
	}
	inner := observer{pkg: o.pkg, passive: true, limit: 100}
	inner.value("", key)
	var texts []string
	for _, fact := range inner.facts {
		texts = append(texts, fact.Text)
	}
	return NoExpression + strings.Join(texts, " ")
}

// NoExpression marks a step of a path that Go cannot spell.
const NoExpression = "¿"

func (o *observer) mapping(path string, v reflect.Value, depth int) {
	if printsPlainly(v.Type()) && v.Len() <= min(maxElements, 50*o.limit) {
		o.add(path, fmt.Sprintf("%#v", v), Printed)
		return
	}
	o.add("len("+path+")", strconv.Itoa(v.Len()), Literal)
	o.nilness(path, v)
	if v.Len() > o.limit {
		o.opaque = true
		return
	}
	entries := o.entries(v)
	var keys []string
	for _, e := range entries {
		keys = append(keys, e.key)
	}
	o.add("the keys of "+path, strings.Join(keys, ", "), Described)
	for _, e := range entries {
		o.walk(path+"["+e.key+"]", e.value, depth+1)
	}
}

// visible reports whether the caller can read a field of the struct type t.
func (o *observer) visible(t reflect.Type, field reflect.StructField) bool {
	if field.IsExported() {
		return true
	}
	// The exported fields of an embedded struct are promoted.
	if field.Anonymous && field.Type.Kind() == reflect.Struct {
		return true
	}
	return o.internal && field.Name != "_" && o.pkg.Transparent[t.String()]
}

func (o *observer) structure(path string, v reflect.Value, depth int) {
	t, hidden := v.Type(), false
	for i := range t.NumField() {
		if field := t.Field(i); o.visible(t, field) {
			o.walk(path+"."+field.Name, writable(v.Field(i)), depth+1)
		} else {
			hidden = true
		}
	}
	if hidden {
		o.hidden(path, v, depth)
	}
}

func (o *observer) pointer(path string, v reflect.Value, depth int) {
	at := visit{v.Pointer(), v.Type()}
	if o.nilness(path, v) || o.visited[at] {
		return
	}
	if o.visited == nil {
		o.visited = map[visit]bool{}
	}
	o.visited[at] = true
	defer delete(o.visited, at)
	if v.Elem().Kind() != reflect.Struct {
		path = "(*" + path + ")"
	}
	o.walk(path, v.Elem(), depth+1)
}

// nameable reports whether another package could write t in a type assertion.
func nameable(t reflect.Type) bool {
	for t.Kind() == reflect.Pointer && t.Name() == "" {
		t = t.Elem()
	}
	return t.PkgPath() == "" || token.IsExported(t.Name())
}

func (o *observer) dynamic(path string, v reflect.Value, depth int) {
	if v.Type() == errorType {
		err, _ := v.Interface().(error)
		o.failure(path, err, depth)
		return
	}
	if o.nilness(path, v) {
		return
	}
	if err, ok := v.Interface().(error); ok {
		o.failure(path+".(error)", err, depth)
		return
	}
	o.concrete(path, v.Elem(), depth)
}

// concrete observes the value inside the interface at path.
func (o *observer) concrete(path string, v reflect.Value, depth int) {
	// Which unexported type implements an interface is the package's own affair.
	if !nameable(v.Type()) {
		o.walk(path+".("+NoExpression+")", v, depth+1)
		return
	}
	assertion := path + ".(" + v.Type().String() + ")"
	o.facts = append(o.facts, Fact{
		After: o.after, Subject: path + " has type " + v.Type().String(), Form: Flag,
		Check: fmt.Sprintf(`fmt.Sprintf("%%T", %s) == %q`, path, v.Type().String()),
	})
	o.walk(assertion, v, depth+1)
}

// Digest is equal for equal lists of facts.
func Digest(facts []Fact) uint64 {
	h := fnv.New64a()
	var line []byte
	for _, f := range facts {
		line = append(append(append(append(line[:0], f.Subject...), 0), f.Text...), 0)
		h.Write(line)
	}
	return h.Sum64()
}

// classify is equal for outcomes of one kind, such as the same error with other
// details in it. Inputs with a new kind of outcome are worth mutating.
func classify(facts []Fact) uint64 {
	const mostFacts, mostText = 12, 24
	h := fnv.New64a()
	for _, f := range facts[:min(len(facts), mostFacts)] {
		text := f.Text
		switch {
		case f.Form == Ending || strings.HasPrefix(f.Subject, "fmt.Sprint("):
			text = text[:min(len(text), mostText)]
			if end := strings.IndexAny(text, `\'0123456789`); end >= 0 {
				text = text[:end]
			}
		case text != "true" && text != "false":
			text = strconv.Itoa(len(strconv.Itoa(len(text) * len(text))))
		}
		h.Write([]byte(text))
	}
	return h.Sum64()
}
