//go:build amd64 || arm64

package perfevent

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	// stackCopy is how much of the top of the stack comes with each sample. It
	// holds the frames of the assembly routines that use the frame pointer for data.
	stackCopy = 2048

	// ringBytes is the buffer of each core, which holds 0.4 s of samples. It is
	// half of what a user may lock by default, so two whets can run at once.
	ringBytes = 256 << 10

	// drainEvery is short so that a child's executable is opened before it is deleted.
	drainEvery = 50 * time.Millisecond
)

// A Sampler delivers samples, from a goroutine of its own, until it is stopped.
//
// The kernel lets new threads inherit an event only if it is tied to one core. So
// there is an event for each first thread and each core, and a ring for each core.
type Sampler struct {
	cores    []int
	events   []int // descriptors
	rings    map[int]*ring
	userOnly bool
	tracker  *tracker

	stop, done chan struct{}
}

// Attach samples a running process and its descendants, present and future.
func Attach(pid int, deliver func(Sample)) (*Sampler, error) {
	return begin(deliver, func(s *Sampler) error { return s.attachTree(pid, false) })
}

// Descendants samples the programs that a running process starts, and not the
// process itself.
func Descendants(pid int, deliver func(Sample)) (*Sampler, error) {
	return begin(deliver, func(s *Sampler) error { return s.attachTree(pid, true) })
}

// Launch samples the process that start starts, from its first instruction, and
// its descendants. It does not call start unless it can sample.
func Launch(start func() error, deliver func(Sample)) (*Sampler, error) {
	return begin(deliver, func(s *Sampler) error {
		// The child inherits the events of the thread that forks it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		if err := s.attachThread(unix.Gettid(), true); err != nil {
			return explain(err, 0)
		}
		return start()
	})
}

func begin(deliver func(Sample), attach func(*Sampler) error) (*Sampler, error) {
	cores, err := onlineCores()
	if err != nil {
		return nil, err
	}
	s := &Sampler{cores: cores, rings: map[int]*ring{}, tracker: newTracker(deliver), stop: make(chan struct{}), done: make(chan struct{})}
	if err := attach(s); err != nil {
		s.close()
		return nil, err
	}
	go s.drain()
	return s, nil
}

// attachTree attaches to each thread of a process and of its descendants. With
// afterExec, the process's own events stay off, and come on in a child at its exec.
func (s *Sampler) attachTree(pid int, afterExec bool) error {
	// A thread may start another before it has events to hand down, so look again
	// until there is none new. One that got events both ways is counted once.
	const mostLooks = 8
	attached := map[int]bool{}
	for look, found := 0, true; found && look < mostLooks; look++ {
		found = false
		for _, tid := range threadsOf(pid) {
			if attached[tid] {
				continue
			}
			attached[tid], found = true, true
			if err := s.attachThread(tid, afterExec); err != nil && !errors.Is(err, unix.ESRCH) {
				return explain(err, pid)
			}
		}
	}
	// From here on the kernel reports each new mapping.
	if err := s.tracker.adopt(pid); err != nil {
		return explain(err, pid)
	}
	for _, child := range childrenOf(pid) {
		_ = s.attachTree(child, false) // it may have ended, or become another user's
	}
	return nil
}

func (s *Sampler) attachThread(tid int, afterExec bool) error {
	for _, core := range s.cores {
		fd, err := s.open(tid, core, afterExec)
		if err != nil {
			return err
		}
		s.events = append(s.events, fd)
		if r := s.rings[core]; r != nil {
			err = unix.IoctlSetInt(fd, unix.PERF_EVENT_IOC_SET_OUTPUT, r.fd)
		} else if r, err = mapRing(fd); err == nil {
			s.rings[core] = r
		}
		if err != nil {
			return err
		}
		var id uint64
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), unix.PERF_EVENT_IOC_ID, uintptr(unsafe.Pointer(&id))); errno != 0 {
			return errno
		}
		s.tracker.opened(id, tid)
	}
	return nil
}

func (s *Sampler) open(tid, core int, afterExec bool) (int, error) {
	attr := unix.PerfEventAttr{
		Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Size: uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
		Sample: uint64(Period), Sample_type: sampleFields, Sample_regs_user: registers(), Sample_stack_user: stackCopy,
		Clockid: unix.CLOCK_MONOTONIC,
		Bits: unix.PerfBitInherit | unix.PerfBitExcludeHv | unix.PerfBitExcludeCallchainKernel | unix.PerfBitUseClockID |
			unix.PerfBitMmap | unix.PerfBitMmap2 | unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitTask | unix.PerfBitSampleIDAll,
	}
	if afterExec {
		attr.Bits |= unix.PerfBitDisabled | unix.PerfBitEnableOnExec
	}
	if s.userOnly {
		attr.Bits |= unix.PerfBitExcludeKernel
	}
	fd, err := unix.PerfEventOpen(&attr, tid, core, -1, unix.PERF_FLAG_FD_CLOEXEC)
	// The usual setting lets a user sample their own code, but not the kernel's work for it.
	if errors.Is(err, os.ErrPermission) && !s.userOnly && len(s.events) == 0 {
		s.userOnly = true
		return s.open(tid, core, afterExec)
	}
	return fd, err
}

func (s *Sampler) drain() {
	defer close(s.done)
	ticker := time.NewTicker(drainEvery)
	defer ticker.Stop()
	for last := false; !last; {
		select {
		case <-ticker.C:
		case <-s.stop:
			last = true
		}
		for _, r := range s.rings {
			r.read(s.tracker.receive)
		}
		s.tracker.endRound(last)
	}
}

// Stop delivers the last samples and lets the processes be.
func (s *Sampler) Stop() Result {
	close(s.stop)
	<-s.done
	s.close()
	return Result{Lost: s.tracker.lost, UserOnly: s.userOnly}
}

func (s *Sampler) close() {
	for _, r := range s.rings {
		_ = unix.Munmap(r.mapped)
	}
	for _, fd := range s.events {
		_ = unix.Close(fd)
	}
	s.tracker.files.close()
}

// explain says what would let whet sample a process, or with pid 0, a child of its own.
func explain(err error, pid int) error {
	setting, unreadable := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	paranoid, _ := strconv.Atoi(strings.TrimSpace(string(setting)))
	d := denial{paranoid: paranoid, supported: unreadable == nil, pid: pid}
	var stat unix.Stat_t
	if pid != 0 && unix.Stat(procPath(pid, "mem"), &stat) == nil {
		// The file is root's if the process has changed its user or hides itself from debuggers.
		d.foreign = int(stat.Uid) != os.Geteuid()
	}
	return d.explain(err)
}

// A denial is what is known of why the kernel refused.
type denial struct {
	supported bool // the kernel has perf events
	paranoid  int  // kernel.perf_event_paranoid
	pid       int
	foreign   bool // the process is not this user's
}

func (d denial) explain(err error) error {
	switch {
	case errors.Is(err, errRing):
		return fmt.Errorf("%w; raise the limit with \"sudo sysctl kernel.perf_event_mlock_kb=2048\"", err)
	case errors.Is(err, unix.EMFILE):
		return errors.New("sampling needs a file descriptor for each thread on each core, and there are too few; raise the limit with \"ulimit -n\"")
	case !d.supported || errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.ENODEV):
		return errors.New("this kernel or sandbox has no perf events; give \"whet run\" the main package, or the URL of the program's net/http/pprof")
	case !errors.Is(err, os.ErrPermission):
		return fmt.Errorf("cannot sample: %w", err)
	case d.foreign:
		return fmt.Errorf("process %d is another user's; run whet as that user or with sudo, or give it CAP_PERFMON and CAP_SYS_PTRACE", d.pid)
	case d.paranoid > 2:
		return fmt.Errorf("kernel.perf_event_paranoid is %d, which forbids sampling; allow it with \"sudo sysctl kernel.perf_event_paranoid=1\", or run whet with sudo", d.paranoid)
	}
	return fmt.Errorf("sampling was refused (%w), probably by a container's seccomp profile; start the container with --cap-add PERFMON --cap-add SYS_PTRACE, or run whet on its host", err)
}
