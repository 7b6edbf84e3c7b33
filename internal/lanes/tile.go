package lanes

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/read/timeline"
)

// MaxColumns is the finest division of a window.
const MaxColumns = 8192

// A Tile is some lanes over a window.
type Tile struct {
	Window
	Lanes  map[string]*Strip `json:"lanes"`
	Styles map[int]Style     `json:"styles"` // of the spans' sites
}

// A Strip is one lane of a tile: its spans if they are few enough, and
// otherwise how many there are in each column.
type Strip struct {
	Spans []Span `json:"spans,omitempty"`

	// Levels holds, by colour, each column's mean number of spans, in
	// thousandths of Peak. For the heap it holds the goal and then the size.
	Levels map[Colour][]int `json:"levels,omitempty"`
	Peak   float64          `json:"peak,omitempty"` // for pauses, the longest in the trace
}

// A Style is how a site's spans are drawn.
type Style struct {
	Name        string `json:"name"`
	State       string `json:"state,omitempty"`
	Colour      Colour `json:"colour"`
	OnProcessor Colour `json:"on_processor"`
}

// Tile returns the named lanes over a window. A lane with more than maxSpans
// spans there is given as levels.
func (x *Index) Tile(w Window, ids []string, maxSpans int) (*Tile, error) {
	if w.From < 0 || w.To <= w.From || w.To > x.Duration || w.Columns < 1 || w.Columns > MaxColumns {
		return nil, fmt.Errorf("cannot draw %v to %v of a trace of %v in %d columns", w.From, w.To, x.Duration, w.Columns)
	}
	tile := &Tile{Window: w, Lanes: map[string]*Strip{}, Styles: map[int]Style{}}
	loads := map[*track]*load{}
	for _, id := range ids {
		lane := x.byID[id]
		if lane == nil {
			return nil, fmt.Errorf("the trace has no lane %q", id)
		}
		strip := x.strip(lane, w, maxSpans, loads)
		for _, s := range strip.Spans {
			if _, known := tile.Styles[s.Site]; !known {
				tile.Styles[s.Site] = x.style(s.Site)
			}
		}
		tile.Lanes[id] = strip
	}
	return tile, nil
}

// MaxSpans returns the highest limit on a lane's spans at which those of the named
// lanes, over the whole trace, fit a budget. Only the busiest lanes are above it.
func (x *Index) MaxSpans(ids []string, budget int) int {
	var counts []int
	for _, id := range ids {
		if lane := x.byID[id]; lane != nil && lane.packed {
			counts = append(counts, lane.tracks[0].count)
		}
	}
	slices.Sort(counts)
	sum := 0
	for _, count := range counts {
		if sum += count; sum > budget {
			return count - 1
		}
	}
	return budget
}

func (x *Index) strip(lane *Lane, w Window, maxSpans int, loads map[*track]*load) *Strip {
	switch {
	case lane.Kind == "heap":
		return x.heapStrip(w)
	case lane.Kind == "pauses":
		return x.pauseStrip(lane.tracks[0], w, maxSpans)
	case lane.packed:
		if spans, ok := few(lane.tracks[0], w, maxSpans); ok {
			return &Strip{Spans: spans}
		}
	}
	var sums [numColours][]float64
	totals := make([]float64, w.Columns)
	for _, t := range lane.tracks {
		if loads[t] == nil {
			loads[t] = loadOf(t, w, x.palette(lane))
		}
		for colour, means := range loads[t].means {
			if means == nil || lane.only != nil && !slices.Contains(lane.only, Colour(colour)) {
				continue
			}
			if sums[colour] == nil {
				sums[colour] = make([]float64, w.Columns)
			}
			for i, mean := range means {
				sums[colour][i] += mean
				totals[i] += mean
			}
		}
	}
	strip := &Strip{Levels: map[Colour][]int{}, Peak: max(math.Ceil(slices.Max(totals)-0.001), 1)}
	for colour, means := range sums {
		if means != nil {
			strip.Levels[Colour(colour)] = thousandths(means, strip.Peak)
		}
	}
	return strip
}

// thousandths rounds up, so that what is brief is still drawn.
func thousandths[N float64 | uint64](values []N, peak float64) []int {
	levels := make([]int, len(values))
	for i, v := range values {
		levels[i] = min(int(math.Ceil(float64(v)/peak*1000-1e-6)), 1000)
	}
	return levels
}

func few(t *track, w Window, limit int) (spans []Span, ok bool) {
	for s := range t.spans(w.From, w.To) {
		if spans = append(spans, s); len(spans) > limit {
			return nil, false
		}
	}
	return spans, true
}

func loadOf(t *track, w Window, palette []Colour) *load {
	l := newLoad(w)
	if t.overview != nil && t.overview.step() <= w.step() {
		l.addLoad(t.overview)
		return l.settle()
	}
	for s := range t.spans(w.From, w.To) {
		l.add(palette[s.Site], s.Start, s.End, 1)
	}
	return l.settle()
}

func (x *Index) heapStrip(w Window) *Strip {
	heap, goal := x.heap.peaks(w), x.goal.peaks(w)
	peak := float64(max(slices.Max(heap), 1))
	// With GOGC off the goal is far out of sight, and would flatten the heap.
	if highest := float64(slices.Max(goal)); highest < 16*peak {
		peak = max(peak, highest)
	}
	return &Strip{Peak: peak, Levels: map[Colour][]int{Collector: thousandths(goal, peak), Activity: thousandths(heap, peak)}}
}

// pauseStrip keeps the longest pause of each column, where a mean would lose it.
func (x *Index) pauseStrip(t *track, w Window, maxSpans int) *Strip {
	strip := new(Strip)
	for i := range x.sites {
		if s := &x.sites[i]; s.kind == timeline.PauseSpan {
			strip.Peak = max(strip.Peak, float64(s.longest.length()))
		}
	}
	var ok bool
	if strip.Spans, ok = few(t, w, maxSpans); ok {
		return strip
	}
	column := func(s Span) int { return int(float64(max(s.Start-w.From, 0)) / w.step()) }
	for s := range t.spans(w.From, w.To) {
		switch last := len(strip.Spans) - 1; {
		case last < 0 || column(strip.Spans[last]) != column(s):
			strip.Spans = append(strip.Spans, s)
		case s.length() > strip.Spans[last].length():
			strip.Spans[last] = s
		}
	}
	return strip
}

// A Pause is the longest times for which the world was stopped in one part of a trace.
type Pause struct {
	Start     time.Duration `json:"start"`
	Collector time.Duration `json:"collector"`
	Other     time.Duration `json:"other"` // as for runtime.Stack or runtime.ReadMemStats
}

// Pauses divides the trace into equal parts.
func (x *Index) Pauses(parts int) []Pause {
	w := Window{To: x.Duration, Columns: parts}
	pauses := make([]Pause, parts)
	for i := range pauses {
		pauses[i].Start = w.edge(i)
	}
	for s := range x.byID["pauses"].tracks[0].spans(0, x.Duration) {
		p := &pauses[min(int(float64(s.Start)/w.step()), parts-1)]
		if strings.HasPrefix(x.names[x.sites[s.Site].name], "GC ") {
			p.Collector = max(p.Collector, s.length())
		} else {
			p.Other = max(p.Other, s.length())
		}
	}
	return pauses
}

func (x *Index) style(id int) Style {
	s := &x.sites[id]
	style := Style{Colour: x.colours[id], OnProcessor: x.procColours[id]}
	if s.kind != timeline.GoroutineSpan {
		style.Name = x.names[s.name]
	} else if style.Name, style.State = x.functions[s.group], s.state.String(); s.group == nil {
		style.Name = "(unknown)"
	}
	return style
}

// A Moment is a span, and the lane that shows it.
type Moment struct {
	Lane string `json:"lane"`
	Span
}

// At returns the longest span of a lane that touches an interval, or nil.
func (x *Index) At(id string, from, to time.Duration) *Moment {
	var found *Moment
	if lane := x.byID[id]; lane != nil {
		for _, t := range lane.tracks {
			for s := range t.spans(from, to) {
				if (lane.only == nil || slices.Contains(lane.only, x.colours[s.Site])) && (found == nil || s.length() > found.length()) {
					found = &Moment{x.laneOf[t].ID, s}
				}
			}
		}
	}
	return found
}
