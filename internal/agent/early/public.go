//go:build go1.21 && whetpublic

package early

import "runtime"

// HeapBytes is the size of the buffer that each Start puts on the heap.
const HeapBytes = 1<<20 + 1<<17

// Start starts CPU sampling.
func Start() { runtime.SetCPUProfileRate(Rate) }
