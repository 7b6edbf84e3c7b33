//go:build go1.24

package harness

// This file observes values that show themselves only when called: errors,
// types with hidden fields, and iterators.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// standardErrors are the sentinels that callers commonly test for.
var standardErrors = []NamedError{
	{"io.EOF", io.EOF},
	{"io.ErrUnexpectedEOF", io.ErrUnexpectedEOF},
	{"io.ErrShortWrite", io.ErrShortWrite},
	{"iotest.ErrTimeout", errInjected},
	{"strconv.ErrSyntax", strconv.ErrSyntax},
	{"strconv.ErrRange", strconv.ErrRange},
	{"fs.ErrNotExist", fs.ErrNotExist},
	{"context.Canceled", context.Canceled},
}

// failure observes an error's text, its identity and its chain.
func (o *observer) failure(path string, err error, depth int) {
	defer func() {
		if recover() != nil { // as the methods of a nil pointer do
			o.add("a method of "+path, "panics", Described)
		}
	}()
	o.text("fmt.Sprint("+path+")", fmt.Sprint(err))
	if err == nil || depth > maxDepth {
		return
	}
	o.failed = true
	for _, known := range slices.Concat(standardErrors, o.pkg.Errors) {
		if known.Err == nil || !errors.Is(err, known.Err) {
			continue
		}
		o.flag(fmt.Sprintf("errors.Is(%s, %s)", path, known.Name))
		if reflect.ValueOf(err).Comparable() && err == known.Err { //nolint:errorlint // callers compare io.EOF so
			o.flag(path + " == " + known.Name)
		}
	}
	if nameable(reflect.TypeOf(err)) {
		o.concrete(path, reflect.ValueOf(err), depth)
	}
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for i, inner := range joined.Unwrap() {
			o.failure(fmt.Sprintf("%s.(interface{ Unwrap() []error }).Unwrap()[%d]", path, i), inner, depth+1)
		}
		return
	}
	o.failure("errors.Unwrap("+path+")", errors.Unwrap(err), depth+1)
}

func (o *observer) flag(condition string) {
	o.facts = append(o.facts, Fact{After: o.after, Subject: condition, Form: Flag, Check: condition})
}

// passiveStringers are the types whose String method shows their whole state,
// and can be called at any point of a running program.
var passiveStringers = []string{"bytes.Buffer", "strings.Builder", "time.Time", "big.Int", "big.Float", "big.Rat", "netip.Addr", "regexp.Regexp"}

// hidden observes a struct with fields that the caller cannot read. Those may
// hold a cache or a scratch buffer, so only what its methods show counts.
func (o *observer) hidden(path string, v reflect.Value, depth int) {
	defer func() {
		if recover() != nil {
			o.add(path+".String()", "panics", Described)
		}
	}()
	if inner, ok := v.Interface().(reflect.Value); ok && inner.IsValid() && inner.CanInterface() {
		o.concrete(path+".Interface()", inner, depth)
		return
	}
	stringer, ok := v.Addr().Interface().(fmt.Stringer)
	if !ok || o.passive && !slices.Contains(passiveStringers, v.Type().String()) {
		o.opaque = true
		return
	}
	if _, isContext := stringer.(context.Context); !isContext {
		o.text(path+".String()", stringer.String())
	}
}

// isIterator reports whether t is a func(yield func(...) bool).
func isIterator(t reflect.Type) bool {
	if t.NumIn() != 1 || t.NumOut() != 0 || t.In(0).Kind() != reflect.Func {
		return false
	}
	yield := t.In(0)
	return yield.NumOut() == 1 && yield.Out(0) == reflect.TypeFor[bool]()
}

// function observes what an iterator yields, and that it stops when told to.
func (o *observer) function(path string, v reflect.Value, depth int) {
	if o.passive || !isIterator(v.Type()) {
		o.opaque = true
		return
	}
	// The values are observed after the last is yielded, as slices.Collect
	// leaves them, which shows a buffer that the iterator reuses.
	yielded, ending := drain(v, maxYields)
	o.add("ranging over "+path, ending, Described)
	collected := "slices.Collect(" + path + ")"
	if v.Type().In(0).NumIn() != 1 {
		collected = NoExpression + collected
	}
	o.add("len("+collected+")", strconv.Itoa(len(yielded)), Literal)
	for i, value := range yielded {
		o.walk(collected+"["+strconv.Itoa(i)+"]", value, depth+1)
	}
	again, ending := drain(v, 1)
	o.add("breaking out of "+path, fmt.Sprintf("%s after %d values", ending, len(again)), Described)
}

// drain runs an iterator, and asks it to stop after some steps.
func drain(iterator reflect.Value, steps int) (yielded []reflect.Value, ending string) {
	yield := reflect.MakeFunc(iterator.Type().In(0), func(args []reflect.Value) []reflect.Value {
		if steps--; steps < 0 {
			panic("the iterator went on after it was told to stop")
		}
		for _, arg := range args {
			yielded = append(yielded, addressable(arg))
		}
		return []reflect.Value{reflect.ValueOf(steps > 0)}
	})
	if results, _ := invoke(iterator, []reflect.Value{yield}); results == nil {
		return yielded, "panics"
	}
	return yielded, Returned
}

// hideIncidentals removes what differs between two builds and is no behaviour:
// their directories, line numbers, and the random names of temporary files.
func hideIncidentals(text string) string {
	for i := 0; i+1 < len(aliases); i += 2 {
		if strings.Contains(text, aliases[i]) {
			text = strings.ReplaceAll(text, aliases[i], aliases[i+1])
			text = temporaryName().ReplaceAllString(text, "$1")
		}
	}
	if strings.Contains(text, ".go:") {
		text = lineNumber().ReplaceAllString(text, ".go:N")
	}
	return text
}
