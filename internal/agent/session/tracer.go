//go:build go1.21

package session

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
)

// segmentBytes holds about half a million events, which cost the program about
// 50 ms of CPU time to write.
const segmentBytes = 4 << 20

// tracerHeap is the two buffers for CPU samples that the runtime holds while it traces.
const tracerHeap = 2 * (1<<17 + 1<<14) * 8

// A tracer records what a program waits for, in stretches of execution trace
// called segments. A segment begins when the program is seen to wait, so one that
// only computes pays nothing. It ends when it is full, and the next cannot begin
// until the program is twice as old. The cost of tracing, and the size of the
// files, therefore grow with the logarithm of the program's age.
//
// It calls the runtime directly, because package runtime/trace starts a goroutine
// that the program's leak checks would see.
type tracer struct {
	mu        sync.Mutex
	dir       string // empty if there is to be no tracing, or no more
	journal   *journal.Writer
	segments  int
	notBefore time.Duration    // the age from which the next segment may begin
	busy      []metrics.Sample // the goroutines that run, and that want to

	file *os.File      // of the open segment, or nil
	done chan struct{} // closed when all of it is written

	size, writes, bytes atomic.Int64 // of the open segment; and of all
}

func (t *tracer) begin(dir string, j *journal.Writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dir, t.journal = dir, j
	t.busy = []metrics.Sample{{Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"}}
}

// attend begins or ends a segment if one is due. underused says that the program
// has lately had less than half a core, and serving that it is under load.
func (t *tracer) attend(age time.Duration, underused, serving bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.dir == "" || age < t.notBefore:
	case t.file != nil && t.size.Load() >= segmentBytes:
		t.endSegment()
		t.notBefore = 2 * age
	case t.file == nil && (serving || underused && !t.hasWork()):
		t.beginSegment()
	}
}

// hasWork tells a program that a busy machine keeps from the cores from one that
// waits. Before Go 1.26 the runtime does not say.
func (t *tracer) hasWork() bool {
	metrics.Read(t.busy)
	const agents = 1 // the goroutine that asks
	return t.busy[0].Value.Kind() == metrics.KindUint64 && t.busy[0].Value.Uint64()+t.busy[1].Value.Uint64() > agents
}

// beginSegment makes the runtime allocate tracerHeap. whet knows this function by
// its name, and takes that off the program's total.
func (t *tracer) beginSegment() {
	t.segments++
	file, err := os.Create(filepath.Join(t.dir, protocol.SegmentFile(t.segments)))
	if err != nil {
		t.dir = ""
		return
	}
	if runtime.StartTrace() != nil { // the program traces itself
		_, t.dir = file.Close(), ""
		return
	}
	t.file, t.done = file, make(chan struct{})
	t.size.Store(0)
	t.journal.Write(protocol.Tracing, []uint64{tracerHeap})
	go hiddenCopy()
	// Only the end of a generation says where the goroutines that were already
	// blocked are, and they may be woken long before one ends by itself.
	endGeneration()
}

//go:linkname hiddenCopy runtime.whetCopy
func hiddenCopy() { current.tracer.copy() }

func (t *tracer) copy() {
	defer close(t.done)
	for {
		data := runtime.ReadTrace()
		if data == nil {
			return
		}
		n, _ := t.file.Write(data) // whet reads as much as is whole
		t.size.Add(int64(len(data)))
		t.writes.Add(1)
		t.bytes.Add(int64(n))
	}
}

func (t *tracer) endSegment() {
	if t.file != nil {
		runtime.StopTrace()
		<-t.done
		_, t.file = t.file.Close(), nil
		t.journal.Write(protocol.Tracing, []uint64{0})
	}
}

// open reports whether a segment is being recorded.
func (t *tracer) open() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.file != nil
}

// pause ends the open segment, and lets none begin before an age.
func (t *tracer) pause(until time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endSegment()
	t.notBefore = max(t.notBefore, until)
}

// stop ends the tracing for good.
func (t *tracer) stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endSegment()
	t.dir = ""
}
