//go:build unix

package load

import (
	"errors"
	"io"
	"net"
	"os"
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

	read     func(fd uintptr) bool
	answer   []byte
	received int
	err      error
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
			n, _ := writeNow(fd, e.request)
			e.sent = max(n, 0)
			return e.sent < len(e.request)
		}
		e.read = func(fd uintptr) (done bool) {
			e.received, e.err = readNow(fd, e.answer)
			return !errors.Is(e.err, syscall.EAGAIN)
		}
	}
	e.request, e.sent = request, 0
	_ = e.raw.Read(e.step)
	return e.sent
}

// receive is like conn.Read.
func (e *exchanger) receive(conn net.Conn, p []byte) (int, error) {
	if e.raw == nil || len(p) == 0 {
		return conn.Read(p)
	}
	e.answer = p
	switch err := e.raw.Read(e.read); {
	case err != nil:
		return 0, err
	case errors.Is(e.err, syscall.EINTR):
		return conn.Read(p)
	case e.err != nil:
		return 0, os.NewSyscallError("read", e.err)
	case e.received == 0:
		return 0, io.EOF
	}
	return e.received, nil
}
