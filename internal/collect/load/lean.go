package load

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"net/http/httputil"
	"os"
	"time"

	"github.com/valyala/fasthttp"
)

// A leanClient speaks HTTP/1.1 on connections of its own. It writes requests
// that were encoded beforehand and never copies a body, so in the usual case it
// allocates nothing and needs no other goroutine.
type leanClient struct {
	*test
	conns  []*connection // one for each origin
	header fasthttp.ResponseHeader
}

// A response's header must fit in the read buffer, which grows once if need be.
const (
	bufferSize = 16 << 10
	maxHeader  = 1 << 20
)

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
		err := conn.write(m.wire, reused)
		if err == nil {
			_, err = conn.reader.Peek(1)
		}
		if err == nil {
			break
		}
		conn.close()
		// A server may close a kept connection just as a request sets out.
		if !reused || !m.repeatable() || errors.Is(err, os.ErrDeadlineExceeded) {
			return "", err
		}
		r.Retried = true
	}
	err := c.readHeader(conn)
	if err == nil {
		r.Status = c.header.StatusCode()
		err = c.skipBody(conn.reader, m, r)
	}
	if err != nil && conn.socket.err != nil {
		err = conn.socket.err // which the parser does not always pass on
	}
	if err != nil || c.NoKeepAlive || c.header.ConnectionClose() || r.Status == http.StatusSwitchingProtocols {
		conn.close()
	}
	if err != nil || !isRedirect(r.Status) {
		return "", err
	}
	return string(c.header.Peek("Location")), nil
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

func (c *leanClient) readHeader(conn *connection) error {
	for {
		err := c.header.Read(conn.reader)
		if err != nil {
			if _, full := errors.AsType[*fasthttp.ErrSmallBuffer](err); !full {
				// The parser's own message quotes the response, cookies and all.
				return errors.New("the answer is not HTTP/1.1; try https:// or --h2c")
			}
			if conn.reader.Size() == maxHeader {
				return errors.New("the response's header is over 1 MiB")
			}
			conn.reader = bufio.NewReaderSize(conn.reader, maxHeader)
			continue
		}
		if status := c.header.StatusCode(); status >= http.StatusOK || status == http.StatusSwitchingProtocols {
			return nil
		}
	}
}

func (c *leanClient) skipBody(reader *bufio.Reader, m *message, r *Response) error {
	const chunked = -1
	if m.Method == http.MethodHead || r.Status < http.StatusOK || r.Status == http.StatusNoContent || r.Status == http.StatusNotModified {
		return nil
	}
	length := c.header.ContentLength()
	if length >= 0 {
		n, err := reader.Discard(length)
		r.Bytes += int64(n)
		return err
	}
	if length != chunked { // it ends with the connection
		n, err := reader.WriteTo(io.Discard)
		r.Bytes += n
		return err
	}
	n, err := io.Copy(io.Discard, httputil.NewChunkedReader(reader))
	for r.Bytes += n; err == nil; {
		var trailer []byte
		if trailer, err = reader.ReadSlice('\n'); len(trailer) <= len("\r\n") {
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
