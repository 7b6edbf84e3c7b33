//go:build go1.21

package session

import (
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/whet/whet/internal/agent/early"
	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
)

// A sampler is the one reader of the runtime's CPU samples, which package early
// started. It passes them to the journal, and to any profile that the program
// takes for itself.
type sampler struct {
	control sync.Mutex // held to flush or stop; taken before mu
	source  source
	execs   bool

	mu      sync.Mutex
	stopped bool
	out     sampleWriter
	fresh   int         // the samples that have come since the last poll
	own     *ownProfile // the program's, from its start until it has been read
}

// An ownProfile holds the samples that runtime/pprof has yet to read.
type ownProfile struct {
	changed sync.Cond
	data    []uint64
	tags    []unsafe.Pointer
	ended   bool
}

// Go has undertaken to keep this function. It blocks, except on macOS.
//
//go:linkname readProfile runtime/pprof.readProfile
func readProfile() (data []uint64, tags []unsafe.Pointer, eof bool)

func (s *sampler) begin(j *journal.Writer, execs bool) {
	s.control.Lock()
	defer s.control.Unlock()
	s.mu.Lock()
	s.out.begin(j)
	s.mu.Unlock()
	if s.execs = execs; execs {
		dropProcessTimer()
	}
	s.source.open(s)
}

// deliver takes whole records from the runtime. Each is its length, its time, a
// count and a stack, and has one tag.
func (s *sampler) deliver(data []uint64, tags []unsafe.Pointer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for ; len(data) > 0; data, tags = data[data[0]:], tags[1:] {
		record := data[:data[0]]
		if len(record) == 3 { // it only gives the rate
			continue
		}
		s.fresh += int(record[2])
		s.out.write(record[1], record[2], record[3:], tags[0])
		if own := s.own; own != nil && !own.ended {
			own.data, own.tags = append(own.data, record...), append(own.tags, tags[0])
			own.changed.Signal()
		}
	}
}

// ended is told that the runtime has no more samples, and whether the agent asked for that.
func (s *sampler) ended(asked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopped = true; !asked {
		s.out.journal.Write(protocol.Taken, nil)
	}
}

// whileRunning calls f unless sampling has stopped.
func (s *sampler) whileRunning(f func(*source, *sampler)) {
	s.control.Lock()
	defer s.control.Unlock()
	s.mu.Lock()
	stopped := s.stopped
	s.mu.Unlock()
	if !stopped {
		f(&s.source, s)
	}
}

// poll delivers the samples that can be had without allocating. It returns the
// CPU time that they stand for, and whether the program has been idle.
func (s *sampler) poll() (used time.Duration, idle bool) {
	s.whileRunning((*source).poll)
	s.mu.Lock()
	defer s.mu.Unlock()
	used, s.fresh = time.Duration(s.fresh)*time.Second/early.Rate, 0
	// Alone, a program that takes a profile is never found to be deadlocked.
	return used, used == 0 && s.own == nil
}

// flush delivers every sample so far.
func (s *sampler) flush() { s.whileRunning((*source).flush) }

func (s *sampler) stop() { s.whileRunning((*source).close) }

// stopUnlessShared leaves the runtime's profiler to the program, unless one of
// its init functions has already asked for the agent's samples.
func (s *sampler) stopUnlessShared() {
	s.mu.Lock()
	shared := s.own != nil
	s.mu.Unlock()
	if !shared {
		s.stop()
	}
}

// setOwnRate stands in for runtime.SetCPUProfileRate in runtime/pprof. While the
// agent samples, the program gets copies, at the agent's rate.
func (s *sampler) setOwnRate(hz int) {
	s.flush()
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case hz == 0 && s.own != nil:
		s.own.ended = true
		s.own.changed.Signal()
	case hz == 0 || s.stopped:
		runtime.SetCPUProfileRate(hz)
	default:
		s.own = &ownProfile{data: []uint64{3, now(), early.Rate}, tags: []unsafe.Pointer{nil}}
		s.own.changed.L = &s.mu
	}
}

// readOwn stands in for readProfile in runtime/pprof.
func (s *sampler) readOwn() (data []uint64, tags []unsafe.Pointer, eof bool) {
	s.mu.Lock()
	own := s.own
	if own == nil {
		s.mu.Unlock()
		return readProfile()
	}
	defer s.mu.Unlock()
	for len(own.data) == 0 && !own.ended {
		own.changed.Wait()
	}
	if own.ended {
		s.own = nil
	}
	data, tags, own.data, own.tags = own.data, own.tags, nil, nil
	return data, tags, own.ended
}
