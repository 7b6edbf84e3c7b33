package load

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
)

// A request that a kept connection never answers has one of two stories. The
// server may have closed the connection as idle just as the request set out,
// which is nobody's failure, and the request is sent again. Or it took the
// request and dropped it, as Go's server does when a handler panics, and that is
// an error. TCP tells them apart: only in the second is the request acknowledged.

// A countedConn knows how much of what was written to it the other end has had.
type countedConn struct {
	net.Conn // a TCP connection, whose own ways of writing would not be counted
	written  atomic.Int64

	closing      sync.Once
	acknowledged int64 // set on closing; 0 if the system does not say
}

// Write counts the bytes first. On a busy machine, the answer can be read and the
// next request begun before net/http's writer has come back from the call.
func (c *countedConn) Write(p []byte) (int, error) {
	c.written.Add(int64(len(p)))
	n, err := c.Conn.Write(p)
	c.written.Add(int64(n - len(p)))
	return n, err
}

func (c *countedConn) Close() error {
	c.closing.Do(func() { c.acknowledged = acknowledgedBytes(c.tcp()) })
	return c.Conn.Close()
}

func (c *countedConn) tcp() *net.TCPConn { return c.Conn.(*net.TCPConn) }

// mayResend reports whether the server never took a request that failed with err
// on a kept connection. That is now closed, and had carried so many bytes before.
func (t *test) mayResend(m *message, err error, conn *countedConn, before int64) bool {
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded) || t.ctx.Err() != nil {
		return false
	}
	// A reset comes both from a server that closes with the request unread and
	// from one that aborts it. It is excused only in a server that has closed
	// every connection after one answer, without saying that it would.
	if errors.Is(err, errReset) || conn.acknowledged == 0 {
		return m.repeatable() && !t.keepsConnections.Load()
	}
	const opening = 1 // TCP counts the opening of a connection as a byte
	return conn.acknowledged <= opening+before
}

// noteKept records that a connection has given a second answer.
func (t *test) noteKept() {
	if !t.keepsConnections.Load() { // a store each time would make the cores contend
		t.keepsConnections.Store(true)
	}
}
