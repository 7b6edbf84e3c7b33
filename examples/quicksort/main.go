// Quicksort starts a goroutine for every partition, however small. With -fast
// it sorts small partitions where it stands.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"sync"
)

func main() {
	fast := flag.Bool("fast", false, "start goroutines for large partitions only")
	n := flag.Int("n", 2_000_000, "how many numbers to sort")
	flag.Parse()

	numbers := random(*n)
	cutoff := 0
	if *fast {
		cutoff = 4096
	}
	sort(numbers, cutoff)
	fmt.Println("median", numbers[len(numbers)/2])
}

func random(n int) []uint32 {
	rng := rand.New(rand.NewPCG(1, 2))
	numbers := make([]uint32, n)
	for i := range numbers {
		numbers[i] = rng.Uint32()
	}
	return numbers
}

// sort gives each partition longer than cutoff a goroutine of its own.
func sort(numbers []uint32, cutoff int) {
	var wg sync.WaitGroup
	quicksort(numbers, cutoff, &wg)
	wg.Wait()
}

func quicksort(s []uint32, cutoff int, wg *sync.WaitGroup) {
	if len(s) < 2 {
		return
	}
	p := partition(s)
	for _, part := range [][]uint32{s[:p], s[p+1:]} {
		if len(part) > cutoff {
			wg.Go(func() { quicksort(part, cutoff, wg) })
		} else {
			quicksort(part, cutoff, wg)
		}
	}
}

// partition puts the last element in its final place, and returns that place.
func partition(s []uint32) int {
	last, p := len(s)-1, 0
	for i, v := range s[:last] {
		if v < s[last] {
			s[i], s[p] = s[p], v
			p++
		}
	}
	s[p], s[last] = s[last], s[p]
	return p
}
