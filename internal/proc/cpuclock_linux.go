package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// CPUSoFar returns the CPU time of a running process, or 0 if it is not known.
func CPUSoFar(pid int) time.Duration {
	const schedulerClock = 2 // with the pid as clock_getcpuclockid(3) encodes it
	var t unix.Timespec
	if unix.ClockGettime(int32(^pid<<3|schedulerClock), &t) != nil {
		return 0
	}
	return time.Duration(t.Nano())
}
