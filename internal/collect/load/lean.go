package load

import (
	"bufio"
	"io"
	"math"
	"net/http"
	"net/http/httputil"
	"time"
)

// A leanClient speaks HTTP/1.1 on connections of its own. It writes requests
// that were encoded beforehand and never copies a body, so in the usual case it
// allocates nothing and needs no other goroutine.
type leanClient struct {
	*test
	conns  []*connection // one for each origin
	header header
}

const bufferSize = 16 << 10

func (c *leanClient) exchange(m *message, deadline time.Time, r *Response) (string, error) {
	conn := c.connectionFor(m)
	for {
		reused := conn.usable(r.Sent)
		if !reused {
			if err := conn.open(c.ctx, m, c.TLS, deadline); err != nil {
				return "", err
			}
		}
		conn.socket.deadline, conn.lastSent = deadline, r.Sent
		socket := conn.socket.countedConn
		before := socket.written.Load()
		err := conn.write(m.wire, reused)
		if err == nil {
			_, err = conn.reader.Peek(1)
		}
		if err == nil {
			if reused {
				c.noteKept()
			}
			break
		}
		conn.close()
		if !reused || !c.mayResend(m, err, socket, before) {
			return "", err
		}
		r.Retried = true
	}
	err := c.header.read(conn.reader)
	drained := false // the body ended with the connection
	if err == nil {
		if r.Status = c.header.status; hasBody(m, r.Status) {
			drained = !c.header.chunked && c.header.length < 0
			err = c.skipBody(conn.reader, r)
		}
	}
	if err != nil || c.NoKeepAlive || c.header.closes || drained || r.Status == http.StatusSwitchingProtocols {
		conn.close()
	}
	return c.header.location, err
}

func (c *leanClient) connectionFor(m *message) *connection {
	for _, conn := range c.conns {
		if conn.origin == m.origin {
			return conn
		}
	}
	c.conns = append(c.conns, &connection{origin: m.origin})
	return c.conns[len(c.conns)-1]
}

func hasBody(m *message, status int) bool {
	return m.Method != http.MethodHead && status >= http.StatusOK && status != http.StatusNoContent && status != http.StatusNotModified
}

func (c *leanClient) skipBody(reader *bufio.Reader, r *Response) error {
	if !c.header.chunked && c.header.length >= 0 {
		n, err := reader.Discard(int(min(c.header.length, math.MaxInt)))
		r.Bytes += int64(n)
		return err
	}
	if !c.header.chunked { // it ends with the connection
		n, err := reader.WriteTo(io.Discard)
		r.Bytes += n
		return err
	}
	n, err := io.Copy(io.Discard, httputil.NewChunkedReader(reader))
	for r.Bytes += n; err == nil; {
		var trailer []byte
		if trailer, err = c.header.line(reader); len(trailer) == 0 {
			break
		}
	}
	return err
}

func (c *leanClient) close() {
	for _, conn := range c.conns {
		conn.close()
	}
}
