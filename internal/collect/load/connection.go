package load

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/whet/whet/internal/endpoint"
)

// A connection is a worker's way to one origin. It may be closed and reopened.
type connection struct {
	origin   string
	socket   *socket  // nil while closed
	stream   net.Conn // the socket, or TLS over it
	reader   *bufio.Reader
	lastSent time.Duration
	release  func() bool
}

func (c *connection) open(ctx context.Context, m *message, config *tls.Config, deadline time.Time) error {
	conn, err := (&net.Dialer{Deadline: deadline}).DialContext(ctx, "tcp", endpoint.Address(m.URL))
	if err != nil {
		return err
	}
	_ = conn.SetDeadline(deadline) // fails only once closed, as will the next call
	c.socket = &socket{countedConn: &countedConn{Conn: conn}, deadline: deadline}
	c.stream, c.release = c.socket, context.AfterFunc(ctx, func() { conn.Close() })
	if m.URL.Scheme == "https" {
		c.stream = tls.Client(c.socket, tlsConfig(config, m))
	}
	if c.reader == nil {
		c.reader = bufio.NewReaderSize(nil, bufferSize)
	}
	c.reader.Reset(c.stream)
	return nil
}

// tlsConfig asks for the certificate of the Host header, if one was given.
func tlsConfig(base *tls.Config, m *message) *tls.Config {
	config := cmp.Or(base.Clone(), &tls.Config{})
	config.ServerName = (&url.URL{Host: cmp.Or(m.template.Host, m.URL.Host)}).Hostname()
	return config
}

// usable reports whether the connection is open. It closes one that the server
// gave up while it lay idle.
func (c *connection) usable(now time.Duration) bool {
	const idle = 10 * time.Millisecond
	if c.socket != nil && (c.reader.Buffered() > 0 || now-c.lastSent > idle && spoken(c.socket.tcp())) {
		c.close()
	}
	return c.socket != nil
}

// write sends a request. A new connection is written in the ordinary way, in
// case the server has spoken first.
func (c *connection) write(request []byte, reused bool) (err error) {
	if reused && c.stream == net.Conn(c.socket) {
		n := c.socket.send(c.socket.tcp(), request)
		c.socket.written.Add(int64(n))
		request = request[n:]
	}
	if len(request) > 0 {
		_, err = c.stream.Write(request)
	}
	return err
}

func (c *connection) close() {
	if c.socket != nil {
		c.release()
		c.stream.Close()
		c.socket = nil
	}
}

// A socket has a deadline that only moves forwards, and is cheap to move: the
// runtime's timer stays at an earlier one until that passes.
type socket struct {
	*countedConn
	exchanger
	deadline time.Time
}

func (s *socket) Read(p []byte) (int, error) {
	n, err := s.receive(s.Conn, p)
	if err != nil && s.extend(err) {
		return s.Read(p)
	}
	return n, err
}

func (s *socket) Write(p []byte) (int, error) {
	n, err := s.countedConn.Write(p)
	if err != nil && s.extend(err) {
		more, err := s.Write(p[n:])
		return n + more, err
	}
	return n, err
}

func (s *socket) extend(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) && time.Now().Before(s.deadline) && s.SetDeadline(s.deadline) == nil
}
