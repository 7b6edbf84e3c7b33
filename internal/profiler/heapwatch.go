package profiler

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/collect/machine"
	"github.com/whet/whet/internal/heapwalk"
	"github.com/whet/whet/internal/heapwalk/tracee"
	"github.com/whet/whet/internal/read/holders"
	"github.com/whet/whet/internal/source"
)

const (
	// retainedHeap is the smallest live heap that can give a finding of retained memory.
	retainedHeap = 16 << 20

	// A walk that nobody asked for is kept to some seconds.
	largestUnasked = 2 << 30
	longestUnasked = 20 * time.Second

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
	failure error // why there is no snapshot

	// The size of a heap is known only as of its last collection, so the latest
	// snapshot may have come just too late. The one before is kept for that case.
	latest, previous *heapwalk.Snapshot
	programs         []*heapwalk.Program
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
	w := &processWatch{heapWatch: r.heapWatch, pausePerByte: usualPause, ended: make(chan struct{}),
		// A pause under load would show as slow requests.
		duringRun: r.Load == nil || j.binary.Plain}
	if !j.binary.Plain {
		w.dir = p.plan.Dir
		p.plan.Snapshots = runtime.GOOS == "linux"
		if !asked {
			p.plan.SnapshotHeap = retainedHeap
		}
	}
	j.binary.Watch = w.start
	return func() time.Duration {
		close(w.ended)
		w.watching.Wait()
		return w.delay
	}
}

// wouldKeep reports whether a heap is about as large as the latest snapshot's. Of
// two near sizes the later is the better, as for the heap profile.
func (w *heapWatch) wouldKeep(live uint64) bool {
	if !w.asked && live > largestUnasked {
		return false
	}
	return w.latest == nil || live >= w.latest.LiveHeap/5*4
}

// keep makes a snapshot the latest. It may be nil.
func (w *heapWatch) keep(next *heapwalk.Snapshot) {
	if w.previous != nil {
		w.previous.Close()
	}
	w.previous, w.latest = w.latest, next
	w.programs = slices.DeleteFunc(w.programs, func(p *heapwalk.Program) bool {
		used := w.latest != nil && w.latest.Program == p || w.previous != nil && w.previous.Program == p
		if !used {
			p.Close()
		}
		return !used
	})
}

func (w *heapWatch) close() {
	if w != nil {
		w.keep(nil)
		w.keep(nil)
	}
}

// walk returns what held the heap at its largest. There must be a snapshot.
func (w *heapWatch) walk(ctx context.Context, scope source.Scope) (*holders.Snapshot, error) {
	s, err := w.latest.Walk(ctx, scope)
	if err != nil || w.previous == nil || uint64(s.Heap.Bytes) >= w.previous.LiveHeap/5*4 {
		return s, err
	}
	earlier, err := w.previous.Walk(ctx, scope)
	if err == nil && earlier.Heap.Bytes > s.Heap.Bytes {
		return earlier, nil
	}
	return s, err
}

// A processWatch is the watch on one process.
type processWatch struct {
	*heapWatch
	duringRun bool
	dir       string // the agent's, if there is an agent

	pid          int
	program      *heapwalk.Program // nil until the process is large enough
	refused      bool
	pausePerByte float64
	delay        time.Duration
	ended        chan struct{}
	watching     sync.WaitGroup
}

// start watches a process, and returns when that has ended.
func (w *processWatch) start(pid int) {
	w.pid = pid
	awaitEnd, err := tracee.Process(pid).End()
	w.note(err)
	w.watching.Go(w.watch) // even then, the agent needs its answers
	if err == nil {
		awaitEnd()
	}
}

func (w *processWatch) watch() {
	started, large := time.Now(), w.asked
	for {
		select {
		case <-w.ended:
			return
		case <-time.After(watchInterval):
		}
		if w.dir != "" {
			w.answerAgent()
		}
		if !large {
			_, err := os.Stat(filepath.Join(w.dir, protocol.LargeHeapFile))
			large = err == nil
		}
		if large && w.duringRun {
			if live, ok := w.liveHeap(); ok && w.isDue(live, time.Since(started)) {
				w.delay += w.snapshot(live)
			}
		}
	}
}

// answerAgent takes a snapshot if the agent is waiting for one.
func (w *processWatch) answerAgent() {
	file := filepath.Join(w.dir, protocol.SnapshotFile)
	request, err := os.Stat(file)
	if err != nil {
		return
	}
	if live, ok := w.liveHeap(); ok && w.wouldKeep(live) {
		w.snapshot(live)
	}
	_ = os.Remove(file)
	w.delay += time.Since(request.ModTime())
}

func (w *processWatch) liveHeap() (live uint64, ok bool) {
	if w.refused {
		return 0, false
	}
	var err error
	if w.program == nil {
		if w.program, err = heapwalk.Open(w.pid); err == nil {
			w.programs = append(w.programs, w.program)
		}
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
	if w.latest != nil {
		last = w.latest.LiveHeap
	}
	if w.asked {
		// With no agent to say when it ends, a program that never collects gets one all the same.
		return live > last+last/4 || w.latest == nil && age > 20*watchInterval
	}
	pause := time.Duration(w.pausePerByte * float64(live))
	affordable := w.delay+pause <= pauseAllowance+time.Duration(pauseShare*float64(age))
	return live >= max(retainedHeap, 2*last) && affordable && w.wouldKeep(live)
}

// snapshot returns how long it paused the process.
func (w *processWatch) snapshot(live uint64) time.Duration {
	// The program needs room to go on growing.
	s, err := w.program.Snapshot(machine.ReadLimits().FreeMemory / 2)
	if w.note(err); err != nil {
		return 0
	}
	if w.wouldKeep(s.LiveHeap) { // it may have shrunk meanwhile
		w.keep(s)
	} else {
		s.Close()
	}
	w.pausePerByte = float64(s.Paused) / float64(max(live, 1))
	return s.Paused
}
