//go:build go1.21

package session

import (
	"runtime"
	"unsafe"

	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
)

// A sampleWriter puts CPU samples in the journal. It remembers in tables of fixed
// size what it has already described there, and describes again what it forgets.
type sampleWriter struct {
	journal *journal.Writer
	labels  [256]unsafe.Pointer
	numbers [1 + deepestStack]uint64

	// A runtime.Frames is reused by copying an unread one over it.
	address [1]uintptr
	frames  *runtime.Frames
	unread  runtime.Frames
}

// deepestStack is above the runtime's limit of 64 frames.
const deepestStack = 128

// These tables stand apart, so that the collector has no need to scan them.
var (
	describedAddresses [1 << 14]uint64
	describedCallers   [1 << 12]uint64 // by their hash
)

// Go has undertaken to keep these two. A profile for the compiler needs both.
//
//go:linkname startLine runtime/pprof.runtime_FrameStartLine
func startLine(*runtime.Frame) int

//go:linkname symbolName runtime/pprof.runtime_FrameSymbolName
func symbolName(*runtime.Frame) string

// frame is not a local variable, which those two would move to the heap.
var frame runtime.Frame

func (w *sampleWriter) begin(j *journal.Writer) {
	w.journal, w.frames = j, runtime.CallersFrames(w.address[:])
	w.unread = *w.frames
}

func (w *sampleWriter) write(time, count uint64, stack []uint64, tag unsafe.Pointer) {
	if w.journal == nil {
		return
	}
	if count == 0 { // the runtime's mark of an overflow
		w.journal.Write(protocol.Lost, stack)
		return
	}
	w.describe(stack[0])
	callers := w.callersSlot(stack[1:min(len(stack), deepestStack)])
	w.journal.Write(protocol.Sample, []uint64{time, count, stack[0], callers, w.labelsSlot(tag)})
}

// writeHeapStacks describes the stacks of the heap profile, once sampling has stopped.
func (w *sampleWriter) writeHeapStacks(j *journal.Writer) {
	w.begin(j)
	n, _ := runtime.MemProfile(nil, true)
	records := make([]runtime.MemProfileRecord, n+n/8+64) // it may grow meanwhile
	n, fits := runtime.MemProfile(records, true)
	for i := 0; fits && i < n; i++ {
		stack := w.numbers[:0]
		for _, address := range records[i].Stack() {
			w.describe(uint64(address))
			stack = append(stack, uint64(address))
		}
		j.Write(protocol.HeapStack, stack)
	}
}

// mix adds a number to a hash, by Fibonacci hashing.
func mix(hash, n uint64) uint64 {
	hash = (hash ^ n) * 0x9e3779b97f4a7c15
	return hash ^ hash>>32
}

func (w *sampleWriter) callersSlot(callers []uint64) uint64 {
	hash := uint64(1)
	for _, address := range callers {
		hash = mix(hash, address)
	}
	slot := hash % uint64(len(describedCallers))
	if describedCallers[slot] != hash {
		describedCallers[slot] = hash
		for _, address := range callers {
			w.describe(address)
		}
		w.journal.Write(protocol.Callers, append(append(w.numbers[:0], slot), callers...))
	}
	return slot
}

func (w *sampleWriter) labelsSlot(tag unsafe.Pointer) uint64 {
	if tag == nil || labelsOf == nil {
		return 0
	}
	slot := 1 + mix(0, uint64(uintptr(tag)))%uint64(len(w.labels)-1)
	if w.labels[slot] != tag {
		w.labels[slot] = tag
		w.journal.Write(protocol.Labels, []uint64{slot}, labelsOf(tag))
	}
	return slot
}

func (w *sampleWriter) describe(address uint64) {
	described := &describedAddresses[mix(0, address)%uint64(len(describedAddresses))]
	if *described == address {
		return
	}
	*described = address
	w.address[0], *w.frames = uintptr(address), w.unread
	frame, _ = w.frames.Next()
	inlined := frame.Func == nil && frame.Function != ""
	w.journal.Write(protocol.Symbol,
		[]uint64{address, uint64(frame.Entry), flag(inlined), uint64(frame.Line), uint64(startLine(&frame))},
		symbolName(&frame), frame.File)
}
