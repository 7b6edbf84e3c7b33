// Package execution describes what was run to make a stored run's profiles.
package execution

import (
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/source"
)

// Files of a stored run, besides the profiles.
const (
	SummaryFile  = "execution.json"
	TraceFile    = protocol.TraceFile
	CompilerFile = "compiler.log"
	BinaryDir    = "bin"
)

// The profiles that a run can hold, each in KIND.pprof.
const (
	CPU          = "cpu"
	Allocs       = "allocs" // everything allocated, and what was in use at the end
	Heap         = "heap"   // the same, at the moment when the live heap was largest
	Block        = "block"
	Mutex        = "mutex"
	Goroutine    = "goroutine" // at the checkpoint that had the most
	ThreadCreate = "threadcreate"
	Leak         = "goroutineleak"
)

// Holders is the profile of the live heap by the paths that keep it alive. Its
// stacks are not calls, and so it is not among [ProfileKinds].
const Holders = "holders"

// Remaining is the profile of the goroutines that were there at the end. It has the
// labels of a goroutine dump, and [AgeLabel]. It measures no cost, and so is not
// among [ProfileKinds].
const Remaining = "remaining"

// ProfileKinds lists the profiles, most telling first.
func ProfileKinds() []string {
	return []string{CPU, Allocs, Heap, Block, Mutex, Goroutine, ThreadCreate, Leak}
}

// ProfileFile returns the name of a profile's file.
func ProfileFile(kind string) string { return kind + ".pprof" }

// BenchmarkLabel is the label that holds a sample's [Process.Benchmark].
const BenchmarkLabel = "benchmark"

// SegmentFile names the n'th of the stretches of trace, counting from 1, that show
// what a program waited for.
func SegmentFile(n int) string { return protocol.SegmentFile(n) }

// AgeLabel is the label that holds about how long ago a goroutine was started.
const AgeLabel = "age"

// ProgramLabel is the label that holds the [Program.Name] of a sample from outside.
const ProgramLabel = "program"

// KernelFrame names the one frame of time in the kernel that has no stack.
const KernelFrame = "[kernel]"

// A Summary is the contents of [SummaryFile].
type Summary struct {
	Title string       `json:"title"` // the program's name, or the packages'
	Scope source.Scope `json:"scope"`

	// Processes lists the runs that gave the CPU profile or the trace: one for
	// a program, one for each package's tests, or one for each benchmark.
	Processes []Process `json:"processes"`

	ExactAllocations bool `json:"exact_allocations,omitempty"`

	// Coverage says how many iterations of each benchmark each profile holds.
	Coverage []Coverage `json:"coverage,omitempty"`

	// Remote means that the profiles came from URLs, and that the one process
	// holds only what they imply. TraceStart is then when whet asked for the trace.
	Remote     bool      `json:"remote,omitempty"`
	TraceStart time.Time `json:"trace_start,omitzero"`

	// Outside means that the target was sampled by the kernel, with no agent in it.
	Outside bool `json:"outside,omitempty"`

	// Programs lists what the kernel sampled: the target's descendants, and with
	// Outside the target too.
	Programs []Program `json:"programs,omitempty"`

	// Status is what whet run exits with: that of the first process to fail by
	// itself, or 0.
	Status int `json:"status"`
}

// A Program is all the processes that ran an executable of one name.
type Program struct {
	Name      string        `json:"name"`
	Processes int           `json:"processes"` // that had samples
	CPU       time.Duration `json:"cpu_ns"`
	GoVersion string        `json:"go_version,omitempty"` // empty unless Go built it
	Own       bool          `json:"own,omitempty"`        // its code counts as the user's
}

// A Process is one run of a binary.
type Process struct {
	Package     string          `json:"package"`
	Benchmark   string          `json:"benchmark,omitempty"` // unique within a Summary
	Exit        proc.Exit       `json:"exit"`
	Stopped     bool            `json:"stopped,omitempty"`     // by whet, at a time limit
	Interrupted bool            `json:"interrupted,omitempty"` // by a signal that whet received too
	Runtime     protocol.Report `json:"runtime"`               // zero if the agent wrote nothing

	// Terminal is about how long it was blocked in reading or writing a terminal.
	Terminal time.Duration `json:"terminal_ns,omitempty"`

	// Tests are those of a test binary that were seen running, the slowest first.
	Tests []Test `json:"tests,omitempty"`

	// NsPerOp is the time that a benchmark reported, or 0.
	NsPerOp float64 `json:"ns_per_op,omitempty"`

	// Untimed is the sampled CPU time that was left out of the profile because
	// the benchmark's timer was not running.
	Untimed time.Duration `json:"untimed_ns,omitempty"`

	// Timing is nil unless a benchmark's timer was followed.
	Timing *Timing `json:"timing,omitempty"`
}

// A Timing sets the work that a benchmark's profiles keep beside its own timer.
type Timing struct {
	// Iterations and Timer are the benchmark's own result, summed over any
	// repeats. They are 0 if it did not finish.
	Iterations int64         `json:"iterations"`
	Timer      time.Duration `json:"timer_ns"`

	Kept       time.Duration `json:"kept_ns"`         // the wall time that the profiles cover
	CPU        time.Duration `json:"cpu_ns"`          // in the CPU profile, on all cores
	Background time.Duration `json:"background_ns"`   // the part of CPU that is the collector's and the scheduler's own
	Allocated  int64         `json:"allocated_bytes"` // in the sampled profile of allocations
}

// A Coverage counts the iterations of one benchmark in one kind of profile. Kinds
// differ, because some are recorded in a run of their own.
type Coverage struct {
	Kind       string `json:"kind"`
	Benchmark  string `json:"benchmark"`
	Iterations int64  `json:"iterations"`
}

// A BenchmarkTiming is a Timing with its [Process.Benchmark].
type BenchmarkTiming struct {
	Name string `json:"name"`
	Timing
}

// Totals sums up some processes.
type Totals struct {
	Wall        time.Duration `json:"wall_ns"`
	CPU         time.Duration `json:"cpu_ns"`
	System      time.Duration `json:"system_ns"` // the part of CPU spent in the kernel
	Allocations uint64        `json:"allocations"`
	Allocated   int64         `json:"allocated_bytes"`
	PeakMemory  int64         `json:"peak_memory_bytes"`
	GCCycles    int           `json:"gc_cycles"`

	Benchmarks []BenchmarkTiming `json:"benchmarks,omitempty"`
}

// Totals returns what the processes used: the sum, or for memory the largest.
func (s *Summary) Totals() Totals {
	var t Totals
	for _, p := range s.Processes {
		t.Wall += p.Exit.Wall
		t.CPU += p.Exit.CPU()
		t.System += p.Exit.System
		t.Allocations += p.Runtime.Allocations
		t.Allocated += int64(p.Runtime.Metrics["/gc/heap/allocs:bytes"])
		t.GCCycles += int(p.Runtime.Metrics["/gc/cycles/total:gc-cycles"])
		t.PeakMemory = max(t.PeakMemory, p.PeakMemory())
		if p.Timing != nil {
			t.Benchmarks = append(t.Benchmarks, BenchmarkTiming{p.Benchmark, *p.Timing})
		}
	}
	return t
}

// PeakMemory returns the most resident memory that the process had.
func (p Process) PeakMemory() int64 {
	if p.Runtime.Complete && p.Runtime.PeakMemory > 0 {
		return p.Runtime.PeakMemory
	}
	return p.Exit.PeakMemory
}
