package load

import (
	"context"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// A standardClient uses net/http, with one transport for all workers.
type standardClient struct{ *test }

func (p Plan) newTransport() *http.Transport {
	transport := &http.Transport{
		Proxy: http.ProxyURL(p.Proxy), TLSClientConfig: p.TLS.Clone(), Protocols: new(http.Protocols),
		MaxIdleConnsPerHost: p.Workers, MaxResponseHeaderBytes: maxHeader, DisableKeepAlives: p.NoKeepAlive,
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
	if c.Each != nil {
		watch := &stopwatch{now: c.now}
		ctx = httptrace.WithClientTrace(ctx, watch.trace())
		defer watch.addTo(r)
	}
	resp, err := c.transport.RoundTrip(m.withBody().WithContext(ctx))
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if r.Status = min(resp.StatusCode, 999); resp.ProtoMajor == 2 {
		c.sawHTTP2.Store(true)
	}
	if r.Status == http.StatusSwitchingProtocols { // the body is the connection, and has no deadline
		return "", nil
	}
	n, err := io.Copy(io.Discard, resp.Body)
	if r.Bytes += n; err != nil || !isRedirect(r.Status) {
		return "", err
	}
	return resp.Header.Get("Location"), nil
}

func (*standardClient) close() {}

// A stopwatch notes when each phase of an exchange ended. The transport calls
// it from several goroutines.
type stopwatch struct {
	now                                                      func() time.Duration
	asked, resolving, resolved, connected, written, answered atomic.Int64
	reused                                                   atomic.Bool
}

func (s *stopwatch) trace() *httptrace.ClientTrace {
	mark := func(at *atomic.Int64) { at.Store(int64(s.now())) }
	return &httptrace.ClientTrace{
		GetConn:              func(string) { mark(&s.asked) },
		DNSStart:             func(httptrace.DNSStartInfo) { mark(&s.resolving) },
		DNSDone:              func(httptrace.DNSDoneInfo) { mark(&s.resolved) },
		GotConn:              func(info httptrace.GotConnInfo) { mark(&s.connected); s.reused.Store(info.Reused) },
		WroteRequest:         func(httptrace.WroteRequestInfo) { mark(&s.written) },
		GotFirstResponseByte: func() { mark(&s.answered) },
	}
}

func (s *stopwatch) addTo(r *Response) {
	between := func(from, to *atomic.Int64) time.Duration {
		if from.Load() == 0 {
			return 0
		}
		return time.Duration(max(to.Load()-from.Load(), 0))
	}
	if !s.reused.Load() {
		r.Dial += between(&s.asked, &s.connected)
		r.DNS += between(&s.resolving, &s.resolved)
	}
	r.Write += between(&s.connected, &s.written)
	r.Wait += between(&s.written, &s.answered)
	r.Read += s.now() - time.Duration(s.answered.Load())
}
