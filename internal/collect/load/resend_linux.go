package load

import (
	"net"

	"golang.org/x/sys/unix"
)

func acknowledgedBytes(conn *net.TCPConn) (n int64) {
	if raw, err := conn.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // it fails only once closed
			if info, err := unix.GetsockoptTCPInfo(int(fd), unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
				n = int64(info.Bytes_acked)
			}
		})
	}
	return n
}
