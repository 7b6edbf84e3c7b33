package timeline

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/exp/trace"
)

// A builder turns events into a Timeline.
type builder struct {
	*Timeline
	visit func(Span)

	origin trace.Time
	now    time.Duration
	census census
	clocks clocks

	stacks     *stackTable
	goroutines goroutineTable
	groups     map[groupKey]*Group
	threads    map[trace.ThreadID]struct{}
	lastThread trace.ThreadID
	inSyscall  map[trace.ProcID]*goroutine // who holds each processor in a system call
	starts     int64                       // times that a goroutine was given a processor

	heap      uint64
	markStart time.Duration
	pause     openPause
	pauses    map[pauseKey]*Pause
	mutator   mutatorMeter
	cycles    cycleShares

	tasks, regions activities
	taskStarts     map[trace.TaskID]time.Duration
}

func newBuilder(version int, visit func(Span)) *builder {
	return &builder{
		Timeline:   &Timeline{Version: version, Series: Series{Step: firstStep, Points: make([]Point, 1)}},
		visit:      visit,
		stacks:     newStackTable(),
		goroutines: goroutineTable{pages: map[trace.GoID]*page{}},
		groups:     map[groupKey]*Group{},
		threads:    map[trace.ThreadID]struct{}{},
		lastThread: trace.NoThread,
		inSyscall:  map[trace.ProcID]*goroutine{},
		pauses:     map[pauseKey]*Pause{},
		mutator:    newMutatorMeter(),
		tasks:      activities{},
		regions:    activities{},
		taskStarts: map[trace.TaskID]time.Duration{},
	}
}

func (b *builder) event(ev *trace.Event) {
	// The first event only marks the first generation, sometimes well before it has any.
	if b.Events++; b.Events <= 2 {
		b.origin = ev.Time()
	}
	b.advance(ev.Time().Sub(b.origin))

	switch ev.Kind() {
	case trace.EventStateTransition:
		st := ev.StateTransition()
		if st.Resource.Kind == trace.ResourceGoroutine {
			b.transition(ev, &st)
		} else if _, to := st.Proc(); to == trace.ProcIdle {
			b.releaseProc(st.Resource.Proc())
		}
	case trace.EventSync:
		if clock := ev.Sync().ClockSnapshot; clock != nil { // the origin is settled by the second
			b.Start = clock.Wall.Add(b.origin.Sub(clock.Trace))
		}
		b.stacks.endGeneration()
	case trace.EventMetric:
		b.metric(ev.Metric())
	case trace.EventLabel:
		b.label(ev.Label())
	case trace.EventRangeBegin, trace.EventRangeActive:
		b.beginRange(ev)
	case trace.EventRangeEnd:
		b.endRange(ev.Range())
	case trace.EventStackSample:
		b.sample(ev)
	case trace.EventTaskBegin, trace.EventTaskEnd:
		b.task(ev)
	case trace.EventRegionBegin, trace.EventRegionEnd:
		b.region(ev)
	}
	b.mutator.set(b.now, b.utilisation())
}

func (b *builder) metric(m trace.Metric) {
	if m.Value.Kind() != trace.ValueUint64 {
		return
	}
	switch v := m.Value.Uint64(); m.Name {
	case "/sched/gomaxprocs:threads":
		if b.Procs == 0 { // It held from the start, though it is announced later.
			b.Capacity = b.now * time.Duration(v)
		}
		b.census.procs = int(v)
		b.Procs = max(b.Procs, int(v))
	case "/memory/classes/heap/objects:bytes":
		if b.heap > 0 && v > b.heap {
			b.GC.Allocated += v - b.heap
		}
		b.heap = v
		b.emit(Span{Kind: HeapSpan, Start: b.now, Bytes: v})
		b.GC.PeakHeap = max(b.GC.PeakHeap, v)
	case "/gc/heap/goal:bytes":
		b.GC.Goal = v
		b.emit(Span{Kind: GoalSpan, Start: b.now, Bytes: v})
	}
}

func (b *builder) sample(ev *trace.Event) {
	b.Samples++
	stack := b.stacks.lookup(ev.Stack())
	if b.pause.Pause != nil {
		b.pause.Samples[stack]++
	}
	g := b.goroutines.get(ev.Goroutine())
	if g == nil {
		return
	}
	b.identify(g, stack)
	b.emit(Span{Kind: SampleSpan, Start: b.now, ID: uint64(g.id), Stack: stack})
	if g.group == nil {
		return
	}
	n := g.group.Samples[stack]
	n.All++
	if b.alone() {
		n.Alone++
	}
	g.group.Samples[stack] = n
}

// finish closes whatever is open at the end of the trace.
func (b *builder) finish() *Timeline {
	for g := range b.goroutines.all() {
		b.strand(g)
	}
	b.Duration = b.now
	b.Quiet, b.Saturated = b.clocks.quiet, b.clocks.saturated
	b.GC.SteadyShare = b.cycles.lowerQuartile(b.GC.Cycles)
	b.Threads = len(b.threads)
	b.GC.Utilisation = b.mutator.finish(b.now)
	b.Tasks, b.Regions = b.tasks.sorted(), b.regions.sorted()
	slices.SortStableFunc(b.Pauses, func(x, y *Pause) int { return cmp.Compare(y.Durations.Time, x.Durations.Time) })
	return b.Timeline
}
