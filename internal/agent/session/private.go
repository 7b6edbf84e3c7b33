//go:build go1.21 && !whetpublic

package session

import (
	"runtime"
	_ "unsafe" // for go:linkname

	"github.com/whet/whet/internal/agent/early"
	"github.com/whet/whet/internal/agent/signals"
)

const limited = false

type exitHook struct {
	f            func()
	runOnFailure bool
}

//go:linkname addExitHook internal/runtime/exithook.Add
func addExitHook(exitHook)

// atExit runs f when main returns or os.Exit is called.
func atExit(f func()) { addExitHook(exitHook{f, true}) }

func releaseSignals() { signals.Release() }

//go:linkname traceAdvance runtime.traceAdvance
func traceAdvance(stopTrace bool)

// endGeneration has the runtime write out the trace so far, with each goroutine's state.
func endGeneration() { traceAdvance(false) }

// A source reads samples without blocking, so it needs no goroutine.
type source struct{}

func (*source) open(*sampler) {}

func (c *source) poll(s *sampler) {
	for {
		data, tags, eof := early.Poll()
		if eof {
			c.drain(s)
			s.ended(false)
		}
		if len(data) == 0 {
			return
		}
		s.deliver(data, tags)
	}
}

func (c *source) flush(s *sampler) { c.poll(s) }

func (c *source) close(s *sampler) {
	runtime.SetCPUProfileRate(0)
	c.drain(s)
	s.ended(true)
}

// drain reads to the end, after which the runtime allows another profile.
func (*source) drain(s *sampler) {
	for {
		data, tags, eof := readProfile()
		if s.deliver(data, tags); eof {
			return
		}
	}
}
