package timeline

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"

	"github.com/whet/whet/internal/agent"
)

// A workerMode says whether a running goroutine is one of the collector's.
type workerMode uint8

const (
	notWorker workerMode = iota
	markWorker
	idleWorker
)

// An assist is a mark assist in progress.
type assist struct {
	stack   *Stack // nil if there is none
	start   time.Duration
	charged time.Duration // up to when
	cost    time.Duration
}

// cycleShares is the distribution of marking's share of each cycle.
type cycleShares struct {
	marking, working time.Duration // since the last cycle ended
	percents         [101]int64
}

func (c *cycleShares) end() {
	c.percents[min(max((100*c.marking+c.working/2)/max(c.working, 1), 0), 100)]++
	c.marking, c.working = 0, 0
}

func (c *cycleShares) lowerQuartile(cycles int64) float64 {
	rank := (cycles + 3) / 4
	for percent, n := range c.percents {
		if rank -= n; rank <= 0 {
			return float64(percent) / 100
		}
	}
	return 0
}

type pauseKey struct {
	reason string
	stack  *Stack
}

// An openPause is the pause in progress, if Pause is not nil.
type openPause struct {
	*Pause
	reason   string
	start    time.Duration
	by       trace.GoID
	lastStop *Stack // of the last other goroutine to stop
	holdup   time.Duration
}

// The names of the runtime's ranges.
const (
	markRange   = "GC concurrent mark phase"
	assistRange = "GC mark assist"
	pausePrefix = "stop-the-world ("
)

func (b *builder) label(l trace.Label) {
	if l.Resource.Kind != trace.ResourceGoroutine || !strings.HasPrefix(l.Label, "GC (") {
		return
	}
	g := b.goroutines.get(l.Resource.Goroutine())
	if g == nil {
		return
	}
	if g.group == nil {
		b.join(g, "runtime.gcBgMarkWorker")
	}
	b.count(g, -1)
	g.worker = markWorker
	if l.Label == "GC (idle)" {
		g.worker = idleWorker
	}
	b.count(g, +1)
}

func (b *builder) beginRange(ev *trace.Event) {
	switch r := ev.Range(); {
	case r.Name == markRange:
		if ev.Kind() == trace.EventRangeBegin {
			b.markStart = b.now
		}
	case r.Name == assistRange:
		if g := b.goroutines.get(r.Scope.Goroutine()); g != nil && g.assist.stack == nil {
			stack := b.stacks.lookup(ev.Stack())
			b.identify(g, stack)
			b.count(g, -1)
			g.assist = assist{stack: stack, start: b.now, charged: b.now}
			b.count(g, +1)
		}
	case strings.HasPrefix(r.Name, pausePrefix):
		b.beginPause(strings.TrimSuffix(r.Name[len(pausePrefix):], ")"), ev)
	}
}

func (b *builder) endRange(r trace.Range) {
	switch {
	case r.Name == markRange:
		// The runtime has just reset the heap size to what it marked.
		b.GC.Cycles++
		b.cycles.end()
		b.GC.Live = b.heap
		b.GC.PeakLive = max(b.GC.PeakLive, b.heap)
		b.emit(Span{Kind: MarkSpan, Start: b.markStart, Name: r.Name})
	case r.Name == assistRange:
		if g := b.goroutines.get(r.Scope.Goroutine()); g != nil && g.assist.stack != nil {
			b.endAssist(g)
		}
	case strings.HasPrefix(r.Name, pausePrefix) && b.pause.Pause != nil:
		b.endPause()
	}
}

// chargeCollector accounts for the collector's part in the interval that a
// goroutine is ending.
func (b *builder) chargeCollector(g *goroutine, stall time.Duration) {
	switch g.worker {
	case markWorker:
		b.GC.Background += b.now - g.since
	case idleWorker:
		b.GC.Idle += b.now - g.since
	}
	g.worker = notWorker
	if g.assist.stack != nil {
		b.chargeAssist(g)
		if g.state == Collector {
			g.assist.cost += stall
		}
	}
}

func (b *builder) chargeAssist(g *goroutine) {
	if g.state == Running {
		b.GC.Assist += b.now - g.assist.charged
		g.assist.cost += b.now - g.assist.charged
	}
	g.assist.charged = b.now
}

func (b *builder) endAssist(g *goroutine) {
	b.chargeAssist(g)
	if g.group != nil {
		g.group.Assists[g.assist.stack] = g.group.Assists[g.assist.stack].plus(g.assist.cost)
	}
	b.emit(Span{Kind: AssistSpan, Start: g.assist.start, Name: assistRange, ID: uint64(g.id), Stack: g.assist.stack})
	b.count(g, -1)
	g.assist = assist{}
	b.count(g, +1)
}

func (b *builder) beginPause(reason string, ev *trace.Event) {
	key := pauseKey{PauseGC, b.stacks.empty}
	system := false
	if !strings.HasPrefix(reason, "GC ") {
		key = pauseKey{reason, b.stacks.lookup(ev.Stack())}
		g := b.goroutines.get(ev.Goroutine())
		system = strings.HasSuffix(reason, "start trace") || reason == "stop trace" || g != nil && g.group != nil && g.group.System
		// The agent reads the program's totals on the goroutine that ends it.
		system = system || slices.ContainsFunc(key.stack.Frames, func(f Frame) bool { return agent.Frame(f.Function) })
	}
	p := b.pauses[key]
	if p == nil {
		p = &Pause{Reason: key.reason, Stack: key.stack, System: system, Holdups: map[*Stack]Tally{}, Samples: map[*Stack]int64{}}
		b.pauses[key] = p
		b.Pauses = append(b.Pauses, p)
	}
	b.pause = openPause{Pause: p, reason: reason, start: b.now, by: ev.Goroutine()}
}

// noteStop records that a goroutine has stopped running, in case a pause was
// waiting for that.
func (b *builder) noteStop(g *goroutine) {
	if p := &b.pause; p.Pause != nil && g.id != p.by {
		p.lastStop, p.holdup = g.stack, b.now-p.start
	}
}

func (b *builder) endPause() {
	p := b.pause
	b.pause = openPause{}
	d := b.now - p.start
	p.Durations.Add(d)
	if p.Reason == PauseGC {
		b.GC.Pauses.Add(d)
	}
	if p.lastStop != nil && !p.lastStop.preemptible {
		p.Holdups[p.lastStop] = p.Holdups[p.lastStop].plus(p.holdup)
	}
	b.Series.last().merge(&Point{Pause: d})
	b.emit(Span{Kind: PauseSpan, Start: p.start, Name: p.reason, ID: uint64(p.by), Stack: p.Stack})
}
