//go:build go1.24

package harness

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"reflect"
	"strings"
	"testing/iotest"
)

// A Package is what the generated file tells the harness about the user's code.
type Package struct {
	Funcs  map[string]any          // nil for a call of the first argument
	Types  map[string]reflect.Type // that a Dynamic value can name
	Errors []NamedError            // the package's exported sentinels

	// Transparent holds the unexported struct types that are the same in both
	// versions, whose fields a caller inside the package sees.
	Transparent map[string]bool
}

// A NamedError is an error variable, with the expression that names it.
type NamedError struct {
	Name string
	Err  error
}

// Copy returns a pointer to a copy of v, which makes a receiver of a literal.
func Copy[T any](v T) *T { return &v }

// Getter returns a function that reads a variable.
func Getter[T any](variable *T) func() T { return func() T { return *variable } }

// errInjected is the failure of readers and writers. It is the standard
// library's, so that a printed counter-example can name it.
var errInjected = iotest.ErrTimeout

// A missingResult stops a call whose argument an earlier call failed to make.
type missingResult struct{}

// build makes a value of type t. Name is the variable that will hold it, or ""
// for a part of one.
func (x *execution) build(t reflect.Type, v Value, name string) reflect.Value {
	out := reflect.New(t).Elem()
	switch v.Kind {
	case Zero:
	case Integer:
		setInteger(out, v.Bits)
	case Float:
		out.SetFloat(math.Float64frombits(v.Bits))
	case Text:
		if t.Kind() == reflect.String {
			out.SetString(v.Text)
		} else {
			out.SetBytes(append(make([]byte, 0, len(v.Text)+int(v.Bits)), v.Text...))
		}
	case List:
		if t.Kind() == reflect.Slice {
			out.Set(reflect.MakeSlice(t, len(v.Elems), len(v.Elems)+int(v.Bits)))
		}
		for i, elem := range v.Elems {
			out.Index(i).Set(x.build(t.Elem(), elem, ""))
		}
	case Map:
		out.Set(reflect.MakeMap(t))
		for i := 0; i+1 < len(v.Elems); i += 2 {
			key := x.build(t.Key(), v.Elems[i], "")
			if !key.Comparable() {
				panic(missingResult{})
			}
			out.SetMapIndex(key, x.build(t.Elem(), v.Elems[i+1], ""))
		}
	case Struct:
		for i, field := range v.Fields {
			f := writable(out.FieldByName(field))
			f.Set(x.build(f.Type(), v.Elems[i], ""))
		}
	case Pointer:
		out.Set(x.build(t.Elem(), v.Elems[0], "").Addr())
	case Dynamic:
		out.Set(x.build(x.pkg.Types[v.Text], v.Elems[0], ""))
	case Result:
		out.Set(x.result(t, v))
	case Reader:
		out.Set(reflect.ValueOf(x.reader(v, name)))
	case Writer:
		out.Set(reflect.ValueOf(x.writer(v)))
	case Context:
		out.Set(reflect.ValueOf(newContext(v.Bits == 1)))
	case Error:
		out.Set(reflect.ValueOf(errors.New(v.Text)))
	case Callback:
		out.Set(x.callback(t, v))
	case Sequence:
		out.Set(x.sequence(t, v))
	}
	return out
}

func setInteger(v reflect.Value, bits uint64) {
	switch {
	case v.CanInt():
		v.SetInt(int64(bits))
	case v.CanUint():
		v.SetUint(bits)
	default:
		v.SetBool(bits&1 == 1)
	}
}

// writable lifts reflect's ban on an unexported field of an addressable struct.
func writable(field reflect.Value) reflect.Value {
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// result returns an earlier call's result as a t, which can differ from it by a pointer.
func (x *execution) result(t reflect.Type, v Value) reflect.Value {
	results := x.results[int(v.Bits)]
	if results == nil || isNil(results[v.Index]) {
		panic(missingResult{})
	}
	switch r := results[v.Index]; {
	case r.Type().AssignableTo(t):
		return r
	case reflect.PointerTo(r.Type()).AssignableTo(t):
		return r.Addr()
	default:
		return r.Elem()
	}
}

func isNil(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func:
		return v.IsNil()
	}
	return false
}

func newContext(cancelled bool) context.Context {
	if !cancelled {
		return context.Background()
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}

// A source is the data behind a reader that is an argument by itself.
type source struct {
	name string
	data *strings.Reader
}

func (x *execution) reader(v Value, name string) io.Reader {
	data := strings.NewReader(v.Text)
	if name != "" && v.Bits <= ReadPlain {
		x.sources = append(x.sources, source{name + "Data", data})
	}
	switch v.Bits {
	case ReadPlain:
		return struct{ io.Reader }{data}
	case ReadOneByte:
		return iotest.OneByteReader(data)
	case ReadHalf:
		return iotest.HalfReader(data)
	case ReadDataWithEOF:
		return iotest.DataErrReader(data)
	case ReadThenFail:
		return io.MultiReader(data, iotest.ErrReader(errInjected))
	case ReadInPieces:
		var readers []io.Reader
		for _, piece := range Pieces(v.Text) {
			readers = append(readers, strings.NewReader(piece))
		}
		return io.MultiReader(readers...)
	}
	return data
}

// Pieces cuts a text into short pieces of uneven lengths, so that a buffer holds
// some bytes of a character or a token, and not all.
func Pieces(text string) (pieces []string) {
	lengths := [...]int{3, 2, 5, 7}
	for text != "" {
		n := min(len(text), lengths[len(pieces)%len(lengths)])
		pieces, text = append(pieces, text[:n]), text[n:]
	}
	return pieces
}

func (x *execution) writer(v Value) io.Writer {
	written := new(bytes.Buffer)
	x.writers = append(x.writers, written)
	switch v.Bits {
	case WritePlain:
		return struct{ io.Writer }{written}
	case WriteThenFail:
		return &failingWriter{written, int(v.Elems[0].Bits)}
	}
	return written
}

// A failingWriter keeps the first bytes that it is given, however they are
// split, and refuses the rest.
type failingWriter struct {
	written *bytes.Buffer
	limit   int
}

func (w *failingWriter) Write(p []byte) (int, error) {
	n, _ := w.written.Write(p[:min(len(p), max(0, w.limit-w.written.Len()))])
	if n < len(p) {
		return n, errInjected
	}
	return n, nil
}
