//go:build go1.24

package harness

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

// An innerSlice lies inside an argument, as a field or a map's value does. A callee
// may put another in its place or write over it. The argument then looks the
// same either way, but not to a caller that still holds the slice.
type innerSlice struct {
	path   string
	value  reflect.Value
	before string
}

// Limits on the inner slices that are watched in one call.
const (
	maxInnerSlices = 16
	maxInnerLength = 256
)

// innerSlices notes what the slices inside a call's arguments hold before it.
func (x *execution) innerSlices(call Call, args []reflect.Value) []innerSlice {
	// Inside the package, a slice in a struct may be a scratch buffer.
	if x.seen == nil || x.seen.internal || sharingAllowed {
		return nil
	}
	finder := regionFinder{observer: x.seen, followed: map[visit]bool{}}
	offset := len(call.Args) - len(args)
	for i, arg := range args {
		switch v := call.Args[i+offset]; {
		case v.Kind == Result:
			finder.walk(ResultName(int(v.Bits), v.Index), x.results[int(v.Bits)][v.Index], 0)
		case holdsMemory(v, arg) && !call.Aliased(i+offset):
			finder.walk(ArgName(call.ID, i+offset), arg, 0)
		}
	}
	inner := slices.DeleteFunc(finder.inner, func(s innerSlice) bool {
		return s.value.Len() == 0 || s.value.Len() > maxInnerLength || !printsPlainly(s.value.Type()) || strings.Contains(s.path, NoExpression)
	})
	inner = inner[:min(len(inner), maxInnerSlices)]
	for i, s := range inner {
		inner[i].before = fmt.Sprintf("%#v", s.value)
	}
	return inner
}

// overwritten observes the first of the slices that the call has written to.
func (o *observer) overwritten(inner []innerSlice) {
	if i := slices.IndexFunc(inner, func(s innerSlice) bool { return fmt.Sprintf("%#v", s.value) != s.before }); i >= 0 {
		o.facts = append(o.facts, Fact{
			After: o.after, Subject: "the call overwrites a slice inside an argument", Form: Hazard,
			Prelude: "held := " + inner[i].path + "\nheldBefore := fmt.Sprintf(\"%#v\", held)", Check: `fmt.Sprintf("%#v", held) != heldBefore`,
		})
	}
}
