//go:build go1.24 && (amd64 || arm64)

package harness

import (
	"runtime"
	"sync"
	"syscall"
	"unsafe"
)

// confine has the kernel refuse what generated inputs must never do. The
// analysis has already shown that the code cannot try; this is for its blind
// spots, such as a method that only reflection calls. A kernel without seccomp
// leaves the analysis to stand alone.
func confine() {
	if mode != ModeServeRace {
		// One huge allocation can fill memory before the watchdog looks.
		_ = syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: 2 * maxMemory, Max: 2 * maxMemory})
	}
	const (
		noNewPrivileges = 38 // PR_SET_NO_NEW_PRIVS
		setFilter       = 1  // SECCOMP_SET_MODE_FILTER
		allThreads      = 1  // SECCOMP_FILTER_FLAG_TSYNC
	)
	runtime.LockOSThread() // the first call is for this thread, and the second needs it
	defer runtime.UnlockOSThread()
	filter := systemCallFilter()
	program := syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_, _, _ = syscall.RawSyscall6(syscall.SYS_PRCTL, noNewPrivileges, 1, 0, 0, 0, 0)
	_, _, _ = syscall.RawSyscall(seccompCall[runtime.GOARCH], setFilter, allThreads, uintptr(unsafe.Pointer(&program)))
}

// Package syscall has no names for the newer calls.
var (
	seccompCall = map[string]uintptr{"amd64": 317, "arm64": 277}
	// renameat2, execveat and openat2.
	newerCalls = map[string][]uint32{"amd64": {316, 322, 437}, "arm64": {276, 281, 437}}
)

// systemCallFilter returns a BPF program that fails the calls with which Go's
// library changes files, opens sockets, and starts or signals processes.
func systemCallFilter() []syscall.SockFilter {
	const (
		allow       = 0x7fff0000                         // SECCOMP_RET_ALLOW
		refuse      = 0x00050000 | uint32(syscall.EPERM) // SECCOMP_RET_ERRNO
		numberAt    = 0                                  // offsets in struct seccomp_data
		openFlagsAt = 16 + 2*8
		pidfdSignal = 424
		writing     = syscall.O_WRONLY | syscall.O_RDWR | syscall.O_CREAT | syscall.O_TRUNC
	)
	load := func(offset uint32) syscall.SockFilter {
		return syscall.SockFilter{Code: syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS, K: offset}
	}
	skipUnless := func(test uint16, operand uint32, skip uint8) syscall.SockFilter {
		return syscall.SockFilter{Code: syscall.BPF_JMP | test | syscall.BPF_K, K: operand, Jf: skip}
	}
	verdict := func(action uint32) syscall.SockFilter {
		return syscall.SockFilter{Code: syscall.BPF_RET | syscall.BPF_K, K: action}
	}
	filter := []syscall.SockFilter{load(numberAt)}
	for _, call := range append([]uint32{
		syscall.SYS_SOCKET, syscall.SYS_CONNECT, syscall.SYS_EXECVE, syscall.SYS_KILL, pidfdSignal,
		syscall.SYS_UNLINKAT, syscall.SYS_RENAMEAT, syscall.SYS_MKDIRAT, syscall.SYS_MKNODAT, syscall.SYS_LINKAT,
		syscall.SYS_SYMLINKAT, syscall.SYS_TRUNCATE, syscall.SYS_FCHMODAT, syscall.SYS_FCHOWNAT, syscall.SYS_UTIMENSAT,
	}, newerCalls[runtime.GOARCH]...) {
		filter = append(filter, skipUnless(syscall.BPF_JEQ, call, 1), verdict(refuse))
	}
	// Reading stays allowed, for the time zone database.
	return append(filter,
		skipUnless(syscall.BPF_JEQ, syscall.SYS_OPENAT, 3),
		load(openFlagsAt), skipUnless(syscall.BPF_JSET, writing, 1), verdict(refuse),
		verdict(allow))
}

// failing counts the recorded calls during which writes to files fail.
var failing struct {
	sync.Mutex
	calls int
	usual syscall.Rlimit
}

// failWrites makes writes to files fail from the entry of the first call, with
// a change of +1, to the exit of the last, with -1.
func failWrites(change int) {
	failing.Lock()
	defer failing.Unlock()
	if failing.calls == 0 {
		_ = syscall.Getrlimit(syscall.RLIMIT_FSIZE, &failing.usual)
	}
	limit := failing.usual
	if failing.calls += change; failing.calls > 0 {
		limit.Cur = 0
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit) // lowering and restoring the soft limit is always allowed
}

func writesFail() bool {
	failing.Lock()
	defer failing.Unlock()
	return failing.calls > 0
}
