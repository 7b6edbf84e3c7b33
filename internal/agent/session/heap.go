//go:build go1.21

package session

import (
	"runtime/metrics"
	"strings"
	"sync"
	"time"

	"github.com/whet/whet/internal/agent/ballast"
	"github.com/whet/whet/internal/agent/protocol"
)

// A heapWatch follows the heap. It looks less often as the program ages, so a
// day's run has about a thousand points.
type heapWatch struct {
	mu      sync.Mutex
	started time.Time
	samples []metrics.Sample
	course  []protocol.HeapPoint
	peak    protocol.Footprint
	ballast *ballast.Ballast
}

const (
	shortestLook     = 20 * time.Millisecond
	looksPerLifetime = 64
)

func watchHeap(started time.Time, b *ballast.Ballast) *heapWatch {
	w := &heapWatch{started: started, ballast: b}
	for _, d := range metrics.All() {
		switch d.Name {
		case "/gc/cycles/total:gc-cycles", "/gc/heap/live:bytes", "/gc/heap/goal:bytes", "/gc/gogc:percent",
			"/cpu/classes/gc/total:cpu-seconds", "/cpu/classes/gc/mark/idle:cpu-seconds":
		default:
			if !strings.HasPrefix(d.Name, "/memory/classes/") {
				continue
			}
		}
		w.samples = append(w.samples, metrics.Sample{Name: d.Name})
	}
	var timer *time.Timer
	w.mu.Lock() // until timer is set
	defer w.mu.Unlock()
	timer = time.AfterFunc(shortestLook, func() {
		w.look()
		timer.Reset(max(shortestLook, time.Since(started)/looksPerLifetime))
	})
	return w
}

// look notes the heap as it is now, and returns all that has been noted.
func (w *heapWatch) look() ([]protocol.HeapPoint, protocol.Footprint) {
	w.mu.Lock()
	defer w.mu.Unlock()
	metrics.Read(w.samples)
	point := protocol.HeapPoint{At: time.Since(w.started)}
	var now protocol.Footprint
	var gogc uint64
	own := func(bytes uint64) uint64 { return bytes - min(bytes, w.ballast.Held()) }
	for _, s := range w.samples {
		switch s.Name {
		case "/gc/cycles/total:gc-cycles":
			point.Cycles = s.Value.Uint64()
		case "/gc/heap/live:bytes":
			point.Live = own(s.Value.Uint64())
		case "/gc/heap/goal:bytes":
			point.Goal = own(s.Value.Uint64())
		case "/gc/gogc:percent":
			gogc = s.Value.Uint64()
		case "/cpu/classes/gc/total:cpu-seconds":
			point.CPU += time.Duration(s.Value.Float64() * 1e9)
		case "/cpu/classes/gc/mark/idle:cpu-seconds":
			point.CPU -= time.Duration(s.Value.Float64() * 1e9)
		case "/memory/classes/heap/objects:bytes", "/memory/classes/heap/unused:bytes", "/memory/classes/heap/free:bytes":
			now.Heap += s.Value.Uint64()
		case "/memory/classes/heap/stacks:bytes", "/memory/classes/os-stacks:bytes":
			now.Stacks += s.Value.Uint64()
		case "/memory/classes/heap/released:bytes", "/memory/classes/total:bytes":
		default:
			now.Runtime += s.Value.Uint64()
		}
	}
	if n := len(w.course); point.Cycles > 0 && (n == 0 || w.course[n-1].Cycles != point.Cycles) {
		w.course = append(w.course, point)
		defer w.ballast.Trim(point.Live, gogc)
	}
	now.Heap = own(now.Heap)
	if now.Heap+now.Stacks+now.Runtime > w.peak.Heap+w.peak.Stacks+w.peak.Runtime {
		w.peak = now
	}
	return w.course, w.peak
}
