package latency

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/whet/whet/internal/unit"
)

// Limits are what a server must keep. A zero field sets no limit.
type Limits struct {
	P50, P90, P99 time.Duration
	ErrorRate     *float64
	MinRate       float64
}

// A Check is one limit set against what was measured.
type Check struct {
	Name     string `json:"name"`
	Limit    string `json:"limit"`
	Measured string `json:"measured"`
	Passed   bool   `json:"passed"`
}

// Check judges a result. A test in which nothing succeeded keeps no limit.
func (l Limits) Check(r *Result) []Check {
	var checks []Check
	add := func(name, limit, measured string, passed bool) {
		if r.Failed == r.Requests+r.Unsent {
			measured, passed = "no request succeeded", false
		}
		checks = append(checks, Check{name, limit, measured, passed})
	}
	percentile := func(name string, limit, measured time.Duration) {
		if limit > 0 {
			add(name, "at most "+unit.Duration(limit), unit.Duration(measured), measured <= limit)
		}
	}
	percentile("p50", l.P50, r.Latency.P50)
	percentile("p90", l.P90, r.Latency.P90)
	percentile("p99", l.P99, r.Latency.P99)
	if l.ErrorRate != nil {
		percent := func(share float64) string { return strconv.FormatFloat(float64(float32(share*100)), 'g', 3, 32) + "%" }
		add("errors", "at most "+percent(*l.ErrorRate), percent(r.ErrorRate), r.ErrorRate <= *l.ErrorRate)
	}
	if l.MinRate > 0 {
		add("rate", "at least "+PerSecond(l.MinRate), PerSecond(r.Rate), r.Rate >= l.MinRate)
	}
	return checks
}

// PerSecond formats a rate, as in "1250/s".
func PerSecond(rate float64) string {
	if rate >= 100 {
		return strconv.FormatFloat(rate, 'f', 0, 64) + "/s"
	}
	return strconv.FormatFloat(rate, 'g', 3, 64) + "/s"
}

// Passed reports whether every check passed.
func Passed(checks []Check) bool {
	return !slices.ContainsFunc(checks, func(c Check) bool { return !c.Passed })
}

// A Ramp is a search for the highest rate that keeps some limits.
type Ramp struct {
	Steps  []RampStep `json:"steps"`
	Rate   float64    `json:"rate"`   // the highest that kept them; 0 if none did
	Broken float64    `json:"broken"` // the lowest that did not; 0 if all did
}

// A RampStep is a test at one rate.
type RampStep struct {
	Scheduled float64       `json:"scheduled_rate"`
	Rate      float64       `json:"rate"`
	P50       time.Duration `json:"p50_ns"`
	P99       time.Duration `json:"p99_ns"`
	ErrorRate float64       `json:"error_rate"`
	Passed    bool          `json:"passed"`
	Limiting  bool          `json:"generator_limiting"`
}

// Add records a step whose checks have been made.
func (r *Ramp) Add(step *Result) {
	passed := Passed(step.Checks)
	r.Steps = append(r.Steps, RampStep{step.Scheduled, step.Rate, step.Latency.P50, step.Latency.P99, step.ErrorRate, passed, step.Generator.Limiting})
	if passed {
		r.Rate = step.Scheduled
	} else {
		r.Broken = step.Scheduled
	}
}

// Next returns the rate to try after at least one step, or 0 if the search is
// over. It doubles or halves until it has a rate on each side of the limits,
// and then bisects until those are within 5%.
func (r *Ramp) Next(highest float64) float64 {
	const lowest, tolerance = 1, 1.05
	switch {
	case r.Broken == 0 && r.Rate < highest:
		return min(2*r.Rate, highest)
	case r.Rate == 0 && r.Broken >= 2*lowest:
		return math.Round(r.Broken / 2)
	case r.Rate > 0 && r.Broken > max(r.Rate*tolerance, r.Rate+1):
		return math.Round((r.Rate + r.Broken) / 2)
	}
	return 0
}

// Steady checks that latency did not climb through a test under a schedule. A
// server that falls behind may keep a generous limit for a short while, but
// could not keep the rate.
func Steady(r *Result) Check {
	const leastRequests, leastClimb = 100, 100 * time.Millisecond
	points := slices.DeleteFunc(slices.Clone(r.Series), func(p Point) bool { return p.P50 == 0 })
	quarter := len(points) / 4
	if r.Requests < leastRequests || quarter == 0 {
		return Check{Name: "climb", Measured: "too few to tell", Passed: true}
	}
	median := func(points []Point) time.Duration {
		slices.SortFunc(points, func(a, b Point) int { return cmp.Compare(a.P50, b.P50) })
		return points[len(points)/2].P50
	}
	// A backlog of a twentieth builds up at a rate 5% over the server's.
	limit := max((points[len(points)-quarter].Start-points[0].Start)/20, leastClimb)
	climb := max(median(points[len(points)-quarter:])-median(points[:quarter]), 0)
	return Check{"climb", "at most " + unit.Duration(limit), unit.Duration(climb), climb <= limit}
}
