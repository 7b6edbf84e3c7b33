package load

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/whet/whet/internal/latency"
)

func planFor(t *testing.T, target string, count int64, workers int) Plan {
	u, err := url.Parse(target)
	if err != nil {
		t.Fatal(err)
	}
	return Plan{Requests: []Request{{Method: "GET", URL: u}}, Count: count, Workers: workers, Timeout: time.Minute}
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// serveRaw hands each connection to answer once it has sent a request.
func serveRaw(t *testing.T, answer func(*net.TCPConn)) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				if _, err := http.ReadRequest(bufio.NewReader(conn)); err == nil {
					answer(conn.(*net.TCPConn))
				}
			}()
		}
	}()
	return "http://" + listener.Addr().String()
}

func run(t *testing.T, plan Plan) *latency.Result {
	t.Helper()
	r, err := Run(t.Context(), plan)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// bothClients runs a test with the lean client and with net/http.
func bothClients(t *testing.T, plan Plan, check func(*testing.T, *latency.Result)) {
	t.Run("lean", func(t *testing.T) { check(t, run(t, plan)) })
	plan.Each = func(Response) {}
	t.Run("standard", func(t *testing.T) { check(t, run(t, plan)) })
}

func warned(r *latency.Result, kind string) bool {
	return strings.Contains(fmt.Sprint(r.Warnings), "{"+kind+" ")
}

func TestCountsAreExact(t *testing.T) {
	var seen atomic.Int64
	plan := planFor(t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		if seen.Add(1)%10 == 0 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "abc")
	}), 1010, 7)
	bothClients(t, plan, func(t *testing.T, r *latency.Result) {
		if got := fmt.Sprint(seen.Swap(0), r.Requests, r.Errors, r.Failed, r.Bytes, r.Statuses); got != "1010 1010 0 101 3030 [{200 909} {503 101}]" {
			t.Error(got)
		}
	})
}

func TestFramingKeepsTheConnection(t *testing.T) {
	for name, c := range map[string]struct {
		method string
		bytes  int64
		answer func(http.ResponseWriter)
	}{
		"chunks and a trailer": {"GET", 70001, func(w http.ResponseWriter) {
			w.Header().Set("Trailer", "Sum")
			fmt.Fprint(w, strings.Repeat("x", 70001))
			w.Header().Set("Sum", "1")
		}},
		"head":         {"HEAD", 0, func(w http.ResponseWriter) { w.Header().Set("Content-Length", "10") }},
		"no content":   {"POST", 0, func(w http.ResponseWriter) { w.WriteHeader(http.StatusNoContent) }},
		"early hints":  {"GET", 1, func(w http.ResponseWriter) { w.WriteHeader(http.StatusEarlyHints); fmt.Fprint(w, "x") }},
		"large header": {"GET", 0, func(w http.ResponseWriter) { w.Header().Set("Policy", strings.Repeat("x", 3*bufferSize)) }},
	} {
		var clients sync.Map
		plan := planFor(t, serve(t, func(w http.ResponseWriter, r *http.Request) { clients.Store(r.RemoteAddr, 0); c.answer(w) }), 5, 1)
		plan.Requests[0].Method = c.method
		r, connections := run(t, plan), 0
		for range clients.Range {
			connections++
		}
		if r.Failed != 0 || r.Bytes != 5*c.bytes || connections != 1 {
			t.Errorf("%s: %d bytes on %d connections, errors %v", name, r.Bytes, connections, r.ErrorKinds)
		}
	}
}

func TestFailuresAreCountedByKind(t *testing.T) {
	// Nothing listens at the near end of a connection, and nothing else can take its port.
	held, err := net.Dial("tcp", strings.TrimPrefix(serveRaw(t, nil), "http://"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { held.Close() })
	targets := map[latency.ErrorKind]string{
		latency.Refused:   "http://" + held.LocalAddr().String(),
		latency.Reset:     serveRaw(t, func(c *net.TCPConn) { _ = c.SetLinger(0) }),
		latency.Closed:    serveRaw(t, func(c *net.TCPConn) { fmt.Fprint(c, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc") }),
		latency.Timeout:   serveRaw(t, func(c *net.TCPConn) { _, _ = io.Copy(io.Discard, c) }),
		latency.Other:     serveRaw(t, func(c *net.TCPConn) { fmt.Fprint(c, "220 mail ready\r\n\r\n") }),
		latency.Redirects: serve(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/", http.StatusFound) }),
	}
	for kind, target := range targets {
		t.Run(string(kind), func(t *testing.T) {
			plan := planFor(t, target, 3, 3)
			if kind == latency.Timeout {
				plan.Timeout = 100 * time.Millisecond
			}
			bothClients(t, plan, func(t *testing.T, r *latency.Result) {
				if r.Requests != 3 || r.Errors != 3 || r.ErrorKinds[0].Kind != kind || r.ErrorKinds[0].Count != 3 {
					t.Errorf("%d requests, errors %v", r.Requests, r.ErrorKinds)
				}
			})
		})
	}
}

// withEnoughTime doubles a time until check passes, since a busy machine can overrun any one.
func withEnoughTime(t *testing.T, check func(time.Duration) (*latency.Result, bool)) {
	t.Parallel()
	for limit := 200 * time.Millisecond; ; limit *= 2 {
		if r, ok := check(limit); ok {
			return
		} else if limit > 10*time.Second {
			t.Fatalf("errors %v, %d retried", r.ErrorKinds, r.Retried)
		}
	}
}

func TestABodyThatNeverEnds(t *testing.T) {
	plan := planFor(t, serveRaw(t, func(c *net.TCPConn) {
		_, err := fmt.Fprint(c, "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n")
		for ; err == nil; time.Sleep(time.Millisecond) {
			_, err = fmt.Fprint(c, "1\r\nx\r\n")
		}
	}), 1, 1)
	for name, each := range map[string]func(Response){"lean": nil, "standard": func(Response) {}} {
		t.Run(name, func(t *testing.T) {
			withEnoughTime(t, func(limit time.Duration) (*latency.Result, bool) {
				plan := plan
				plan.Timeout, plan.Each = limit, each
				r := run(t, plan)
				return r, r.Errors == 1 && r.ErrorKinds[0].Kind == latency.Endless
			})
		})
	}
}

func TestTimeoutIsOfEachRequest(t *testing.T) {
	withEnoughTime(t, func(limit time.Duration) (*latency.Result, bool) {
		plan := planFor(t, serve(t, func(http.ResponseWriter, *http.Request) { time.Sleep(limit / 5) }), 7, 1)
		plan.Timeout = limit
		r := run(t, plan)
		return r, r.Errors == 0 && r.Retried == 0
	})
}

func TestScheduleCountsFromWhenDue(t *testing.T) {
	t.Parallel()
	var first sync.Once
	plan := planFor(t, serve(t, func(http.ResponseWriter, *http.Request) { first.Do(func() { time.Sleep(time.Second) }) }), 0, 1)
	plan.Rate, plan.Duration = 100, time.Second
	// Request i is due at 10i ms and cannot be answered before 1 s.
	r := run(t, plan)
	if r.Requests+r.Unsent != 100 || r.Latency.P50 < 490*time.Millisecond || r.Latency.P90 < 890*time.Millisecond {
		t.Errorf("%d requests, latency %+v", r.Requests, r.Latency)
	}
	if r.Service.Min >= r.Latency.Min || r.Requests > 1 && !warned(r, "connection-limit") {
		t.Errorf("service %+v, warnings %v", r.Service, r.Warnings)
	}
}

func TestOverdueRequestsAreNotLost(t *testing.T) {
	t.Parallel()
	plan := planFor(t, serveRaw(t, func(c *net.TCPConn) { _, _ = io.Copy(io.Discard, c) }), 5000, 2)
	plan.Rate, plan.Timeout = 50000, 300*time.Millisecond
	if r := run(t, plan); r.Requests+r.Unsent != 5000 || r.Unsent == 0 || r.ErrorRate != 1 || r.Latency.P50 < time.Second {
		t.Errorf("%d sent, %d unsent, latency %+v", r.Requests, r.Unsent, r.Latency)
	}
}

func TestWorkerRateLimitsEachWorker(t *testing.T) {
	plan := planFor(t, serve(t, func(http.ResponseWriter, *http.Request) {}), 10, 2)
	plan.WorkerRate = 50
	if r := run(t, plan); r.Requests != 10 || r.Duration < 100*time.Millisecond {
		t.Errorf("%d requests in %v", r.Requests, r.Duration)
	}
}

func TestInterruptKeepsWhatFinished(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var seen atomic.Int64
	r, err := Run(ctx, planFor(t, serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if seen.Add(1) > 5 {
			cancel()
			<-r.Context().Done()
		}
	}), 100, 1))
	if err != nil || r.Requests != 5 || r.Errors != 0 || !r.Interrupted {
		t.Errorf("%+v, %v", r, err)
	}
}

func TestRedirectsStayAtTheOrigin(t *testing.T) {
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("another server was contacted") })
	target := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			t.Errorf("%s came without credentials", r.URL)
		}
		if r.URL.Path == "/" {
			http.Redirect(w, r, "/next", http.StatusFound)
		} else {
			http.Redirect(w, r, elsewhere, http.StatusTemporaryRedirect)
		}
	})
	plan := planFor(t, strings.Replace(target, "//", "//me:hunter2@", 1)+"/?key=hunter2", 2, 1)
	bothClients(t, plan, func(t *testing.T, r *latency.Result) {
		if fmt.Sprint(r.Statuses) != "[{307 2}]" || !warned(r, "redirect-not-followed") || strings.Contains(fmt.Sprint(r), "hunter2") {
			t.Errorf("%+v", r)
		}
	})
	plan.NoRedirects = true
	if r := run(t, plan); fmt.Sprint(r.Statuses) != "[{302 2}]" {
		t.Error(r.Statuses)
	}
}

func TestTLSAndHTTP2(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { w.WriteHeader(200 + r.ProtoMajor) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	server.StartTLS()
	defer server.Close()
	plan := planFor(t, server.URL, 4, 2)
	plan.TLS = &tls.Config{}
	if r := run(t, plan); r.Errors != 4 || r.ErrorKinds[0].Kind != latency.TLS {
		t.Errorf("an unknown authority gave %v", r.ErrorKinds)
	}
	plan.TLS.RootCAs = server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	for status, http2 := range map[int]bool{201: false, 202: true} {
		plan.HTTP2 = http2
		if r := run(t, plan); fmt.Sprint(r.Statuses) != fmt.Sprintf("[{%d 4}]", status) {
			t.Errorf("HTTP/2 %v gave %v, %v", http2, r.Statuses, r.ErrorKinds)
		}
	}
}

func TestProxy(t *testing.T) {
	target := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the proxy was passed by") })
	plan := planFor(t, target+"/path", 2, 1)
	plan.Proxy, _ = url.Parse(serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.RequestURI) }))
	if r := run(t, plan); r.Bytes != int64(2*len(target+"/path")) {
		t.Errorf("%d bytes, errors %v", r.Bytes, r.ErrorKinds)
	}
}
