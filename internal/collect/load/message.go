package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/whet/whet/internal/endpoint"
)

// A message is a request made ready to be sent many times.
type message struct {
	Request
	template *http.Request // without its body
	wire     []byte        // in HTTP/1.1; nil if the body is large
	origin   string
}

func (p Plan) prepare(r Request) (*message, error) {
	if _, _, err := endpoint.ParseHeader(r.Method + ":"); err != nil || strings.Contains(r.Method, ":") {
		return nil, errors.New("a method must be one word, such as GET or POST")
	}
	req := endpoint.NewRequest(r.Method, r.URL, r.Header)
	req.Close, req.ContentLength = p.NoKeepAlive, int64(len(r.Body))
	if req.Header.Get("Accept-Encoding") == "" && req.Header.Get("Range") == "" && r.Method != http.MethodHead && !p.NoCompression {
		req.Header.Set("Accept-Encoding", "gzip")
	}
	m := &message{Request: r, template: req, origin: r.URL.Scheme + "://" + endpoint.Address(r.URL)}
	if len(r.Body) > largeBody {
		return m, nil
	}
	var wire bytes.Buffer
	if err := m.withBody().Write(&wire); err != nil {
		return nil, fmt.Errorf("cannot make a request for %s: %s", endpoint.Name(r.URL), endpoint.Scrub(err.Error(), req))
	}
	m.wire = wire.Bytes()
	return m, nil
}

func (m *message) withBody() *http.Request {
	req := *m.template
	if len(m.Body) > 0 {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(m.Body)), nil }
		req.Body, _ = req.GetBody()
	}
	return &req
}

// repeatable reports whether the request may be sent again unasked.
func (m *message) repeatable() bool {
	return m.Method == http.MethodGet || m.Method == http.MethodHead || m.Method == http.MethodOptions
}

func isRedirect(status int) bool {
	return status >= http.StatusMovedPermanently && status <= http.StatusSeeOther ||
		status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect
}

// redirected returns the request that a redirect asks for, and whether it stays
// at the address that the user gave.
func (m *message) redirected(status int, location *url.URL) (next Request, stays bool) {
	next = m.Request
	next.URL = m.URL.ResolveReference(location)
	if next.URL.Host == m.template.Host { // the server calls itself by the Host header
		next.URL.Host = m.URL.Host
	}
	next.URL.User = m.URL.User
	if status <= http.StatusSeeOther && m.Method != http.MethodHead {
		next.Method, next.Body = http.MethodGet, nil
	}
	return next, endpoint.SameOrigin(next.URL, m.URL)
}
