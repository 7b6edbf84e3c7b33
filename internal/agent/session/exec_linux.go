//go:build go1.21

package session

import (
	"syscall"
	"unsafe"
)

// dropProcessTimer stops the one profiling timer that outlives exec, whose signal
// would kill the new program. Each of Go's threads has a timer of its own, so only
// the samples of threads that C started are lost.
func dropProcessTimer() {
	const itimerProf = 2
	var never [2]syscall.Timeval
	_, _, _ = syscall.RawSyscall(syscall.SYS_SETITIMER, itimerProf, uintptr(unsafe.Pointer(&never)), 0)
}
