// Package perfevent samples the CPU time of processes from outside, through
// Linux's perf_event_open. It follows their threads and their descendants, and
// neither stops them nor writes to them.
//
// It uses the kernel's CPU clock, which needs no hardware counters, and has the
// kernel walk each stack by its frame pointers.
package perfevent

import (
	"os"
	"time"
)

// Period is the CPU time that one sample stands for. It is not a round number,
// so that samples do not keep step with a program's timers.
const Period = time.Second / 249

// A Process is a process from one exec to the next.
type Process struct {
	PID      int
	Name     string    // of its executable
	Mappings []Mapping // of code, in the order in which they were made
}

// A Mapping is a range of addresses that holds code.
type Mapping struct {
	Start, Limit uint64
	Offset       uint64 // of Start within the file
	Path         string // as the process sees it, or a name such as "[vdso]"

	// File is nil if it could not be opened. Mappings of one file share it, and it
	// stays open until [Sampler.Stop] returns.
	File *os.File
}

// MappingAt returns the mapping that holds an address, or nil.
func (p *Process) MappingAt(address uint64) *Mapping {
	for i := len(p.Mappings) - 1; i >= 0; i-- { // a later mapping replaces an earlier one
		if m := &p.Mappings[i]; m.Start <= address && address < m.Limit {
			return m
		}
	}
	return nil
}

// A Sample is where one thread was in its own code. Its slices are valid only
// during the call that delivers it.
type Sample struct {
	Process  *Process
	InKernel bool // the kernel was working for the thread, as in a system call

	// Chain is the current address, and then the return addresses that the frame
	// pointers lead to. It skips the caller of a function that has no frame.
	Chain []uint64

	// The registers and the top of the stack, with which to mend Chain.
	SP, FP, LR uint64
	Stack      []byte
}

// A Result says how complete the samples were.
type Result struct {
	Lost int // samples for which there was no room

	// UserOnly means that the system's settings allowed no samples of the time
	// that threads spent in the kernel.
	UserOnly bool
}
