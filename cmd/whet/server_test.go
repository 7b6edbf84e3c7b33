package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptServer is the script command for servers on the loopback interface:
//
//	server port NAME      set NAME to an address that is free
//	server await ADDRESS  wait until something listens there
//	server echo NAME      set NAME to the URL of a server that answers /404 with that
//	                      status, and writes the last request to the file "request"
func scriptServer(ts *testscript.TestScript, _ bool, args []string) {
	switch args[0] {
	case "port":
		ts.Setenv(args[1], reserveAddress(ts))
	case "await":
		for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(10 * time.Millisecond) {
			if conn, err := net.Dial("tcp", args[1]); err == nil {
				conn.Close()
				return
			}
		}
		ts.Fatalf("nothing listens at %s", args[1])
	case "echo":
		var mu sync.Mutex
		file := ts.MkAbs("request")
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			dump, err := httputil.DumpRequest(r, true)
			if errors.Join(err, os.WriteFile(file, dump, 0o666)) != nil || r.URL.Path == "/404" {
				w.WriteHeader(http.StatusNotFound)
			}
		}))
		ts.Defer(server.Close)
		ts.Setenv(args[1], server.URL)
	default:
		ts.Fatalf("unknown server command %q", args[0])
	}
}

// reserveAddress returns one that stays free until the script's server listens
// there. The port is below those that the system hands out by itself, and holding
// the UDP port of the same number keeps other scripts, in any process, from it.
func reserveAddress(ts *testscript.TestScript) string {
	const lowest, count = 20_000, 10_000
	for range 100 {
		address := fmt.Sprint("127.0.0.1:", lowest+rand.IntN(count))
		claim, err := net.ListenPacket("udp", address)
		if err != nil {
			continue
		}
		ts.Defer(func() { claim.Close() })
		if listener, err := net.Listen("tcp", address); err == nil {
			ts.Check(listener.Close())
			return address
		}
	}
	ts.Fatalf("no port is free")
	return ""
}
