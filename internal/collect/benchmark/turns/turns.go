//go:build go1.24

// Package turns is linked into test binaries, where it lets whet run one
// benchmark for a few iterations at a time in a process that stays warm.
//
// Each line on standard input asks for a turn: "N CPU" runs N iterations, and
// "-N CPU" an empty loop of the same style. The answer is a line of standard
// output that starts with a marker and is shaped like a benchmark result.
//
// The testing package has no way to repeat a benchmark without forcing a
// collection, so this package reaches into testing.B. It checks each field's
// name and type, and leaves the benchmark to run as usual if one has changed.
package turns

import (
	"context"
	"fmt"
	"io"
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

// Take is called on entry to each function that could be a benchmark. For the
// wanted one it serves turns until standard input ends, and does not return.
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
	previousTime             *time.Duration
	bytes                    *int64
	allocs, allocated        *uint64
	extra                    *map[string]float64
	cleanups                 *[]func()
	ctx                      *context.Context
	cancel                   *context.CancelFunc
}

func newRunner(b *testing.B) (*runner, bool) {
	v := reflect.ValueOf(b).Elem()
	r := &runner{b: b, loop: expose(v, "loop")}
	return r, bind(&r.body, v, "benchFunc") && bind(&r.loopN, r.loop, "n") && bind(&r.loopDone, r.loop, "done") &&
		bind(&r.fixedN, expose(v, "benchTime"), "n") && bind(&r.width, v, "parallelism") &&
		bind(&r.previousN, v, "previousN") && bind(&r.previousTime, v, "previousDuration") &&
		bind(&r.bytes, v, "bytes") && bind(&r.extra, v, "extra") &&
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
	answer := fmt.Appendf(nil, "%s %d\n", marker, runtime.GOMAXPROCS(0))
	for {
		var n, cpu int
		if _, err := answers.Write(answer); err != nil || !readRequest(&n, &cpu) {
			return
		}
		metrics.Read(state)
		pauses, goroutines := count(state[0]), count(state[1])
		moveTo(cpu)
		started := time.Now()
		if n < 0 {
			n = -n
			r.run(empty, n)
		} else if usedLoop := r.run(body, n); usedLoop {
			empty = emptyLoop
		}
		wall := time.Since(started)
		metrics.Read(state)

		answer = fmt.Appendf(answer[:0], "%s %d %d timed %d wall %d allocs %d allocated %d processed %d pauses %d goroutines %d goal %d live %d scanned |",
			marker, n, r.b.Elapsed(), wall, *r.allocs, *r.allocated, *r.bytes,
			count(state[0])-pauses, count(state[1])-goroutines, count(state[2]), count(state[3]), count(state[4]))
		for unit, value := range *r.extra {
			answer = fmt.Appendf(answer, " %g %s", value, unit)
		}
		answer = append(answer, '\n')
	}
}

// readRequest reads a line with one call, since whet writes it with one and
// waits for the answer before it writes another.
func readRequest(n, cpu *int) bool {
	var line [64]byte
	size, err := io.ReadAtLeast(requests, line[:], 1)
	if err == nil {
		_, err = fmt.Sscan(string(line[:size]), n, cpu)
	}
	return err == nil
}

// run runs n iterations, and reports whether body used b.Loop.
func (r *runner) run(body func(*testing.B), n int) (usedLoop bool) {
	b, registered := r.b, len(*r.cleanups)
	ctx, cancel := context.WithCancel(context.Background())
	*r.ctx, *r.cancel = ctx, cancel
	b.N, *r.fixedN, *r.width = n, n, 1
	r.loop.SetZero()

	b.ResetTimer()
	b.StartTimer()
	body(b)
	b.StopTimer()

	*r.previousN, *r.previousTime = n, b.Elapsed() // RunParallel sizes its batches by these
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
	for b.Loop() {
	}
}
