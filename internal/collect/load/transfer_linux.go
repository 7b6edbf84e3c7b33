//go:build !386

package load

import (
	"syscall"
	"unsafe"
)

// These are for a socket that never blocks, so they do not tell the scheduler of
// the call. Doing so wakes its monitor thread, which then polls every 20 µs.
// Unlike read and write, the calls for sockets skip the kernel's layer for files.

func readNow(fd uintptr, p []byte) (int, error)  { return transfer(syscall.SYS_RECVFROM, fd, p) }
func writeNow(fd uintptr, p []byte) (int, error) { return transfer(syscall.SYS_SENDTO, fd, p) }

func transfer(call, fd uintptr, p []byte) (int, error) {
	n, _, errno := syscall.RawSyscall6(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)), 0, 0, 0)
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
