package timeline

import (
	"slices"
	"time"
)

// utilisation is the share of the processors that the collector leaves to the
// program now. Marking on an idle processor takes nothing from it.
func (b *builder) utilisation() float64 {
	c := &b.census
	switch taken := c.marking + c.assisting; {
	case b.pause.Pause != nil && b.pause.Reason == PauseGC:
		return 0
	case taken == 0 || c.procs == 0:
		return 1
	default:
		return max(1-float64(taken)/float64(c.procs), 0)
	}
}

// A mutatorMeter finds the exact minimum mutator utilisation for a few window
// lengths, remembering no more of the past than the longest of them.
//
// Utilisation is a step function, so the mean over a sliding window is least
// when one of the window's edges is on a step. Those are the windows tried.
type mutatorMeter struct {
	steps   []step
	windows []window // the longest last
}

// A step is a change of utilisation.
type step struct {
	at    time.Duration
	level float64
	area  float64 // under the curve, up to at
}

func (s step) areaAt(t time.Duration) float64 { return s.area + s.level*float64(t-s.at) }

type window struct {
	Utilisation
	next int // the first step from which no window has been tried yet
}

func newMutatorMeter() mutatorMeter {
	m := mutatorMeter{steps: []step{{level: 1}}}
	for _, length := range []time.Duration{time.Millisecond, 10 * time.Millisecond, 100 * time.Millisecond} {
		m.windows = append(m.windows, window{Utilisation: Utilisation{Window: length, Minimum: 1}})
	}
	return m
}

func (m *mutatorMeter) set(now time.Duration, level float64) {
	if level != m.steps[len(m.steps)-1].level {
		m.step(now, level)
	}
}

func (m *mutatorMeter) step(now time.Duration, level float64) {
	last := m.steps[len(m.steps)-1]
	for i := range m.windows {
		w := &m.windows[i]
		try := func(area float64) { w.Minimum = min(w.Minimum, max(area, 0)/float64(w.Window)) }
		// Windows that begin on a step and have ended since the last one.
		for ; w.next < len(m.steps) && m.steps[w.next].at+w.Window <= now; w.next++ {
			from := m.steps[w.next]
			try(last.areaAt(from.at+w.Window) - from.area)
		}
		// The window that ends on this step.
		if w.next > 0 {
			try(last.areaAt(now) - m.steps[w.next-1].areaAt(now-w.Window))
		}
	}
	m.steps = append(m.steps, step{at: now, level: level, area: last.areaAt(now)})

	if stale := m.windows[len(m.windows)-1].next - 1; stale > len(m.steps)/2 {
		m.steps = slices.Delete(m.steps, 0, stale)
		for i := range m.windows {
			m.windows[i].next -= stale
		}
	}
}

func (m *mutatorMeter) finish(end time.Duration) []Utilisation {
	m.step(end, 1)
	var curve []Utilisation
	for _, w := range m.windows {
		if w.Window <= end {
			curve = append(curve, w.Utilisation)
		}
	}
	return curve
}
