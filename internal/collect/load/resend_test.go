package load

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/whet/whet/internal/latency"
)

// serveAs returns a plan for a server that speaks only "http", "https", "h2" or "h2c".
func serveAs(t *testing.T, protocol string, streams int, handler http.HandlerFunc) Plan {
	server := httptest.NewUnstartedServer(handler)
	t.Cleanup(server.Close)
	server.EnableHTTP2, server.Config.HTTP2 = protocol == "h2", &http.HTTP2Config{MaxConcurrentStreams: streams}
	if protocol == "h2c" {
		server.Config.Protocols = new(http.Protocols)
		server.Config.Protocols.SetUnencryptedHTTP2(true)
	}
	if protocol == "https" || protocol == "h2" {
		server.StartTLS()
	} else {
		server.Start()
	}
	plan := planFor(t, server.URL, 40, 1)
	plan.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
	plan.HTTP2, plan.PlainHTTP2 = protocol == "h2", protocol == "h2c"
	return plan
}

func TestADroppedRequestIsAnError(t *testing.T) {
	abort := func(http.ResponseWriter) { panic(http.ErrAbortHandler) }
	reset := func(w http.ResponseWriter) {
		conn, _, _ := w.(http.Hijacker).Hijack()
		_, _ = conn.(*net.TCPConn).SetLinger(0), conn.Close()
	}
	for _, c := range []struct {
		protocol string
		every    int64
		drop     func(http.ResponseWriter)
	}{{"http", 4, abort}, {"https", 4, abort}, {"h2", 4, abort}, {"h2c", 4, abort}, {"http", 4, reset}, {"http", 2, abort}} {
		if c.every == 2 && runtime.GOOS != "linux" {
			continue // only acknowledgements tell it from a server that closes after each answer
		}
		var seen atomic.Int64
		plan := serveAs(t, c.protocol, 0, func(w http.ResponseWriter, _ *http.Request) {
			if seen.Add(1)%c.every == 0 {
				c.drop(w)
			}
		})
		bothClients(t, plan, func(t *testing.T, r *latency.Result) {
			if n := seen.Swap(0); n != 40 || r.Errors != 40/c.every || r.ErrorKinds[0].Kind == latency.Other {
				t.Errorf("%s, one in %d: the server saw %d, errors %v", c.protocol, c.every, n, r.ErrorKinds)
			}
		})
	}
}

func TestARequestThatWasNeverTakenIsSentAgain(t *testing.T) {
	target := serveRaw(t, func(c *net.TCPConn) { fmt.Fprint(c, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n") })
	check := func(t *testing.T, r *latency.Result) {
		if r.Errors != 0 || r.Requests != 200 {
			t.Errorf("%d requests, errors %v", r.Requests, r.ErrorKinds)
		}
	}
	bothClients(t, planFor(t, target, 200, 1), check)

	// In HTTP/2 this header makes the server send GOAWAY.
	var seen atomic.Int64
	plan := serveAs(t, "h2c", 0, func(w http.ResponseWriter, _ *http.Request) {
		if seen.Add(1)%50 == 0 {
			w.Header().Set("Connection", "close")
		}
	})
	plan.Count, plan.Workers = 200, 8
	check(t, run(t, plan))
}

func TestWorkersAreNotHeldToOneConnectionsStreams(t *testing.T) {
	// No request is answered until all the workers have one at the server.
	const workers, rounds = 12, 3
	var seen atomic.Int64
	var arrived [rounds]sync.WaitGroup
	for i := range arrived {
		arrived[i].Add(workers)
	}
	plan := serveAs(t, "h2c", 4, func(http.ResponseWriter, *http.Request) {
		round := &arrived[(seen.Add(1)-1)/workers]
		round.Done()
		round.Wait()
	})
	plan.Count, plan.Workers = workers*rounds, workers
	if r := run(t, plan); r.Errors != 0 || r.Retried != 0 {
		t.Errorf("errors %v, %d retried", r.ErrorKinds, r.Retried)
	}
}

func TestAServerOfOnlyHTTP2GetsAHint(t *testing.T) {
	plan := serveAs(t, "h2c", 0, func(http.ResponseWriter, *http.Request) {})
	plan.Count, plan.PlainHTTP2 = 2, false
	if r := run(t, plan); !strings.Contains(fmt.Sprint(r.Warnings), "add --h2c") {
		t.Error(r.Warnings)
	}
}

func TestHeadersAreReadAsByNetHTTP(t *testing.T) {
	const ok = "HTTP/1.1 200 OK\r\n"
	for _, text := range []string{
		ok + "Content-Length: 2\r\ncontent-length:2 \r\n\r\n",
		ok + "Content-Length: 2\r\nContent-Length: 3\r\n\r\n",
		ok + "Content-Length: -2\r\n\r\n",
		ok + "Trailer: Set-Cookie\r\nTransfer-Encoding: Chunked\r\n\r\n",
		ok + "Transfer-Encoding: gzip\r\n\r\n",
		ok + "Folded: a\r\n b\r\nSpaced : c\r\nContent-Length: 0\r\nConnection: a, Close\r\n\r\n",
		ok + "No colon\r\n\r\n",
		ok + "Content-Length: 0\r\n",
		"HTTP/1.1 302\nLocation: /" + strings.Repeat("x", 10000) + "\nContent-Length: 1\n\n",
		"HTTP/1.0 200 OK\r\nContent-Length: 1\r\n\r\n",
		"HTTP/1.0 200 OK\r\nContent-Length: 1\r\nConnection: keep-alive\r\n\r\n",
		"HTTP/1.1 20 OK\r\n\r\n",
	} {
		var h header
		err := h.read(bufio.NewReader(strings.NewReader(text)))
		resp, wantErr := http.ReadResponse(bufio.NewReader(strings.NewReader(text)), nil)
		if (err != nil) != (wantErr != nil) {
			t.Errorf("%.80q: got %v, want %v", text, err, wantErr)
		} else if err == nil {
			got := fmt.Sprint(h.status, h.length, h.chunked, h.closes, h.location)
			if want := fmt.Sprint(resp.StatusCode, resp.ContentLength, resp.TransferEncoding != nil, resp.Close, resp.Header.Get("Location")); got != want {
				t.Errorf("%.80q: got %.80s, want %.80s", text, got, want)
			}
		}
	}
}

func TestReadingAHeaderDoesNotAllocate(t *testing.T) {
	var h header
	text, r := new(strings.Reader), bufio.NewReader(nil)
	if n := testing.AllocsPerRun(1000, func() {
		text.Reset("HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nContent-Length: 12\r\n\r\n")
		r.Reset(text)
		_ = h.read(r)
	}); n > 0 || h.length != 12 {
		t.Errorf("%v allocations, %+v", n, h)
	}
}

func TestBytesAreCountedBeforeTheOtherEndHasThem(t *testing.T) {
	near, far := net.Pipe()
	conn, done := &countedConn{Conn: near}, make(chan struct{})
	go func() {
		defer close(done)
		_, _ = conn.Write([]byte("abc")) // it is cut short below
	}()
	_, err := far.Read(make([]byte, 1))
	during := conn.written.Load()
	far.Close()
	if <-done; err != nil || during != 3 || conn.written.Load() != 1 {
		t.Errorf("counted %d bytes during the write and %d after it (%v), want 3 and 1", during, conn.written.Load(), err)
	}
}
