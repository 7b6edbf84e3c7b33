// Checkout is a server whose time goes to waiting, and which leaks goroutines.
//
//	whet run ./examples/checkout --load http://localhost:8080/ -c 20
//
// Each request asks a price service, which takes 40 ms. One in eighty also
// refreshes a table of rates, and every one leaves a goroutine behind.
package main

import (
	"flag"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"time"
)

type shop struct {
	prices   string // the URL of the price service
	requests atomic.Int64
}

func (s *shop) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	audit()
	if s.requests.Add(1)%80 == 0 {
		refreshRates()
	}
	reply, err := http.Get(s.prices)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer reply.Body.Close()
	_, _ = io.Copy(w, reply.Body)
}

func refreshRates() {
	time.Sleep(200 * time.Millisecond)
}

// audit never reads the result, so the goroutine can never send it.
func audit() {
	result := make(chan error)
	go func() {
		result <- nil
	}()
}

func main() {
	addr := flag.String("addr", "localhost:8080", "listen on this `address`")
	flag.Parse()
	prices := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(40 * time.Millisecond)
		_, _ = io.WriteString(w, "9.99\n")
	}))
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = 100
	log.Fatal(http.ListenAndServe(*addr, &shop{prices: prices.URL}))
}
