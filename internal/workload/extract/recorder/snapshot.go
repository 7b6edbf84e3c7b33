//go:build go1.24

package recorder

import (
	"cmp"
	"hash/maphash"
	"io"
	"math/bits"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"unsafe"
)

// MaxValues is the most values that one call's arguments may lead to. A run of
// numbers counts as one for every eight.
const MaxValues = 2 << 20

// A key identifies an object while that is kept alive.
type key struct {
	address unsafe.Pointer
	length  int // of a slice
	typ     reflect.Type
}

func keyOf(reference reflect.Value) key {
	switch reference.Kind() {
	case reflect.Slice:
		return key{reference.UnsafePointer(), reference.Len(), reference.Type()}
	case reflect.Func: // its UnsafePointer is that of the code, which closures share
		return key{*(*unsafe.Pointer)(addressable(reference).Addr().UnsafePointer()), 0, reference.Type()}
	}
	return key{reference.UnsafePointer(), 0, reference.Type()}
}

// An object is one of a snapshot.
type object struct {
	key
	reference reflect.Value // a pointer, a slice or a map
	// digest covers its own memory, and so the addresses of its children but not their contents.
	digest   uint64
	children []*object

	// outer is the object of which this one is a field or an element, by way of path.
	outer *object
	path  []string
	// followed is set for a slice whose spare capacity holds another.
	followed bool

	id    int  // in the recording; 0 if it has none
	stale bool // it differs from what the recording would have left
}

// A snapshot is the objects that some values lead to.
type snapshot struct {
	names   *names
	objects []*object // in the order that they were found
	byKey   map[key]*object
	visited int // how many of the objects

	current     *object // whose memory is being visited
	work, limit int
	locked      []sync.Locker
}

func newSnapshot(n *names) *snapshot {
	return &snapshot{names: n, byKey: map[key]*object{}, current: new(object), limit: MaxValues}
}

var hashSeed = maphash.MakeSeed()

func (s *snapshot) mix(x uint64) {
	s.current.digest = bits.RotateLeft64(s.current.digest^x, 29)*0x9e3779b97f4a7c15 + 1
}

func (s *snapshot) spend(work int) {
	if s.work += work; s.work > s.limit {
		panic(TooLarge)
	}
}

// add notes the object that a pointer, slice or map refers to.
func (s *snapshot) add(reference reflect.Value) {
	k := keyOf(reference)
	o := s.byKey[k]
	if o == nil {
		// The variable that holds the reference may change, so it is copied.
		o = &object{key: k, reference: reflect.ValueOf(reference.Interface())}
		s.byKey[k], s.objects = o, append(s.objects, o)
		s.spend(4)
	}
	s.current.children = append(s.current.children, o)
	s.mix(uint64(uintptr(k.address)) + uint64(k.length)<<48)
}

// complete visits all that has been added. It does not recurse, since a list can be long.
func (s *snapshot) complete() {
	for ; s.visited < len(s.objects); s.visited++ {
		s.current = s.objects[s.visited]
		switch v := s.current.reference; {
		case v.Type() == fileType:
			offset, _ := v.Interface().(*os.File).Seek(0, io.SeekCurrent) // 0 if it is closed
			s.mix(uint64(offset))
		case v.Kind() == reflect.Pointer:
			s.visit(v.Elem())
		case v.Kind() == reflect.Slice:
			s.visitElements(v, v.UnsafePointer())
		default:
			s.visitEntries(v)
		}
	}
	s.current = new(object)
}

// visit digests an addressable value, and adds the objects that it refers to.
func (s *snapshot) visit(v reflect.Value) {
	s.spend(1)
	if s.names.flat(v.Type()) {
		s.mixMemory(v.Addr().UnsafePointer(), int(v.Type().Size()))
		return
	}
	if standIn, ok := s.names.standIn(v); ok {
		s.mix(maphash.String(hashSeed, standIn.Text))
		return
	}
	switch v.Kind() {
	case reflect.String:
		s.mixMemory(unsafe.Pointer(unsafe.StringData(v.String())), v.Len())
	case reflect.Array:
		s.visitElements(v, v.Addr().UnsafePointer())
	case reflect.Struct:
		for i := range v.NumField() {
			s.lock(v.Field(i))
		}
		for _, f := range fields(v) {
			s.visit(f)
		}
	case reflect.Interface:
		s.mix(maphash.String(hashSeed, v.Elem().Type().String()))
		s.visit(addressable(v.Elem()))
	default:
		s.add(v)
	}
}

func (s *snapshot) mixMemory(start unsafe.Pointer, size int) {
	s.spend(size / 64)
	s.mix(maphash.Bytes(hashSeed, unsafe.Slice((*byte)(start), size)))
}

func (s *snapshot) visitElements(v reflect.Value, start unsafe.Pointer) {
	if elem := v.Type().Elem(); s.names.flat(elem) {
		s.mixMemory(start, v.Len()*int(elem.Size()))
		return
	}
	for i := range v.Len() {
		s.visit(v.Index(i))
	}
}

// visitEntries gives a digest that does not depend on the order of iteration.
func (s *snapshot) visitEntries(m reflect.Value) {
	k, v := reflect.New(m.Type().Key()).Elem(), reflect.New(m.Type().Elem()).Elem()
	var sum uint64
	for entries := m.MapRange(); entries.Next(); sum += s.current.digest {
		k.SetIterKey(entries)
		v.SetIterValue(entries)
		s.current.digest = 0
		s.visit(k)
		s.visit(v)
	}
	s.current.digest = sum
}

// lock takes a struct's mutex until the snapshot is over, since reading a map
// while another goroutine writes it is fatal. If the mutex stays locked, it is
// taken to be the function's caller that holds it.
func (s *snapshot) lock(field reflect.Value) {
	const attempts = 200
	if t := field.Type(); t != mutexType && t != rwMutexType {
		return
	}
	mutex := writable(field).Addr().Interface().(interface {
		sync.Locker
		TryLock() bool
	})
	for range attempts {
		if mutex.TryLock() {
			s.locked = append(s.locked, mutex)
			return
		}
		runtime.Gosched()
	}
}

func (s *snapshot) unlock() {
	for _, mutex := range s.locked {
		mutex.Unlock()
	}
	s.locked = nil
}

// extent returns the addresses that a pointer's target or a slice's elements take up.
func (o *object) extent() (start, end uintptr) {
	size := o.typ.Elem().Size()
	if o.typ.Kind() == reflect.Slice {
		size *= uintptr(o.length)
	}
	return uintptr(o.address), uintptr(o.address) + size
}

// findInterior links each pointer that leads into another object to that object,
// as the ends of a container/list lead to a field of the list.
func (s *snapshot) findInterior() {
	sorted := slices.DeleteFunc(slices.Clone(s.objects), func(o *object) bool { return o.typ.Kind() == reflect.Map })
	slices.SortFunc(sorted, func(a, b *object) int {
		aStart, aEnd := a.extent()
		bStart, bEnd := b.extent()
		if order := cmp.Or(cmp.Compare(aStart, bStart), cmp.Compare(bEnd, aEnd)); order != 0 {
			return order
		}
		return cmp.Compare(nesting(b.typ), nesting(a.typ))
	})
	var outer *object
	for _, o := range sorted {
		start, end := o.extent()
		if outer == nil {
			outer = o
			continue
		}
		outerStart, outerEnd := outer.extent()
		switch {
		case end > outerEnd:
			if outer.typ.Kind() == reflect.Slice && start < outerStart+uintptr(outer.reference.Cap())*outer.typ.Elem().Size() {
				outer.followed = true
			}
			outer = o
		case o.typ.Kind() == reflect.Slice:
			o.followed = end < outerEnd
		case start < end && s.names.spell(outer.typ) != "":
			if o.path = pathTo(outer.typ, start-outerStart, o.typ.Elem()); o.path != nil {
				o.outer, o.children = outer, append(o.children, outer)
			}
		}
	}
}

// nesting orders references to the same bytes: a slice of one struct holds the
// struct, which holds its only field.
func nesting(reference reflect.Type) (depth int) {
	if reference.Kind() == reflect.Slice {
		depth++
	}
	for t := reference.Elem(); ; depth++ {
		switch {
		case t.Kind() == reflect.Array:
			t = t.Elem()
		case t.Kind() == reflect.Struct && t.NumField() > 0:
			t = t.Field(0).Type
		default:
			return depth
		}
	}
}

// pathTo returns the way from what a reference refers to, to a part of a type at
// an offset. It returns nil if there is no such part.
func pathTo(reference reflect.Type, offset uintptr, part reflect.Type) (path []string) {
	t := reference
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for offset != 0 || t != part || path == nil {
		switch {
		case t.Kind() == reflect.Array, t.Kind() == reflect.Slice && t == reference && path == nil:
			t = t.Elem()
			path, offset = append(path, strconv.Itoa(int(offset/t.Size()))), offset%t.Size()
		case t.Kind() == reflect.Struct:
			i := t.NumField() - 1
			for t.Field(i).Offset > offset {
				i--
			}
			f := t.Field(i)
			if offset >= f.Offset+f.Type.Size() {
				return nil
			}
			path, offset, t = append(path, f.Name), offset-f.Offset, f.Type
		default:
			return nil
		}
	}
	return path
}

// addressable returns v, or a copy if v has no address.
func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

// writable lifts reflect's ban on using an unexported field.
func writable(field reflect.Value) reflect.Value {
	if field.CanSet() {
		return field
	}
	return reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem()
}

// fields yields the fields of a struct that hold its state, by index.
func fields(v reflect.Value) func(yield func(int, reflect.Value) bool) {
	return func(yield func(int, reflect.Value) bool) {
		switch t := v.Type(); {
		case t == poolType: // what it holds is a cache
			f, _ := t.FieldByName("New")
			yield(f.Index[0], v.Field(f.Index[0]))
		case t.PkgPath() == "sync/atomic" && t.Field(t.NumField()-1).Type.Kind() == reflect.UnsafePointer:
			// An atomic.Pointer[T] has its true type in a first field of type [0]*T.
			last := t.NumField() - 1
			yield(last, reflect.NewAt(t.Field(0).Type.Elem(), v.Field(last).Addr().UnsafePointer()).Elem())
		default:
			for i := range v.NumField() {
				if !yield(i, writable(v.Field(i))) {
					return
				}
			}
		}
	}
}
