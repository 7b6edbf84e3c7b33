package load

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// A standardClient uses net/http.
type standardClient struct {
	*test
	own map[string]*link // by origin: those that speak HTTP/1.1, or have yet to answer
}

func (p Plan) newTransport() *http.Transport {
	transport := &http.Transport{
		Proxy: http.ProxyURL(p.Proxy), TLSClientConfig: p.TLS.Clone(), Protocols: new(http.Protocols),
		DialContext: dialCounted, MaxResponseHeaderBytes: maxHeader, DisableKeepAlives: p.NoKeepAlive,
		DisableCompression: true, // the messages ask for it, and bodies are not decoded
	}
	if m, _ := p.prepare(p.Requests[0]); m.template.Host != "" {
		transport.TLSClientConfig = tlsConfig(p.TLS, m)
	}
	transport.Protocols.SetHTTP1(!p.PlainHTTP2)
	transport.Protocols.SetHTTP2(p.HTTP2 || p.PlainHTTP2)
	transport.Protocols.SetUnencryptedHTTP2(p.PlainHTTP2)
	return transport
}

func (c *standardClient) exchange(m *message, deadline time.Time, r *Response) (string, error) {
	ctx := c.ctx
	if !deadline.IsZero() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline)
		defer cancel()
	}
	watch := &stopwatch{now: c.now}
	if c.Each != nil {
		ctx = httptrace.WithClientTrace(ctx, watch.trace())
		defer watch.addTo(r)
	}
	// Each attempt meets a connection that was closing. More in a row is a server that takes nothing.
	const attempts = 5
	for attempt := 1; ; attempt++ {
		location, untaken, err := c.attempt(ctx, m, watch, r)
		if !untaken || attempt == attempts {
			return location, err
		}
		r.Retried = true
	}
}

// attempt sends a request once. If it fails, untaken says that the server never had it.
func (c *standardClient) attempt(ctx context.Context, m *message, watch *stopwatch, r *Response) (location string, untaken bool, err error) {
	watch.mark(&watch.asked)
	if l := c.shared.take(m.origin); l != nil {
		defer c.shared.release(l)
		watch.connect(true)
		resp, err := c.roundTrip(ctx, l, m, r)
		return redirection(resp), resp == nil && missedGoAway(err), err
	}

	l := c.own[m.origin]
	if delete(c.own, m.origin); l == nil || l.Err() != nil {
		if l, err = c.dial(ctx, m); err != nil {
			return "", false, err
		}
	}
	watch.connect(l.answered)
	before := l.conn.written.Load()
	resp, err := c.roundTrip(ctx, l, m, r)
	if resp == nil {
		l.close()
		return "", missedGoAway(err) || l.answered && c.mayResend(m, err, l.conn, before), err
	}
	if l.answered {
		c.noteKept()
	}
	switch l.answered = true; {
	case err != nil || resp.Close || c.NoKeepAlive || r.Status == http.StatusSwitchingProtocols:
		l.close()
	case resp.ProtoMajor == 2:
		c.shared.add(l)
	default:
		c.own[m.origin] = l
	}
	return redirection(resp), false, err
}

// roundTrip returns a response, whose body has been read, if there was a header.
func (c *standardClient) roundTrip(ctx context.Context, l *link, m *message, r *Response) (*http.Response, error) {
	resp, err := l.RoundTrip(m.withBody().WithContext(ctx))
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if r.Status = min(resp.StatusCode, 999); resp.ProtoMajor == 2 {
		c.sawHTTP2.Store(true)
	}
	if r.Status == http.StatusSwitchingProtocols { // the body is the connection, and has no deadline
		return resp, nil
	}
	n, err := io.Copy(io.Discard, resp.Body)
	r.Bytes += n
	return resp, err
}

func redirection(resp *http.Response) string {
	if resp == nil || !isRedirect(resp.StatusCode) {
		return ""
	}
	return resp.Header.Get("Location")
}

func (c *standardClient) close() {
	for _, l := range c.own {
		l.close()
	}
}

// A stopwatch notes when each phase of an exchange ended. The transport calls
// it from several goroutines.
type stopwatch struct {
	now                                                      func() time.Duration
	asked, resolving, resolved, connected, written, answered atomic.Int64
	reused                                                   bool
}

func (s *stopwatch) mark(at *atomic.Int64) { at.Store(int64(s.now())) }

func (s *stopwatch) connect(reused bool) {
	s.mark(&s.connected)
	s.reused = reused
}

func (s *stopwatch) trace() *httptrace.ClientTrace {
	return &httptrace.ClientTrace{
		DNSStart:             func(httptrace.DNSStartInfo) { s.mark(&s.resolving) },
		DNSDone:              func(httptrace.DNSDoneInfo) { s.mark(&s.resolved) },
		WroteRequest:         func(httptrace.WroteRequestInfo) { s.mark(&s.written) },
		GotFirstResponseByte: func() { s.mark(&s.answered) },
	}
}

func (s *stopwatch) addTo(r *Response) {
	between := func(from, to *atomic.Int64) time.Duration {
		if from.Load() == 0 {
			return 0
		}
		return time.Duration(max(to.Load()-from.Load(), 0))
	}
	if !s.reused {
		r.Dial += between(&s.asked, &s.connected)
		r.DNS += between(&s.resolving, &s.resolved)
	}
	r.Write += between(&s.connected, &s.written)
	r.Wait += between(&s.written, &s.answered)
	r.Read += s.now() - time.Duration(s.answered.Load())
}
