package load

import (
	"net"
	"time"

	"golang.org/x/sys/windows"
)

const (
	errRefused = windows.WSAECONNREFUSED
	errReset   = windows.WSAECONNRESET
)

func ownCPU() time.Duration {
	var created, exited, kernel, user windows.Filetime
	_ = windows.GetProcessTimes(windows.CurrentProcess(), &created, &exited, &kernel, &user) // all zero if it fails
	ticks := func(t windows.Filetime) time.Duration {
		return time.Duration(t.HighDateTime)<<32 | time.Duration(t.LowDateTime)
	}
	return (ticks(kernel) + ticks(user)) * 100
}

// spoken cannot tell here; a closed connection shows when it is next used.
func spoken(*net.TCPConn) bool { return false }

// An exchanger saves nothing here, and leaves the request to an ordinary write.
type exchanger struct{}

func (*exchanger) send(*net.TCPConn, []byte) int { return 0 }

func (*exchanger) receive(conn net.Conn, p []byte) (int, error) { return conn.Read(p) }
