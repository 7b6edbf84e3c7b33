package timeline

import (
	"math"
	"math/bits"
	"time"
)

// stepBits splits each power of two into 16 buckets, which keeps a quantile
// within about 3% of the truth.
const stepBits = 4

// A Histogram is a distribution of durations. The zero value is empty, and it
// grows only as far as its largest value needs: a trace has thousands of them.
type Histogram struct {
	Tally
	Max     time.Duration
	buckets []int64
}

// Add records one duration.
func (h *Histogram) Add(d time.Duration) { h.AddMany(d, 1) }

// AddMany records a duration n times.
func (h *Histogram) AddMany(d time.Duration, n int64) {
	d = max(d, 0)
	i := bucketOf(d)
	h.grow(i + 1)
	h.buckets[i] += n
	h.Count += n
	h.Time += d * time.Duration(n)
	h.Max = max(h.Max, d)
}

// Merge adds everything that other recorded.
func (h *Histogram) Merge(other Histogram) {
	h.grow(len(other.buckets))
	for i, n := range other.buckets {
		h.buckets[i] += n
	}
	h.Count += other.Count
	h.Time += other.Time
	h.Max = max(h.Max, other.Max)
}

// Quantile returns the duration that the share q of the values do not exceed.
func (h Histogram) Quantile(q float64) time.Duration {
	rank := max(int64(math.Ceil(q*float64(h.Count))), 1)
	if rank >= h.Count {
		return h.Max
	}
	for i, n := range h.buckets {
		if rank -= n; rank <= 0 {
			return min(middleOf(i), h.Max)
		}
	}
	return h.Max
}

// AtLeast tallies the values of d or more, to the histogram's precision.
func (h Histogram) AtLeast(d time.Duration) Tally {
	var t Tally
	for i := bucketOf(d); i < len(h.buckets); i++ {
		t.Count += h.buckets[i]
		t.Time += time.Duration(h.buckets[i]) * middleOf(i)
	}
	t.Time = min(t.Time, h.Time)
	return t
}

func (h *Histogram) grow(n int) {
	if n > len(h.buckets) {
		h.buckets = append(h.buckets, make([]int64, n-len(h.buckets))...)
	}
}

func bucketOf(d time.Duration) int {
	shift := max(bits.Len64(uint64(d))-stepBits-1, 0)
	return shift<<stepBits + int(d>>shift)
}

func middleOf(bucket int) time.Duration {
	shift := max(bucket>>stepBits-1, 0)
	low := time.Duration(bucket-shift<<stepBits) << shift
	return low + 1<<shift/2
}
