package benchmark

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// FreeCPU returns a processor for workers to take turns on: the one that the
// kernel chose for whet, which sleeps while they run.
func FreeCPU() int {
	var cpu uint32
	if _, _, errno := unix.RawSyscall(unix.SYS_GETCPU, uintptr(unsafe.Pointer(&cpu)), 0, 0); errno != 0 {
		return AnyCPU
	}
	return int(cpu)
}
