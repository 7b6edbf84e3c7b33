// Package replay is the source of the loader that ends an extracted benchmark
// whose calls cannot be written as Go literals. It is a package only so that it
// is compiled and checked; each benchmark gets a copy, with the type renamed.
//
// In the file that it reads, how a value is written depends on its type:
//
//	number, boolean     itself, or a string such as "NaN"
//	string              itself, or [low, high] of the text file
//	array, struct       a list, or an object of the fields that are not zero
//	interface           [type, value]
//	pointer, slice, map [object], or [object, its type, field or index...] for a part of it
//	any                 null for zero, or {"=": expression}
package replay

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"
	"unsafe"
)

// A loader rebuilds recorded values, with their unexported fields and shared pointers.
type loader struct {
	b      *testing.B
	dir    string
	resets bool                    // the calls change what they are given
	types  map[string]reflect.Type // that interfaces hold
	values map[string]any          // that are not copied, by expression

	file struct {
		Roots   map[string]any
		Objects []struct {
			Value    any
			Len, Cap int
			Copy     bool // a slice cannot be a part of the text file
			File     string
		}
	}
	data    []byte
	text    string
	objects []reflect.Value
	pending []func() // to fill the objects that have been made
	checks  []func() // to find what the calls have changed
	undo    []func()
}

func (l *loader) must(err error) {
	if err != nil {
		l.b.Fatal(err)
	}
}

// load sets variables, which it is given by name and address.
func (l *loader) load(roots map[string]any) {
	encoded, err := os.ReadFile(filepath.Join(l.dir, "calls.json"))
	l.must(err)
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.UseNumber()
	l.must(decoder.Decode(&l.file))
	l.data, _ = os.ReadFile(filepath.Join(l.dir, "text")) // there may be none
	l.text, l.objects = string(l.data), make([]reflect.Value, len(l.file.Objects))
	for name, address := range roots {
		root := reflect.ValueOf(address).Elem()
		root.SetZero()
		l.set(root, l.file.Roots[name])
		l.watch(root.Addr())
	}
	for ; len(l.pending) > 0; l.pending = l.pending[1:] {
		l.pending[0]()
	}
	l.file.Roots, l.file.Objects = nil, nil // the collector need not scan them
}

func (l *loader) number(x any) int {
	n, err := strconv.Atoi(fmt.Sprint(x))
	l.must(err)
	return n
}

func (l *loader) set(v reflect.Value, x any) {
	list, _ := x.([]any)
	fields, _ := x.(map[string]any)
	switch text, isText := x.(string); {
	case x == nil:
	case fields["="] != nil:
		v.Set(reflect.ValueOf(l.values[fields["="].(string)]))
	case v.Kind() == reflect.String && isText:
		v.SetString(text)
	case v.Kind() == reflect.String:
		v.SetString(l.text[l.number(list[0]):l.number(list[1])])
	case v.Kind() == reflect.Struct:
		for name, field := range fields {
			l.set(l.part(v, name), field)
		}
	case v.Kind() == reflect.Array:
		for i, elem := range list {
			l.set(v.Index(i), elem)
		}
	case v.Kind() == reflect.Interface:
		v.Set(l.value(l.types[list[0].(string)], list[1]))
	case len(list) == 1:
		v.Set(l.object(l.number(list[0]), v.Type()))
	case len(list) > 1:
		part := reflect.Indirect(l.object(l.number(list[0]), l.types[list[1].(string)]))
		for _, name := range list[2:] {
			part = l.part(part, name.(string))
		}
		v.Set(part.Addr())
	default:
		_, err := fmt.Sscan(fmt.Sprint(x), v.Addr().Interface())
		l.must(err)
	}
}

func (l *loader) value(t reflect.Type, x any) reflect.Value {
	v := reflect.New(t).Elem()
	l.set(v, x)
	return v
}

// part returns a field, even an unexported one, or an element.
func (l *loader) part(v reflect.Value, name string) reflect.Value {
	if v.Kind() != reflect.Struct {
		return v.Index(l.number(name))
	}
	field := v.FieldByName(name)
	if !field.IsValid() {
		l.b.Fatalf("%v has lost its field %s since the calls were recorded", v.Type(), name)
	}
	t := field.Type()
	if v.Type().PkgPath() == "sync/atomic" && t.Kind() == reflect.UnsafePointer {
		t = v.Type().Field(0).Type.Elem() // an atomic.Pointer[T] starts with a [0]*T
	}
	return reflect.NewAt(t, field.Addr().UnsafePointer()).Elem()
}

// object returns a pointer, slice or map. It is filled later, since it may lead back to itself.
func (l *loader) object(id int, t reflect.Type) reflect.Value {
	if l.objects[id].IsValid() {
		return l.objects[id]
	}
	o := l.file.Objects[id]
	list, _ := o.Value.([]any)
	var v reflect.Value
	switch {
	case o.File != "":
		f, err := os.Open(filepath.Join(l.dir, o.File))
		l.must(err)
		l.b.Cleanup(func() { _ = f.Close() })
		rewind := func() { _, _ = f.Seek(int64(o.Len), io.SeekStart) }
		rewind()
		v, l.undo = reflect.ValueOf(f), append(l.undo, rewind)
	case t.Kind() == reflect.Pointer:
		v = reflect.New(t.Elem())
		l.pending = append(l.pending, func() { l.set(v.Elem(), o.Value); l.watch(v) })
	case t.Kind() == reflect.Map:
		v = reflect.MakeMap(t)
		l.pending = append(l.pending, func() {
			for i := 0; i < len(list); i += 2 {
				v.SetMapIndex(l.value(t.Key(), list[i]), l.value(t.Elem(), list[i+1]))
			}
			l.watchMap(v)
		})
	case t.Elem() == reflect.TypeFor[byte]() && list != nil && !o.Copy && o.Len == o.Cap:
		low := l.number(list[0])
		v = reflect.ValueOf(l.data[low : low+o.Len : low+o.Len])
	default:
		v = reflect.MakeSlice(t, o.Len, o.Cap)
		l.pending = append(l.pending, func() {
			if t.Elem() == reflect.TypeFor[byte]() {
				reflect.Copy(v, l.value(reflect.TypeFor[string](), o.Value))
			} else {
				for i, elem := range list {
					l.set(v.Index(i), elem)
				}
			}
			l.watch(v)
		})
	}
	l.objects[id] = v
	return v
}

// reset undoes what a round of the calls has changed. It takes that to be the
// same in each round, so that its cost does not grow with all that they only read.
func (l *loader) reset() {
	for _, check := range l.checks {
		check()
	}
	l.checks = nil
	for _, undo := range l.undo {
		undo()
	}
}

// watch saves a slice's elements or a pointer's target, to find which runs of them change.
func (l *loader) watch(v reflect.Value) {
	if !l.resets {
		return
	} else if v.Kind() == reflect.Pointer {
		v = reflect.SliceAt(v.Type().Elem(), v.UnsafePointer(), 1)
	}
	saved := reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v)
	l.checks = append(l.checks, func() {
		step := 1 + 4096/(1+int(v.Type().Elem().Size()))
		for low, high := 0, step; low < v.Len(); low, high = high, high+step {
			if high > v.Len() {
				high = v.Len()
			}
			if now, was := v.Slice(low, high), saved.Slice(low, high); !l.same(now, was) {
				l.undo = append(l.undo, func() { reflect.Copy(now, was) })
			}
		}
	})
}

// same compares the memory of two slices.
func (l *loader) same(a, b reflect.Value) bool {
	size := a.Len() * int(a.Type().Elem().Size())
	return bytes.Equal(unsafe.Slice((*byte)(a.UnsafePointer()), size), unsafe.Slice((*byte)(b.UnsafePointer()), size))
}

func (l *loader) watchMap(m reflect.Value) {
	if !l.resets {
		return
	}
	saved, none := reflect.MakeMap(m.Type()), reflect.Zero(reflect.SliceOf(m.Type().Elem()))
	for key, value := range m.Seq2() {
		saved.SetMapIndex(key, value)
	}
	l.checks = append(l.checks, func() {
		for _, key := range append(m.MapKeys(), saved.MapKeys()...) {
			now, was := m.MapIndex(key), saved.MapIndex(key)
			if now.IsValid() != was.IsValid() || now.IsValid() && !l.same(reflect.Append(none, now), reflect.Append(none, was)) {
				m.SetMapIndex(key, was) // so that the key's second turn finds no difference
				l.undo = append(l.undo, func() { m.SetMapIndex(key, was) })
			}
		}
	})
}
