package tail

import (
	"testing"
	"time"

	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/read/timeline"
)

func TestCompare(t *testing.T) {
	const step, steps = 10 * time.Millisecond, 200
	slow := func(i int) bool { return i%20 == 7 }
	for name, c := range map[string]struct {
		trouble       timeline.Point
		shift         int // of the trouble from the slow requests
		gc, scheduler bool
	}{
		"collection":           {trouble: timeline.Point{Collecting: step}, gc: true},
		"pause":                {trouble: timeline.Point{Pause: step / 2}, gc: true},
		"queue":                {trouble: timeline.Point{Runnable: 9 * step}, scheduler: true},
		"trouble at odd times": {trouble: timeline.Point{Collecting: step, Runnable: 9 * step}, shift: 3},
	} {
		// The trace begins a second into the load.
		load := &latency.Result{Started: time.Unix(100, 0)}
		trace := &timeline.Timeline{Procs: 2, Duration: steps * step, Series: timeline.Series{Step: step}}
		for i := range steps {
			var p timeline.Point
			if slow(i + c.shift) {
				p = c.trouble
			}
			p.Start, p.Length = time.Duration(i)*step, step
			m := latency.Moment{Due: time.Second + p.Start, Latency: step / 10}
			if slow(i) {
				m.Latency = step
			}
			trace.Series.Points, load.Moments = append(trace.Series.Points, p), append(load.Moments, m)
		}
		if got := Compare(load, trace, time.Unix(101, 0)); got.GC != c.gc || got.SchedulerDelay != c.scheduler {
			t.Errorf("%s: %+v", name, got)
		}
		if got := Compare(load, trace, time.Unix(200, 0)); got != nil {
			t.Errorf("%s: a trace of another time gave %+v", name, got)
		}
	}
}
