package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// A comment that repeats a scenario's name marks the line to be blamed.
var faulty = map[string]func(){
	"serial.tail":                serialTail,
	"serial.stage":               slowStage,
	"serial.straggler":           straggler,
	"serial.rounds":              serialRounds,
	"tiny-goroutines.waitgroup":  goroutinePerItem,
	"tiny-goroutines.results":    goroutinePerResult,
	"channel-handoff.pingpong":   pingPong,
	"channel-handoff.pipeline":   pipeline,
	"channel-handoff.select":     fanIn,
	"lock-contention.compute":    computeUnderLock,
	"lock-contention.sleep":      sleepUnderLock,
	"lock-contention.writer":     slowWriter,
	"lock-contention.counter":    hotCounter,
	"io-bound.tcp":               roundTrips,
	"io-bound.exec":              childProcesses,
	"small-io.write":             byteAtATime,
	"scheduler-delay.bursts":     bursts,
	"scheduler-delay.network":    starvedServer,
	"scheduler-delay.timeslices": timeSlices,
	"gc-assist.trees":            churn,
	"gc-pressure.forced":         forcedCollections,
	"long-pause.stacks":          stackDumps,
	"long-pause.memstats":        memStatsPolling,
	"long-pause.copy":            hugeCopies,
	"io-bound.pool":              smallPool,
	"goroutine-leak.body":        unclosedBodies,
	"goroutine-leak.timeout":     timeouts,
	"lock-contention.cache":      slowRefresh,
	"thread-growth.syscall":      blockedThreads,
	"thread-growth.locked":       lockedThreads,
	"goroutine-leak.send":        abandonedSenders,
	"goroutine-leak.receive":     abandonedReceivers,
	"goroutine-leak.ticker":      unstoppedTickers,
}

func serialTail() {
	parallel(32, func(int) { work(long(3 * ms)) })
	work(long(100 * ms)) // serial.tail
}

func slowStage() {
	items := make(chan int, 4)
	go func() {
		defer close(items)
		for i := range times(100) {
			work(50 * µs)
			items <- i
		}
	}()
	for range items {
		work(2 * ms) // serial.stage
	}
}

func straggler() {
	parallel(2, func(i int) {
		work(long(20*ms + time.Duration(i)*130*ms)) // serial.straggler
	})
}

func serialRounds() {
	for range times(8) {
		parallel(2, func(int) { work(5 * ms) })
		work(25 * ms) // serial.rounds
	}
}

func goroutinePerItem() {
	var wg sync.WaitGroup
	for range times(15_000) {
		wg.Go(func() { work(2 * µs) }) // tiny-goroutines.waitgroup
	}
	wg.Wait()
}

func goroutinePerResult() {
	results := make(chan int)
	for i := range times(10_000) {
		go func() { work(µs); results <- i }() // tiny-goroutines.results
	}
	for range times(10_000) {
		<-results
	}
}

func pingPong() {
	turn := make(chan int)
	go func() {
		for i := range turn { // channel-handoff.pingpong
			turn <- i // channel-handoff.pingpong
		}
	}()
	for i := range times(8000) {
		work(3 * µs)
		turn <- i // channel-handoff.pingpong
		<-turn    // channel-handoff.pingpong
	}
	close(turn)
}

func pipeline() {
	first, second := make(chan int), make(chan int)
	go func() {
		defer close(first)
		for i := range times(10_000) {
			first <- i // channel-handoff.pipeline
		}
	}()
	go func() {
		defer close(second)
		for i := range first { // channel-handoff.pipeline
			work(2 * µs)
			second <- i // channel-handoff.pipeline
		}
	}()
	for range second { // channel-handoff.pipeline
	}
}

func fanIn() {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	values := make(chan int, 1)
	for range 4 {
		go func() {
			for ctx.Err() == nil {
				work(2 * µs)
				select { // channel-handoff.select
				case values <- 1: // channel-handoff.select
				case <-ctx.Done():
				}
			}
		}()
	}
	for range times(20_000) {
		<-values // channel-handoff.select
	}
}

func computeUnderLock() {
	var mu sync.Mutex
	parallel(8, func(int) {
		for range times(40) {
			work(20 * µs)
			mu.Lock() // lock-contention.compute
			work(300 * µs)
			mu.Unlock() // lock-contention.compute
		}
	})
}

func sleepUnderLock() {
	var mu sync.Mutex
	parallel(8, func(int) {
		for range times(8) {
			mu.Lock() // lock-contention.sleep
			time.Sleep(2 * ms)
			mu.Unlock() // lock-contention.sleep
		}
	})
}

func slowWriter() {
	var mu sync.RWMutex
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range times(10) {
			mu.Lock()
			work(10 * ms)
			mu.Unlock() // lock-contention.writer
			time.Sleep(ms)
		}
	}()
	parallel(4, func(int) {
		for running := true; running; {
			mu.RLock() // lock-contention.writer
			work(20 * µs)
			mu.RUnlock()
			select {
			case <-done:
				running = false
			default:
			}
		}
	})
}

// slowRefresh has one slow holder, and a queue of quick ones that wake each other.
func slowRefresh() {
	var mu sync.Mutex
	lookUp := func() {
		mu.Lock()
		work(µs)
		mu.Unlock()
	}
	refresh := func() {
		mu.Lock() // lock-contention.cache
		defer mu.Unlock()
		time.Sleep(15 * ms)
	} // lock-contention.cache
	parallel(8, func(i int) {
		for range times(10) {
			if i == 0 {
				refresh()
			}
			for range 5 {
				lookUp()
				work(50 * µs)
			}
			time.Sleep(2 * ms)
		}
	})
}

func hotCounter() {
	var mu sync.Mutex
	counts := map[int]int{}
	parallel(8, func(int) {
		for i := range times(100_000) {
			mu.Lock() // lock-contention.counter
			counts[i%64]++
			mu.Unlock() // lock-contention.counter
		}
	})
}

// serve answers each byte that it is sent, after calling handle.
func serve(handle func()) (address string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	go func() {
		for {
			conn := must(listener.Accept())
			go func() { // scheduler-delay.network
				defer conn.Close()
				for buf := []byte{0}; ; {
					if _, err := conn.Read(buf); err != nil {
						return
					}
					handle()
					conn.Write(buf)
				}
			}()
		}
	}()
	return listener.Addr().String()
}

func ask(address string, n int, between time.Duration) {
	conn := must(net.Dial("tcp", address))
	defer conn.Close()
	for range n {
		must(conn.Write([]byte{1}))
		must(io.ReadFull(conn, []byte{0})) // io-bound.tcp io-bound.pool
		time.Sleep(between)
	}
}

func roundTrips() { ask(serve(func() { time.Sleep(5 * ms) }), times(30), 0) }

func smallPool() {
	address := serve(func() { time.Sleep(5 * ms) })
	parallel(3, func(int) { ask(address, times(20), 0) })
}

func childProcesses() {
	for range times(8) {
		check(exec.Command("sleep", "0.02").Run()) // io-bound.exec
	}
}

func byteAtATime() {
	file := must(os.CreateTemp("", ""))
	defer os.Remove(file.Name())
	for range times(20_000) {
		must(file.Write([]byte{1})) // small-io.write
	}
}

func bursts() {
	for range times(6) {
		var wg sync.WaitGroup
		for range 300 {
			wg.Go(func() { work(300 * µs) }) // scheduler-delay.bursts
		}
		wg.Wait()
		time.Sleep(5 * ms)
	}
}

func starvedServer() {
	address := serve(func() {})
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	for range 12 {
		go func() {
			for ctx.Err() == nil {
				work(ms)
			}
		}()
	}
	parallel(4, func(int) { ask(address, times(5), ms) })
}

func timeSlices() {
	var wg sync.WaitGroup
	for range 64 {
		wg.Go(func() { work(70 * ms) }) // scheduler-delay.timeslices
	}
	wg.Wait()
}

type tree struct{ left, right *tree }

func grow(depth int) *tree {
	if depth == 0 {
		return nil
	}
	return &tree{grow(depth - 1), grow(depth - 1)}
}

func churn() {
	kept := grow(19)
	parallel(4, func(int) {
		var recent [8][]*tree
		for i := range times(1000) {
			recent[i%len(recent)] = make([]*tree, 16<<10) // gc-assist.trees
		}
	})
	runtime.KeepAlive(kept)
}

func forcedCollections() {
	kept := grow(18)
	for range times(8) {
		work(ms)
		runtime.GC() // gc-pressure.forced
	}
	runtime.KeepAlive(kept)
}

func descend(depth int, bottom func()) {
	if depth == 0 {
		bottom()
		return
	}
	descend(depth-1, bottom)
}

func stackDumps() {
	var release, done sync.WaitGroup
	release.Add(1)
	for range 500 {
		done.Go(func() { descend(90, release.Wait) })
	}
	buf := make([]byte, 8<<20)
	for range times(4) {
		parallel(2, func(int) { work(20 * ms) })
		runtime.Stack(buf, true) // long-pause.stacks
	}
	release.Done()
	done.Wait()
}

func memStatsPolling() {
	parallel(2, func(int) {
		var stats runtime.MemStats
		for range times(1000) {
			work(30 * µs)
			runtime.ReadMemStats(&stats) // long-pause.memstats
		}
	})
}

func hugeCopies() {
	from, to := make([]byte, 256<<20), make([]byte, 256<<20)
	runtime.GC()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range times(10) {
			copy(to, from) // long-pause.copy
			time.Sleep(100 * µs)
		}
	}()
	for stats := new(runtime.MemStats); ; {
		select {
		case <-done:
			return
		case <-time.After(ms):
			runtime.ReadMemStats(stats)
		}
	}
}

func blockedThreads() {
	parallel(100, func(int) {
		pause := syscall.NsecToTimespec(int64(long(200 * ms)))
		for syscall.Nanosleep(&pause, &pause) != nil { // thread-growth.syscall
		}
	})
}

func lockedThreads() {
	var wg sync.WaitGroup
	for range 100 {
		wg.Go(func() { // thread-growth.locked
			runtime.LockOSThread()
			time.Sleep(long(100 * ms))
		})
	}
	wg.Wait()
}

func abandonedSenders() {
	for range times(60) {
		answers := make(chan int)
		for i := range 3 {
			go func() { answers <- i }() // goroutine-leak.send
		}
		<-answers
		time.Sleep(ms)
	}
}

func abandonedReceivers() {
	for range times(200) {
		never := make(chan int)
		go func() { <-never }() // goroutine-leak.receive
	}
	time.Sleep(100 * ms)
}

func unstoppedTickers() {
	for range times(100) {
		go func() { // goroutine-leak.ticker
			for range time.Tick(20 * ms) {
			}
		}()
		time.Sleep(ms)
	}
}

func timeouts() {
	for range times(30) {
		answer := make(chan int)
		go func() { time.Sleep(4 * ms); answer <- 1 }() // goroutine-leak.timeout
		select {
		case <-answer:
		case <-time.After(ms):
		}
	}
	time.Sleep(30 * ms)
}

func unclosedBodies() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "hello") }))
	for range times(40) {
		must(http.Get(server.URL))
		time.Sleep(2 * ms)
	}
}
