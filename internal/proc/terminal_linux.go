package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// WatchTerminal estimates how long a child spends blocked in reading or writing
// a terminal. The function that it returns ends the watch.
func WatchTerminal(pid int) (stop func() time.Duration) {
	const interval = 100 * time.Millisecond
	dir := fmt.Sprintf("/proc/%d", pid)
	if !isTerminal(dir, 0) && !isTerminal(dir, 1) {
		return func() time.Duration { return 0 }
	}
	result := make(chan time.Duration)
	go func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		var blocked time.Duration
		for last := time.Now(); ; last = time.Now() {
			select {
			case result <- blocked:
				return
			case <-ticker.C:
				threads, _ := filepath.Glob(dir + "/task/*/syscall")
				if slices.ContainsFunc(threads, func(file string) bool { return blockedOnTerminal(dir, file) }) {
					blocked += time.Since(last)
				}
			}
		}
	}()
	return func() time.Duration { return <-result }
}

// blockedOnTerminal reads a thread's system call, which is "running" unless it sleeps.
func blockedOnTerminal(dir, file string) bool {
	text, _ := os.ReadFile(file) // the thread may have ended
	var call, fd int
	_, err := fmt.Sscanf(string(text), "%d 0x%x", &call, &fd)
	return err == nil && (call == syscall.SYS_READ || call == syscall.SYS_WRITE) && isTerminal(dir, fd)
}

func isTerminal(dir string, fd int) bool {
	device, _ := os.Readlink(fmt.Sprintf("%s/fd/%d", dir, fd))
	return strings.HasPrefix(device, "/dev/pts/") || strings.HasPrefix(device, "/dev/tty")
}
