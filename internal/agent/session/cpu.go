//go:build go1.21

package session

import (
	"bytes"
	"fmt"
	"runtime/pprof"
	"sync"

	_ "github.com/whet/whet/internal/agent/early" // starts sampling
	"github.com/whet/whet/internal/agent/protocol"
)

// A cpuRecorder takes the CPU profile in segments, since the runtime writes
// none of a profile until it is stopped.
type cpuRecorder struct {
	segment *segment
	count   int
	taken   bool // the program uses the profiler itself
}

type segment struct {
	sync.Mutex // the program can stop the profile from any goroutine
	buf        bytes.Buffer
}

func (s *segment) Write(data []byte) (int, error) {
	s.Lock()
	defer s.Unlock()
	return s.buf.Write(data)
}

// ended reports whether the profile has been stopped. Nothing is written
// before then but the gzip header.
func (s *segment) ended() bool {
	s.Lock()
	defer s.Unlock()
	return s.buf.Len() > gzipHeaderSize
}

const gzipHeaderSize = 10

func (c *cpuRecorder) start() {
	c.segment = new(segment)
	if !startCPU(c.segment) {
		c.segment, c.taken = nil, true
	}
}

// endSegment returns the samples since the last call, and a name for their file.
func (c *cpuRecorder) endSegment(again bool) (name string, data []byte) {
	done := c.segment
	if done == nil {
		return "", nil
	}
	if done.ended() {
		c.segment, c.taken = nil, true // a profile running now is the program's
	} else if pprof.StopCPUProfile(); again {
		c.start()
	}
	c.count++
	done.Lock()
	defer done.Unlock()
	return fmt.Sprintf(protocol.CPUPattern, c.count), done.buf.Bytes()
}
