// Counter increments one mutex-guarded counter from several goroutines, which
// makes it slower with each core that it is given.
package main

import (
	"flag"
	"fmt"
	"sync"
)

type counter struct {
	mu sync.Mutex
	n  int
}

func (c *counter) add(n int) {
	c.mu.Lock()
	c.n += n
	c.mu.Unlock()
}

// count takes the lock for every increment.
func count(workers, each int) int {
	var c counter
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			for range each {
				c.add(1)
			}
		})
	}
	wg.Wait()
	return c.n
}

// countFast counts apart, and takes the lock once for each goroutine.
func countFast(workers, each int) int {
	var c counter
	var wg sync.WaitGroup
	for range workers {
		wg.Go(func() {
			own := 0
			for range each {
				own++
			}
			c.add(own)
		})
	}
	wg.Wait()
	return c.n
}

func main() {
	fast := flag.Bool("fast", false, "use the fast form")
	workers := flag.Int("workers", 8, "goroutines")
	each := flag.Int("count", 5_000_000, "increments by each")
	flag.Parse()

	run := count
	if *fast {
		run = countFast
	}
	fmt.Println(run(*workers, *each))
}
