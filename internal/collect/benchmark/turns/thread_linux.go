//go:build go1.24

package turns

import (
	"os"
	"runtime"
	"syscall"
	"time"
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

// A scheduler asks the kernel how long the process was kept from running.
type scheduler struct {
	threads int        // as the runtime counted them when files were opened
	files   []*os.File // each thread's schedstat

	// The state at the mark.
	thread      int
	sleeps      int64
	cpu, queued time.Duration
}

// findThreads takes in any new threads. It is the only method that allocates.
func (s *scheduler) findThreads() {
	threads, _ := runtime.ThreadCreateProfile(nil)
	if threads == s.threads {
		return
	}
	for _, file := range s.files {
		_ = file.Close()
	}
	s.threads, s.files = threads, nil
	tasks, _ := os.ReadDir("/proc/self/task") // without them, less waiting is found
	for _, task := range tasks {
		if file, err := os.Open("/proc/self/task/" + task.Name() + "/schedstat"); err == nil {
			s.files = append(s.files, file)
		}
	}
}

func (s *scheduler) mark() {
	s.thread, s.queued, s.sleeps, s.cpu = syscall.Gettid(), s.timeQueued(), sleeps(), cpuTime()
}

// waited returns how much of the wall time since the mark was spent with no
// thread running, though one was ready to.
func (s *scheduler) waited(wall time.Duration) time.Duration {
	used := cpuTime() - s.cpu
	if used <= 0 || len(s.files) == 0 { // a sandbox that imitates Linux has no schedstat, and a coarse clock
		return 0
	}
	stalled := max(0, wall-used)
	// A thread that never slept was ready all along, even if a hypervisor hid that from the kernel.
	if stalled == 0 || syscall.Gettid() == s.thread && sleeps() == s.sleeps {
		return stalled
	}
	// The benchmark may have slept or done I/O, which is its own time.
	return max(0, min(stalled, s.timeQueued()-s.queued))
}

// timeQueued sums the time that the threads have spent waiting for a processor.
func (s *scheduler) timeQueued() (total time.Duration) {
	var text [96]byte
	for _, file := range s.files {
		size, _ := file.ReadAt(text[:], 0)
		field, queued := 0, time.Duration(0)
		for _, c := range text[:size] { // time running, time queued, slices
			if c == ' ' {
				field++
			} else if field == 1 {
				queued = 10*queued + time.Duration(c-'0')
			}
		}
		total += queued
	}
	return total
}

// sleeps returns how often the calling thread has gone to sleep.
func sleeps() int64 {
	const rusageThread = 1
	var usage syscall.Rusage
	_ = syscall.Getrusage(rusageThread, &usage)
	return int64(usage.Nvcsw) //nolint:unconvert // it has 32 bits on some processors
}

func cpuTime() time.Duration {
	const processClock = 2 // CLOCK_PROCESS_CPUTIME_ID
	var now syscall.Timespec
	_, _, _ = syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, processClock, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}
