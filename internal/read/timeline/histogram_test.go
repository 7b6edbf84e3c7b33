package timeline

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

func TestQuantilesAreWithinAFewPercent(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	var h, odd Histogram
	values := make([]time.Duration, 5000)
	for i := range values {
		values[i] = time.Duration(math.Exp(rng.Float64() * 28))
		if i%2 == 0 {
			h.Add(values[i])
		} else {
			odd.Add(values[i])
		}
	}
	h.Merge(odd)
	slices.Sort(values)
	for _, q := range []float64{0.01, 0.25, 0.5, 0.9, 0.99, 1} {
		got, want := h.Quantile(q), values[int(math.Ceil(q*5000))-1]
		if math.Abs(float64(got-want)) > 0.032*float64(want) {
			t.Errorf("quantile %v = %v, want %v", q, got, want)
		}
	}
	if n := h.AtLeast(values[4000]).Count; n < 1000 || n > 1020 {
		t.Errorf("%d values are among the largest 1000", n)
	}
}
