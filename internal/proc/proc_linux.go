package proc

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func attributes(c Command) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: !c.Foreground, Pdeathsig: syscall.SIGKILL}
}

// tieGroup has the kernel kill a process group when whet dies, even by SIGKILL.
// Pdeathsig reaches only the leader, and would leave a compiler or a test running.
//
// An end of a pipe can ask for a signal to be sent when the other end closes.
// Whet holds both and they close in no known order, so each asks.
func tieGroup(leader int) (untie func()) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return func() {}
	}
	for _, end := range ends {
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETOWN, -leader) // it may have ended already
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
	return func() { _, _ = unix.Close(ends[0]), unix.Close(ends[1]) }
}

// AdoptOrphans makes this process the parent of any descendant that loses its
// own. The function that it returns kills all children, so call it last.
func AdoptOrphans() (killAll func()) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, groups are still killed
	// A shell that replaces itself with whet leaves it children that are not
	// whet's to end, such as a process substitution.
	spared := children()
	return func() {
		// Each death can hand over more orphans.
		for found := true; found; {
			found = false
			for pid := range children() {
				if !spared[pid] && syscall.Kill(pid, syscall.SIGKILL) == nil {
					_, _ = syscall.Wait4(pid, nil, 0, nil)
					found = true
				}
				spared[pid] = true
			}
		}
	}
}

// pauseAdoption lets orphans pass to the system for a while.
func pauseAdoption() (resume func()) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
	return func() { _ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }
}

func children() map[int]bool {
	pids := map[int]bool{}
	lists, _ := filepath.Glob("/proc/self/task/*/children")
	for _, list := range lists {
		data, _ := os.ReadFile(list) // a thread may have ended
		for field := range strings.FieldsSeq(string(data)) {
			if pid, err := strconv.Atoi(field); err == nil {
				pids[pid] = true
			}
		}
	}
	return pids
}
