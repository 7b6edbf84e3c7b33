//go:build go1.21 && !whetpublic

package early

import "unsafe"

// HeapBytes is the size of the buffer that Start puts on the heap.
const HeapBytes = 0

// A profBuf is the start of the runtime's buffer of samples.
type profBuf struct {
	_    [4]uint64
	_    uint32
	_    uintptr
	data []uint64
	tags []unsafe.Pointer
}

//go:linkname cpuprof runtime.cpuprof
var cpuprof struct {
	_   uintptr
	on  bool
	log *profBuf
}

//go:linkname newProfBuf runtime.newProfBuf
func newProfBuf(headerWords, words, tags int) *profBuf

//go:linkname read runtime.(*profBuf).read
func read(b *profBuf, mode int) (data []uint64, tags []unsafe.Pointer, eof bool)

//go:linkname setRate runtime.setcpuprofilerate
func setRate(hz int32)

// The buffer's storage is not on the heap. There it would fill over a quarter of
// the 4 MiB that a small program may allocate between collections.
var (
	words [1 << 17]uint64
	tags  [1 << 13]unsafe.Pointer
)

// Start starts CPU sampling, as runtime.SetCPUProfileRate does.
func Start() {
	log := newProfBuf(1, 1, 1)
	log.data, log.tags = words[:], tags[:]
	cpuprof.on, cpuprof.log = true, log
	setRate(Rate)
}

// Poll returns some of the samples that are waiting, without blocking. They are
// valid until the next call.
func Poll() (data []uint64, tags []unsafe.Pointer, eof bool) {
	const nonBlocking = 1
	return read(cpuprof.log, nonBlocking)
}
