// Wordfreq is an HTTP service that says how often a word occurs in a large text:
// GET /freq?word=W. It splits the whole text for every request, and the slices of
// words keep the garbage collector busy.
//
// With -addr it serves until it is stopped. Otherwise it sends itself some
// requests over the loopback interface and prints the sum of the answers.
package main

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// count returns how many of the words in text are word.
func count(text, word string) int {
	n := 0
	for _, w := range strings.Fields(text) {
		if w == word {
			n++
		}
	}
	return n
}

// countFast is count without the slice of words.
func countFast(text, word string) int {
	n := 0
	for w := range strings.FieldsSeq(text) {
		if w == word {
			n++
		}
	}
	return n
}

func main() {
	addr := flag.String("addr", "", "serve on this `address` until stopped")
	requests := flag.Int("requests", 600, "number of requests to send when there is no -addr")
	fast := flag.Bool("fast", false, "count without allocating")
	flag.Parse()

	counter := count
	if *fast {
		counter = countFast
	}
	text := generate(200_000)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /freq", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, counter(text, r.FormValue("word")))
	})

	if *addr != "" {
		server := &http.Server{Addr: *addr, Handler: mux, ReadHeaderTimeout: 10 * time.Second}
		log.Fatal(server.ListenAndServe())
	}
	server := httptest.NewServer(mux)
	defer server.Close()
	fmt.Println(ask(server, *requests))
}

// ask sends requests from several clients at once, and sums the answers.
func ask(server *httptest.Server, requests int) int64 {
	const clients = 4
	words := vocabulary()
	var total atomic.Int64
	var wg sync.WaitGroup
	for c := range clients {
		wg.Go(func() {
			for i := c; i < requests; i += clients {
				resp, err := server.Client().Get(server.URL + "/freq?word=" + words[i%len(words)])
				if err != nil {
					log.Fatal(err)
				}
				var n int64
				if _, err := fmt.Fscanln(resp.Body, &n); err != nil {
					log.Fatal(err)
				}
				resp.Body.Close()
				total.Add(n)
			}
		})
	}
	wg.Wait()
	return total.Load()
}

func vocabulary() []string {
	return []string{"a", "and", "blade", "edge", "grit", "hone", "is", "keen", "of", "oil", "steel", "stone", "the", "to", "whetted"}
}

// generate returns the same text of n words on every run.
func generate(n int) string {
	rng := rand.New(rand.NewPCG(1, 2))
	words := vocabulary()
	var b strings.Builder
	for i := range n {
		b.WriteString(words[rng.IntN(len(words))])
		if i%12 == 11 {
			b.WriteByte('\n')
		} else {
			b.WriteByte(' ')
		}
	}
	return b.String()
}
