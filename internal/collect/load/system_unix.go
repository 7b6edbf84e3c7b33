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

// An exchanger writes a request and waits for the answer to begin. Go would
// first try a read, and that system call, a third of all, would nearly always fail.
type exchanger struct {
	raw     syscall.RawConn
	step    func(fd uintptr) bool
	request []byte
	sent    int
}

// send returns how much of the request it wrote, which may be nothing. Errors
// are left for the write or the read that follows to meet.
func (e *exchanger) send(conn *net.TCPConn, request []byte) int {
	if e.raw == nil {
		e.raw, _ = conn.SyscallConn() // fails only for a nil conn
		e.step = func(fd uintptr) (done bool) {
			if e.sent > 0 {
				return true
			}
			n, _ := syscall.Write(int(fd), e.request)
			e.sent = max(n, 0)
			return e.sent < len(e.request)
		}
	}
	e.request, e.sent = request, 0
	_ = e.raw.Read(e.step)
	return e.sent
}
