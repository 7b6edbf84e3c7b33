//go:build go1.24

package turns

import (
	"runtime"
	"syscall"
	"unsafe"
)

// moveTo puts the calling thread on a processor and then frees it again. Both
// sides of a pair thus start on the same core, which matters where cores differ
// in speed, and a parallel benchmark still has all of them.
func moveTo(cpu int) {
	var all, one [128]byte
	if cpu < 0 || cpu >= 8*len(one) {
		return
	}
	one[cpu/8] = 1 << (cpu % 8)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if affinity(syscall.SYS_SCHED_GETAFFINITY, &all) && affinity(syscall.SYS_SCHED_SETAFFINITY, &one) {
		affinity(syscall.SYS_SCHED_SETAFFINITY, &all)
	}
}

func affinity(call uintptr, mask *[128]byte) bool {
	_, _, errno := syscall.RawSyscall(call, 0, uintptr(len(mask)), uintptr(unsafe.Pointer(mask)))
	return errno == 0
}
