package main

import (
	"errors"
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
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		ts.Check(err)
		ts.Setenv(args[1], listener.Addr().String())
		ts.Check(listener.Close())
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
