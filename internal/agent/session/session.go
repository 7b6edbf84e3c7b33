//go:build go1.21

// Package session records the program that imports it, as whet's plan says.
//
// It never prints and never fails: what it could not write, whet finds missing.
// Between its start and the program's end it allocates only for a checkpoint,
// and to begin a segment of trace.
package session

import (
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/whet/whet/internal/agent/capture"
	"github.com/whet/whet/internal/agent/early"
	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/agent/signals"
)

// The agent attends to things less often as the program ages: close together
// for a short program, and seldom enough that a day's run has a small journal.
const (
	// A tick moves CPU samples to the journal. The longest leaves room in the
	// runtime's buffer for the samples of 200 busy cores.
	shortestTick = 20 * time.Millisecond
	longestTick  = 100 * time.Millisecond

	// A look notes the runtime's metrics.
	looksPerLifetime = 64

	// A checkpoint saves whole profiles, which takes a few milliseconds.
	firstCheckpoint    = 250 * time.Millisecond
	longestCheckpoints = 8 * time.Second
)

type session struct {
	protocol.Plan
	started time.Time
	journal *journal.Writer

	sampler sampler
	timer   timer
	tests   testWatch
	tracer  tracer

	mu             sync.Mutex
	recording      bool
	heapAnnounced  bool
	paused         int // by so many calls of testing.AllocsPerRun
	nextLook       time.Duration
	nextCheckpoint time.Duration
	state          state
	snapshots      snapshots
	census         census
	stopTrace      func() error
}

// current is the one session of the process. The hooks can be called before it
// begins, and then find it zero.
var current session

func init() { current.begin() }

// MainEnded is deferred by main, to catch a panic.
func MainEnded() {
	// After runtime.Goexit the other goroutines carry on.
	if pc, _, _, _ := runtime.Caller(1); !strings.HasSuffix(runtime.FuncForPC(pc).Name(), ".Goexit") {
		current.finish()
	}
}

func (s *session) begin() {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	if s.Plan, s.recording = takePlan(); !s.recording {
		s.sampler.stopUnlessShared()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.SnapshotHeap == 0 {
		s.awaitSnapshot()
	}
	s.started, s.nextCheckpoint = time.Now(), firstCheckpoint
	s.journal = journal.Create(filepath.Join(s.Dir, protocol.JournalFile))
	s.snapshots.dir, s.state.tracer = s.Dir, &s.tracer
	if s.Census {
		s.census.dir = s.Dir
	}
	if s.Waits {
		s.tracer.begin(s.Dir, s.journal)
	}
	switch {
	case s.CPU:
		s.sampler.begin(s.journal, s.Execs)
	case s.Trace: // the runtime copies the samples into the trace
		s.sampler.begin(nil, s.Execs)
	default:
		s.sampler.stopUnlessShared()
	}
	if s.Timed {
		s.timer.begin(s.Plan, s.journal)
	} else {
		for _, name := range s.Profiles {
			capture.Enable(name)
		}
	}
	if s.Tests {
		s.tests.begin(s.Dir)
	}
	atExit(s.finish)
	signals.Watch(s.signalled, capture.Raise)
	if s.Trace {
		s.stopTrace, _ = capture.StartTrace(filepath.Join(s.Dir, protocol.TraceFile))
	}
	metrics := s.state.begin()
	go hiddenWatch()

	runtime.ReadMemStats(&after)
	s.journal.Write(protocol.Begin, []uint64{
		now(), uint64(time.Now().UnixNano()), uint64(time.Second / early.Rate), flag(limited),
		after.TotalAlloc - before.TotalAlloc + early.HeapBytes, after.Mallocs - before.Mallocs, uint64(after.NumGC - before.NumGC),
	}, metrics...)
	s.journal.Flush()
	s.tracer.attend(0, false, s.Serving)
}

func takePlan() (plan protocol.Plan, ok bool) {
	executable, err := os.Executable()
	if err != nil {
		return plan, false
	}
	data, err := os.ReadFile(executable + protocol.PlanSuffix)
	ok = err == nil && os.Remove(executable+protocol.PlanSuffix) == nil && json.Unmarshal(data, &plan) == nil
	return plan, ok
}

// A goroutine that starts in package runtime is left out of runtime.Stack and
// runtime.NumGoroutine, and so out of leak checks.
//
//go:linkname hiddenWatch runtime.whetWatch
func hiddenWatch() { current.watch() }

func (s *session) watch() {
	var deadlock deadlockWatch
	for last := time.Duration(0); ; {
		pause := min(max(time.Since(s.started)/16, shortestTick), longestTick)
		if s.Tests { // a late test may be as short as an early one
			pause = shortestTick
		}
		time.Sleep(pause)
		age := time.Since(s.started)
		recording, used, idle := s.tick(age)
		if !recording {
			return
		}
		if deadlock.certain(idle, &s.tracer, age) {
			// Once the agent has gone, the runtime sees the deadlock for itself.
			s.finish()
			releaseSignals()
			return
		}
		s.trace(age, used < (age-last)/2)
		last = age
	}
}

func (s *session) trace(age time.Duration, underused bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.paused == 0 {
		s.tracer.attend(age, underused, s.Serving)
	}
}

// tick reports whether the session goes on, and what [sampler.poll] does.
func (s *session) tick(age time.Duration) (recording bool, used time.Duration, idle bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.recording || s.paused > 0 {
		return s.recording, 0, false
	}
	used, idle = s.sampler.poll()
	s.timer.mark()
	s.announceLargeHeap()
	s.tests.attend(age)
	if age >= s.nextLook {
		s.nextLook = age + age/looksPerLifetime
		s.state.write(s.journal)
		s.census.count(s.journal)
	}
	if age >= s.nextCheckpoint && s.Checkpoints {
		s.nextCheckpoint = age + min(age, longestCheckpoints)
		s.checkpoint(s.snapshots.heapIsDue(s.state.heap()))
	}
	s.journal.Flush()
	return true, used, idle
}

// checkpoint saves what a sudden death would lose. whet knows this function by
// its name, and takes what it allocates off the program's total.
func (s *session) checkpoint(heap bool) {
	s.sampler.flush()
	s.snapshots.saveNamed(s.Profiles)
	if s.Heap && heap {
		s.snapshots.saveHeap(s.state.heap())
	}
}

func (s *session) signalled(sig syscall.Signal, handled bool) {
	// This tells whet not to pass on a Ctrl-C that has already arrived.
	if f, err := os.OpenFile(filepath.Join(s.Dir, protocol.SignalsFile), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666); err == nil {
		_, _ = f.Write([]byte{byte(sig)})
		_ = f.Close()
	}
	if !handled {
		s.finish()
		return
	}
	// The handler may reset the signal and raise it again.
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.recording {
		s.state.write(s.journal)
		s.checkpoint(true)
		s.census.dump(s.journal)
		s.journal.Flush()
		s.awaitSnapshot()
	}
}

func (s *session) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.recording {
		return
	}
	s.recording = false

	// The program's totals are read first, since all that follows allocates.
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats) // brings each processor's counts in
	s.state.write(s.journal)
	if s.stopTrace != nil {
		_ = s.stopTrace()
	}
	s.tracer.stop()
	s.timer.finish()
	s.sampler.stop()
	s.journal.Flush()

	s.snapshots.saveNamed(s.Profiles)
	if s.Heap {
		s.snapshots.saveLastHeap(s.state.heap)
		s.sampler.out.writeHeapStacks(s.journal)
	}
	if s.Trace {
		s.snapshots.saveNamed([]string{"goroutineleak"})
	}
	s.census.dump(s.journal)
	s.journal.Write(protocol.End, nil)
	s.journal.Close()
	s.awaitSnapshot()
}

// The runtime's clock, which CPU samples carry. Go has undertaken to keep it.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

func now() uint64 { return uint64(nanotime()) }

func flag(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
