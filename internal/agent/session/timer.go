//go:build go1.21

package session

import (
	"slices"
	"sync"
	"time"

	"github.com/whet/whet/internal/agent/capture"
	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
)

// A timer follows the timer of whichever benchmark is running, so that whet can
// keep just the work that the benchmark's result counts.
//
// Package testing calls it before and after each of B's StartTimer, StopTimer and
// ResetTimer, whoever called those, and before Run. It does its own slow work on
// the side of each call where the benchmark's timer is off or about to be reset.
type timer struct {
	mu      sync.Mutex
	journal *journal.Writer // nil unless timers are followed
	meters  []meter

	b       any   // the *testing.B whose result is being made, or nil
	parents []any // those with sub-benchmarks, which have no result
	on      bool
	since   uint64 // the start of the stretch, while on
	until   uint64 // its end, during StopTimer
	inCall  bool   // between before and after

	iterations int
	elapsed    time.Duration
}

// A meter limits a profile whose samples carry no time to what the timer counts.
type meter interface {
	start()
	stop()
	reset()  // forgets what came since the last commit
	commit() // keeps it, as one result's
}

func (t *timer) begin(plan protocol.Plan, j *journal.Writer) {
	t.journal = j
	if plan.Heap {
		t.meters = append(t.meters, allocationMeter(plan.Dir, j))
	}
	for _, name := range plan.Profiles {
		if name := name; name == "block" || name == "mutex" {
			t.meters = append(t.meters, &window{dir: plan.Dir, profile: name, open: func() func() { return capture.Enable(name) }})
		}
	}
}

func (t *timer) before(b any, method string) {
	at := now() // as near to the timer's own reading as can be
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.journal == nil || slices.Contains(t.parents, b) {
		return
	}
	if b != t.b {
		t.commit()
		t.b = b
	}
	t.inCall = true
	switch method {
	case "StartTimer":
		if !t.on {
			t.each(meter.start)
		}
	case "StopTimer":
		t.until = at
	case "ResetTimer":
		t.journal.Write(protocol.Reset, nil)
		t.each(meter.reset)
	case "Run":
		t.stop(at)
		t.journal.Write(protocol.Reset, nil)
		t.b, t.parents = nil, append(t.parents, b)
	}
}

func (t *timer) after(b any, method string, iterations int, elapsed time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if b != t.b {
		return
	}
	t.inCall = false
	switch method {
	case "StartTimer":
		if !t.on {
			t.on, t.since = true, now()
		}
	case "StopTimer":
		t.stop(t.until)
		t.iterations, t.elapsed = iterations, elapsed
	case "ResetTimer":
		t.since = now()
	}
}

func (t *timer) each(f func(meter)) {
	for _, m := range t.meters {
		f(m)
	}
}

func (t *timer) stop(at uint64) {
	if t.on {
		t.on = false
		t.journal.Write(protocol.Stretch, []uint64{t.since, max(at, t.since)})
		t.each(meter.stop)
	}
}

// commit ends the present benchmark's result.
func (t *timer) commit() {
	if t.b == nil {
		return
	}
	if t.on { // it failed, or was interrupted
		t.stop(now())
		t.iterations, t.elapsed = 0, 0
	}
	t.each(meter.commit)
	t.journal.Write(protocol.Result, []uint64{uint64(t.iterations), uint64(t.elapsed)})
	t.b, t.iterations, t.elapsed = nil, 0, 0
}

// mark writes the stretch so far, in case the benchmark dies in it.
func (t *timer) mark() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := now(); t.on && !t.inCall {
		t.journal.Write(protocol.Stretch, []uint64{t.since, at})
		t.since = at
	}
}

func (t *timer) finish() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.commit()
	t.journal = nil
}

// A window is the meter of a profile that can be switched on and off. Such a
// profile cannot be emptied, so it is saved at a reset, for whet to subtract.
type window struct {
	dir, profile string
	open         func() (shut func())
	settle       func() // if set, brings the profile up to date

	shut    func() // nil while shut
	results int
}

func (w *window) start() { w.shut = w.open() }

func (w *window) stop() {
	w.shut()
	w.shut = nil
}

func (w *window) reset() { w.save(false) }

func (w *window) commit() {
	w.save(true)
	w.results++
}

func (w *window) save(end bool) {
	if w.settle != nil {
		w.settle()
	}
	// A profile is scaled by the sampling rate at the time when it is written.
	if w.shut == nil {
		w.start()
		defer w.stop()
	}
	save(w.dir, w.profile, protocol.WindowFile(w.profile, w.results, end))
}
