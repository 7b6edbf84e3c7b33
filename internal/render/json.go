package render

import (
	"encoding/json"
	"io"
	"reflect"
)

// JSON writes v as one indented document in which no list or map is null.
func JSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(withoutNils(reflect.ValueOf(v)).Interface())
}

// withoutNils returns a copy of v with empty slices and maps for nil ones.
func withoutNils(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	fillNils(out)
	return out
}

// fillNils changes v itself, and copies whatever v refers to.
func fillNils(v reflect.Value) {
	if v.Kind() == reflect.Struct {
		for field, value := range v.Fields() {
			if field.Tag.Get("json") != "-" && (field.IsExported() || field.Anonymous) {
				fillNils(value)
			}
		}
	}
	if !v.CanSet() || v.Type().Implements(reflect.TypeFor[json.Marshaler]()) {
		return
	}
	switch v.Kind() {
	case reflect.Slice:
		items := reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		for i := range reflect.Copy(items, v) {
			fillNils(items.Index(i))
		}
		v.Set(items)
	case reflect.Map:
		entries := reflect.MakeMap(v.Type())
		for key, value := range v.Seq2() {
			entries.SetMapIndex(key, withoutNils(value))
		}
		v.Set(entries)
	case reflect.Pointer:
		if !v.IsNil() {
			v.Set(withoutNils(v.Elem()).Addr())
		}
	case reflect.Interface:
		if !v.IsNil() {
			v.Set(withoutNils(v.Elem()))
		}
	}
}
