package recorded

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/agent"
	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/read/stacks"
)

// The runtime's metrics that the agent has a share in.
const (
	allocatedBytes   = "/gc/heap/allocs:bytes"
	allocatedObjects = "/gc/heap/allocs:objects"
	cycles           = "/gc/cycles/total:gc-cycles"
	liveBytes        = "/gc/heap/live:bytes"
	objectBytes      = "/memory/classes/heap/objects:bytes"
)

// A reportBuilder makes a report from the journal's states.
type reportBuilder struct {
	report protocol.Report

	begun   bool
	start   uint64    // on the runtime's clock
	started time.Time // the same, on the calendar
	period  time.Duration
	names   []string
	own     map[string]float64 // the agent's share of some metrics

	// The tracer's share of the heap, now and at the last collection.
	tracer, tracerLive float64
}

func (b *reportBuilder) add(r record) {
	n := r.numbers
	switch r.kind {
	case protocol.Begin:
		b.begun, b.start, b.started, b.period = true, n[0], time.Unix(0, int64(n[1])), time.Duration(n[2])
		b.report.Limited, b.names = n[3] == 1, slices.Clone(r.texts)
		// Nearly all that the agent allocates in starting is buffers, which it keeps.
		bytes := float64(n[4])
		b.own = map[string]float64{
			allocatedBytes: bytes, liveBytes: bytes, objectBytes: bytes,
			allocatedObjects: float64(n[5]), cycles: float64(n[6]), "/gc/cycles/automatic:gc-cycles": float64(n[6]),
		}
	case protocol.State:
		b.report.Elapsed = time.Duration(n[0] - b.start)
		b.addKernel(r.texts[0], r.texts[1], n[1:5])
		b.addMetrics(n[5:])
	case protocol.Pauses:
		b.report.Pauses = nil
		for ; len(n) >= 3; n = n[3:] { // JSON has no infinities
			low, high := math.Float64frombits(n[0]), math.Float64frombits(n[1])
			b.report.Pauses = append(b.report.Pauses, protocol.Bucket{Low: max(low, 0), High: min(high, math.MaxFloat64), Count: n[2]})
		}
	case protocol.Tracing:
		b.tracer = float64(n[0])
	case protocol.Taken:
		b.report.CPUTaken = true
	case protocol.End:
		b.report.Complete = true
	}
}

// addKernel takes what Linux says of the process. Elsewhere the texts are empty.
func (b *reportBuilder) addKernel(status, io string, agents []uint64) {
	less := func(key string, own uint64) int64 { return max(field(io, key)-int64(own), 0) }
	b.report.PeakMemory = field(status, "VmHWM:") << 10
	b.report.FileMemory = field(status, "RssFile:") << 10
	b.report.Reads = protocol.IO{Calls: less("syscr:", agents[0]), Bytes: less("rchar:", agents[1])}
	b.report.Writes = protocol.IO{Calls: less("syscw:", agents[2]), Bytes: less("wchar:", agents[3])}
}

func field(text, key string) (n int64) {
	_, rest, _ := strings.Cut(text, key)
	_, _ = fmt.Sscan(rest, &n) // 0 if it is missing
	return n
}

func (b *reportBuilder) addMetrics(values []uint64) {
	m := map[string]float64{}
	for i, name := range b.names[:min(len(b.names), len(values))] {
		m[name] = max(math.Float64frombits(values[i])-b.own[name], 0)
	}
	r := &b.report
	if m[cycles] != r.Metrics[cycles] {
		b.tracerLive = b.tracer
	}
	m[liveBytes], m[objectBytes] = max(m[liveBytes]-b.tracerLive, 0), max(m[objectBytes]-b.tracer, 0)
	r.Metrics, r.Allocations = m, uint64(m[allocatedObjects]+m["/gc/heap/tiny/allocs:objects"])

	count := uint64(m[cycles])
	if count == 0 { // nothing is yet known to be garbage
		m[liveBytes] = m[objectBytes]
	}
	if n := len(r.Heap); count > 0 && (n == 0 || r.Heap[n-1].Cycles != count) {
		collector := m["/cpu/classes/gc/total:cpu-seconds"] - m["/cpu/classes/gc/mark/idle:cpu-seconds"]
		// With the collector off the goal is too large for any integer.
		goal := min(max(m["/gc/heap/goal:bytes"]-b.own[liveBytes]-b.tracerLive, 0), math.MaxInt64)
		r.Heap = append(r.Heap, protocol.HeapPoint{
			At: r.Elapsed, Cycles: count, Live: uint64(m[liveBytes]), Goal: uint64(goal), CPU: time.Duration(collector * 1e9),
		})
	}
	size := func(f protocol.Footprint) uint64 { return f.Heap + f.Stacks + f.Runtime }
	if now := footprint(m); size(now) > size(r.Footprint) {
		r.Footprint = now
	}
}

func footprint(metrics map[string]float64) (f protocol.Footprint) {
	for name, value := range metrics {
		class, isMemory := strings.CutPrefix(name, "/memory/classes/")
		if !isMemory {
			continue
		}
		switch class {
		case "heap/objects:bytes", "heap/unused:bytes", "heap/free:bytes":
			f.Heap += uint64(value)
		case "heap/stacks:bytes", "os-stacks:bytes":
			f.Stacks += uint64(value)
		case "heap/released:bytes", "total:bytes":
		default:
			f.Runtime += uint64(value)
		}
	}
	return f
}

// discountCheckpoints takes the bytes that the agent's checkpoints allocated off
// the program's total. Most are in a few large buffers, which are always sampled.
func discountCheckpoints(report *protocol.Report, allocs *stacks.Profile) {
	if allocs == nil || report.Metrics == nil {
		return
	}
	own := allocs.Keep(hasFrame(allocs, agent.CheckpointFrame)).Total(allocs.TypeIndex("alloc_space"))
	report.Metrics[allocatedBytes] = max(report.Metrics[allocatedBytes]-float64(own), 0)
}
