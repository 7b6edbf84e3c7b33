//go:build go1.21

// Package early starts sampling before other packages initialise, which it
// can do because it waits for no import but the runtime. The runtime holds the
// samples until the session starts to read them.
package early

import "runtime"

func init() {
	// The runtime's own heap sampling, once in 512 KiB, often misses a million
	// one-byte allocations altogether.
	runtime.MemProfileRate = min(runtime.MemProfileRate, heapRate)
	Start()
}

const heapRate = 128 << 10

// Rate is in samples a second. Linux samples no faster than its clock ticks,
// which is 250 times a second on most distributions.
const Rate = 250
