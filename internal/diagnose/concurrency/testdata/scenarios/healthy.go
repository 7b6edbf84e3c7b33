package main

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"runtime"
	"runtime/trace"
	"sync"
	"time"
)

// Each of these looks, in some way, like one of the faults.
var healthy = map[string]func(){
	"healthy.halves":     func() { parallel(2, func(int) { work(long(100 * ms)) }) },
	"healthy.fanout":     func() { parallel(400, func(int) { work(long(500 * µs)) }) },
	"healthy.crowd":      func() { parallel(16, func(int) { work(long(25 * ms)) }) },
	"healthy.asleep":     func() { time.Sleep(long(100 * ms)) },
	"healthy.pool":       func() { pool(4, true) },
	"healthy.idlepool":   func() { pool(32, false); time.Sleep(50 * ms) },
	"healthy.semaphore":  semaphore,
	"healthy.brieflock":  briefLock,
	"healthy.background": background,
	"healthy.garbage":    someGarbage,
	"healthy.server":     lightlyLoadedServer,
	"healthy.fetchers":   concurrentRequests,
	"healthy.batches":    batchedPipeline,
	"healthy.annotated":  annotated,
}

func pool(workers int, stop bool) {
	jobs := make(chan int)
	var pending sync.WaitGroup
	for range workers {
		go func() {
			for range jobs {
				work(500 * µs)
				pending.Done()
			}
		}()
	}
	for i := range times(400) {
		pending.Add(1)
		jobs <- i
	}
	pending.Wait()
	if stop {
		close(jobs)
	}
}

func semaphore() {
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	parallel(times(200), func(int) {
		slots <- struct{}{}
		work(ms)
		<-slots
	})
}

func briefLock() {
	var mu sync.Mutex
	parallel(8, func(int) {
		for range times(250) {
			work(100 * µs)
			mu.Lock()
			work(µs)
			mu.Unlock()
		}
	})
}

// background has the helpers that most services have, beside its real work.
func background() {
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt)
	serve(func() {})
	for range 3 {
		go func() { <-ctx.Done() }()
	}
	go func() {
		var stats runtime.MemStats
		for range time.Tick(50 * ms) {
			runtime.ReadMemStats(&stats)
		}
	}()
	go func() {
		for {
			time.Sleep(2 * ms)
		}
	}()
	parallel(4, func(int) { work(long(60 * ms)) })
}

func someGarbage() {
	parallel(4, func(int) {
		for range times(250) {
			runtime.KeepAlive(grow(11))
			work(300 * µs)
		}
	})
}

func lightlyLoadedServer() {
	address := serve(func() { work(3 * ms) })
	parallel(8, func(i int) {
		time.Sleep(time.Duration(i) * 6 * ms)
		ask(address, times(4), 45*ms)
	})
}

func concurrentRequests() {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(20 * ms) }))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}
	parallel(32, func(int) {
		for range times(5) {
			resp := must(client.Get(server.URL))
			must(io.Copy(io.Discard, resp.Body))
			resp.Body.Close()
		}
	})
}

func batchedPipeline() {
	batches := make(chan int, 16)
	go func() {
		defer close(batches)
		for i := range times(500) {
			work(40 * µs)
			batches <- i
		}
	}()
	parallel(2, func(int) {
		for range batches {
			work(400 * µs)
		}
	})
}

func annotated() {
	parallel(times(20), func(int) {
		ctx, task := trace.NewTask(context.Background(), "order")
		defer task.End()
		trace.WithRegion(ctx, "price", func() { work(10 * ms) })
	})
}
