//go:build go1.21

package session

import (
	"os"
	"path/filepath"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
)

// announceLargeHeap tells whet, once, that snapshots may soon be worth taking.
func (s *session) announceLargeHeap() {
	if s.Snapshots && !s.heapAnnounced && s.state.heap().live >= s.SnapshotHeap/2 {
		s.heapAnnounced = true
		_ = os.WriteFile(filepath.Join(s.Dir, protocol.LargeHeapFile), nil, 0o666)
	}
}

// awaitSnapshot lets whet copy a large heap before the program lets go of it.
func (s *session) awaitSnapshot() {
	const patience = 30 * time.Second // enough for tens of gigabytes
	if !s.Snapshots || s.SnapshotHeap > 0 && s.state.heap().live < s.SnapshotHeap {
		return
	}
	request := filepath.Join(s.Dir, protocol.SnapshotFile)
	err := os.WriteFile(request, nil, 0o666)
	for start := time.Now(); err == nil && time.Since(start) < patience; _, err = os.Stat(request) {
		time.Sleep(time.Millisecond)
	}
}
