package load

import (
	"runtime"
	"slices"
	"time"

	"github.com/whet/whet/internal/endpoint"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/unit"
)

// doubt warns of whatever makes the figures mean less than they seem to.
func (t *test) doubt(r *latency.Result) {
	if r.Interrupted {
		r.Warnf("interrupted", "The load was stopped after %s. Requests that were in flight are not counted.", unit.Duration(r.Duration))
	}
	if r.Requests > 0 && r.Answered() == 0 {
		r.Warnf("no-response", "No request was answered: %s.%s", r.ErrorKinds[0].Example, t.protocolHint(r.ErrorKinds[0].Kind))
	} else if r.Failed-r.Unsent > r.Requests/2 {
		r.Warnf("mostly-failed", "Most requests failed, so the figures describe the server's errors and not its work.")
	}
	if origin := t.elsewhere.Load(); origin != nil {
		r.Warnf("redirect-not-followed", "Redirects to %s were not followed, since whet contacts only the addresses that it is given.", *origin)
	}
	if t.HTTP2 && r.Protocol == "HTTP/1.1" {
		r.Warnf("not-http2", "The requests went over HTTP/1.1: -h2 needs https:// and a server that agrees. --h2c speaks HTTP/2 without TLS.")
	}
	if r.Retried > r.Requests/100 {
		r.Warnf("retried", "%d requests were sent a second time, because the server had closed a kept connection before it took them. --disable-keepalive opens one for each.", r.Retried)
	}
	if reason := t.ownLimit(r); reason != "" {
		r.Generator.Limiting = true
		r.Warnf("generator-limit", "The load generator may be the limit, not the server: %s.", reason)
	}
	if r.Unsent > 0 {
		r.Warnf("unsent", "%d requests fell due and were never sent, because the schedule could not be kept. They count as failed, with the time that they had waited.", r.Unsent)
	}
	if queued := r.Generator.Queued + r.Unsent; r.Generator.Queued > 0 && queued > r.Requests/100 {
		r.Warnf("connection-limit", "%s of the requests waited because every connection was busy (-c %d). The wait counts as latency; if the server could take more at once, raise -c.",
			unit.Percent(float64(queued)/float64(r.Requests+r.Unsent)), r.Connections)
	}
}

// ownLimit returns the evidence that whet could not keep up, or "".
func (t *test) ownLimit(r *latency.Result) string {
	const (
		shortest = 200 * time.Millisecond // below which CPU time is too coarse
		busy     = 0.85                   // of whet's cores
		rival    = 1.0 / 3                // of a machine shared with the server
	)
	g := r.Generator
	cores := g.CPU.Seconds() / max(r.Duration, shortest).Seconds()
	switch {
	case slices.ContainsFunc(r.ErrorKinds, func(e latency.ErrorCount) bool { return e.Kind == latency.Local }):
		return "this machine ran out of open files or ports; lower -c, keep connections alive, or raise ulimit -n"
	case r.Answered() == 0:
	case cores > busy*float64(g.Cores):
		return "whet was busy on all of its " + unit.Plural(g.Cores, "core") + "; give it more with --cpus, or use several machines"
	case g.Lag.P90 > time.Millisecond && g.Lag.P90 > r.Latency.P90/4:
		return "whet sent one request in ten " + unit.Duration(g.Lag.P90) + " late or more, which counts as latency; give it an idle core"
	case g.Lag.P99 > 5*time.Millisecond && g.Lag.P99 > r.Latency.P99/2:
		return "whet sent one request in a hundred " + unit.Duration(g.Lag.P99) + " late or more, which counts as latency; give it an idle core"
	case endpoint.Loopback(t.Requests[0].URL) && cores > rival*float64(runtime.NumCPU()):
		return "whet took " + unit.Percent(cores/float64(runtime.NumCPU())) + " of the machine that it shares with the server"
	}
	return ""
}

// protocolHint names the flag for a server that speaks only HTTP/2, which turns
// away an HTTP/1.1 request without saying why.
func (p Plan) protocolHint(kind latency.ErrorKind) string {
	switch {
	case !slices.Contains([]latency.ErrorKind{latency.Reset, latency.Closed, latency.Other}, kind):
	case p.Requests[0].URL.Scheme == "http" && !p.PlainHTTP2:
		return " If the server speaks only HTTP/2, add --h2c."
	case p.Requests[0].URL.Scheme == "https" && !p.HTTP2:
		return " If the server speaks only HTTP/2, add -h2."
	}
	return ""
}
