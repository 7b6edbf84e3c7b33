// Scenarios traces one small program with a known fault, or with none.
//
//	scenarios [-cpu] [-scale N] NAME FILE
//
// With no arguments it lists the names. Each begins with the kind of finding
// that it should get, or with "healthy".
package main

import (
	"flag"
	"fmt"
	"io"
	"log"
	"maps"
	"os"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

var scale = flag.Int("scale", 1, "multiply the amount of work")

func main() {
	cpu := flag.Bool("cpu", false, "put CPU samples in the trace")
	flag.Parse()
	scenarios := maps.Clone(faulty)
	maps.Copy(scenarios, healthy)
	if flag.NArg() == 0 {
		for _, name := range slices.Sorted(maps.Keys(scenarios)) {
			fmt.Println(name)
		}
		return
	}
	if flag.NArg() == 2 {
		file := must(os.Create(flag.Arg(1)))
		if *cpu {
			check(pprof.StartCPUProfile(io.Discard))
		}
		check(trace.Start(file))
		defer trace.Stop()
	}
	scenarios[flag.Arg(0)]()
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

var sink atomic.Uint64

// work computes for about d. It counts steps and does not watch the clock, so
// that a busy machine slows it as it would real work.
func work(d time.Duration) {
	x := uint64(d) | 1
	for range d / 2 {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	if x == 0 {
		sink.Add(1)
	}
}

// parallel runs n copies of f and waits for them.
func parallel(n int, f func(i int)) {
	var wg sync.WaitGroup
	for i := range n {
		wg.Go(func() { f(i) }) // scheduler-delay.network
	}
	wg.Wait()
}

const (
	µs = time.Microsecond
	ms = time.Millisecond
)

func times(n int) int { return n * *scale }

func long(d time.Duration) time.Duration { return d * time.Duration(*scale) }
