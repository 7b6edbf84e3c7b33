//go:build go1.24

package harness

import (
	"bytes"
	"fmt"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// An execution is one run of an [Input].
type execution struct {
	pkg     *Package
	seen    *observer // nil when nothing is observed
	results map[int][]reflect.Value

	variables []variable // the arguments and results so far
	sources   []source
	writers   []*bytes.Buffer
	logs      []*callLog
	misused   bool
}

// A variable is an argument or a result that the caller still holds.
type variable struct {
	name   string
	value  reflect.Value
	result bool
	call   int
}

// WriterName is the variable for the bytes given to an input's nth writer.
func WriterName(n int) string { return NameMark + "w" + strconv.Itoa(n) }

// LogName is the variable for the calls of an input's nth logged callback.
func LogName(n int) string { return NameMark + "c" + strconv.Itoa(n) }

// run makes the calls of an input, and stops after one that panics.
func (x *execution) run(input Input) {
	fixProtobufSeed()
	for _, call := range input {
		if !x.call(call) {
			return
		}
	}
	if x.seen == nil {
		return
	}
	// A pool or a cache can change what an earlier call returned.
	last := input[len(input)-1]
	x.seen.after = last.ID
	for _, v := range x.variables {
		if v.call != last.ID {
			x.seen.value(v.name, v.value)
		}
	}
	if !sharingAllowed {
		x.seen.sharing(x.variables)
	}
}

// call reports whether the input can go on.
func (x *execution) call(call Call) bool {
	x.sources = nil
	fn, args, ok := x.arguments(call)
	if !ok {
		return true
	}
	inner := x.innerSlices(call, args)
	results, recovered := invoke(fn, args)
	if results != nil && !slices.ContainsFunc(results, isFailure) {
		x.results[call.ID] = results
	}
	if x.seen == nil {
		return results != nil
	}
	x.seen.after = call.ID
	if results == nil {
		x.ended(recovered)
		return false
	}
	x.seen.add(TheCall, Returned, Ending)
	x.seen.overwritten(inner)
	for i, result := range results {
		x.hold(variable{ResultName(call.ID, i), result, true, call.ID})
	}
	offset := len(call.Args) - len(args) // 1 if the first argument was the function
	for i, arg := range args {
		if v := call.Args[i+offset]; holdsMemory(v, arg) && !call.Aliased(i+offset) {
			name := ArgName(call.ID, i+offset)
			x.hold(variable{name, arg, false, call.ID})
			x.seen.spareCapacity(name, arg)
			if call.Reuse {
				overwrite(arg)
			}
		}
	}
	x.streams(results)
	return true
}

// arguments builds a call's arguments, unless one comes from a call that failed.
func (x *execution) arguments(call Call) (fn reflect.Value, args []reflect.Value, ok bool) {
	defer func() {
		if r := recover(); r != nil && r != (missingResult{}) {
			panic(r)
		}
	}()
	first := 0
	if fn = reflect.ValueOf(x.pkg.Funcs[call.Func]); !fn.IsValid() {
		fn, first = x.result(reflect.TypeFor[any](), call.Args[0]), 1
	}
	for i, v := range call.Args[first:] {
		if call.Aliased(i + first) {
			args = append(args, args[call.Alias[0]-first])
			continue
		}
		args = append(args, x.build(fn.Type().In(i), v, ArgName(call.ID, i+first)))
	}
	return fn, args, true
}

// invoke returns addressable results, or nil and the value of a panic.
func invoke(fn reflect.Value, args []reflect.Value) (results []reflect.Value, recovered any) {
	defer func() { recovered = recover() }()
	call := fn.Call
	if fn.Type().IsVariadic() {
		call = fn.CallSlice
	}
	returned := call(args)
	results = make([]reflect.Value, len(returned))
	for i, r := range returned {
		results[i] = addressable(r)
	}
	return results, nil
}

func addressable(v reflect.Value) reflect.Value {
	if v.CanAddr() {
		return v
	}
	copied := reflect.New(v.Type()).Elem()
	copied.Set(v)
	return copied
}

var errorType = reflect.TypeFor[error]()

func isFailure(v reflect.Value) bool { return v.Type() == errorType && !v.IsNil() }

func (x *execution) ended(recovered any) {
	x.seen.failed = true
	fault, ok := recovered.(runtime.Error)
	if !ok {
		x.seen.add(TheCall, PanicPrefix+fmt.Sprint(recovered), Ending)
		return
	}
	// The text of a run-time error holds indexes and lengths, on which no caller relies.
	x.seen.add(TheCall, RuntimePanic, Ending)
	x.misused = strings.Contains(fault.Error(), "nil pointer") || strings.Contains(fault.Error(), "nil map")
}

func (x *execution) hold(v variable) {
	x.variables = append(x.variables, v)
	x.seen.value(v.name, v.value)
}

// holdsMemory reports whether a callee could change what the caller sees of an
// argument. An earlier call's result is already held under its own name.
func holdsMemory(v Value, arg reflect.Value) bool {
	switch v.Kind {
	case List, Map, Struct, Pointer, Dynamic:
		return true
	case Text:
		return arg.Kind() == reflect.Slice
	}
	return false
}

// overwrite does to a slice or a map what a caller that reuses it would.
func overwrite(arg reflect.Value) {
	if arg.Kind() == reflect.Slice || arg.Kind() == reflect.Map {
		arg.Clear()
	}
}

// streams observes what has been written, printed and read so far.
func (x *execution) streams(results []reflect.Value) {
	for n, written := range x.writers {
		x.seen.text(WriterName(n)+".String()", written.String())
	}
	for n, log := range x.logs {
		log.mu.Lock()
		x.seen.add(LogName(n), fmt.Sprintf("%#v", log.calls), Printed)
		log.mu.Unlock()
	}
	for _, stream := range standardStreams {
		x.seen.add(stream.name, strconv.Quote(stream.take()), Described)
	}
	// How far a reader was read is up to the callee if it failed, or if its
	// result may keep the reader.
	if slices.ContainsFunc(results, mayKeepReader) {
		return
	}
	for _, s := range x.sources {
		x.seen.add(s.name+".Len()", strconv.Itoa(s.data.Len()), Literal)
	}
}

func mayKeepReader(result reflect.Value) bool {
	switch result.Kind() {
	case reflect.Pointer, reflect.Interface, reflect.Func:
		return !result.IsNil()
	}
	return result.Kind() == reflect.Struct
}

// runConcurrently makes the shared calls, and then each input in a goroutine of
// its own. Nothing is observed, since fmt's pools would order the goroutines and
// so hide races from the detector.
func runConcurrently(pkg *Package, shared Input, inputs []Input) {
	first := &execution{pkg: pkg, results: map[int][]reflect.Value{}}
	first.run(shared)
	var all sync.WaitGroup
	start := make(chan struct{})
	for _, input := range inputs {
		x := &execution{pkg: pkg, results: maps.Clone(first.results)}
		all.Add(1)
		go func() {
			defer all.Done()
			<-start
			x.run(input)
		}()
	}
	close(start)
	all.Wait()
}
