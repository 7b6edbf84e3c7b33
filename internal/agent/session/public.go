//go:build go1.21 && whetpublic

package session

import (
	"runtime"
	"sync/atomic"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/whet/whet/internal/agent/early"
	"github.com/whet/whet/internal/agent/journal"
)

const limited = true

func atExit(func()) {}

func releaseSignals() {}

func endGeneration() {}

// A deadlockWatch is never certain, since the program's timers cannot be seen.
type deadlockWatch struct{}

func (deadlockWatch) certain(bool, *tracer, time.Duration) bool { return false }

// A source reads samples on a goroutine of its own, since reading blocks. The
// runtime may hold them back until its buffer is half full or sampling stops.
type source struct {
	done  chan struct{} // closed by the reader; nil if there is none
	asked atomic.Bool   // the agent is what stopped the sampling
}

func (c *source) open(*sampler) {
	if c.done == nil {
		c.done = make(chan struct{})
		c.asked.Store(false)
		go hiddenRead()
	}
}

//go:linkname hiddenRead runtime.whetRead
func hiddenRead() { current.sampler.source.read(&current.sampler) }

func (c *source) read(s *sampler) {
	defer close(c.done)
	for {
		data, tags, eof := readProfile()
		s.deliver(data, tags)
		if eof {
			break
		}
		if len(data) == 0 { // macOS does not block
			time.Sleep(shortestTick)
		}
	}
	if !c.asked.Load() {
		s.ended(false)
	}
}

func (*source) poll(*sampler) {}

func (c *source) drain(s *sampler) {
	c.open(s)
	c.asked.Store(true)
	runtime.SetCPUProfileRate(0)
	<-c.done
	c.done = nil
}

func (c *source) flush(s *sampler) {
	c.drain(s)
	if early.Start(); s.execs {
		dropProcessTimer()
	}
	c.open(s)
}

func (c *source) close(s *sampler) {
	c.drain(s)
	s.ended(true)
}

// allocationMeter switches heap sampling off while the timer is off.
func allocationMeter(dir string, _ *journal.Writer) meter {
	rate := runtime.MemProfileRate
	shut := func() { setHeapRate(0) }
	return &window{dir: dir, profile: "allocs", settle: runtime.GC, open: func() func() {
		setHeapRate(rate)
		return shut
	}}
}

var decoy *[16]uintptr

func setHeapRate(rate int) {
	runtime.MemProfileRate = rate
	// After a change, a processor samples its next allocation whatever the rate.
	decoy = new([16]uintptr)
}
