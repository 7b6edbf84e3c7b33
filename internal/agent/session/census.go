//go:build go1.21

package session

import (
	"path/filepath"
	"runtime"

	"github.com/whet/whet/internal/agent/capture"
	"github.com/whet/whet/internal/agent/journal"
	"github.com/whet/whet/internal/agent/protocol"
)

const (
	// Fewer goroutines than this are no pile, wherever they wait.
	fewGoroutines = 10

	// A goroutine's part of a dump is seldom over half of this. The pages that stay
	// empty cost nothing.
	dumpBytesEach = 4 << 10
	longestDump   = 256 << 20
)

// A census counts the goroutines as the program runs, which is free, and lists
// them only when it is ending, since that stops the world.
type census struct {
	dir    string // empty if there is to be no census
	dumped int    // goroutines in the dump so far
}

func (c *census) count(j *journal.Writer) {
	if c.dir != "" {
		j.Write(protocol.Goroutines, []uint64{now(), uint64(runtime.NumGoroutine()), 0})
	}
}

// dump keeps the earlier dump if that had more, since a clean shutdown may free
// goroutines that had piled up while the program served.
func (c *census) dump(j *journal.Writer) {
	n := runtime.NumGoroutine()
	if c.dir == "" || n < max(c.dumped, fewGoroutines) {
		return
	}
	c.dumped = n
	buf := make([]byte, min(n*dumpBytesEach, longestDump))
	if capture.Save(filepath.Join(c.dir, protocol.DumpFile), buf[:runtime.Stack(buf, true)]) == nil {
		j.Write(protocol.Goroutines, []uint64{now(), uint64(n), 1})
	}
}
