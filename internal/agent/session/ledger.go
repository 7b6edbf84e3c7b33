//go:build go1.21 && !whetpublic

package session

import (
	"runtime"
	_ "unsafe" // for go:linkname

	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
)

// The runtime publishes a heap sample two steps after it is taken, and takes
// those steps in each collection. These take them without collecting.
//
//go:linkname nextProfileCycle runtime.mProf_NextCycle
func nextProfileCycle()

//go:linkname publishProfileCycle runtime.mProf_PostSweep
func publishProfileCycle()

// A ledger is the meter of allocations. It reads the heap profile whenever the
// timer starts or stops, and so sees what any goroutine allocated in between.
//
// Switching the sampling off would not do. After each change of rate, every
// processor samples its next allocation, which then stands for 128 KiB.
type ledger struct {
	journal *journal.Writer
	records []runtime.MemProfileRecord

	// The runtime adds each new record at the front of its list, so these are
	// indexed from the back. They count sampled objects.
	seen, timed []uint64
}

// The ledger starts in static memory, which is not part of the program's heap.
var (
	firstRecords          [1 << 12]runtime.MemProfileRecord
	firstSeen, firstTimed [len(firstRecords)]uint64
)

func allocationMeter(_ string, j *journal.Writer) meter {
	return &ledger{journal: j, records: firstRecords[:], seen: firstSeen[:0], timed: firstTimed[:0]}
}

func (l *ledger) start() { l.settle(false) }
func (l *ledger) stop()  { l.settle(true) }

func (l *ledger) reset() {
	l.settle(false)
	clear(l.timed)
}

func (l *ledger) commit() { l.journal.Write(protocol.TimedAllocations, l.timed) }

// settle accounts for the samples since the last call.
func (l *ledger) settle(timed bool) {
	nextProfileCycle()
	publishProfileCycle()
	n, fits := runtime.MemProfile(l.records, true)
	for !fits {
		l.records = make([]runtime.MemProfileRecord, 2*n)
		n, fits = runtime.MemProfile(l.records, true)
	}
	for len(l.seen) < n {
		l.seen, l.timed = append(l.seen, 0), append(l.timed, 0)
	}
	for i := range l.seen {
		objects := uint64(l.records[n-1-i].AllocObjects)
		if timed {
			l.timed[i] += objects - l.seen[i]
		}
		l.seen[i] = objects
	}
}
