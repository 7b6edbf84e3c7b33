package load

import (
	"syscall"
	"unsafe"
)

// These are for a socket that never blocks, so they do not tell the scheduler of
// the call. Doing so wakes its monitor thread, which then polls every 20 µs.

func readNow(fd uintptr, p []byte) (int, error)  { return transfer(syscall.SYS_READ, fd, p) }
func writeNow(fd uintptr, p []byte) (int, error) { return transfer(syscall.SYS_WRITE, fd, p) }

func transfer(call, fd uintptr, p []byte) (int, error) {
	n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
