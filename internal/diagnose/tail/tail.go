// Package tail sets a load test beside a trace of the server, and says what was
// going on during the slowest requests.
package tail

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

// A Comparison sets the slowest twentieth of the requests against the faster half.
type Comparison struct {
	Slow    Conditions `json:"slow"`
	Typical Conditions `json:"typical"`

	// These say that the slow requests met clearly more of it than the others.
	GC             bool `json:"gc"`
	SchedulerDelay bool `json:"scheduler_delay"`

	Verdict string `json:"verdict"`
}

// Conditions are means over the times in which some requests were waiting.
type Conditions struct {
	Requests  int           `json:"requests"`
	Latency   time.Duration `json:"latency_ns"`
	Collector float64       `json:"gc_share"` // of the processors, pauses included
	Runnable  float64       `json:"runnable"` // goroutines waiting for a processor
}

const (
	leastRequests = 40
	leastSpread   = 1.5  // of slow over typical latency
	leastContrast = 1.5  // of slow over typical conditions
	leastGC       = 0.05 // of the processors
	leastRunnable = 1
)

// Compare returns nil if the trace, which began at start, covers too few requests.
func Compare(r *latency.Result, t *timeline.Timeline, start time.Time) *Comparison {
	var moments []latency.Moment
	for _, m := range r.Moments {
		if m.Due += r.Started.Sub(start); m.Due >= 0 && m.Due+m.Latency <= t.Duration && m.Latency > 0 {
			moments = append(moments, m)
		}
	}
	if len(moments) < leastRequests {
		return nil
	}
	slices.SortFunc(moments, func(a, b latency.Moment) int { return cmp.Compare(b.Latency, a.Latency) })
	c := &Comparison{Slow: during(t, moments[:max(len(moments)/20, 5)]), Typical: during(t, moments[len(moments)/2:])}
	if float64(c.Slow.Latency) >= leastSpread*float64(c.Typical.Latency) {
		c.GC = c.Slow.Collector >= max(leastGC, leastContrast*c.Typical.Collector)
		c.SchedulerDelay = c.Slow.Runnable >= max(leastRunnable, leastContrast*c.Typical.Runnable)
	}
	c.Verdict = c.verdict()
	return c
}

func during(t *timeline.Timeline, moments []latency.Moment) Conditions {
	c := Conditions{Requests: len(moments)}
	n := float64(len(moments))
	for _, m := range moments {
		c.Latency += m.Latency / time.Duration(len(moments))
		end := m.Due + m.Latency
		for i := int(m.Due / t.Series.Step); i < len(t.Series.Points) && t.Series.Points[i].Start < end; i++ {
			p := t.Series.Points[i]
			weight := float64(max(min(end, p.Start+p.Length)-max(m.Due, p.Start), 0)) / float64(m.Latency) / n
			_, runnable, collecting := p.Means()
			c.Runnable += weight * runnable
			c.Collector += weight * min(collecting/float64(max(t.Procs, 1))+float64(p.Pause)/float64(max(p.Length, 1)), 1)
		}
	}
	return c
}

func (c *Comparison) verdict() string {
	var claim string
	switch {
	case c.GC && c.SchedulerDelay:
		claim = "Slow moments coincide with garbage collection and with scheduler delay."
	case c.GC:
		claim = "Slow moments coincide with garbage collection."
	case c.SchedulerDelay:
		claim = "Slow moments coincide with scheduler delay."
	case c.Typical.Runnable >= leastRunnable:
		claim = "Scheduler delay slows all requests alike: the server's processors are saturated."
	case c.Typical.Collector >= 3*leastGC:
		claim = "Garbage collection runs during fast and slow requests alike."
	default:
		claim = "Slow moments coincide with neither garbage collection nor scheduler delay."
	}
	return fmt.Sprintf("%s During the slowest requests (%s) the collector had %s of the processors and %.1f goroutines were waiting for one; during typical requests (%s), %s and %.1f.",
		claim, unit.Duration(c.Slow.Latency), unit.Percent(c.Slow.Collector), c.Slow.Runnable,
		unit.Duration(c.Typical.Latency), unit.Percent(c.Typical.Collector), c.Typical.Runnable)
}
