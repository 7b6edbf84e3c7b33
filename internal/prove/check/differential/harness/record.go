//go:build go1.24

package harness

import (
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// MaxHooks is the number of functions that can have a hook.
const MaxHooks = 512

// Limits on recording. They count work and not time, so that two runs record the
// same calls.
const (
	maxRecordedWork  = 4 << 20 // for one function, in bytes of facts
	recordOverhead   = 1 << 10
	maxRecordedFacts = 400 // for one call
	maxRecordedSeeds = 500 // calls of one function whose arguments are kept whole
)

var (
	recording = mode == ModeRecord || mode == ModeRecordFailing
	// work is what each hook has recorded, or outside recording, 1 if it has run.
	work [MaxHooks]atomic.Int64
	// observing counts the goroutines inside the recorder, where an Error
	// method could reach a hook again.
	observing atomic.Int32

	recorder struct {
		sync.Mutex
		out   *gob.Encoder
		seeds [MaxHooks]int
	}
)

// On is called at the start of each function with a hook, and reports whether
// to record this call.
func On(hook int) bool {
	if recording {
		fixProtobufSeed()
		return work[hook].Load() < maxRecordedWork && observing.Load() == 0
	}
	if work[hook].Load() == 0 {
		work[hook].Store(1)
	}
	return false
}

// takeEntered returns the hooks that have run since the last call.
func takeEntered() (hooks []int) {
	for hook := range work {
		if work[hook].Load() != 0 {
			work[hook].Store(0)
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

// An OpenCall is a recorded call that has not returned yet.
type OpenCall struct {
	record Record
	args   []reflect.Value
}

// Enter starts to record a call. It takes a pointer to a copy of each argument,
// which keeps the static type of an interface.
func Enter(hook int, args ...any) *OpenCall {
	call := &OpenCall{record: Record{Hook: hook, Program: filepath.Base(os.Args[0]), External: calledFromOutside()}}
	recorder.Lock()
	recorder.seeds[hook]++
	isSeed := recorder.seeds[hook] <= maxRecordedSeeds
	recorder.Unlock()
	seen := passively(func(seen *observer) {
		for i, pointer := range args {
			arg := reflect.ValueOf(pointer).Elem()
			call.args = append(call.args, arg)
			seen.value(ArgName(0, i), arg)
			if isSeed {
				call.record.Args = append(call.record.Args, describe(arg))
			}
		}
	})
	call.record.Before, call.record.Opaque = seen.facts, seen.opaque
	// This is counted at once, since in a deep recursion no call returns for a long time.
	work[hook].Add(recordOverhead + sizeOf(seen.facts))
	if mode == ModeRecordFailing {
		failWrites(+1)
	}
	return call
}

// Exit records the results, given as Enter takes arguments.
func (call *OpenCall) Exit(results ...any) {
	if mode == ModeRecordFailing {
		failWrites(-1)
	}
	call.record.After = passively(func(seen *observer) {
		for i, pointer := range results {
			seen.value(ResultName(0, i), reflect.ValueOf(pointer).Elem())
		}
		for i, arg := range call.args {
			seen.files(ArgName(0, i), arg)
			if arg.Kind() > reflect.Complex128 && arg.Kind() != reflect.String {
				seen.value(ArgName(0, i), arg)
			}
		}
	}).facts
	work[call.record.Hook].Add(sizeOf(call.record.After))
	save(call.record)
}

func sizeOf(facts []Fact) (size int64) {
	for _, fact := range facts {
		size += int64(len(fact.Subject) + len(fact.Text))
	}
	return size
}

// passively observes values that other goroutines may be changing. What it has
// seen when it meets a torn value is kept.
func passively(observe func(*observer)) (seen *observer) {
	observing.Add(1)
	defer observing.Add(-1)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	seen = &observer{pkg: new(Package), passive: true, limit: maxRecordedFacts}
	defer func() { seen.opaque = recover() != nil || seen.opaque }()
	observe(seen)
	return seen
}

// save writes a record at once, since the program may exit at any moment.
func save(record Record) {
	recorder.Lock()
	defer recorder.Unlock()
	// Inside another recorded call, this write would fail like the program's.
	if writesFail() {
		return
	}
	if recorder.out == nil {
		file, err := os.CreateTemp(os.Getenv(EnvDir), fmt.Sprint(RecordPrefix, time.Now().UnixNano(), "-"))
		if err != nil {
			return // with no records, whet says that it compared none
		}
		recorder.out = gob.NewEncoder(file)
	}
	_ = recorder.out.Encode(record)
}

// calledFromOutside reports whether the hooked function's caller is a test or
// lies in another package. The package's own calls may change with it.
func calledFromOutside() bool {
	const hooked = 2 // frames above this one
	_, own, _, _ := runtime.Caller(hooked)
	_, caller, _, _ := runtime.Caller(hooked + 1)
	return strings.HasSuffix(caller, "_test.go") || filepath.Dir(caller) != filepath.Dir(own)
}
