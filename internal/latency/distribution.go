package latency

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

// longest is the longest time that percentiles tell apart.
const longest = time.Hour

// A distribution is a histogram with exact extremes and an exact mean.
type distribution struct {
	counts   *hdrhistogram.Histogram
	min, max time.Duration
	sum      float64
}

// newDistribution keeps the given number of significant digits.
func newDistribution(digits int) *distribution {
	const finest = 16 // nanoseconds
	return &distribution{counts: hdrhistogram.New(finest, int64(longest), digits), min: longest}
}

func (d *distribution) add(t time.Duration, n int64) {
	t = max(t, 0)
	_ = d.counts.RecordValues(int64(min(t, longest)), n) // fails only out of range
	d.min, d.max, d.sum = min(d.min, t), max(d.max, t), d.sum+float64(t)*float64(n)
}

func (d *distribution) merge(other *distribution) {
	d.counts.Merge(other.counts)
	d.min, d.max, d.sum = min(d.min, other.min), max(d.max, other.max), d.sum+other.sum
}

func (d *distribution) reset() {
	d.counts.Reset()
	d.min, d.max, d.sum = longest, 0, 0
}

func (d *distribution) percentiles() Percentiles {
	n := d.counts.TotalCount()
	if n == 0 {
		return Percentiles{}
	}
	at := func(percent float64) time.Duration {
		return min(max(time.Duration(d.counts.ValueAtPercentile(percent)), d.min), d.max)
	}
	return Percentiles{Count: n, Min: d.min, Mean: time.Duration(d.sum / float64(n)),
		P50: at(50), P90: at(90), P99: at(99), P999: at(99.9), Max: d.max}
}

// buckets groups the times between bounds of 1, 2 and 5 times a power of ten,
// since latencies spread over orders of magnitude.
func (d *distribution) buckets() []Bucket {
	var buckets []Bucket
	for _, bar := range d.counts.Distribution() {
		if bar.Count == 0 {
			continue
		}
		t := time.Duration(bar.To)
		if buckets == nil {
			first := Bucket{High: time.Microsecond}
			for first.High <= t {
				first = first.next()
			}
			buckets = append(buckets, first)
		}
		for buckets[len(buckets)-1].High <= t {
			buckets = append(buckets, buckets[len(buckets)-1].next())
		}
		last := &buckets[len(buckets)-1]
		last.Count += bar.Count
		last.Share = float64(last.Count) / float64(d.counts.TotalCount())
	}
	return buckets
}

func (b Bucket) next() Bucket {
	lead := b.High
	for lead >= 10 {
		lead /= 10
	}
	if lead == 2 {
		return Bucket{Low: b.High, High: b.High / 2 * 5}
	}
	return Bucket{Low: b.High, High: b.High * 2}
}
