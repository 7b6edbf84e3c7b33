// Package latency sums up the requests of a load test, in memory that does not
// grow with their number, and judges the sum against limits.
package latency

import (
	"time"

	"github.com/whet/whet/internal/finding"
)

// A Result is what one load test measured.
type Result struct {
	Target      string        `json:"target"` // method and URL, without credentials
	Protocol    string        `json:"protocol,omitempty"`
	Connections int           `json:"connections"`             // the most requests in flight at once
	Scheduled   float64       `json:"scheduled_rate,omitzero"` // requests a second, under a schedule
	Started     time.Time     `json:"started"`
	Duration    time.Duration `json:"duration_ns"`
	Interrupted bool          `json:"interrupted,omitempty"`

	Requests int64 `json:"requests"` // sent, and then answered or failed
	Errors   int64 `json:"errors"`   // those without a whole response
	Unsent   int64 `json:"unsent"`   // due under a schedule, but given up for want of a connection
	Retried  int64 `json:"retried"`  // sent again because a kept connection closed before the server took them
	Bytes    int64 `json:"bytes"`    // of response bodies, as they were sent

	// Failed counts errors, unsent requests, and statuses of 400 and above.
	// ErrorRate is their share of all that were due.
	Failed    int64   `json:"failed"`
	ErrorRate float64 `json:"error_rate"`
	Rate      float64 `json:"rate"` // Requests a second

	// Latency counts from when a request was due and Service from when it was
	// sent, so they differ only under a schedule. A request that timed out or
	// was never sent counts with the time that it waited. Other errors are left
	// out, since a quick refusal would flatter the server.
	Latency Percentiles `json:"latency_ns"`
	Service Percentiles `json:"service_ns"`

	Statuses   []StatusCount `json:"statuses"`
	ErrorKinds []ErrorCount  `json:"error_kinds"`
	Histogram  []Bucket      `json:"histogram"` // of Latency
	Series     []Point       `json:"series"`    // at most maxPoints, in equal steps
	Generator  Generator     `json:"generator"`

	Checks   []Check           `json:"checks,omitempty"`
	Ramp     *Ramp             `json:"ramp,omitempty"`
	Warnings []finding.Warning `json:"warnings"`

	// Moments is a uniform sample of the timed requests, to set beside a trace.
	Moments []Moment `json:"-"`
}

// Percentiles describe some times. The extremes and the mean are exact.
type Percentiles struct {
	Count int64         `json:"count"`
	Min   time.Duration `json:"min"`
	Mean  time.Duration `json:"mean"`
	P50   time.Duration `json:"p50"`
	P90   time.Duration `json:"p90"`
	P99   time.Duration `json:"p99"`
	P999  time.Duration `json:"p999"`
	Max   time.Duration `json:"max"`
}

// A StatusCount is the number of responses with one status.
type StatusCount struct {
	Status int   `json:"status"`
	Count  int64 `json:"count"`
}

// An ErrorCount is the number of errors of one kind.
type ErrorCount struct {
	Kind    ErrorKind `json:"kind"`
	Count   int64     `json:"count"`
	Example string    `json:"example"`
}

// An ErrorKind says why a request got no whole response.
type ErrorKind string

// The kinds of error.
const (
	Refused   ErrorKind = "refused"
	Reset     ErrorKind = "reset"
	Closed    ErrorKind = "closed"  // before the response was whole
	Timeout   ErrorKind = "timeout" // before the response began
	Endless   ErrorKind = "endless" // the body was still open at the timeout
	DNS       ErrorKind = "dns"
	TLS       ErrorKind = "tls"
	Redirects ErrorKind = "redirects"
	Local     ErrorKind = "local" // this machine ran out of files or ports
	Other     ErrorKind = "other"
)

// A Bucket counts the times from Low up to High.
type Bucket struct {
	Low   time.Duration `json:"low_ns"`
	High  time.Duration `json:"high_ns"`
	Count int64         `json:"count"`
	Share float64       `json:"share"`
}

// A Point describes the requests that fell due in one step of time. Its
// percentiles are of latency, and up to 7% high.
type Point struct {
	Start    time.Duration `json:"start_ns"` // since Result.Started
	Length   time.Duration `json:"length_ns"`
	Requests int64         `json:"requests"`
	Failed   int64         `json:"failed"`
	P50      time.Duration `json:"p50_ns"`
	P90      time.Duration `json:"p90_ns"`
	P99      time.Duration `json:"p99_ns"`
	Max      time.Duration `json:"max_ns"`
}

// A Moment is one request.
type Moment struct {
	Due     time.Duration `json:"due_ns"` // since Result.Started
	Latency time.Duration `json:"latency_ns"`
}

// Generator says how hard whet itself worked.
type Generator struct {
	CPU    time.Duration `json:"cpu_ns"`
	Cores  int           `json:"cores"`  // that it could use
	Queued int64         `json:"queued"` // requests that waited for a connection
	Lag    Percentiles   `json:"lag_ns"` // how late it sent requests that did not have to wait

	// Limiting means that the figures may show whet's limit, not the server's.
	Limiting bool `json:"limiting"`
}

// Answered returns how many requests got a whole response.
func (r *Result) Answered() int64 { return r.Requests - r.Errors }

// Warnf adds a warning.
func (r *Result) Warnf(kind, format string, args ...any) {
	r.Warnings = append(r.Warnings, finding.Warningf(kind, format, args...))
}
