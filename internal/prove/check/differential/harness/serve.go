//go:build go1.24

package harness

import (
	"bufio"
	"encoding/gob"
	"os"
	"reflect"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

// Caps on one input, besides its request's time-out.
const (
	maxMemory = 1 << 30
	maxStack  = 128 << 20
)

// Serve answers whet's requests until its input ends, and exits.
func Serve(pkg *Package) {
	in, out := gob.NewDecoder(bufio.NewReader(requests)), gob.NewEncoder(replies)
	confine()
	watch(func() { _ = out.Encode(Reply{Capped: true}) })
	_, _ = replies.WriteString(Greeting)
	for {
		var request Request
		if in.Decode(&request) != nil || out.Encode(answer(pkg, request)) != nil {
			os.Exit(0)
		}
	}
}

func answer(pkg *Package, request Request) Reply {
	for _, s := range standardStreams {
		s.take() // from initialisation, or from a call that panicked
	}
	start := time.Now()
	deadline.Store(int64(start.Sub(started) + request.Timeout))
	defer func() {
		if deadline.Swap(0) == overdue {
			select {} // the watchdog has answered, and is ending the process
		}
	}()
	if request.Concurrent != nil {
		runConcurrently(pkg, request.Input, request.Concurrent)
		return Reply{}
	}
	takeEntered()
	seen := &observer{pkg: pkg, internal: request.Internal, limit: MaxFacts}
	x := &execution{pkg: pkg, seen: seen, results: map[int][]reflect.Value{}}
	x.run(request.Input)
	reply := Reply{
		Digest: Digest(seen.facts), Class: classify(seen.facts), Entered: takeEntered(),
		Failed: seen.failed, Misused: x.misused, Elapsed: time.Since(start),
	}
	if request.Facts {
		reply.Facts = seen.facts
	}
	return reply
}

var (
	started = time.Now()
	// deadline is when the running input must end, as time since started. It is
	// 0 between inputs.
	deadline atomic.Int64
)

const overdue = -1

// watch ends the process, after calling report, if an input passes a cap. A
// goroutine cannot be stopped in any other way.
func watch(report func()) {
	const interval = 10 * time.Millisecond
	debug.SetMaxStack(maxStack)
	debug.SetMemoryLimit(maxMemory / 2) // so that garbage does not count
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	go func() {
		for range time.Tick(interval) {
			due := deadline.Load()
			if due == 0 {
				continue
			}
			metrics.Read(heap)
			past := int64(time.Since(started)) > due || heap[0].Value.Uint64() > maxMemory
			if past && deadline.CompareAndSwap(due, overdue) {
				report()
				os.Exit(0)
			}
		}
	}()
}
