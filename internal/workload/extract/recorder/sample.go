//go:build go1.24

package recorder

import (
	"encoding/binary"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
	"unsafe"
)

// A goroutine's profiler labels are the only storage of its own that it has. The
// runtime promises to keep these two names.

//go:linkname labels runtime/pprof.runtime_getProfLabel
func labels() unsafe.Pointer

//go:linkname setLabels runtime/pprof.runtime_setProfLabel
func setLabels(unsafe.Pointer)

var (
	// inside, as a goroutine's labels, says that it is in the function or was
	// started by it. The runtime reads it as an empty set of labels.
	inside [8]unsafe.Pointer

	started atomic.Bool
	tally   = new(liveTally)
	counter *stopwatch // in the first run
	sampler *session   // in the second
)

// A liveTally is a [Tally] that is being counted.
type liveTally struct{ calls, nanoseconds atomic.Int64 }

// Start is called once the function's package has been initialised.
func Start(c Config) {
	var plan Plan
	if data, err := os.ReadFile(filepath.Join(c.Dir, PlanFile)); err == nil && json.Unmarshal(data, &plan) == nil {
		sampler = newSession(c, plan)
	} else {
		counter = newStopwatch(c.Dir)
	}
	started.Store(true)
}

// Outermost reports whether a call counts. One that the function makes of
// itself, by any route, is part of the work of the outer call.
func Outermost() bool { return started.Load() && labels() != unsafe.Pointer(&inside) }

// A Call is an outermost call that has not returned.
type Call struct {
	number int64
	labels unsafe.Pointer
	weight int64 // if it is timed, how many calls it stands for
	start  time.Duration
	open   *openCall // if it is recorded
}

// Enter starts a call, and reports whether to [Call.Record] it.
func (c *Call) Enter() bool {
	c.number, c.labels = tally.calls.Add(1)-1, labels()
	setLabels(unsafe.Pointer(&inside))
	if sampler != nil {
		return sampler.wants(c.number)
	}
	if c.weight = counter.weight(c.number); c.weight > 0 {
		c.start = time.Since(counter.epoch)
	}
	return false
}

// Record takes a pointer to a copy of each argument, which keeps the static type
// of an interface.
func (c *Call) Record(args ...any) {
	values := make([]reflect.Value, len(args))
	for i, pointer := range args {
		values[i] = reflect.ValueOf(pointer).Elem()
	}
	c.open = sampler.enter(c.number, values)
}

// Exit must be deferred.
func (c *Call) Exit() {
	if c.weight > 0 {
		counter.add(time.Since(counter.epoch)-c.start, c.weight)
	}
	if c.open != nil {
		sampler.exit(c.open, unwinding())
	}
	setLabels(c.labels)
}

// unwinding reports whether a panic or a Goexit is running [Call.Exit].
func unwinding() bool {
	var pc [1]uintptr
	runtime.Callers(3, pc[:])
	frame, _ := runtime.CallersFrames(pc[:]).Next()
	return frame.Function == "runtime.gopanic" || frame.Function == "runtime.Goexit"
}

// A stopwatch times ever fewer of the calls, so that it hardly slows a function
// that is called a billion times.
type stopwatch struct {
	epoch    time.Time
	overhead time.Duration // of reading the clock
	next     atomic.Int64  // the number of the next call to time
	file     *os.File      // nil if the tally is mapped to it
}

// timedInFull is how many calls are all timed. Later ones are timed about as
// many times each time that their number doubles.
const timedInFull = 4096

func newStopwatch(dir string) *stopwatch {
	s := &stopwatch{epoch: time.Now()}
	s.file, _ = os.CreateTemp(dir, TallyPrefix) // with no tally, whet says that it saw no call
	if mapped := mapTally(s.file); mapped != nil {
		tally, s.file = mapped, nil
	}
	var empty [101]time.Duration
	for i := range empty {
		start := time.Since(s.epoch)
		empty[i] = time.Since(s.epoch) - start
	}
	slices.Sort(empty[:])
	s.overhead = empty[len(empty)/2]
	return s
}

func (s *stopwatch) weight(number int64) int64 {
	next := s.next.Load()
	if number < timedInFull {
		return 1
	} else if number < next {
		return 0
	}
	gap := 1 + rand.Int64N(2*number/timedInFull) // a fixed one could keep step with the program
	if !s.next.CompareAndSwap(next, number+gap) {
		return 0
	}
	return gap
}

// add counts a timed call. It saves the tally at once, since the program may exit at any moment.
func (s *stopwatch) add(took time.Duration, weight int64) {
	// A call that was preempted would be counted for all those that it stands for.
	const pause, outlier = 500 * time.Microsecond, 100
	if took > pause && int64(took) > outlier*(tally.nanoseconds.Load()/tally.calls.Load()) {
		weight = 1
	}
	total := tally.nanoseconds.Add(int64(max(0, took-s.overhead)) * weight)
	if s.file != nil {
		data, _ := binary.Append(nil, binary.NativeEndian, Tally{tally.calls.Load(), total})
		_, _ = s.file.WriteAt(data, 0)
	}
}
