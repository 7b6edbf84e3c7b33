// Sieve finds primes with a chain of filter goroutines, one for each prime,
// which pass every number along by channel and are never stopped. With -fast
// it divides in a loop.
package main

import (
	"flag"
	"fmt"
)

func main() {
	fast := flag.Bool("fast", false, "use a loop, not goroutines")
	n := flag.Int("n", 2000, "how many primes to find")
	flag.Parse()

	find := chain
	if *fast {
		find = loop
	}
	primes := find(*n)
	fmt.Println("last prime", primes[len(primes)-1])
}

func chain(n int) []int {
	var primes []int
	numbers := make(chan int)
	go count(numbers)
	for range n {
		prime := <-numbers
		primes = append(primes, prime)
		rest := make(chan int)
		go filter(numbers, rest, prime)
		numbers = rest
	}
	return primes
}

func count(out chan<- int) {
	for i := 2; ; i++ {
		out <- i
	}
}

func filter(in <-chan int, out chan<- int, prime int) {
	for i := range in {
		if i%prime != 0 {
			out <- i
		}
	}
}

func loop(n int) []int {
	var primes []int
next:
	for i := 2; len(primes) < n; i++ {
		for _, prime := range primes {
			if prime*prime > i {
				break
			}
			if i%prime == 0 {
				continue next
			}
		}
		primes = append(primes, i)
	}
	return primes
}
