package proc

import (
	"encoding/binary"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// CountChildren counts what the processor does, in user mode, for the children
// that this goroutine starts before it calls stop. The counts are keyed by
// benchmark unit. Most virtual machines have none.
func CountChildren() (stop func() map[string]float64) {
	return countChildren(unix.PERF_TYPE_HARDWARE, map[string]uint64{
		"instructions/op":  unix.PERF_COUNT_HW_INSTRUCTIONS,
		"cycles/op":        unix.PERF_COUNT_HW_CPU_CYCLES,
		"branch-misses/op": unix.PERF_COUNT_HW_BRANCH_MISSES,
		"cache-misses/op":  unix.PERF_COUNT_HW_CACHE_MISSES,
	})
}

// countChildren opens disabled counters on this thread. A child inherits them,
// enables its copies when it calls exec, and adds them back when it exits.
func countChildren(kind uint32, events map[string]uint64) (stop func() map[string]float64) {
	runtime.LockOSThread()
	files := map[string]int{}
	for unit, event := range events {
		attr := unix.PerfEventAttr{
			Type: kind, Config: event, Size: uint32(unsafe.Sizeof(unix.PerfEventAttr{})),
			Read_format: unix.PERF_FORMAT_TOTAL_TIME_ENABLED | unix.PERF_FORMAT_TOTAL_TIME_RUNNING,
			Bits: unix.PerfBitDisabled | unix.PerfBitInherit | unix.PerfBitEnableOnExec |
				unix.PerfBitExcludeKernel | unix.PerfBitExcludeHv,
		}
		if fd, err := unix.PerfEventOpen(&attr, 0, -1, -1, unix.PERF_FLAG_FD_CLOEXEC); err == nil {
			files[unit] = fd
		}
	}
	return func() map[string]float64 {
		defer runtime.UnlockOSThread()
		counts := map[string]float64{}
		for unit, fd := range files {
			var data [24]byte
			word := func(i int) float64 { return float64(binary.NativeEndian.Uint64(data[8*i:])) }
			if n, _ := unix.Read(fd, data[:]); n == len(data) && word(2) > 0 {
				// The kernel shares counters when there are too few, so scale
				// by the time enabled over the time really counting.
				counts[unit] = word(0) * word(1) / word(2)
			}
			_ = unix.Close(fd)
		}
		return counts
	}
}

// PeakMemoryFloor returns the least peak memory that a child can be seen to
// have. Until it calls exec it shares whet's memory, and Linux counts that.
func PeakMemoryFloor() int64 {
	status, _ := os.ReadFile("/proc/self/status") // without it there is no known floor
	return number(string(status), "VmHWM") << 10
}
