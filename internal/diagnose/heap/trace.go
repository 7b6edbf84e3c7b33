package heap

import (
	"time"

	"github.com/whet/whet/internal/read/timeline"
)

// FromTrace summarises the collector's part in a trace. Package concurrency
// gives the findings, since it can put them on lines.
func FromTrace(t *timeline.Timeline) Summary {
	gc := t.GC
	s := Summary{
		Duration: t.Duration, Cycles: gc.Cycles, capacity: t.Capacity,
		CPU:    gc.Background + gc.Assist + gc.Pauses.Time*time.Duration(t.Procs),
		Assist: gc.Assist, Pauses: pausesOf(gc.Pauses), Allocated: gc.Allocated,
	}
	for _, u := range gc.Utilisation {
		s.Utilisation = append(s.Utilisation, Utilisation(u))
	}
	var points []Point
	for _, p := range t.Series.Points {
		if p.Live > 0 && (len(points) == 0 || p.Live != points[len(points)-1].Live) {
			points = append(points, Point{At: p.Start, Live: p.Live, Goal: p.Goal})
		}
	}
	s.finish(points)
	s.Live, s.Goal = gc.Live, gc.Goal
	return s
}
