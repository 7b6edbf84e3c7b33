//go:build !linux

package load

import "net"

func acknowledgedBytes(*net.TCPConn) int64 { return 0 }
