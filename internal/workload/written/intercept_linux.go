//go:build amd64 || arm64

package written

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Linux lets any process have its children's system calls held until it has
// looked at them: see seccomp_unotify(2). Only the calls that change a path are
// held, so reads and writes run at full speed.

// A call is a system call that changes the files at some paths.
type call struct {
	number  uint32
	paths   []int // which arguments they are
	at      bool  // the argument before each is the directory that it is relative to
	flags   int   // the argument that holds open's flags; 0 if there is none
	follows bool
	moves   bool
}

func calls() []call {
	return append(olderCalls(),
		call{number: unix.SYS_OPENAT, paths: []int{1}, at: true, flags: 2, follows: true},
		call{number: unix.SYS_OPENAT2, paths: []int{1}, at: true, follows: true},
		call{number: unix.SYS_TRUNCATE, paths: []int{0}, follows: true},
		call{number: unix.SYS_FCHMODAT, paths: []int{1}, at: true, follows: true},
		call{number: unix.SYS_RENAMEAT, paths: []int{1, 3}, at: true, moves: true},
		call{number: unix.SYS_RENAMEAT2, paths: []int{1, 3}, at: true, moves: true},
		call{number: unix.SYS_UNLINKAT, paths: []int{1}, at: true},
		call{number: unix.SYS_MKDIRAT, paths: []int{1}, at: true},
		call{number: unix.SYS_LINKAT, paths: []int{3}, at: true},
		call{number: unix.SYS_SYMLINKAT, paths: []int{2}, at: true},
	)
}

// A notification is the kernel's struct seccomp_notif.
type notification struct {
	id           uint64
	thread, _    uint32
	number, arch uint32
	_            uint64
	args         [6]uint64
}

// A response is the kernel's struct seccomp_notif_resp.
type response struct {
	id       uint64
	_        int64
	_, flags uint32
}

// filter returns the BPF program that holds the calls.
func filter() []unix.SockFilter {
	const (
		numberAt, archAt, argsAt = 0, 4, 16 // in struct seccomp_data
		writing                  = unix.O_WRONLY | unix.O_RDWR | unix.O_CREAT | unix.O_TRUNC
	)
	load := func(offset int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: uint32(offset)}
	}
	// when returns instructions that run the body only if the test holds.
	when := func(test uint16, value uint32, body ...unix.SockFilter) []unix.SockFilter {
		return append([]unix.SockFilter{{Code: unix.BPF_JMP | test | unix.BPF_K, K: value, Jf: uint8(len(body))}}, body...)
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	hold := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_USER_NOTIF}

	native := []unix.SockFilter{load(numberAt)}
	for _, c := range calls() {
		body := []unix.SockFilter{hold}
		if c.flags != 0 {
			body = slices.Concat([]unix.SockFilter{load(argsAt + 8*c.flags)}, when(unix.BPF_JSET, writing, hold), []unix.SockFilter{allow})
		}
		native = append(native, when(unix.BPF_JEQ, c.number, body...)...)
	}
	return slices.Concat([]unix.SockFilter{load(archAt)}, when(unix.BPF_JEQ, auditArch, native...), []unix.SockFilter{allow})
}

// intercept calls run, and calls before ahead of each change that a process which
// it starts makes to a path. If the kernel cannot do that, it only returns false.
func intercept(before func(access), run func()) bool {
	// Linux could hold calls before 5.5, but not let them go on.
	var name unix.Utsname
	var major, minor int
	if unix.Uname(&name) == nil {
		_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	}
	if slices.Compare([]int{major, minor}, []int{5, 5}) < 0 {
		return false
	}
	ended, running, err := os.Pipe()
	if err != nil {
		return false
	}
	defer ended.Close()

	type installed struct{ listener, thread int }
	ready := make(chan installed)
	go func() {
		defer running.Close()
		// A filter belongs to one thread and to what that starts, and cannot be
		// removed. The thread is never unlocked, so it ends with this goroutine.
		runtime.LockOSThread()
		listener := install()
		ready <- installed{listener, unix.Gettid()}
		if listener >= 0 {
			run()
		}
	}()
	own := <-ready
	if own.listener < 0 {
		return false
	}
	defer unix.Close(own.listener)

	waiting := []unix.PollFd{{Fd: int32(own.listener), Events: unix.POLLIN}, {Fd: int32(ended.Fd()), Events: unix.POLLIN}}
	for waiting[1].Revents == 0 {
		if _, err := unix.Poll(waiting, -1); err != nil || waiting[0].Revents&unix.POLLIN == 0 {
			continue
		}
		// Either request fails if a signal has interrupted the call, which is then made again.
		var n notification
		if ioctl(own.listener, unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&n)) != nil {
			continue
		}
		if int(n.thread) != own.thread {
			n.report(before)
		}
		_ = ioctl(own.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&response{id: n.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}))
	}
	return true
}

// install filters this thread's calls. It returns the descriptor on which they
// arrive, or -1.
func install() int {
	// This is what lets a process with no privileges add a filter.
	if unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != nil {
		return -1
	}
	instructions := filter()
	program := unix.SockFprog{Len: uint16(len(instructions)), Filter: &instructions[0]}
	listener, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1
	}
	return int(listener)
}

func ioctl(fd int, request uintptr, arg unsafe.Pointer) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(arg))
		if errno == 0 {
			return nil
		}
		if !errors.Is(errno, unix.EINTR) {
			return errno
		}
	}
}

// report passes on the paths that the held call names.
func (n *notification) report(before func(access)) {
	all := calls()
	c := all[slices.IndexFunc(all, func(c call) bool { return c.number == n.number })]
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", n.thread))
	if err != nil {
		return // it has been killed
	}
	defer memory.Close()
	for _, arg := range c.paths {
		buffer := make([]byte, unix.PathMax)
		size, _ := memory.ReadAt(buffer, int64(n.args[arg])) // short, at the end of a mapping
		name, _, whole := bytes.Cut(buffer[:size], []byte{0})
		if !whole {
			continue
		}
		path := string(name)
		if !filepath.IsAbs(path) {
			link := "cwd"
			if c.at && int32(n.args[arg-1]) != unix.AT_FDCWD {
				link = fmt.Sprintf("fd/%d", int32(n.args[arg-1]))
			}
			dir, err := os.Readlink(fmt.Sprintf("/proc/%d/%s", n.thread, link))
			if err != nil {
				continue
			}
			path = dir + "/" + path // not cleaned, since ".." may follow a link
		}
		before(access{path: path, follow: c.follows, moved: c.moves})
	}
}
