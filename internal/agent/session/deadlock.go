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
}

// certain is called by the agent's goroutine at each tick. A timer can fire in
// the middle of one look, so it takes two in a row.
func (w *deadlockWatch) certain(idle bool) bool {
	was := w.suspected
	w.suspected = idle && w.stuck()
	return was && w.suspected
}

func (w *deadlockWatch) stuck() bool {
	// A thread of C's may call back and wake a goroutine.
	if usesCgo {
		return false
	}
	// A select on a ticker looks just like one that is stuck.
	if nextTimer() != math.MaxInt64 {
		return false
	}
	// So does a wait for Ctrl-C.
	if signals.Awaited() {
		return false
	}
	// Listing the goroutines stops the world, which may take 1% of an idle server's time.
	start := time.Now()
	if start.Before(w.notBefore) {
		return false
	}
	if !allBlocked() {
		w.notBefore = start.Add(100 * time.Since(start))
		return false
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
