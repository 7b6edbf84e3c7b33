package profiler

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/collect/machine"
	"github.com/whet/whet/internal/heapwalk"
	"github.com/whet/whet/internal/heapwalk/tracee"
)

const (
	// retainedHeap is the smallest live heap that can give a finding of retained memory.
	retainedHeap = 16 << 20

	// watchInterval is short, since the program waits for an answer at its end.
	watchInterval = 5 * time.Millisecond

	// Pauses that nobody asked for may take up a moment, and then a small share of the run.
	pauseAllowance = 30 * time.Millisecond
	pauseShare     = 0.02

	// usualPause is in nanoseconds for each byte of the heap, until one has been measured.
	usualPause = 0.25
)

// A heapWatch keeps a snapshot of a target's heap from about when it was largest.
//
// The agent asks for one when the program is interrupted, and at its end. But
// what main's own variables hold is gone once main returns, so the watch also
// takes one each time that the heap has grown by much.
type heapWatch struct {
	asked   bool
	largest *heapwalk.Snapshot
	failure error // why there is none
}

// watchHeap has a job's heap watched, if its holders may be wanted. The
// function that it returns gives the time by which that delayed the job.
func (r *recorder) watchHeap(j *job, p *pass) (delay func() time.Duration) {
	asked := r.wantsHolders()
	unasked := r.NameHolders && j.benchmark == "" && runtime.GOOS == "linux"
	if !asked && !unasked || !p.plan.CPU && !j.binary.Plain {
		return func() time.Duration { return 0 }
	}
	if r.heapWatch == nil {
		r.heapWatch = &heapWatch{asked: asked, failure: errNoSnapshot}
	}
	w := &processWatch{heapWatch: r.heapWatch, pausePerByte: usualPause,
		// A pause under load would show as slow requests.
		duringRun: r.Load == nil || j.binary.Plain}
	if !j.binary.Plain {
		w.request = filepath.Join(p.plan.Dir, protocol.SnapshotFile)
		p.plan.Snapshots, p.plan.SnapshotHeap = runtime.GOOS == "linux", w.leastHeap()
	}
	j.binary.Watch = w.start
	return func() time.Duration {
		if w.done != nil {
			<-w.done
		}
		return w.delay
	}
}

func (w *heapWatch) leastHeap() uint64 {
	if w.asked {
		return 0
	}
	return retainedHeap
}

// keep replaces the snapshot. The next may be nil.
func (w *heapWatch) keep(next *heapwalk.Snapshot) {
	if w == nil {
		return
	}
	if old := w.largest; old != nil {
		old.Close()
		if next == nil || next.Program != old.Program {
			old.Program.Close()
		}
	}
	w.largest = next
}

// A processWatch is the watch on one process.
type processWatch struct {
	*heapWatch
	duringRun bool
	request   string // the file by which the agent asks, if there is an agent

	pid          int
	program      *heapwalk.Program // nil until the process is large enough
	refused      bool
	pausePerByte float64
	delay        time.Duration
	done         chan struct{}
}

// start watches a process, and returns when that has ended.
func (w *processWatch) start(pid int) {
	w.pid, w.done = pid, make(chan struct{})
	awaitEnd, err := tracee.Process(pid).End()
	if err != nil {
		w.refused, w.failure = true, err
		awaitEnd = func() {}
	}
	go func() {
		defer close(w.done)
		w.watch()
		if w.program != nil && (w.largest == nil || w.largest.Program != w.program) {
			w.program.Close()
		}
	}()
	awaitEnd()
}

func (w *processWatch) watch() {
	started := time.Now()
	for ; ; time.Sleep(watchInterval) {
		resident, running := tracee.Process(w.pid).Resident()
		if !running {
			return
		}
		if request, err := os.Stat(w.request); err == nil {
			// Of two near sizes the later is the better, as for the heap profile.
			if live, ok := w.liveHeap(); ok && (w.largest == nil || live >= w.largest.LiveHeap/5*4) {
				w.snapshot(live)
			}
			_ = os.Remove(w.request)
			w.delay += time.Since(request.ModTime())
		} else if w.duringRun && resident >= w.leastHeap() {
			if live, ok := w.liveHeap(); ok && w.isDue(live, time.Since(started)) {
				w.delay += w.snapshot(live)
			}
		}
	}
}

func (w *processWatch) liveHeap() (live uint64, ok bool) {
	if w.refused {
		return 0, false
	}
	var err error
	if w.program == nil {
		w.program, err = heapwalk.Open(w.pid)
	}
	if err == nil {
		live, err = w.program.LiveHeap()
	}
	w.note(err)
	return live, err == nil
}

// note gives up on the process after an error.
func (w *processWatch) note(err error) {
	if w.refused = err != nil; w.refused && !errors.Is(err, tracee.ErrGone) {
		w.failure = err
	}
}

// isDue reports whether the heap has grown enough for another snapshot in mid-run.
func (w *processWatch) isDue(live uint64, age time.Duration) bool {
	var last uint64
	if w.largest != nil {
		last = w.largest.LiveHeap
	}
	if w.asked {
		// With no agent to say when it ends, a program that never collects gets one all the same.
		return live > last+last/4 || w.largest == nil && age > 20*watchInterval
	}
	pause := time.Duration(w.pausePerByte * float64(live))
	affordable := w.delay+pause <= pauseAllowance+time.Duration(pauseShare*float64(age))
	return live >= max(retainedHeap, 2*last) && affordable
}

// snapshot returns how long it paused the process.
func (w *processWatch) snapshot(live uint64) time.Duration {
	// The program needs room to go on growing.
	s, err := w.program.Snapshot(machine.ReadLimits().FreeMemory / 2)
	if w.note(err); err != nil {
		return 0
	}
	w.keep(s)
	w.pausePerByte = float64(s.Paused) / float64(max(live, 1))
	return s.Paused
}
