// Package trace measures whet report on large execution traces.
//
//	go test ./benchmarks/trace -bench . -benchtime 1x -timeout 30m
//
// The peer needs about 12 GiB of memory.
package trace

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/trace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/read/stacks"
)

const megabyte = 1e6

func BenchmarkBesideGoToolTrace(b *testing.B) {
	whet, file := build(b), record(b, 200*megabyte, 0)
	var peerPath, peerProfile, ourProfile bytes.Buffer
	run(b, &peerPath, "go", "tool", "-n", "trace")
	for b.Loop() {
		peerProfile.Reset()
		ours := run(b, nil, whet, "report", file)
		peer := run(b, &peerProfile, strings.TrimSpace(peerPath.String()), "-pprof=sched", file)
		b.ReportMetric(ours.Wall.Seconds(), "whet-s")
		b.ReportMetric(peer.Wall.Seconds(), "peer-s")
		b.ReportMetric(float64(ours.PeakMemory)/(1<<20), "whet-MiB")
		b.ReportMetric(float64(peer.PeakMemory)/(1<<20), "peer-MiB")
		b.ReportMetric(float64(peer.Wall)/float64(ours.Wall), "times-faster")
		b.ReportMetric(float64(peer.PeakMemory)/float64(ours.PeakMemory), "times-smaller")
	}
	run(b, &ourProfile, whet, "export", "--format", "pprof", "--profile", "sched", "--tagignore", "state=first run", file)
	b.ReportMetric(delay(b, &ourProfile)/delay(b, &peerProfile), "delay-ratio")
}

// The decoder holds two of the tracer's one-second generations, so the traces
// are of the same load, one lasting ten times as long.
func BenchmarkMemoryOnTenTimesTheEvents(b *testing.B) {
	const pace = 10 * time.Millisecond
	whet, small, large := build(b), record(b, 20*megabyte, pace), record(b, 200*megabyte, pace)
	for b.Loop() {
		less, more := run(b, nil, whet, "report", small), run(b, nil, whet, "report", large)
		b.ReportMetric(float64(less.PeakMemory)/(1<<20), "small-MiB")
		b.ReportMetric(float64(more.PeakMemory)/(1<<20), "large-MiB")
		b.ReportMetric(float64(more.PeakMemory)/float64(less.PeakMemory), "growth")
	}
}

func build(b *testing.B) string {
	whet := filepath.Join(b.TempDir(), "whet")
	run(b, nil, "go", "build", "-o", whet, "../../cmd/whet")
	return whet
}

func run(b *testing.B, stdout io.Writer, path string, args ...string) proc.Usage {
	var stderr bytes.Buffer
	exit, err := proc.Command{Path: path, Args: args, Stdout: stdout, Stderr: &stderr}.Run(b.Context())
	if err != nil || exit.Status != 0 {
		b.Fatalf("%s %v: %v, %v\n%s", path, args, exit, err, &stderr)
	}
	return exit.Usage
}

func delay(b *testing.B, profile io.Reader) float64 {
	p, err := stacks.Read(profile)
	if err != nil {
		b.Fatal(err)
	}
	return float64(p.Total(p.TypeIndex("delay")))
}

// record traces this process until the file has reached a size. It serves a
// batch at each tick of pace, or with 0, as fast as it can.
func record(b *testing.B, size int64, pace time.Duration) string {
	f, err := os.CreateTemp(b.TempDir(), "")
	if err != nil {
		b.Fatal(err)
	}
	defer f.Close()
	if err := trace.Start(f); err != nil {
		b.Fatal(err)
	}
	defer trace.Stop()
	for next := time.Now(); ; next = next.Add(pace) {
		time.Sleep(time.Until(next))
		serveBatch()
		if info, err := f.Stat(); err != nil {
			b.Fatal(err)
		} else if info.Size() >= size {
			return f.Name()
		}
	}
}

// serveBatch has what fills the traces of real servers: short-lived
// goroutines, channels, a lock and garbage.
func serveBatch() {
	type request struct{ reply chan []byte }
	requests := make(chan request)
	var mu sync.Mutex
	var served atomic.Int64
	var workers, clients sync.WaitGroup
	for range 4 {
		workers.Go(func() {
			for r := range requests {
				mu.Lock()
				served.Add(1)
				mu.Unlock()
				r.reply <- make([]byte, 256)
			}
		})
	}
	for range 500 {
		clients.Go(func() {
			r := request{make(chan []byte)}
			for range 3 {
				requests <- r
				runtime.KeepAlive(<-r.reply)
			}
		})
	}
	clients.Wait()
	close(requests)
	workers.Wait()
}
