//go:build go1.24

package harness

import (
	"cmp"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strconv"
	"unsafe"
)

// maxRegions bounds the search for shared memory in one input.
const maxRegions = 4000

// EnvSharing is set if it is no difference that values share memory.
const EnvSharing = "WHET_HARNESS_SHARING"

var sharingAllowed = os.Getenv(EnvSharing) != ""

// A region is memory that a caller can reach from a variable.
type region struct {
	start, end uintptr
	owner      int // an index of the variables
	path       string
	kind       reflect.Kind
	spare      bool // it lies between a slice's length and its capacity
}

// sharing observes which variables share memory that the caller can write.
func (o *observer) sharing(variables []variable) {
	finder := regionFinder{observer: o}
	for i, v := range variables {
		finder.owner, finder.followed = i, map[visit]bool{}
		finder.walk(v.name, v.value, 0)
	}
	// Without all the regions, which pairs are found would depend on the layout.
	if len(finder.regions) >= maxRegions {
		return
	}
	regions := finder.regions
	slices.SortStableFunc(regions, func(a, b region) int { return cmp.Compare(a.start, b.start) })
	var found []Fact
	for i, a := range regions {
		for _, b := range regions[i+1:] {
			if b.start >= a.end {
				break
			}
			if fact, ok := overlap(a, b, variables); ok {
				fact.After = o.after
				found = append(found, fact)
			}
		}
		if len(found) >= MaxFacts {
			return
		}
	}
	slices.SortFunc(found, func(a, b Fact) int { return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Check, b.Check)) })
	o.facts = append(o.facts, slices.CompactFunc(found, func(a, b Fact) bool { return a.Subject == b.Subject })...)
}

// overlap returns what a caller would notice of two regions that overlap.
func overlap(a, b region, variables []variable) (Fact, bool) {
	// Nobody can write to either of two strings.
	if a.kind == reflect.String && b.kind == reflect.String {
		return Fact{}, false
	}
	if b.spare {
		a, b = b, a
	}
	if a.spare {
		// Spare capacity alone is not behaviour. It is where an append to a
		// result would overwrite something else, as it does with rows cut from
		// one block.
		subject := fmt.Sprintf("appending to a slice in %s overwrites %s", variables[a.owner].name, variables[b.owner].name)
		check := fmt.Sprintf("overlap(%s[len(%[1]s):cap(%[1]s)], %s)", a.path, b.path)
		return Fact{Subject: subject, Form: Hazard, Check: check}, !b.spare && variables[a.owner].result
	}
	// Two pointers to one node make a graph, which is compared by its values.
	if a.owner == b.owner && (a.kind == reflect.Pointer || b.kind == reflect.Pointer) {
		return Fact{}, false
	}
	if a.owner < b.owner {
		a, b = b, a
	}
	subject := variables[a.owner].name + " shares memory with " + variables[b.owner].name
	if a.owner == b.owner {
		subject = "parts of " + variables[a.owner].name + " share memory"
	}
	return Fact{Subject: subject, Form: Flag, Check: fmt.Sprintf("overlap(%s, %s)", a.path, b.path)}, true
}

// A regionFinder lists the memory that is visible from each variable.
type regionFinder struct {
	*observer
	owner    int
	followed map[visit]bool
	regions  []region
	inner    []innerSlice
}

func (f *regionFinder) note(path string, kind reflect.Kind, start, size uintptr, spare bool) {
	if size > 0 { // all empty values have one address
		f.regions = append(f.regions, region{start, start + size, f.owner, path, kind, spare})
	}
}

func (f *regionFinder) walk(path string, v reflect.Value, depth int) {
	if depth > maxDepth || len(f.regions) >= maxRegions {
		return
	}
	switch v.Kind() {
	case reflect.String:
		f.note(path, reflect.String, uintptr(unsafe.Pointer(unsafe.StringData(v.String()))), uintptr(v.Len()), false)
	case reflect.Slice:
		if depth > 0 {
			f.inner = append(f.inner, innerSlice{path: path, value: v.Slice(0, v.Len())})
		}
		size := v.Type().Elem().Size()
		length := uintptr(v.Len()) * size
		f.note(path, reflect.Slice, v.Pointer(), length, false)
		f.note(path, reflect.Slice, v.Pointer()+length, uintptr(v.Cap())*size-length, true)
		f.elements(path, v, depth)
	case reflect.Array:
		f.elements(path, v, depth)
	case reflect.Map:
		if v.IsNil() || v.Len() > maxRegions {
			return
		}
		f.note(path, reflect.Map, v.Pointer(), 1, false)
		for _, e := range f.entries(v) {
			f.walk(path+"["+e.key+"]", e.value, depth+1)
		}
	case reflect.Struct:
		v = addressable(v)
		for i := range v.NumField() {
			if field := v.Type().Field(i); f.visible(v.Type(), field) {
				f.walk(path+"."+field.Name, writable(v.Field(i)), depth+1)
			}
		}
	case reflect.Pointer:
		f.pointer(path, v, depth)
	case reflect.Interface:
		// A sentinel error is shared on purpose.
		if !v.IsNil() && nameable(v.Elem().Type()) && !v.Elem().Type().Implements(errorType) {
			f.walk(path+".("+v.Elem().Type().String()+")", v.Elem(), depth+1)
		}
	}
}

func (f *regionFinder) elements(path string, v reflect.Value, depth int) {
	if v.Type().Elem().Kind() <= reflect.Complex128 {
		return
	}
	for i := range min(v.Len(), maxRegions) {
		f.walk(path+"["+strconv.Itoa(i)+"]", v.Index(i), depth+1)
	}
}

func (f *regionFinder) pointer(path string, v reflect.Value, depth int) {
	at := visit{v.Pointer(), v.Type()}
	if v.IsNil() || f.followed[at] {
		return
	}
	f.followed[at] = true
	target := v.Type().Elem()
	if target.Kind() != reflect.Struct {
		f.note(path, reflect.Pointer, v.Pointer(), target.Size(), false)
		f.walk("(*"+path+")", v.Elem(), depth+1)
		return
	}
	// A caller cannot write to a struct without visible fields, such as a cached
	// *regexp.Regexp. If its methods can, later calls will show that.
	if slices.ContainsFunc(reflect.VisibleFields(target), func(field reflect.StructField) bool { return field.IsExported() }) {
		f.note(path, reflect.Pointer, v.Pointer(), target.Size(), false)
	}
	f.walk(path, v.Elem(), depth+1)
}

// spareCapacity observes whether a callee wrote past the end of a slice
// argument, as append does, where the caller may keep other data.
func (o *observer) spareCapacity(name string, arg reflect.Value) {
	if arg.Kind() != reflect.Slice {
		return
	}
	whole := arg.Slice(0, arg.Cap())
	for i := arg.Len(); i < arg.Cap(); i++ {
		if !whole.Index(i).IsZero() {
			o.facts = append(o.facts, Fact{
				After: o.after, Subject: "the call writes past the end of " + name, Form: Hazard,
				Check: fmt.Sprintf("!reflect.ValueOf(%s[:cap(%[1]s)][%d]).IsZero()", name, i),
			})
			return
		}
	}
}
