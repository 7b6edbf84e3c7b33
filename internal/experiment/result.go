package experiment

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/stats"
)

// The units that whet itself reports. For a command, an op is one run.
const (
	Time       = "ns/op" // wall time; the stopping rule watches this one
	Throughput = "MB/s"
	Bytes      = "B/op"
	Allocs     = "allocs/op"

	CPUTime    = "cpu-ns/op"
	UserTime   = "user-ns/op"
	SystemTime = "sys-ns/op"
	PeakMemory = "peak-RSS-bytes"
	Switches   = "context-switches/op"
	Faults     = "page-faults/op"
)

// A Result is what was measured of one benchmark or one set of commands.
type Result struct {
	Package  string    `json:"package"`
	Name     string    `json:"name"` // as go test prints it
	Metrics  []Metric  `json:"metrics"`
	Failures []Failure `json:"failures,omitempty"` // sides that are missing from Metrics

	Rounds int           `json:"rounds,omitempty"`   // readings of each side
	Spent  time.Duration `json:"spent_ns,omitempty"` // of the budget
	// Need estimates the budget that would settle every inconclusive time. It is
	// zero if there is none to settle, or if no budget would.
	Need time.Duration `json:"need_ns,omitempty"`

	Rule     stats.Rule        `json:"-"`
	Warnings []finding.Warning `json:"-"`
}

// A Failure is a side that failed, panicked or ran out of time.
type Failure struct {
	Label   string `json:"label"`
	Message string `json:"message"`
	Err     error  `json:"-"` // a *benchmark.Hang if it ran out of time
}

// A Metric holds one unit's figures.
type Metric struct {
	Unit    string        `json:"unit"`
	Samples []Sample      `json:"samples"`          // base first
	Change  *stats.Change `json:"change,omitempty"` // of the second sample
}

// A Sample is one side's figures in one unit.
type Sample struct {
	Label string
	stats.Summary
	Values     []float64     // one for each block, in order
	Iterations int           // of a benchmark, over all blocks
	Peak       float64       // the largest single reading
	Change     *stats.Change // from the base; nil if not compared
	// Paired is the base's median with the change applied, or 0 if there is no
	// such figure. The change comes from pairs, so it is not the ratio of the
	// medians, which each carry the machine's drift.
	Paired float64
}

// Figure returns the value to show beside the change.
func (s Sample) Figure() float64 { return cmp.Or(s.Paired, s.Median) }

// MarshalJSON writes unbounded intervals as null.
func (s Sample) MarshalJSON() ([]byte, error) {
	return json.Marshal(struct {
		Label  string        `json:"label"`
		N      int           `json:"n"`
		Median float64       `json:"median"`
		Paired float64       `json:"paired,omitempty"`
		Low    *float64      `json:"low"`
		High   *float64      `json:"high"`
		Values []float64     `json:"values,omitempty"`
		Change *stats.Change `json:"change,omitempty"`
	}{s.Label, s.N, s.Median, s.Paired, stats.Finite(s.Low), stats.Finite(s.High), s.Values, s.Change})
}

// Metric returns the figures in a unit, or nil.
func (r *Result) Metric(unit string) *Metric {
	if i := slices.IndexFunc(r.Metrics, func(m Metric) bool { return m.Unit == unit }); i >= 0 {
		return &r.Metrics[i]
	}
	return nil
}

// Sample returns one side's figures in a unit, or nil.
func (r *Result) Sample(unit, label string) *Sample {
	if m := r.Metric(unit); m != nil {
		if i := slices.IndexFunc(m.Samples, func(s Sample) bool { return s.Label == label }); i >= 0 {
			return &m.Samples[i]
		}
	}
	return nil
}

// Change returns the second side's change in a unit. Where a side is missing,
// it is inconclusive and unbounded.
func (r *Result) Change(unit string) stats.Change {
	if m := r.Metric(unit); m != nil && m.Change != nil {
		return *m.Change
	}
	return stats.Change{Low: math.Inf(-1), High: math.Inf(1), Verdict: stats.Inconclusive}
}

// Add appends a side's figures to the metric of that unit.
func (r *Result) Add(unit string, s Sample) {
	if r.Metric(unit) == nil {
		r.Metrics = append(r.Metrics, Metric{Unit: unit})
	}
	m := r.Metric(unit)
	m.Samples = append(m.Samples, s)
}

// Judge summarises the samples' paired Values, and compares each side with the
// one labelled base under r.Rule.
func (r *Result) Judge(base string) {
	slices.SortStableFunc(r.Metrics, func(a, b Metric) int { return CompareUnits(a.Unit, b.Unit) })
	for i := range r.Metrics {
		m := &r.Metrics[i]
		for j := range m.Samples {
			s := &m.Samples[j]
			s.Summary = stats.Summarise(s.Values, 1-r.Rule.Alpha)
			if j > 0 && m.Samples[0].Label == base {
				change := r.compare(m.Unit, m.Samples[0], *s)
				s.Change, m.Change = &change, cmp.Or(m.Change, &change)
				if change.Low != change.High && !math.IsInf(change.Percent, 0) {
					s.Paired = m.Samples[0].Median + math.Abs(m.Samples[0].Median)*change.Percent/100
				}
			}
		}
	}
	r.Need = 0
	if m := r.Metric(Time); m != nil {
		for _, s := range m.Samples {
			r.Need = max(r.Need, r.need(s))
		}
	}
}

// need estimates the budget that would settle one side's time.
func (r *Result) need(s Sample) time.Duration {
	c := s.Change
	if c == nil || c.Verdict != stats.Inconclusive || math.IsInf(c.HalfWidth(), 0) || r.Rule.Layouts == stats.FixedBase {
		return 0
	}
	shortfall := r.Rule.Shortfall(*c, s.N)
	// A budget also buys layouts, at a fixed rate.
	return max(time.Duration(float64(r.Spent)*shortfall), time.Duration(float64(s.N)*shortfall)*blockTime)
}

func (r *Result) compare(unit string, base, head Sample) stats.Change {
	rule := r.Rule
	direction, _ := Direction(unit)
	switch unit {
	case Time:
		return rule.Judge(base.Values, head.Values, direction)
	case Throughput: // the same test as the time's, upside down
		if stats.Positive(base.Values) && stats.Positive(head.Values) {
			return rule.Judge(head.Values, base.Values, stats.LowerIsBetter).Inverse()
		}
	case Bytes, Allocs, PeakMemory, Switches, Faults:
		rule.Layouts = stats.FixedLayouts // placing code elsewhere does not change these
	}
	return rule.JudgeAlongside(base.Values, head.Values, direction)
}

// Direction says which way a unit improves, and whether that is known. A rate
// is better higher, and a cost per op lower. Others are taken as costs.
func Direction(unit string) (d stats.Direction, known bool) {
	if strings.HasSuffix(unit, "/s") || strings.HasSuffix(unit, "/sec") {
		return stats.HigherIsBetter, true
	}
	return stats.LowerIsBetter, strings.HasSuffix(unit, "/op") || unit == PeakMemory
}

// CompareUnits orders units for display: whet's own, and then the rest.
func CompareUnits(a, b string) int {
	order := []string{Time, Throughput, Bytes, Allocs, CPUTime, UserTime, SystemTime, PeakMemory, Switches, Faults}
	rank := func(unit string) int {
		if i := slices.Index(order, unit); i >= 0 {
			return i
		}
		return len(order)
	}
	return cmp.Compare(rank(a), rank(b))
}
