// Fetch counts the matching lines in documents from a slow local server, one
// document at a time. With -fast it asks for them all at once.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

func main() {
	fast := flag.Bool("fast", false, "fetch the documents concurrently")
	n := flag.Int("n", 40, "how many documents to fetch")
	latency := flag.Duration("latency", 25*time.Millisecond, "how long the server takes over each")
	flag.Parse()

	server := httptest.NewServer(documents(*latency))
	defer server.Close()
	search := oneAtATime
	if *fast {
		search = allAtOnce
	}
	fmt.Println(search(server.URL, *n), "matching lines")
}

func oneAtATime(server string, n int) int64 {
	var total int64
	for id := range n {
		total += matches(server, id)
	}
	return total
}

func allAtOnce(server string, n int) int64 {
	var total atomic.Int64
	var wg sync.WaitGroup
	for id := range n {
		wg.Go(func() { total.Add(matches(server, id)) })
	}
	wg.Wait()
	return total.Load()
}

func matches(server string, id int) int64 {
	resp, err := http.Get(server + "/" + strconv.Itoa(id))
	if err != nil {
		log.Fatal(err)
	}
	defer resp.Body.Close()
	var n int64
	lines := bufio.NewScanner(resp.Body)
	for lines.Scan() {
		if strings.Contains(lines.Text(), "gopher") {
			n++
		}
	}
	if err := lines.Err(); err != nil {
		log.Fatal(err)
	}
	return n
}

// documents serves text that depends only on the number in the path.
func documents(latency time.Duration) http.HandlerFunc {
	animals := []string{"gopher", "marmot", "vole", "shrew"}
	return func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		id, _ := strconv.ParseUint(r.URL.Path[1:], 10, 64)
		rng := rand.New(rand.NewPCG(id, 0))
		for range 100 {
			fmt.Fprintln(w, "seen today: a", animals[rng.IntN(len(animals))])
		}
	}
}
