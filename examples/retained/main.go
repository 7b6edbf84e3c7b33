// Retained allocates many slices of random length and keeps only the longest.
// Nearly everything that it allocates is garbage at once, so the memory that it
// allocates and the memory that it has in use tell different stories.
//
// With -leak it keeps them all.
package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
)

const maxLength = 1 << 14

var kept [][]byte

func newSlice(random *rand.Rand) []byte {
	s := make([]byte, 1+random.IntN(maxLength))
	s[0] = byte(random.Uint32())
	return s
}

func longest(count int, leak bool) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var best []byte
	for range count {
		s := newSlice(random)
		if len(s) > len(best) {
			best = s
		}
		if leak {
			kept = append(kept, s)
		}
	}
	return best
}

// longestFast allocates only the slice that it keeps.
func longestFast(count int) []byte {
	random := rand.New(rand.NewPCG(1, 2))
	var length int
	var first byte
	for range count {
		if n, b := 1+random.IntN(maxLength), byte(random.Uint32()); n > length {
			length, first = n, b
		}
	}
	best := make([]byte, length)
	best[0] = first
	return best
}

func main() {
	fast := flag.Bool("fast", false, "use the fast form")
	leak := flag.Bool("leak", false, "keep every slice")
	count := flag.Int("count", 100_000, "slices to allocate")
	flag.Parse()

	var best []byte
	if *fast {
		best = longestFast(max(*count, 1))
	} else {
		best = longest(max(*count, 1), *leak)
	}
	fmt.Printf("kept %d bytes, starting with %d\n", len(best), best[0])
}
