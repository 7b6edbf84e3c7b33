// Package lanes indexes the spans of a trace so that any stretch of it can be
// drawn in a time that follows the width of the picture, not the length of the trace.
package lanes

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// A Colour is a class of spans that are drawn alike.
type Colour uint8

// The colours. On a processor, a span has its group's: one of the first few
// groups', or else Other, or Collector.
const (
	Running Colour = iota
	Runnable
	Blocked // on a channel, a lock or another goroutine
	Outside // on the network or in a system call
	Idle
	Collector
	Activity // a task or a region
	Other
	FirstGroup
	numColours = FirstGroup + 5
)

func colourOf(state timeline.State) Colour {
	switch state {
	case timeline.Running:
		return Running
	case timeline.Runnable:
		return Runnable
	case timeline.Channel, timeline.Lock, timeline.Join:
		return Blocked
	case timeline.Network, timeline.Syscall:
		return Outside
	case timeline.Collector:
		return Collector
	}
	return Idle
}

// A Lane is a line of the timeline.
type Lane struct {
	ID      string  `json:"id"`
	Section string  `json:"section,omitempty"`
	Kind    string  `json:"kind"` // "count", "heap", "pauses", "processor", "band" or "row"
	Name    string  `json:"name"`
	Note    string  `json:"note,omitempty"`
	Colour  Colour  `json:"colour,omitempty"` // of a group, on the processors
	Rows    []*Lane `json:"rows,omitempty"`   // into which it opens

	tracks []*track
	packed bool     // its spans do not overlap
	only   []Colour // if not nil, the colours that it shows
}

// An Index is a trace's spans, ready to be drawn. It is safe for concurrent use.
type Index struct {
	Duration time.Duration `json:"duration"`
	Lanes    []*Lane       `json:"lanes"`
	Spans    int           `json:"spans"`

	scope      source.Scope
	byID       map[string]*Lane
	laneOf     map[*track]*Lane
	goroutines []*track // those of the groups' rows
	sites      []site
	names      []string
	functions  map[*timeline.Group]string
	heap, goal gauge

	// By site: the colour on a processor, and elsewhere.
	procColours, colours []Colour
}

// Finish returns the index, given the summary of the same trace.
func (b *Builder) Finish(t *timeline.Timeline, scope source.Scope) *Index {
	x := &Index{
		Duration: max(t.Duration, 1), scope: scope, sites: b.sites, names: b.names, heap: b.heap, goal: b.goal,
		byID: map[string]*Lane{}, laneOf: map[*track]*Lane{}, functions: map[*timeline.Group]string{},
	}
	for _, g := range t.Groups {
		x.functions[g] = g.Function()
	}
	program, system := x.groupLanes(b.groups.list)
	x.paint(b.groups.list, program)

	var goroutines []*track
	for _, lane := range program {
		goroutines = append(goroutines, lane.tracks...)
	}
	for _, lane := range slices.Concat(program, system) {
		x.goroutines = append(x.goroutines, lane.tracks...)
	}
	x.section("Program",
		&Lane{ID: "active", Kind: "count", Name: "Running, runnable", Note: fmt.Sprint("GOMAXPROCS ", t.Procs), tracks: goroutines, only: []Colour{Running, Runnable}},
		&Lane{ID: "all", Kind: "count", Name: "Goroutines", tracks: goroutines})
	if len(b.heap.times) > 0 {
		x.section("Program", &Lane{ID: "heap", Kind: "heap", Name: "Heap and goal"})
	}
	x.section("Collector",
		&Lane{ID: "pauses", Kind: "pauses", Name: "World stopped", tracks: []*track{&b.pauses}, packed: true},
		&Lane{ID: "marks", Kind: "row", Name: "Marking", Note: unit.Plural(b.marks.count, "cycle"), tracks: []*track{&b.marks}, packed: true})
	if b.assists.name = "Assists"; len(b.assists.rows) > 0 {
		x.section("Collector", b.assists.lane("assists"))
	}
	for _, p := range slices.Sorted(maps.Keys(b.procs)) {
		x.section("Processors", &Lane{ID: fmt.Sprint("p", p), Kind: "processor", Name: fmt.Sprint("P", p), tracks: []*track{b.procs[p]}, packed: true})
	}
	for i, band := range b.tasks.list {
		x.section("Tasks", band.lane(fmt.Sprint("t", i)))
	}
	for i, band := range b.regions.list {
		x.section("Regions", band.lane(fmt.Sprint("r", i)))
	}
	x.section("Goroutines", program...)
	x.section("Runtime", system...)

	var wg sync.WaitGroup
	for t, lane := range x.laneOf {
		x.Spans += t.count
		wg.Go(func() { x.summarise(t, x.palette(lane)) })
	}
	wg.Wait()
	return x
}

func (x *Index) section(name string, lanes ...*Lane) {
	for _, top := range lanes {
		top.Section = name
		x.Lanes = append(x.Lanes, top)
		for _, lane := range append([]*Lane{top}, top.Rows...) {
			x.byID[lane.ID] = lane
			if lane.Kind != "count" && len(lane.tracks) == 1 {
				x.laneOf[lane.tracks[0]] = lane
			}
		}
	}
}

func (b *band) lane(id string) *Lane {
	lane := &Lane{ID: id, Kind: "band", Name: b.name}
	var count int
	for i, r := range b.rows {
		row := &Lane{ID: fmt.Sprint(id, ".", i), Kind: "row", tracks: []*track{&r.track}, packed: true}
		if i == maxRows {
			row.Kind, row.Name, row.packed = "band", "the rest", false
		}
		lane.Rows, lane.tracks, count = append(lane.Rows, row), append(lane.tracks, &r.track), count+r.count
	}
	if len(b.rows) == 1 {
		lane.Kind, lane.Rows, lane.packed = "row", nil, true
	}
	lane.Note = "×" + unit.Count(count)
	return lane
}

// groupLanes returns the lanes of the groups, those that ran longest first.
func (x *Index) groupLanes(bands []*band) (program, system []*Lane) {
	ran := func(b *band) time.Duration {
		if b.group == nil {
			return 0
		}
		return b.group.Time[timeline.Running]
	}
	slices.SortStableFunc(bands, func(a, b *band) int { return cmp.Compare(ran(b), ran(a)) })
	for i, b := range bands {
		lane := b.lane(fmt.Sprint("g", i))
		lane.Note = ""
		if g := b.group; g != nil {
			lane.Name, lane.Note = x.functions[g], "×"+unit.Count(g.Count)
			if frames := g.Created.Frames; len(frames) > 0 && !g.System {
				lane.Note += fmt.Sprintf(" from %s:%d", path.Base(frames[0].File), frames[0].Line)
			}
		}
		if b.group != nil && b.group.System {
			system = append(system, lane)
		} else {
			program = append(program, lane)
		}
	}
	return program, system
}

// paint gives each site its colours.
func (x *Index) paint(bands []*band, program []*Lane) {
	groups := map[*timeline.Group]Colour{}
	bands = slices.DeleteFunc(slices.Clone(bands), func(b *band) bool { return b.group != nil && b.group.System })
	for i, lane := range program {
		if lane.Colour = Other; i < int(numColours-FirstGroup) {
			lane.Colour = FirstGroup + Colour(i)
		}
		groups[bands[i].group] = lane.Colour
	}
	for _, s := range x.sites {
		colour, onProc := Collector, cmp.Or(groups[s.group], Other)
		switch s.kind {
		case timeline.GoroutineSpan:
			colour = colourOf(s.state)
		case timeline.TaskSpan, timeline.RegionSpan:
			colour = Activity
		}
		if x.functions[s.group] == "runtime.gcBgMarkWorker" {
			onProc = Collector
		}
		x.colours, x.procColours = append(x.colours, colour), append(x.procColours, onProc)
	}
}

func (x *Index) palette(lane *Lane) []Colour {
	if lane.Kind == "processor" {
		return x.procColours
	}
	return x.colours
}

// A track's overview has a column for every spansPerColumn spans, up to
// overviewColumns. So a window that is too narrow for the overview holds, on
// average, few spans for each of its own columns.
const (
	spansPerColumn  = 16
	overviewColumns = 1 << 15
)

func (x *Index) summarise(t *track, palette []Colour) {
	t.seal()
	if t.count < blockSpans*spansPerColumn {
		return
	}
	l := newLoad(Window{0, x.Duration, min(t.count/spansPerColumn, overviewColumns)})
	for s := range t.spans(0, x.Duration) {
		l.add(palette[s.Site], s.Start, s.End, 1)
	}
	t.overview = l.settle()
}
