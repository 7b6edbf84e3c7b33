// Package load sends HTTP requests and times the answers.
//
// Each worker has one request in flight. Without a schedule it sends the next
// when the last is answered, so a slow server is asked less. Under a schedule,
// requests fall due at a fixed rate whatever the server does, and their latency
// counts from then.
package load

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/latency"
)

// A Request is what to send.
type Request struct {
	Method string
	URL    *url.URL
	Header http.Header
	Body   []byte
}

// A Plan describes a load test.
type Plan struct {
	Requests []Request // sent in turn

	Count    int64         // how many to send, if Duration is 0
	Duration time.Duration // how long to send for
	Workers  int           // under a schedule, the most that are started

	Rate       float64       // the schedule, in requests a second; 0 for none
	WorkerRate float64       // without a schedule, a limit on each worker; 0 for none
	Timeout    time.Duration // for each request, from when it is sent; 0 for none

	TLS           *tls.Config
	Proxy         *url.URL
	HTTP2         bool // offer it in the TLS handshake
	PlainHTTP2    bool // speak it without TLS
	NoKeepAlive   bool
	NoCompression bool
	NoRedirects   bool

	// Each, if set, is given every whole response, one at a time.
	Each func(Response)
	// Progress, if set, is called a few times a second.
	Progress func(latency.Status)
}

// A Response is one request with the time that each of its phases took.
type Response struct {
	latency.Sample
	Dial, DNS, Write, Wait, Read time.Duration // Dial includes DNS and TLS
}

// Limits on a plan, far above what one machine can use.
const (
	MaxWorkers  = 100_000
	MaxRate     = 100_000_000
	longestTest = 365 * 24 * time.Hour
	minRate     = 0.001
)

// Check reports what is wrong with a plan, in the terms of whet's flags.
func (p Plan) Check() error {
	odd := func(rate float64) bool { return rate != 0 && !(rate >= minRate && rate <= MaxRate) }
	switch {
	case len(p.Requests) == 0:
		return errors.New("there is no request to send")
	case p.Duration < 0 || p.Timeout < 0:
		return errors.New("-z and -t cannot be negative")
	case p.Duration == 0 && p.Count < 1:
		return errors.New("-n must be at least 1")
	case p.Workers < 1 || p.Workers > MaxWorkers:
		return fmt.Errorf("-c must be from 1 to %d", MaxWorkers)
	case odd(p.Rate) || odd(p.WorkerRate):
		return fmt.Errorf("a rate must be from %v to %d requests a second", minRate, MaxRate)
	case p.Duration > longestTest || p.Duration == 0 && p.Rate > 0 && float64(p.Count)/p.Rate > longestTest.Seconds():
		return errors.New("a test cannot last over a year")
	case p.Rate > 0 && p.WorkerRate > 0:
		return errors.New("give --rate, which is a schedule for the whole test, or -q, which limits each worker, but not both")
	}
	for _, r := range p.Requests {
		if _, err := p.prepare(r); err != nil {
			return err
		}
	}
	return nil
}

// Name describes the requests, without credentials.
func (p Plan) Name() string {
	name := p.Requests[0].Method + " " + endpoint.Name(p.Requests[0].URL)
	if len(p.Requests) > 1 {
		name += fmt.Sprintf(" and %d more", len(p.Requests)-1)
	}
	return name
}

// largeBody is the size from which a server may answer before it has read the
// whole request, so that writing and reading must overlap.
const largeBody = 64 << 10

// needsNetHTTP reports whether the plan is beyond the lean client.
func (p Plan) needsNetHTTP() bool {
	return p.HTTP2 || p.PlainHTTP2 || p.Proxy != nil || p.Each != nil ||
		slices.ContainsFunc(p.Requests, func(r Request) bool { return len(r.Body) > largeBody })
}

// Length returns how long the plan sends for, or 0 if that is up to the server.
func (p Plan) Length() time.Duration {
	if p.Duration == 0 && p.Rate > 0 {
		return interval(p.Count, p.Rate)
	}
	return p.Duration
}
