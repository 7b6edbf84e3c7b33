//go:build go1.21

package session

import (
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/metrics"
	"strings"

	"github.com/whet/whet/internal/agent/protocol"
)

// readRuntime returns the runtime's totals. An exact count of allocations stops
// the world for a moment, so it is taken only at the end.
func readRuntime(exact bool) protocol.Report {
	var samples []metrics.Sample
	for _, d := range metrics.All() {
		if d.Kind != metrics.KindFloat64Histogram && !strings.HasPrefix(d.Name, "/godebug/") || d.Name == "/sched/pauses/total/gc:seconds" {
			samples = append(samples, metrics.Sample{Name: d.Name})
		}
	}
	if exact {
		runtime.ReadMemStats(new(runtime.MemStats)) // brings each processor's counts in
	}
	metrics.Read(samples)
	report := protocol.Report{Metrics: map[string]float64{}}
	readKernel(&report)
	for _, s := range samples {
		switch s.Value.Kind() {
		case metrics.KindUint64:
			report.Metrics[s.Name] = float64(s.Value.Uint64())
		case metrics.KindFloat64:
			report.Metrics[s.Name] = s.Value.Float64()
		case metrics.KindFloat64Histogram:
			report.Pauses = buckets(s.Value.Float64Histogram())
		}
	}
	report.Allocations = uint64(report.Metrics["/gc/heap/allocs:objects"] + report.Metrics["/gc/heap/tiny/allocs:objects"])
	return report
}

func buckets(h *metrics.Float64Histogram) []protocol.Bucket {
	var filled []protocol.Bucket
	for i, count := range h.Counts {
		if count > 0 { // JSON has no infinities
			filled = append(filled, protocol.Bucket{Low: max(h.Buckets[i], 0), High: min(h.Buckets[i+1], math.MaxFloat64), Count: count})
		}
	}
	return filled
}

// liveHeap returns the bytes that survived the last collection.
func liveHeap() float64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// readKernel adds what Linux says of the process. Elsewhere the files are
// missing, and the figures zero.
func readKernel(report *protocol.Report) {
	status, _ := os.ReadFile("/proc/self/status")
	io, _ := os.ReadFile("/proc/self/io")
	report.PeakMemory = field(status, "VmHWM:") << 10
	report.FileMemory = field(status, "RssFile:") << 10
	report.Reads = protocol.IO{Calls: field(io, "syscr:"), Bytes: field(io, "rchar:")}
	report.Writes = protocol.IO{Calls: field(io, "syscw:"), Bytes: field(io, "wchar:")}
}

func field(text []byte, key string) (n int64) {
	_, rest, _ := strings.Cut(string(text), key)
	_, _ = fmt.Sscan(rest, &n)
	return n
}
