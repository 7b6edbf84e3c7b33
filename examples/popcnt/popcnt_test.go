package popcnt

import (
	"math/bits"
	"math/rand/v2"
	"testing"
)

func TestCount(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		if x := random.Uint64(); Count(x) != bits.OnesCount64(x) {
			t.Errorf("Count(%#x) = %d", x, Count(x))
		}
	}
	if got := Below(256); got != 256*4 {
		t.Errorf("Below(256) = %d", got)
	}
}

var sink int

func BenchmarkSound(b *testing.B) {
	for b.Loop() {
		Below(64)
	}
}

// The result is unused, so the compiler removes the call.
func BenchmarkDiscarded(b *testing.B) {
	for i := 0; i < b.N; i++ {
		Count(uint64(i))
	}
}

func BenchmarkSizedByN(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink = Below(b.N)
	}
}

func BenchmarkSizedByIndex(b *testing.B) {
	for i := 0; i < b.N; i++ {
		sink = Below(i)
	}
}

// Stopping the timer costs a thousand times more than the work.
func BenchmarkStopsTimer(b *testing.B) {
	for i := 0; i < b.N; i++ {
		b.StopTimer()
		x := rand.Uint64()
		b.StartTimer()
		sink = Count(x)
	}
}

// This mostly measures the generator, which only a profile can show:
//
//	whet run --bench DrawsRandom ./examples/popcnt
func BenchmarkDrawsRandom(b *testing.B) {
	for b.Loop() {
		Count(rand.Uint64())
	}
}
