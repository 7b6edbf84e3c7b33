package lanes

import (
	"time"

	"github.com/whet/whet/internal/read/timeline"
)

// Limits. What does not fit shares the last row, or a band for the rest.
const (
	maxRows  = 16  // of a band
	maxBands = 200 // of each kind
	maxSites = 1 << 20
)

// A band is the goroutines of one group, or the tasks or regions of one name,
// packed into rows in which they do not overlap. The row after those takes the rest.
type band struct {
	name  string
	group *timeline.Group // nil unless it is one group's
	rows  []*row
}

type row struct {
	track
	taken bool // by a goroutine that has not ended
}

// freeRow returns the first row that is empty from a time on.
func (b *band) freeRow(from time.Duration) *row {
	for i, r := range b.rows {
		if i == maxRows || !r.taken && r.last.End <= from {
			return r
		}
	}
	b.rows = append(b.rows, new(row))
	return b.rows[len(b.rows)-1]
}

// bands holds bands in order of appearance.
type bands[K comparable] struct {
	list  []*band
	byKey map[K]*band
}

func (b *bands[K]) get(key K, name string, group *timeline.Group) *band {
	if found := b.byKey[key]; found != nil {
		return found
	}
	switch len(b.list) {
	case 0:
		b.byKey = map[K]*band{}
	case maxBands:
		b.list = append(b.list, &band{name: "all others"})
		fallthrough
	case maxBands + 1:
		return b.list[maxBands]
	}
	b.byKey[key] = &band{name: name, group: group}
	b.list = append(b.list, b.byKey[key])
	return b.byKey[key]
}

// A siteKey is what spans have in common, apart from times and identities.
type siteKey struct {
	stack *timeline.Stack
	group *timeline.Group
	wait  wait // this span's, or the one that it followed
	name  int32
	kind  timeline.SpanKind
	state timeline.State
	last  bool // the goroutine ends with the span
}

type wait struct {
	stack, waker *timeline.Stack
	state        timeline.State
}

type site struct {
	siteKey
	longest Span
	in      *track // that holds the longest
}

// A goroutine is what is remembered of one between its spans.
type goroutine struct {
	row   *row
	group *timeline.Group
	wait  wait
	waker uint64
}

// A Builder makes an [Index] from the spans of a trace. The zero value is ready.
type Builder struct {
	procs          map[int]*track
	marks, pauses  track
	assists        band
	groups         bands[*timeline.Group]
	tasks, regions bands[string]
	heap, goal     gauge

	sites   []site
	siteIDs map[siteKey]int
	names   []string
	nameIDs map[string]int32
	alive   map[uint64]*goroutine
}

// Add takes the next span. It is a visitor for [timeline.Walk].
func (b *Builder) Add(s timeline.Span) {
	if b.alive == nil {
		b.procs, b.siteIDs, b.nameIDs, b.alive = map[int]*track{}, map[siteKey]int{}, map[string]int32{}, map[uint64]*goroutine{}
	}
	var in *track
	switch s.Kind {
	case timeline.GoroutineSpan:
		b.addGoroutine(s)
		return
	case timeline.HeapSpan:
		b.heap.set(s.End, s.Bytes)
		return
	case timeline.GoalSpan:
		b.goal.set(s.End, s.Bytes)
		return
	case timeline.MarkSpan:
		in = &b.marks
	case timeline.PauseSpan:
		in = &b.pauses
	case timeline.AssistSpan:
		in = &b.assists.freeRow(s.Start).track
	case timeline.TaskSpan:
		in = &b.tasks.get(s.Name, s.Name, nil).freeRow(s.Start).track
	case timeline.RegionSpan:
		in = &b.regions.get(s.Name, s.Name, nil).freeRow(s.Start).track
	default:
		return
	}
	b.put(in, siteKey{kind: s.Kind, name: b.name(s.Name), stack: s.Stack}, Span{Start: s.Start, End: s.End, ID: s.ID})
}

func (b *Builder) addGoroutine(s timeline.Span) {
	g := b.alive[s.ID]
	if g == nil {
		g = new(goroutine)
		b.alive[s.ID] = g
	}
	// One that is older than the trace has no group until it shows a stack.
	if g.row != nil && g.group != s.Group {
		g.row.taken, g.row = false, nil
	}
	if g.row == nil {
		g.group, g.row = s.Group, b.groups.get(s.Group, s.Name, s.Group).freeRow(s.Start)
		g.row.taken = true
	}
	if s.State > timeline.Runnable {
		g.wait, g.waker = wait{s.Stack, s.Waker, s.State}, s.WakerID
	}
	key := siteKey{kind: s.Kind, state: s.State, stack: s.Stack, group: s.Group, wait: g.wait}
	if s.Last && s.State == timeline.Running {
		key.last, key.stack = true, nil // the trace has no stack for an end, and this one is of an earlier stop
	}
	span := b.put(&g.row.track, key, Span{Start: s.Start, End: s.End, ID: s.ID, Waker: g.waker})
	if s.State == timeline.Running {
		g.wait, g.waker = wait{}, 0
		if s.Proc >= 0 {
			if b.procs[s.Proc] == nil {
				b.procs[s.Proc] = new(track)
			}
			b.procs[s.Proc].add(span)
		}
	}
	if s.Last {
		g.row.taken = false
		delete(b.alive, s.ID)
	}
}

func (b *Builder) put(in *track, key siteKey, span Span) Span {
	id, known := b.siteIDs[key]
	if !known && len(b.sites) >= maxSites {
		key.stack, key.wait = nil, wait{}
		id, known = b.siteIDs[key]
	}
	if !known {
		id = len(b.sites)
		b.siteIDs[key] = id
		b.sites = append(b.sites, site{siteKey: key})
	}
	span.Site = id
	in.add(span)
	if s := &b.sites[id]; s.in == nil || span.length() > s.longest.length() {
		s.longest, s.in = span, in
	}
	return span
}

// name interns a name. A program may give every task its own.
func (b *Builder) name(text string) int32 {
	id, known := b.nameIDs[text]
	if !known {
		if len(b.names) > maxSites && text != "…" {
			return b.name("…")
		}
		id = int32(len(b.names))
		b.nameIDs[text], b.names = id, append(b.names, text)
	}
	return id
}
