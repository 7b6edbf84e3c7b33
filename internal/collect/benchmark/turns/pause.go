//go:build go1.24

package turns

import (
	"cmp"
	"math"
	"runtime"
	"runtime/metrics"
	"strconv"
	"sync/atomic"
	"testing"
	"time"
)

// Nothing in this file allocates, since the benchmark's timer may be running.

// answerSize has room for the turns of a long collection.
const answerSize = 32 << 10

// A call is one call of the benchmark function. It runs in turns: the first
// ends with the first iteration, so as to set apart any set-up, and each of the
// others has step iterations.
type call struct {
	n, step, chosen, cpu int // as requested

	entered    atomic.Int64 // loops, on any goroutine
	idle       int          // goroutines before the call
	goroutines int          // the most beyond those at the end of a turn

	// The state at the start of the present turn.
	done, until int // iterations, now and at its end
	timed       time.Duration
	allocated   uint64
	started     time.Time
}

// Span returns the iterations that a loop over b.N is to run next, given how
// many it has run. The span is empty at the end.
func Span(b *testing.B, done int) (from, to int) {
	r := serving
	switch {
	case r == nil || r.b != b:
		return done, b.N
	case done == 0 && r.enter():
		return 0, 1
	case done == 0 || done >= b.N:
		return done, b.N
	}
	return done, r.nextTurn(done)
}

// Begin comes before a b.Loop loop. It returns how many iterations the loop is
// to run before it calls Next.
func Begin(b *testing.B) int {
	if r := serving; r != nil && r.b == b && r.enter() {
		return 1
	}
	return math.MaxInt
}

// Next ends a turn of a b.Loop loop, and returns the length of the next.
func Next() int {
	r := serving
	done := r.call.until
	return r.nextTurn(done) - done
}

// enter counts a loop, and reports whether it is the one to run in turns.
func (r *runner) enter() bool {
	c := &r.call
	if r.b.N != c.n { // the benchmark has set b.N itself
		return false
	}
	return c.entered.Add(1) == int64(c.chosen)
}

// nextTurn ends a turn, waits for the next, and returns where that is to end.
func (r *runner) nextTurn(done int) int {
	c := &r.call
	timed := r.endTurn(done)
	c.goroutines = max(c.goroutines, runtime.NumGoroutine()-c.idle)
	// A collection would finish for nothing during a pause, so the turns run on until it has.
	if c.step > 0 && (!r.collector.marking() || len(r.answer) > answerSize/2) {
		r.answer = append(r.answer, marker+" paused\n"...)
		if r.exchange() == nil {
			r.b.SkipNow()
		}
		runtime.Gosched() // or the scheduler would soon do so, in the middle of a turn
		moveTo(c.cpu)
	}
	r.beginTurn()
	*r.timed -= r.b.Elapsed() - timed // the timer does not count the pause
	c.until = min(done+cmp.Or(c.step, c.n), c.n)
	return c.until
}

func (r *runner) beginTurn() {
	r.scheduler.mark()
	r.call.started = time.Now()
}

// endTurn adds the turn to the answer, and returns what the timer read.
func (r *runner) endTurn(done int) time.Duration {
	c := &r.call
	timed, wall := r.b.Elapsed(), time.Since(c.started)
	waited, allocated := r.scheduler.waited(wall), r.collector.read()
	r.answer = append(r.answer, marker+" turn"...)
	for _, v := range [...]int64{int64(done - c.done), int64(timed - c.timed), int64(wall), int64(waited), int64(allocated - c.allocated)} {
		r.answer = strconv.AppendInt(append(r.answer, ' '), v, 10)
	}
	r.answer = append(r.answer, '\n')
	c.done, c.timed, c.allocated = done, timed, allocated
	return timed
}

// A collector follows the garbage collector through the public metrics.
type collector struct {
	state []metrics.Sample
	// Each cycle stops the world twice, so an odd stop means that one is under
	// way. Now and then a cycle needs an extra stop; spare counts those.
	spare    int64
	lastIdle int64 // the number of cycles when none was last seen under way
}

func newCollector() collector {
	c := collector{state: []metrics.Sample{
		{Name: "/gc/heap/allocs:bytes"}, {Name: "/sched/pauses/total/gc:seconds"}, {Name: "/gc/cycles/total:gc-cycles"},
	}}
	c.read() // the first reading allocates
	return c
}

// read brings the state up to date, and returns the bytes allocated so far.
func (c *collector) read() uint64 {
	metrics.Read(c.state)
	return count(c.state[0])
}

// marking reports whether a cycle was under way at the last reading.
func (c *collector) marking() bool {
	// After this many cycles with no gap seen between them, spare is taken to be wrong.
	const patience = 8
	cycles := int64(count(c.state[2]))
	odd := int64(count(c.state[1])) - 2*cycles
	if odd > c.spare && cycles < c.lastIdle+patience {
		return true
	}
	c.spare, c.lastIdle = odd, cycles
	return false
}
