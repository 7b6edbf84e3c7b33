//go:build go1.24

package harness

import (
	"bytes"
	"io"
	"math"
	"reflect"
	"strings"
)

// Limits on a recorded argument that is kept as a seed. Larger ones are cut.
const (
	maxSeedValues = 2000
	maxSeedText   = 1 << 16
	maxSeedDepth  = 8
)

// describe turns a real argument into a Value, as far as a caller could build it.
func describe(v reflect.Value) Value {
	d := describer{left: maxSeedValues}
	return d.value(v, 0)
}

type describer struct{ left int }

func (d *describer) value(v reflect.Value, depth int) Value {
	if d.left--; d.left < 0 || depth > maxSeedDepth {
		return Value{}
	}
	switch {
	case v.CanInt():
		return Value{Kind: Integer, Bits: uint64(v.Int())}
	case v.CanUint():
		return Value{Kind: Integer, Bits: v.Uint()}
	case v.CanFloat():
		return Value{Kind: Float, Bits: math.Float64bits(v.Float())}
	case v.IsZero() && v.Kind() != reflect.String:
		return Value{}
	}
	switch v.Kind() {
	case reflect.Bool:
		return Value{Kind: Integer, Bits: 1}
	case reflect.String:
		return Value{Kind: Text, Text: v.String()[:min(v.Len(), maxSeedText)]}
	case reflect.Slice, reflect.Array:
		return d.list(v, depth)
	case reflect.Map:
		out := Value{Kind: Map}
		for key, value := range v.Seq2() {
			if d.left <= 0 {
				break
			}
			out.Elems = append(out.Elems, d.value(key, depth+1), d.value(value, depth+1))
		}
		return out
	case reflect.Struct:
		out := Value{Kind: Struct}
		for i := range v.NumField() {
			if field := v.Type().Field(i); field.IsExported() {
				out.Fields, out.Elems = append(out.Fields, field.Name), append(out.Elems, d.value(v.Field(i), depth+1))
			}
		}
		return out
	case reflect.Pointer:
		return Value{Kind: Pointer, Elems: []Value{d.value(v.Elem(), depth+1)}}
	case reflect.Interface:
		if text, ok := unread(v.Interface()); ok {
			return Value{Kind: Reader, Text: text}
		}
		return Value{Kind: Dynamic, Text: v.Elem().Type().String(), Elems: []Value{d.value(v.Elem(), depth+1)}}
	}
	return Value{}
}

func (d *describer) list(v reflect.Value, depth int) Value {
	if v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8 {
		return Value{Kind: Text, Text: string(v.Bytes()[:min(v.Len(), maxSeedText)])}
	}
	out := Value{Kind: List}
	for i := 0; i < v.Len() && d.left > 0; i++ {
		out.Elems = append(out.Elems, d.value(v.Index(i), depth+1))
	}
	return out
}

// unread returns what an in-memory reader has yet to give, without reading it.
func unread(reader any) (text string, ok bool) {
	var copied io.Reader
	switch r := reader.(type) {
	case *strings.Reader:
		copied = Copy(*r)
	case *bytes.Reader:
		copied = Copy(*r)
	case *bytes.Buffer:
		copied = bytes.NewReader(r.Bytes())
	default:
		return "", false
	}
	data, err := io.ReadAll(io.LimitReader(copied, maxSeedText))
	return string(data), err == nil
}
