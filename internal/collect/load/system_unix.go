//go:build unix

package load

import (
	"errors"
	"net"
	"syscall"
	"time"
)

const (
	errRefused = syscall.ECONNREFUSED
	errReset   = syscall.ECONNRESET
)

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail with these arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// spoken reports whether an idle connection has anything to read, which can only
// be the server's goodbye.
func spoken(conn *net.TCPConn) (yes bool) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			var b [1]byte
			_, _, err := syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK)
			yes = !errors.Is(err, syscall.EAGAIN)
		})
	}
	return yes
}
