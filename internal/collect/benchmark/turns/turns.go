//go:build go1.24

// Package turns is linked into test binaries, where it lets whet call one
// benchmark as often as it likes, and pause a call between iterations.
//
// Each line on standard input is a request, "N STEP LOOP CPU". It calls the
// benchmark with N iterations, starting on processor CPU; a negative N runs an
// empty loop of the same style. If STEP is not zero, the LOOPth loop over b.N
// that the call enters pauses after every STEP iterations, until another line
// arrives. Answers are lines of standard output that start with a marker.
//
// The testing package has no way to do either, so this package reaches into
// testing.B. It checks each field's name and type, and leaves the benchmark to
// run as usual if one has changed.
package turns

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"reflect"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
	"unsafe"
)

const (
	variable = "WHET_TURNS" // names the benchmark to serve
	marker   = "\n\x00whet"
)

// These are read before TestMain or a benchmark can redirect them.
var wanted, requests, answers = os.Getenv(variable), os.Stdin, os.Stdout

// serving is how the hooks in a benchmark's loops find their runner.
var serving *runner

// clocked counts the test files that could make a metric of the time of day,
// which runs on during a pause.
var clocked int

// Clocked is called by each such file, as its variables are initialised.
func Clocked() int {
	clocked++
	return clocked
}

// Take is called on entry to each function that could be a benchmark. For the
// wanted one it serves requests until standard input ends, and does not return.
func Take(b *testing.B) {
	if wanted == "" || b == nil || b.Name() != wanted {
		return
	}
	wanted = ""
	_ = os.Unsetenv(variable) // a child process is not to serve
	r, ok := newRunner(b)
	if !ok {
		return
	}
	serving = r
	r.serve(*r.body)
	b.SkipNow()
}

// A runner does the work of testing's runN, on these fields of a testing.B.
type runner struct {
	b                        *testing.B
	body                     *func(*testing.B)
	loop                     reflect.Value
	loopN                    *uint64
	loopDone                 *bool
	fixedN, previousN, width *int
	timed, previousTime      *time.Duration
	bytes                    *int64
	allocs, allocated        *uint64
	extra                    *map[string]float64
	cleanups                 *[]func()
	ctx                      *context.Context
	cancel                   *context.CancelFunc

	call      call
	collector collector
	scheduler scheduler
	line      [64]byte // the latest request
	answer    []byte   // what is yet to be written
}

func newRunner(b *testing.B) (*runner, bool) {
	v := reflect.ValueOf(b).Elem()
	r := &runner{b: b, loop: expose(v, "loop"), collector: newCollector(), answer: make([]byte, 0, answerSize)}
	return r, bind(&r.body, v, "benchFunc") && bind(&r.loopN, r.loop, "n") && bind(&r.loopDone, r.loop, "done") &&
		bind(&r.fixedN, expose(v, "benchTime"), "n") && bind(&r.width, v, "parallelism") &&
		bind(&r.previousN, v, "previousN") && bind(&r.previousTime, v, "previousDuration") &&
		bind(&r.timed, v, "duration") && bind(&r.bytes, v, "bytes") && bind(&r.extra, v, "extra") &&
		bind(&r.allocs, v, "netAllocs") && bind(&r.allocated, v, "netBytes") &&
		bind(&r.cleanups, v, "cleanups") && bind(&r.ctx, v, "ctx") && bind(&r.cancel, v, "cancelCtx")
}

// expose returns a private field in a form that can be set, if there is one.
func expose(parent reflect.Value, name string) reflect.Value {
	if parent.Kind() != reflect.Struct || !parent.FieldByName(name).IsValid() {
		return reflect.Value{}
	}
	field := parent.FieldByName(name)
	return reflect.NewAt(field.Type(), unsafe.Pointer(field.UnsafeAddr())).Elem()
}

func bind[T any](to **T, parent reflect.Value, name string) (ok bool) {
	if field := expose(parent, name); field.IsValid() {
		*to, ok = field.Addr().Interface().(*T)
	}
	return ok
}

func (r *runner) serve(body func(*testing.B)) {
	r.b.StopTimer()
	state := []metrics.Sample{
		{Name: "/sched/pauses/total/other:seconds"},
		{Name: "/sched/goroutines-created:goroutines"},
		{Name: "/gc/heap/goal:bytes"},
		{Name: "/gc/heap/live:bytes"},
		{Name: "/gc/scan/heap:bytes"},
	}
	empty := emptyN
	r.answer = fmt.Appendf(r.answer, "%s %d\n", marker, runtime.GOMAXPROCS(0))
	for {
		r.call = call{until: 1, idle: runtime.NumGoroutine()}
		c := &r.call
		if _, err := fmt.Sscan(string(r.exchange()), &c.n, &c.step, &c.chosen, &c.cpu); err != nil {
			return
		}
		if c.step > 0 {
			runtime.GC() // as go test does; a paused call is long enough to bear it
		}
		r.scheduler.findThreads()
		c.allocated = r.collector.read()
		metrics.Read(state)
		pauses, created := count(state[0]), count(state[1])
		moveTo(c.cpu)
		if c.n < 0 {
			c.n = -c.n
			r.run(empty)
		} else if usedLoop := r.run(body); usedLoop {
			empty = emptyLoop
		}
		metrics.Read(state)

		// Before Go 1.26 there is no count of the goroutines that were created.
		goroutines := max(int(count(state[1])-created), c.goroutines)
		r.answer = fmt.Appendf(r.answer, "%s %d %d timed %d allocs %d allocated %d processed %d loops %d clocked %d pauses %d goroutines %d goal %d live %d scanned |",
			marker, c.n, r.b.Elapsed(), *r.allocs, *r.allocated, *r.bytes, c.entered.Load(), clocked,
			count(state[0])-pauses, goroutines, count(state[2]), count(state[3]), count(state[4]))
		for unit, value := range *r.extra {
			r.answer = fmt.Appendf(r.answer, " %g %s", value, unit)
		}
		r.answer = append(r.answer, '\n')
	}
}

// exchange writes the answer and waits for the next line, which is nil once
// whet has no more to ask. One read is enough, since whet writes a line in one
// piece and waits for the answer before it writes another.
func (r *runner) exchange() []byte {
	_, err := answers.Write(r.answer)
	if r.answer = r.answer[:0]; err != nil {
		return nil
	}
	size, err := io.ReadAtLeast(requests, r.line[:], 1)
	if err != nil {
		return nil
	}
	return r.line[:size]
}

// run makes the call, and reports whether body used b.Loop.
func (r *runner) run(body func(*testing.B)) (usedLoop bool) {
	b, n, registered := r.b, r.call.n, len(*r.cleanups)
	ctx, cancel := context.WithCancel(context.Background())
	*r.ctx, *r.cancel = ctx, cancel
	b.N, *r.fixedN, *r.width = n, n, 1
	r.loop.SetZero()

	b.ResetTimer()
	b.StartTimer()
	r.beginTurn()
	*r.timed -= b.Elapsed() // beginTurn is no part of the benchmark
	body(b)
	timed := r.endTurn(n)
	b.StopTimer()
	*r.timed = timed // nor is endTurn

	*r.previousN, *r.previousTime = n, timed // RunParallel sizes its batches by these
	cancel()
	for len(*r.cleanups) > registered {
		last := len(*r.cleanups) - 1
		cleanup := (*r.cleanups)[last]
		*r.cleanups = (*r.cleanups)[:last]
		cleanup()
	}
	usedLoop = *r.loopN > 0
	if usedLoop && !*r.loopDone {
		b.Error("the benchmark returned before b.Loop reported false")
	}
	if b.Failed() {
		b.FailNow()
	}
	return usedLoop
}

// count returns a counter, or how many values a histogram holds. A metric that
// this release lacks counts as zero.
func count(s metrics.Sample) (total uint64) {
	switch s.Value.Kind() {
	case metrics.KindUint64:
		return s.Value.Uint64()
	case metrics.KindFloat64Histogram:
		for _, n := range s.Value.Float64Histogram().Counts {
			total += n
		}
	}
	return total
}

func emptyN(b *testing.B) {
	for i := 0; i < b.N; i++ {
	}
}

func emptyLoop(b *testing.B) {
	left := math.MaxInt
	for b.Loop() { // with the count that whet adds to every such loop
		if left == 0 {
			left = Next()
		}
		left--
	}
}
