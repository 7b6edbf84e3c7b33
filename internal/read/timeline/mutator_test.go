package timeline

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// The meter must agree with sliding a window over the whole curve.
func TestMinimumMutatorUtilisationIsExact(t *testing.T) {
	const grain = 100 * time.Microsecond
	for seed := range uint64(30) {
		rng := rand.New(rand.NewPCG(seed, 0))
		m := newMutatorMeter()
		area := []float64{0} // up to each grain
		for range 400 {
			level := float64(rng.IntN(5)) / 4
			m.set(time.Duration(len(area)-1)*grain, level)
			for range rng.IntN(1 << (1 + seed%8)) {
				area = append(area, area[len(area)-1]+level)
			}
		}
		curve := m.finish(time.Duration(len(area)-1) * grain)
		if len(curve) < 2 {
			t.Fatalf("seed %d: only %d windows", seed, len(curve))
		}
		for _, u := range curve {
			n, want := int(u.Window/grain), 1.0
			for i := n; i < len(area); i++ {
				want = min(want, (area[i]-area[i-n])/float64(n))
			}
			if math.Abs(u.Minimum-want) > 1e-9 {
				t.Errorf("seed %d, window %v: %v, want %v", seed, u.Window, u.Minimum, want)
			}
		}
	}
}

func TestMeterForgetsThePast(t *testing.T) {
	m := newMutatorMeter()
	for i := range 100_000 {
		m.set(time.Duration(i)*time.Millisecond, float64(i%2))
	}
	if len(m.steps) > 300 {
		t.Errorf("%d steps kept for a window that holds 100", len(m.steps))
	}
}
