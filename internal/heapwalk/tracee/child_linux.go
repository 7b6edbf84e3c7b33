//go:build amd64 || arm64

package tracee

import (
	"errors"
	"fmt"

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
