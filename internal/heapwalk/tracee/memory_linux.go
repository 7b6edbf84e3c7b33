//go:build amd64 || arm64

package tracee

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

func (p Process) path(name string) string { return fmt.Sprintf("/proc/%d/%s", p, name) }

// Executable opens the file that the process is running, even if that has since
// been deleted or is in a container.
func (p Process) Executable() (*os.File, error) {
	f, err := os.Open(p.path("exe"))
	return f, p.explain(err)
}

// Entry returns the address at which the executable's entry point was loaded.
func (p Process) Entry() (uint64, error) {
	const atEntry = 9
	vector, err := os.ReadFile(p.path("auxv"))
	if err != nil {
		return 0, p.explain(err)
	}
	for ; len(vector) >= 16; vector = vector[16:] {
		if binary.LittleEndian.Uint64(vector) == atEntry {
			return binary.LittleEndian.Uint64(vector[8:]), nil
		}
	}
	return 0, ErrGone
}

// explain turns the kernel's refusals into errors that say what to do.
func (p Process) explain(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ESRCH):
		return ErrGone
	case !errors.Is(err, fs.ErrPermission):
		return err
	}
	if tracer := statusField(p.path("status"), "TracerPid"); tracer != "" && tracer != "0" {
		return fmt.Errorf("process %s is already tracing it; detach that debugger first", tracer)
	}
	advice := "run whet as root or as the process's own user, and in a container add the capability SYS_PTRACE"
	if scope, err := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope"); err == nil && !strings.HasPrefix(string(scope), "0") {
		advice = "run whet as root or with the capability SYS_PTRACE, or allow it for your own processes with \"sysctl kernel.yama.ptrace_scope=0\""
	}
	return fmt.Errorf("no permission to read it; %s", advice)
}

// statusField returns a line's value from a file like /proc/PID/status, or "".
func statusField(file, key string) string {
	status, _ := os.ReadFile(file)
	_, rest, _ := strings.Cut(string(status), "\n"+key+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

const (
	maxRanges = 1024 // that the kernel takes in one call

	// maxBatch is the bytes in one call: few enough to share a large heap among the cores.
	maxBatch = 16 << 20
)

// Read fills each range.
func (p Process) Read(ranges ...Range) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	var next batch
	for _, r := range ranges {
		for len(r.Data) > 0 {
			n := min(len(r.Data), maxBatch-next.size)
			next.local = append(next.local, unix.Iovec{Base: &r.Data[0], Len: uint64(n)})
			next.remote = append(next.remote, unix.RemoteIovec{Base: uintptr(r.Address), Len: n})
			next.size += n
			r = Range{r.Address + uint64(n), r.Data[n:]}
			if full := next; full.size == maxBatch || len(full.local) == maxRanges {
				group.Go(func() error { return p.read(full) })
				next = batch{}
			}
		}
	}
	err := p.read(next)
	if other := group.Wait(); other != nil {
		return other
	}
	return err
}

type batch struct {
	local  []unix.Iovec
	remote []unix.RemoteIovec
	size   int
}

func (p Process) read(b batch) error {
	if b.size == 0 {
		return nil
	}
	n, err := unix.ProcessVMReadv(int(p), b.local, b.remote, 0)
	if errors.Is(err, unix.EFAULT) || err == nil && n < b.size {
		return fmt.Errorf("its memory at or after %#x is not mapped", b.remote[0].Base)
	}
	return p.explain(err)
}

// Allocate returns memory for copies. Its pages are already in place, so that a
// paused process does not wait while the kernel finds them.
func Allocate(size uint64) (data []byte, free func(), err error) {
	data, err = unix.Mmap(-1, 0, int(max(size, 1)), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
	if err != nil {
		return nil, nil, os.NewSyscallError("mmap", err)
	}
	// Both are only for speed, and older kernels lack them.
	_ = unix.Madvise(data, unix.MADV_HUGEPAGE)
	_ = unix.Madvise(data, unix.MADV_POPULATE_WRITE)
	return data, func() { _ = unix.Munmap(data) }, nil
}
