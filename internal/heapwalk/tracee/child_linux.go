//go:build amd64 || arm64

package tracee

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// End returns a function that blocks until the process has ended. Unlike wait,
// it does not take a pause for the end. It must be called once.
func (p Process) End() (await func(), err error) {
	fd, err := unix.PidfdOpen(int(p), 0)
	if err != nil {
		return nil, fmt.Errorf("watching it needs Linux 5.3 or later (pidfd_open: %w); start it yourself, and use --pid", err)
	}
	return func() {
		defer unix.Close(fd)
		for {
			if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, -1); !errors.Is(err, unix.EINTR) {
				return
			}
		}
	}, nil
}

// Resident returns the bytes that the process has in memory.
func (p Process) Resident() (bytes uint64, running bool) {
	text, _ := os.ReadFile(p.path("statm"))
	var mapped, resident uint64
	_, _ = fmt.Sscan(string(text), &mapped, &resident) // both stay 0 once it has ended
	return resident * uint64(os.Getpagesize()), mapped > 0
}
