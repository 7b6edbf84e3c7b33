//go:build go1.21

// Package protocol is what whet and the agent say to each other.
//
// They talk through files, so that the program's environment, arguments and
// descriptors are exactly the user's.
package protocol

import (
	"strconv"
	"time"
)

// PlanSuffix is added to the executable's name, for the file that holds a
// [Plan]. The first process to start takes it, so one that the program starts
// from its own executable records nothing.
const PlanSuffix = ".plan"

// A Plan tells the agent what to record.
type Plan struct {
	Dir string // where to write

	CPU   bool
	Heap  bool // allocs.pprof at the end, and heap.pprof when the live heap was largest
	Trace bool // with CPU samples in it, and the leak profile if the runtime has one

	// Checkpoints saves the profiles from time to time, as well as at the end.
	Checkpoints bool

	// Profiles names further runtime/pprof profiles, each written to NAME.pprof.
	Profiles []string

	// Waits records segments of trace while the program waits, and with Serving,
	// whether it waits or not.
	Waits, Serving bool

	// Census counts the goroutines, and writes [DumpFile] at the end.
	Census bool

	// Tests lists the goroutines again and again, in [TestsFile].
	Tests bool

	// Timed follows the timers of the benchmarks that run.
	Timed bool

	// Snapshots has the agent ask for a snapshot of the heap when the program ends
	// or gets a signal, if at least SnapshotHeap bytes are live. If that is 0 it
	// asks at the start too, so that whet is ready however short the program is.
	Snapshots    bool
	SnapshotHeap uint64

	// Execs means that the program has a call of syscall.Exec in it.
	Execs bool
}

// Files in Plan.Dir, besides each NAME.pprof.
const (
	JournalFile   = "journal" // a series of records; see [Kind]
	TraceFile     = "trace.out"
	LargeHeapFile = "large-heap"     // appears once the live heap nears SnapshotHeap
	SnapshotFile  = "snapshot"       // asks for a snapshot; whet removes it when done
	SignalsFile   = "signals"        // grows by a byte, the signal's number, for each one received
	DumpFile      = "goroutines.txt" // as runtime.Stack prints them
)

// SegmentFile names the n'th segment of trace, counting from 1. Each is a whole trace.
func SegmentFile(n int) string { return "waits-" + strconv.Itoa(n) + ".trace" }

// TestsFile holds lists of goroutines as runtime.Stack prints them. Each follows
// TestsMark and a line with the program's age in nanoseconds.
const (
	TestsFile = "tests"
	TestsMark = "\x00"
)

// WindowFile names a profile that was switched on only while a benchmark's timer
// ran. For each result, counted from 0, there is one from when the timer was last
// reset and one from the end.
func WindowFile(profile string, result int, end bool) string {
	if end {
		return profile + "-" + strconv.Itoa(result) + "-end.pprof"
	}
	return profile + "-" + strconv.Itoa(result) + "-reset.pprof"
}

// A Report is the state of the program when the agent last wrote, without the
// agent's own share. whet works it out from the journal.
type Report struct {
	// Complete means that the program was ending. Otherwise it died without
	// warning, and what came after Elapsed is lost.
	Complete bool          `json:"complete"`
	Elapsed  time.Duration `json:"elapsed_ns"` // since the agent started

	// CPUTaken means that the program switched CPU sampling off.
	CPUTaken bool `json:"cpu_taken,omitempty"`

	// Limited means that only public interfaces could be used, so os.Exit and
	// signals give no warning.
	Limited bool `json:"limited,omitempty"`

	// PeakMemory is the most resident memory in bytes, where the system says.
	// The parent's figure for a child is never less than the parent's own size.
	PeakMemory int64 `json:"peak_memory_bytes,omitempty"`

	// FileMemory is the resident memory that is mapped from files, such as the executable.
	FileMemory int64 `json:"file_memory_bytes,omitempty"`

	// Reads and Writes count system calls, where the system says.
	Reads  IO `json:"reads"`
	Writes IO `json:"writes"`

	Allocations uint64             `json:"allocations"` // heap objects
	Metrics     map[string]float64 `json:"metrics"`     // the scalars of runtime/metrics
	Pauses      []Bucket           `json:"gc_pauses"`

	Heap      []HeapPoint `json:"heap,omitempty"`
	Footprint Footprint   `json:"footprint"` // at its largest
}

// A HeapPoint is the heap as one of the collections left it.
type HeapPoint struct {
	At     time.Duration `json:"at_ns"` // when it was noticed
	Cycles uint64        `json:"cycles"`
	Live   uint64        `json:"live_bytes"`
	Goal   uint64        `json:"goal_bytes"`
	CPU    time.Duration `json:"cpu_ns"` // of the collector so far, without idle marking
}

// A Footprint is the memory that the runtime has mapped and not released.
type Footprint struct {
	Heap    uint64 `json:"heap_bytes"`
	Stacks  uint64 `json:"stacks_bytes"`
	Runtime uint64 `json:"runtime_bytes"`
}

// IO counts the calls that moved data in one direction.
type IO struct {
	Calls int64 `json:"calls"`
	Bytes int64 `json:"bytes"`
}

// A Bucket counts the events that took from Low to High seconds.
type Bucket struct {
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	Count uint64  `json:"count"`
}
