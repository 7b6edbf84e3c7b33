//go:build go1.21

package session

import (
	"path/filepath"
	"runtime"

	"github.com/whet/whet/internal/agent/capture"
)

// snapshots saves the profiles that runtime/pprof writes whole. Writing one
// allocates over a megabyte.
type snapshots struct {
	dir            string
	peakGoroutines int
	peakLive       uint64
	allocated      uint64 // when the heap was last saved
}

const (
	// smallHeap is a live heap that is not worth a snapshot of its own, and that
	// a snapshot's garbage would bring to its next collection noticeably sooner.
	smallHeap = 8 << 20

	// muchAllocation makes a snapshot's garbage about 1% of the program's own.
	muchAllocation = 128 << 20
)

// heapIsDue reports whether the program allocates enough to hide a snapshot.
func (s *snapshots) heapIsDue(heap heapSize) bool {
	return heap.live > smallHeap && heap.allocated-s.allocated > smallHeap || heap.allocated-s.allocated > muchAllocation
}

// saveHeap keeps the heap at its largest, because by the end of a program
// little is in use. A heap profile is as of the last collection.
func (s *snapshots) saveHeap(heap heapSize) {
	s.allocated = heap.allocated
	// A profile lags the live figure, so of two near sizes the later is the fuller.
	if heap.live >= s.peakLive/5*4 {
		s.peakLive = max(s.peakLive, heap.live)
		save(s.dir, "heap", "allocs.pprof", "heap.pprof")
	} else {
		save(s.dir, "heap", "allocs.pprof")
	}
}

// saveLastHeap collects, so that the profile has every allocation.
func (s *snapshots) saveLastHeap(measure func() heapSize) {
	if live := measure().live; live > max(s.peakLive, smallHeap) {
		s.peakLive = live
		save(s.dir, "heap", "heap.pprof")
	}
	runtime.GC()
	s.saveHeap(measure())
}

func (s *snapshots) saveNamed(profiles []string) {
	for _, name := range profiles {
		if name == "goroutine" { // keep the busiest moment
			if runtime.NumGoroutine() < s.peakGoroutines {
				continue
			}
			s.peakGoroutines = runtime.NumGoroutine()
		}
		save(s.dir, name, name+".pprof")
	}
}

func save(dir, profile string, files ...string) {
	if data, err := capture.Snapshot(profile); err == nil {
		for _, file := range files {
			_ = capture.Save(filepath.Join(dir, file), data)
		}
	}
}
