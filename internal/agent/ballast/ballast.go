//go:build go1.21

// Package ballast gives a small heap the room between collections that it would
// have had without the agent.
//
// The collector lets the heap grow to 4 MiB, or to twice what is live. The CPU
// profiler's buffer takes a quarter of those 4 MiB, and so made a program with
// little live data collect nearly twice as often. Past 2 MiB live, each byte
// held earns a byte of room, so holding more restores the balance. The ballast
// has no pointers and is never written, so it costs the collector nothing.
package ballast

// A Ballast is memory that is held for that purpose.
type Ballast struct {
	On     bool // the CPU profiler is running
	chunks [][]byte
}

// MinimumHeap is the least heap goal at GOGC=100.
const MinimumHeap = 4 << 20

const (
	profilerBuffer = 1<<20 + 1<<17 // samples and their labels
	chunkSize      = 256 << 10
)

// Held returns the part of the live heap that is the agent's.
func (b *Ballast) Held() uint64 {
	if !b.On {
		return 0
	}
	return profilerBuffer + uint64(len(b.chunks))*chunkSize
}

// Trim is called after a collection, with the program's own live bytes. It
// fills the ballast the first time, since doing so earlier would cause a
// collection. Then it moves a step at a time, to ride out single cycles' noise.
func (b *Ballast) Trim(live, gogc uint64) {
	// Alone, the room is MinimumHeap*g - live. Here it is (live + held) * g.
	want := MinimumHeap - float64(live)*(1+100/float64(max(gogc, 1)))
	if float64(b.Held()) > want+chunkSize && len(b.chunks) > 0 {
		b.chunks[len(b.chunks)-1] = nil
		b.chunks = b.chunks[:len(b.chunks)-1]
	}
	for first := b.chunks == nil; b.On && float64(b.Held()) < want-chunkSize; {
		if b.chunks = append(b.chunks, make([]byte, chunkSize)); !first {
			break
		}
	}
}
