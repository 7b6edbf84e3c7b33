package timeline

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"golang.org/x/exp/trace"
)

// A program that puts an identifier in its task or region names has no end of
// them. Past maxActivities, the rest are counted under one name.
const (
	maxActivities = 1000
	otherActivity = "(other)"
)

// activities holds tasks or regions by name.
type activities map[string]*Activity

func (a activities) add(name string, d time.Duration) {
	if a[name] == nil && len(a) >= maxActivities {
		name = otherActivity
	}
	if a[name] == nil {
		a[name] = &Activity{Name: name}
	}
	a[name].Durations.Add(d)
}

// sorted returns the activities, the longest in total first.
func (a activities) sorted() []*Activity {
	return slices.SortedFunc(maps.Values(a), func(x, y *Activity) int {
		return cmp.Or(cmp.Compare(y.Durations.Time, x.Durations.Time), cmp.Compare(x.Name, y.Name))
	})
}

func (b *builder) task(ev *trace.Event) {
	t := ev.Task()
	if ev.Kind() == trace.EventTaskBegin {
		b.taskStarts[t.ID] = b.now
	} else if start, ok := b.taskStarts[t.ID]; ok {
		delete(b.taskStarts, t.ID)
		b.tasks.add(t.Type, b.now-start)
		b.emit(Span{Kind: TaskSpan, Start: start, Name: t.Type, ID: uint64(t.ID)})
	}
}

func (b *builder) region(ev *trace.Event) {
	g := b.goroutines.get(ev.Goroutine())
	switch {
	case g == nil:
	case ev.Kind() == trace.EventRegionBegin:
		g.regions = append(g.regions, b.now)
	case len(g.regions) > 0: // Otherwise it began before the trace.
		name, start := ev.Region().Type, g.regions[len(g.regions)-1]
		g.regions = g.regions[:len(g.regions)-1]
		b.regions.add(name, b.now-start)
		b.emit(Span{Kind: RegionSpan, Start: start, Name: name, ID: uint64(g.id)})
	}
}
