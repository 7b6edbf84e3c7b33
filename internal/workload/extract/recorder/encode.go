//go:build go1.24

package recorder

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"time"
	"unsafe"
)

// A history is what a replay of the calls so far would hold in place of an object.
type history struct {
	id     int // 0 if a call made it, so that a replay does too
	digest uint64
	// The snapshots in which it began to stand for the object, and last did.
	since, seen int
	changedIn   int // the burst of the last call that changed it
}

// An encoder turns snapshots into values.
type encoder struct {
	names   *names
	dir     string
	appends bool
	text    textFile
	copies  map[key]string // of input files

	known         map[key]*history
	burst, serial int // of the current burst and snapshot
	lastID        int
	size          int // of all that has been recorded, in bytes

	shot    *snapshot
	pending []*object // that have an id, and have not been encoded
}

// record fills in the start of a call.
func (e *encoder) record(r *Record, shot *snapshot, args []reflect.Value, globals []Variable) {
	e.shot, e.pending = shot, nil
	shot.findInterior()
	e.match()
	for _, arg := range args {
		// The spare capacity of a line of input is the rest of the input.
		if arg.Kind() == reflect.Slice && arg.Len() > 0 && !e.appends && shot.byKey[keyOf(arg)] != nil {
			shot.byKey[keyOf(arg)].followed = true
		}
		r.Args = append(r.Args, e.value(arg))
	}
	r.Objects = map[int]Value{}
	e.drain(r)

	size := e.size // only the last state of the variables is kept
	for _, v := range globals {
		if o := shot.byKey[keyOf(reflect.ValueOf(v.Pointer))]; o != nil {
			r.Globals = append(r.Globals, Value{Kind: Reference, Field: v.Name, Object: e.idOf(o)})
		}
	}
	e.drain(r)
	e.size = size
}

// match gives each object the id of its history, if that and all that it leads to are still true.
func (e *encoder) match() {
	e.serial++
	var stale []*object
	parents := map[*object][]*object{}
	for _, o := range e.shot.objects {
		h := e.known[o.key]
		// What another burst did is not counted on, so that any burst can be dropped.
		o.stale = h == nil || h.digest != o.digest || h.changedIn != 0 && h.changedIn != e.burst
		for _, child := range o.children {
			parents[child] = append(parents[child], o)
			// The child was replaced in a call that did not see this object.
			if c := e.known[child.key]; !o.stale && c != nil && c.since > h.seen {
				o.stale = true
			}
		}
		if o.stale {
			stale = append(stale, o)
		}
	}
	for i := 0; i < len(stale); i++ {
		for _, parent := range parents[stale[i]] {
			if !parent.stale {
				parent.stale, stale = true, append(stale, parent)
			}
		}
	}
	for _, o := range e.shot.objects {
		if o.stale {
			e.known[o.key] = &history{digest: o.digest, since: e.serial}
		}
		h := e.known[o.key]
		o.id, h.seen = h.id, e.serial
	}
}

// changes notes what a call left, and returns the ids of the objects that it changed.
func (e *encoder) changes(before, after *snapshot) (changed []int) {
	e.serial++
	for _, o := range after.objects {
		was, h := before.byKey[o.key], e.known[o.key]
		if was == nil || h == nil {
			h = &history{since: e.serial, changedIn: e.burst}
			e.known[o.key] = h
		}
		if was != nil && was.digest != o.digest {
			if h.changedIn = e.burst; was.id != 0 {
				changed = append(changed, was.id)
			}
		}
		h.digest, h.seen = o.digest, e.serial
	}
	return changed
}

func (e *encoder) idOf(o *object) int {
	if o.id == 0 {
		e.lastID++
		o.id, e.known[o.key].id, e.pending = e.lastID, e.lastID, append(e.pending, o)
	}
	return o.id
}

func (e *encoder) drain(r *Record) {
	for ; len(e.pending) > 0; e.pending = e.pending[1:] {
		r.Objects[e.pending[0].id] = e.object(e.pending[0])
	}
}

func (e *encoder) object(o *object) (out Value) {
	switch v := o.reference; {
	case v.Type() == fileType:
		out = e.file(o)
	case v.Kind() == reflect.Pointer:
		out = Value{Kind: Pointer, Elems: []Value{e.value(v.Elem())}}
	case v.Kind() == reflect.Slice:
		// A scratch buffer is mostly zeros.
		const manyZeros = 256
		used := v
		if n := withoutZeros(v); v.Len()-n >= manyZeros {
			used = v.Slice(0, n)
		}
		if v.Type().Elem() == reflect.TypeFor[byte]() {
			out = e.textValue(Bytes, unsafe.String((*byte)(v.UnsafePointer()), used.Len()))
		} else {
			out = e.elements(used)
		}
		out.Zeros = v.Len() - used.Len()
		out.Len, out.Cap = v.Len(), v.Len()+spareCapacity(o)
		e.size += (out.Cap - used.Len()) * int(v.Type().Elem().Size()) / 64 // memory is cheaper than test data
	default:
		out = e.entries(v)
	}
	out.Type = e.names.spell(o.typ)
	return out
}

// spareCapacity returns the room that a slice has to grow, unless it looks like
// a small part of something large.
func spareCapacity(o *object) int {
	const buffer = 64 << 10 // bytes
	spare := o.reference.Cap() - o.length
	if o.followed || o.length > 0 && spare > o.length && spare*int(o.typ.Elem().Size()) > buffer {
		return 0
	}
	return spare
}

// value encodes an addressable value of the snapshot.
func (e *encoder) value(v reflect.Value) Value {
	const overhead = 12 // bytes of a name and punctuation
	if v.Kind() <= reflect.Complex128 {
		e.size += overhead
		return Value{Kind: Scalar, Text: string(appendScalar(nil, v))}
	}
	out, ok := e.names.standIn(v)
	switch {
	case ok:
	case v.Kind() == reflect.String:
		if out = e.textValue(String, v.String()); out.High > 0 {
			out.Type = e.names.spell(v.Type())
		}
	case v.Kind() == reflect.Array:
		out = e.elements(v)
	case v.Kind() == reflect.Struct:
		out = e.structure(v)
	case v.Kind() == reflect.Interface:
		e.size += 2 * overhead
		return Value{Kind: Dynamic, Type: e.names.spell(v.Elem().Type()), Elems: []Value{e.value(addressable(v.Elem()))}}
	default:
		e.size += overhead
		o := e.shot.byKey[keyOf(v)] // nil, and so a failure, if another goroutine has just stored it
		return Value{Kind: Reference, Object: e.idOf(cmp.Or(o.outer, o)), Path: o.path}
	}
	if v.Kind() == reflect.Array || v.Kind() == reflect.Struct {
		out.Type = e.names.spell(v.Type())
	}
	if out.Kind == Nil && v.Kind() == reflect.Struct {
		out.Kind = Struct
	}
	return out
}

func (e *encoder) structure(v reflect.Value) Value {
	out := Value{Kind: Struct}
	for i, f := range fields(v) {
		if f.IsZero() {
			continue
		}
		field := v.Type().Field(i)
		if value := e.value(f); field.Name != "_" && !value.empty() {
			value.Field, out.Private = field.Name, out.Private || field.PkgPath != "" && field.PkgPath != e.names.own
			out.Elems = append(out.Elems, value)
		}
	}
	if t, ok := v.Addr().Interface().(*time.Time); ok && !t.IsZero() {
		zones := map[*time.Location]string{time.Local: "", time.UTC: ".UTC()"}
		if suffix, ok := zones[t.Location()]; ok {
			out.Text = fmt.Sprintf("%s(%d, %d)%s", qualified("time", "Unix"), t.Unix(), t.Nanosecond(), suffix)
		}
	}
	return out
}

// empty reports whether a field that holds v can be left out.
func (v Value) empty() bool {
	return v.Lost == "" && (v.Kind == Nil || v.Kind == Struct && len(v.Elems) == 0)
}

// elements encodes an array or a slice. Numbers are the bulk of most inputs, and are kept as text.
func (e *encoder) elements(v reflect.Value) Value {
	n := v.Len()
	if v.Kind() == reflect.Array {
		n = withoutZeros(v)
	}
	if v.Type().Elem().Kind() < reflect.Complex64 {
		text, plain := []byte(nil), true
		for i := 0; i < n && plain; i++ {
			elem := v.Index(i)
			plain = !elem.CanFloat() || PlainFloat(elem.Float())
			text = appendScalar(append(text, ','), elem)
		}
		if plain {
			e.size += len(text)
			return Value{Kind: Numbers, Text: string(text[min(1, len(text)):])}
		}
	}
	out := Value{Kind: List, Elems: make([]Value, n)}
	for i := range n {
		out.Elems[i] = e.value(v.Index(i))
	}
	return out
}

// withoutZeros returns the length of an array or a slice, less the zeros at its end.
func withoutZeros(v reflect.Value) int {
	n := v.Len()
	for n > 0 && v.Index(n-1).IsZero() {
		n--
	}
	return n
}

// PlainFloat reports whether a constant can have the value f.
func PlainFloat(f float64) bool {
	return !math.IsNaN(f) && !math.IsInf(f, 0) && (f != 0 || !math.Signbit(f))
}

func appendScalar(text []byte, v reflect.Value) []byte {
	switch {
	case v.CanInt():
		return strconv.AppendInt(text, v.Int(), 10)
	case v.CanUint():
		return strconv.AppendUint(text, v.Uint(), 10)
	case v.CanFloat():
		return strconv.AppendFloat(text, v.Float(), 'g', -1, v.Type().Bits())
	case v.CanComplex():
		return append(text, strconv.FormatComplex(v.Complex(), 'g', -1, v.Type().Bits())...)
	}
	return strconv.AppendBool(text, v.Bool())
}

// entries encodes a map, in the order of its keys where they are text or numbers.
func (e *encoder) entries(m reflect.Value) Value {
	var pairs [][2]Value
	for entries := m.MapRange(); entries.Next(); {
		pairs = append(pairs, [2]Value{e.value(addressable(entries.Key())), e.value(addressable(entries.Value()))})
	}
	slices.SortFunc(pairs, func(a, b [2]Value) int { return cmp.Compare(a[0].Text, b[0].Text) })
	out := Value{Kind: Map, Elems: make([]Value, 0, 2*len(pairs))}
	for _, pair := range pairs {
		out.Elems = append(out.Elems, pair[:]...)
	}
	return out
}

// file copies an input, without moving the program's place in it.
func (e *encoder) file(o *object) Value {
	f := o.reference.Interface().(*os.File)
	offset, err := f.Seek(0, io.SeekCurrent)
	if err == nil && e.copies[o.key] == "" {
		var copied *os.File
		if copied, err = os.CreateTemp(e.dir, "file-"); err == nil {
			var size int64
			size, err = io.Copy(copied, io.NewSectionReader(f, 0, maxFile))
			e.size, e.copies[o.key] = e.size+int(size), filepath.Base(copied.Name())
			_ = copied.Close()
		}
	}
	if err != nil { // it has been closed
		return lost(fileType, Value{Kind: File})
	}
	return Value{Kind: File, Text: e.copies[o.key], Len: int(offset)}
}
