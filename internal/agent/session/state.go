//go:build go1.21

package session

import (
	"math"
	"os"
	"runtime/metrics"
	"strings"
	"unsafe"

	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
)

// A state reads what the runtime and the kernel say of the process.
type state struct {
	scalars, pauses, heapSizes []metrics.Sample

	status, io *os.File // nil except on Linux
	reads      protocol.IO
	tracer     *tracer // whose writes are the agent's too
}

// The buffers are static, so that they are not part of the program's heap.
var (
	stateNumbers       [1024]uint64
	statusText, ioText [4096]byte
)

// begin returns the names of the metrics in each record.
func (s *state) begin() (names []string) {
	all := metrics.All()
	names, s.scalars = make([]string, 0, len(all)), make([]metrics.Sample, 0, len(all))
	for _, d := range all {
		if d.Kind != metrics.KindFloat64Histogram && !strings.HasPrefix(d.Name, "/godebug/") {
			names, s.scalars = append(names, d.Name), append(s.scalars, metrics.Sample{Name: d.Name})
		}
	}
	s.pauses = []metrics.Sample{{Name: "/sched/pauses/total/gc:seconds"}}
	s.heapSizes = []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(s.pauses) // the first reading allocates
	s.status, _ = os.Open("/proc/self/status")
	s.io, _ = os.Open("/proc/self/io")
	return names
}

func (s *state) write(j *journal.Writer) {
	writes := j.Flush()
	writes.Calls, writes.Bytes = writes.Calls+s.tracer.writes.Load(), writes.Bytes+s.tracer.bytes.Load()
	numbers := append(stateNumbers[:0], now(), uint64(s.reads.Calls), uint64(s.reads.Bytes), uint64(writes.Calls), uint64(writes.Bytes))
	io := s.read(s.io, ioText[:]) // before any more reads than were just counted
	metrics.Read(s.scalars)
	for _, sample := range s.scalars {
		if sample.Value.Kind() == metrics.KindUint64 {
			numbers = append(numbers, math.Float64bits(float64(sample.Value.Uint64())))
		} else {
			numbers = append(numbers, math.Float64bits(sample.Value.Float64()))
		}
	}
	j.Write(protocol.State, numbers, s.read(s.status, statusText[:]), io)

	if metrics.Read(s.pauses); s.pauses[0].Value.Kind() != metrics.KindFloat64Histogram {
		return // before Go 1.22
	}
	numbers = stateNumbers[:0]
	pauses := s.pauses[0].Value.Float64Histogram()
	for i, count := range pauses.Counts {
		if count > 0 {
			numbers = append(numbers, math.Float64bits(pauses.Buckets[i]), math.Float64bits(pauses.Buckets[i+1]), count)
		}
	}
	j.Write(protocol.Pauses, numbers)
}

// read returns a file's text, which lasts until buf is next used.
func (s *state) read(f *os.File, buf []byte) string {
	if _, err := f.Seek(0, 0); err != nil {
		return ""
	}
	n, _ := f.Read(buf)
	s.reads.Calls++
	s.reads.Bytes += int64(n)
	return unsafe.String(&buf[0], n)
}

// A heapSize is in bytes.
type heapSize struct {
	live      uint64 // as of the last collection
	allocated uint64 // so far
}

func (s *state) heap() heapSize {
	metrics.Read(s.heapSizes)
	return heapSize{s.heapSizes[0].Value.Uint64(), s.heapSizes[1].Value.Uint64()}
}
