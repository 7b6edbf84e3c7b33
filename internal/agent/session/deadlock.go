//go:build go1.21 && !whetpublic

package session

import (
	"bytes"
	"math"
	"runtime"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/whet/whet/internal/agent/signals"
)

// nextTimer returns when the first of the process's timers is due.
//
//go:linkname nextTimer runtime.timeSleepUntil
func nextTimer() int64

//go:linkname usesCgo runtime.iscgo
var usesCgo bool

// A deadlockWatch tells when the runtime would report a deadlock, were it not for
// the agent's own timer and its wait for signals.
type deadlockWatch struct {
	suspected bool
	notBefore time.Time
	nextPause time.Duration // the age at which the tracer may next be paused
}

// The timers and the goroutines cannot be seen at one instant, and between the two
// a goroutine may set a timer and wait for it. So each must be seen this many times
// by turns, at two ticks in a row.
const turns = 8

// certain is called by the agent's goroutine at each tick.
func (w *deadlockWatch) certain(idle bool, t *tracer, age time.Duration) bool {
	was := w.suspected
	w.suspected = false
	switch {
	case !idle:
	case usesCgo: // a thread of C's may call back and wake a goroutine
	case signals.Awaited(): // a wait for Ctrl-C looks just like one that is stuck
	case t.open():
		w.pauseTracer(t, age)
	default:
		// The runtime must not begin to trace before the second look.
		if w.suspected = w.stuck(); w.suspected {
			t.pause(age + 3*longestTick)
		}
	}
	return was && w.suspected
}

// pauseTracer makes way for the ticks that certain needs, since the runtime has
// timers of its own while it traces. A program that only waits for a ticker is
// paused too, so the pauses come ever more seldom.
func (w *deadlockWatch) pauseTracer(t *tracer, age time.Duration) {
	if age < max(w.nextPause, time.Second) {
		return
	}
	if w.nextPause = age + age/2; allBlocked() {
		t.pause(age + 3*longestTick)
	}
}

func (w *deadlockWatch) stuck() bool {
	start := time.Now()
	if start.Before(w.notBefore) {
		return false
	}
	for i := 0; i < turns; i++ {
		// A select on a ticker looks like one that is stuck.
		if nextTimer() != math.MaxInt64 {
			return false
		}
		if !allBlocked() {
			// Listing the goroutines stops the world, so it gets 1% of the time.
			w.notBefore = start.Add(100 * time.Since(start))
			return false
		}
	}
	return true
}

var dump [32 << 10]byte

// allBlocked reports whether each of the program's goroutines waits for another.
func allBlocked() bool {
	for buf := dump[:]; ; buf = make([]byte, 8*len(buf)) {
		n := runtime.Stack(buf, true)
		// The first in the list is the caller.
		for rest := buf[:n]; ; {
			var found bool
			if _, rest, found = bytes.Cut(rest, []byte("\n\ngoroutine ")); !found {
				break
			}
			header, _, whole := bytes.Cut(rest, []byte("\n"))
			if whole && !waitsForGoroutine(header) {
				return false
			}
		}
		if n < len(buf) {
			return true
		}
	}
}

// waitsForGoroutine reads a line such as "7 [chan receive, 2 minutes]:".
func waitsForGoroutine(header []byte) bool {
	_, state, _ := bytes.Cut(header, []byte("["))
	for _, prefix := range [...]string{"chan ", "select", "sync.", "semacquire", "coroutine"} {
		if bytes.HasPrefix(state, []byte(prefix)) {
			return true
		}
	}
	return false
}
