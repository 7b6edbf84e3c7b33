package rewrite

import (
	"slices"

	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// MinShare is the least share of a program, or of some benchmark, that makes a
// match costly.
const MinShare = 0.01

// A Scale weighs lines by a profile's default sample type.
type Scale struct {
	profile *stacks.Profile
	paths   []string           // by frame
	totals  map[string]float64 // by benchmark
}

// NewScale returns a scale for a profile. path gives the file of a frame as a
// [Match] would name it.
func NewScale(profile *stacks.Profile, path func(stacks.Frame) string) *Scale {
	s := &Scale{profile: profile, totals: make(map[string]float64)}
	for _, f := range profile.Frames() {
		s.paths = append(s.paths, path(f))
	}
	for sample := range profile.Samples() {
		s.totals[benchmarkOf(sample)] += s.value(sample)
	}
	return s
}

func benchmarkOf(s stacks.Sample) string {
	label, _ := s.Label(execution.BenchmarkLabel)
	return label.Text
}

func (s *Scale) value(sample stacks.Sample) float64 {
	return float64(max(0, sample.Values[s.profile.DefaultIndex()]))
}

// Shares holds a share of each benchmark that has any. The name of a program,
// or of a profile with no benchmarks, is "".
type Shares map[string]float64

// Largest returns the largest of the shares.
func (s Shares) Largest() (name string, share float64) {
	for n, v := range s {
		if v > share || v == share && n < name {
			name, share = n, v
		}
	}
	return name, share
}

// Lines returns the share of the samples whose stacks pass through a span from
// each of the lists.
func (s *Scale) Lines(lists ...[]Span) Shares {
	var tests []func(id stacks.FrameID) bool
	for _, spans := range lists {
		within := make([]bool, len(s.paths))
		for id, f := range s.profile.Frames() {
			within[id] = slices.ContainsFunc(spans, func(span Span) bool { return span.Contains(s.paths[id], f.Line) })
		}
		if !slices.Contains(within, true) {
			return nil
		}
		tests = append(tests, func(id stacks.FrameID) bool { return within[id] })
	}
	return s.weigh(tests...)
}

// Functions returns the share of the samples whose stacks hold one of the functions.
func (s *Scale) Functions(names ...string) Shares {
	frames := s.profile.Frames()
	return s.weigh(func(id stacks.FrameID) bool { return slices.Contains(names, frames[id].Function) })
}

func (s *Scale) weigh(tests ...func(stacks.FrameID) bool) Shares {
	shares := make(Shares)
	for sample := range s.profile.Samples() {
		missed := slices.ContainsFunc(tests, func(test func(stacks.FrameID) bool) bool { return !slices.ContainsFunc(sample.Stack, test) })
		if value := s.value(sample); !missed && value > 0 {
			shares[benchmarkOf(sample)] += value / s.totals[benchmarkOf(sample)]
		}
	}
	return shares
}

// Mean returns the share of the whole profile, with each benchmark counting equally.
func (s *Scale) Mean(shares Shares) float64 {
	var sum float64
	for _, share := range shares {
		sum += share
	}
	return min(1, sum/float64(max(1, len(s.totals))))
}
