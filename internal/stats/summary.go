// Package stats turns measurements into intervals and verdicts.
//
// [Rule] judges paired measurements while they are being taken, [Unpaired]
// judges two samples that were taken apart, and the fits describe how a cost
// changes with problem size and with cores. No function reorders its
// arguments, since order is what holds pairs together.
package stats

import (
	"math"
	"slices"

	"golang.org/x/perf/benchmath"
)

// A Summary is the median of a sample, with a distribution-free interval.
// The bounds are infinite where the sample is too small to give one.
type Summary struct {
	N                 int
	Median, Low, High float64
}

// Summarise returns the median of a non-empty sample and its interval at the
// given confidence, exactly as benchstat computes them.
func Summarise(values []float64, confidence float64) Summary {
	s := benchmath.AssumeNothing.Summary(newSample(values), confidence)
	return Summary{N: len(values), Median: s.Center, Low: s.Lo, High: s.Hi}
}

// SummariseExact summarises a quantity that is declared free of noise: it
// returns the commonest value, and the whole range as its interval.
func SummariseExact(values []float64) Summary {
	s := benchmath.AssumeExact.Summary(newSample(values), 1)
	return Summary{N: len(values), Median: s.Center, Low: s.Lo, High: s.Hi}
}

func newSample(values []float64) *benchmath.Sample {
	return &benchmath.Sample{Values: sorted(values), Thresholds: &benchmath.DefaultThresholds}
}

// Spread returns the longer arm of the interval, in percent of the median.
func (s Summary) Spread() float64 {
	if s.Low == s.High {
		return 0
	}
	return 100 * max(s.High-s.Median, s.Median-s.Low) / math.Abs(s.Median)
}

// Median returns the median of a non-empty sample.
func Median(values []float64) float64 {
	return middle(sorted(values))
}

func middle(sorted []float64) float64 {
	n := len(sorted)
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

// sorted returns the values in order, and copies them only if it must.
func sorted(values []float64) []float64 {
	if !slices.IsSorted(values) {
		values = slices.Clone(values)
		slices.Sort(values)
	}
	return values
}

// TypicalRatio returns the geometric mean of the middle half of the ratios
// head[i]/base[i], which must be positive. Dropping the outer quarters removes
// the pairs in which one side was interrupted.
func TypicalRatio(base, head []float64) float64 {
	logs := logRatios(base, head)
	slices.Sort(logs)
	cut := (len(logs) + 1) / 4
	return math.Exp(Mean(logs[cut : len(logs)-cut]))
}

// Geomean returns the geometric mean of positive values.
func Geomean(values []float64) float64 {
	return math.Exp(Mean(logs(values)))
}

// Positive reports whether every value is above zero, and so has a logarithm.
func Positive(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return !(v > 0) })
}

func logs(values []float64) []float64 {
	out := make([]float64, len(values))
	for i, v := range values {
		out[i] = math.Log(v)
	}
	return out
}

func logRatios(base, head []float64) []float64 {
	out := make([]float64, len(base))
	for i := range base {
		out[i] = math.Log(head[i] / base[i])
	}
	return out
}

// HarmonicMean returns the mean of positive rates, each over the same amount of work.
func HarmonicMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += 1 / v
	}
	return float64(len(values)) / sum
}

// Mean returns the arithmetic mean of a non-empty sample.
func Mean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}

// deviation returns the standard deviation of a sample of two or more.
func deviation(values []float64) float64 {
	m, sum := Mean(values), 0.0
	for _, v := range values {
		sum += (v - m) * (v - m)
	}
	return math.Sqrt(sum / float64(len(values)-1))
}

func constant(values []float64) bool {
	return slices.Min(values) == slices.Max(values)
}
