package load

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"syscall"
	"time"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/latency"
)

// A client makes one exchange at a time, and reads each body to its end.
type client interface {
	// exchange sets r.Status once it has the header, and adds to r's other
	// figures. A zero deadline is none.
	exchange(m *message, deadline time.Time, r *Response) (location string, err error)
	close()
}

type worker struct {
	*test
	client   client
	response Response
}

func (t *test) newWorker() *worker {
	if t.transport != nil {
		return &worker{test: t, client: &standardClient{test: t, own: map[string]*link{}}}
	}
	return &worker{test: t, client: &leanClient{test: t}}
}

// lastCall ends the requests of a timed test that has no timeout.
const lastCall = 20 * time.Second

func (w *worker) send(t ticket, now time.Duration) {
	var deadline time.Time
	if w.Timeout > 0 {
		deadline = w.start.Add(now + w.Timeout)
	} else if w.Duration > 0 {
		deadline = w.start.Add(w.Duration + lastCall)
	}
	r := &w.response
	*r = Response{Sample: latency.Sample{Due: t.due, Ready: t.ready, Sent: now}}
	m := w.messages[t.n%int64(len(w.messages))]
	err := w.follow(m, deadline, r)
	r.Done = w.now()
	if err != nil {
		if w.ctx.Err() != nil {
			return
		}
		r.Error, r.Message = describe(err, r.Status != 0, m)
	}
	w.recorder.Add(&r.Sample)
	if w.Each != nil && err == nil {
		w.each.Lock()
		defer w.each.Unlock()
		w.Each(*r)
	}
}

var errRedirects = errors.New("more than 10 redirects")

// follow makes a request, and those that it is redirected to at the same origin.
func (w *worker) follow(m *message, deadline time.Time, r *Response) error {
	for range endpoint.MaxRedirects + 1 {
		r.Status = 0
		location, err := w.client.exchange(m, deadline, r)
		if err != nil || location == "" || w.NoRedirects {
			return err
		}
		to, err := url.Parse(location)
		if err != nil {
			return errors.New("a redirect has a malformed Location")
		}
		next, stays := m.redirected(r.Status, to)
		if !stays {
			w.elsewhere.Store(new(next.URL.Scheme + "://" + next.URL.Host))
			return nil
		}
		if m, err = w.prepare(next); err != nil {
			return err
		}
	}
	return errRedirects
}

// describe classifies an error, which came after the header if begun is set.
func describe(err error, begun bool, m *message) (latency.ErrorKind, string) {
	op, _ := errors.AsType[*net.OpError](err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	timedOut := errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, context.DeadlineExceeded)
	reset, refused := streamReset(err)
	kind := latency.Other
	switch {
	case refused:
		return latency.Refused, "the server refused the HTTP/2 stream"
	case reset:
		return latency.Reset, "the server reset the HTTP/2 stream"
	case errors.Is(err, errRefused):
		return latency.Refused, "nothing listens at " + endpoint.Address(m.URL) + ", or at the proxy if there is one"
	case errors.Is(err, errReset), errors.Is(err, syscall.EPIPE):
		return latency.Reset, "the server reset the connection"
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return latency.Closed, "the server closed the connection before it had answered in full"
	case unresolved:
		kind = latency.DNS
	case timedOut && begun:
		return latency.Endless, "the body had not ended by the timeout (-t)"
	case timedOut:
		return latency.Timeout, "no answer by the timeout (-t)"
	case unverified:
		return latency.TLS, err.Error() + "; " + endpoint.TLSRemedy
	case notTLS:
		return latency.TLS, "the server does not speak TLS; try http://"
	case op != nil && op.Op == "remote error":
		kind = latency.TLS
	case errors.Is(err, errRedirects):
		kind = latency.Redirects
	case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE), errors.Is(err, syscall.EADDRNOTAVAIL):
		kind = latency.Local
	}
	return kind, endpoint.Scrub(err.Error(), m.template)
}
