package concurrency

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
)

// A place is a line of source. The zero place is nowhere.
type place timeline.Frame

func (p place) name() string { return source.Symbol(p.Function).Name() }

// String names the place within a sentence.
func (p place) String() string {
	if p.File == "" {
		return "an unknown line"
	}
	return fmt.Sprintf("%s (%s:%d)", p.name(), path.Base(p.File), p.Line)
}

func (p place) as(role string) finding.Site {
	return finding.Site{Role: role, File: p.File, Line: p.Line, Function: p.name()}
}

func (p place) compare(q place) int {
	return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Function, q.Function))
}

func (d *diagnosis) owns(f timeline.Frame) bool {
	// The wrapper of a go or defer statement repeats a line that is no longer running.
	return d.Scope.Owns(f.Function, f.File) && !strings.Contains(f.Function, ".gowrap")
}

// own returns the index of the innermost frame in the user's code, or -1.
func (d *diagnosis) own(s *timeline.Stack) int { return slices.IndexFunc(s.Frames, d.owns) }

// caller returns the index of the innermost frame outside the runtime and
// package sync, or -1.
func caller(s *timeline.Stack) int {
	return slices.IndexFunc(s.Frames, func(f timeline.Frame) bool {
		symbol := source.Symbol(f.Function)
		return !symbol.Runtime() && symbol.Package() != "sync" && symbol.Package() != "internal/sync"
	})
}

// place returns the line to show for a stack: the user's, or else a library's.
func (d *diagnosis) place(s *timeline.Stack) place {
	for _, i := range []int{d.own(s), caller(s)} {
		if i >= 0 {
			return place(s.Frames[i])
		}
	}
	return place{}
}

// callee returns the library function that the user's line calls, or "".
func (d *diagnosis) callee(s *timeline.Stack) string {
	if i := d.own(s); i > 0 && !source.Symbol(s.Frames[i-1].Function).Runtime() {
		return source.Symbol(s.Frames[i-1].Function).Short()
	}
	return ""
}

// inLibrary reports whether it is a library, and not the user's own line, that
// uses the channel or lock at the top of a stack.
func (d *diagnosis) inLibrary(s *timeline.Stack) bool { return caller(s) != d.own(s) }

// home returns the line that stands for a group: its go statement or, if that
// is not the user's, the outermost line of the user's that it runs.
func (d *diagnosis) home(g *timeline.Group) place {
	if i := d.own(g.Created); i >= 0 {
		return place(g.Created.Frames[i])
	}
	w := weights{}
	for _, s := range g.Sites {
		for _, f := range slices.Backward(s.Stack.Frames) {
			if d.owns(f) {
				w[place(f)] += float64(s.Time) + 1
				break
			}
		}
	}
	if len(w) > 0 {
		return w.heaviest()
	}
	return d.place(g.Created)
}

// weights holds how much each place contributes to a finding.
type weights map[place]float64

// ranked returns the places, heaviest first.
func (w weights) ranked() []place {
	return slices.SortedFunc(maps.Keys(w), func(p, q place) int { return cmp.Or(cmp.Compare(w[q], w[p]), p.compare(q)) })
}

// heaviest returns the heaviest place that is somewhere, if there is one.
func (w weights) heaviest() place {
	for _, p := range w.ranked() {
		if p.File != "" {
			return p
		}
	}
	return place{}
}

func (w weights) total() (sum float64) {
	for _, weight := range w {
		sum += weight
	}
	return sum
}

// others returns up to three places that have a tenth of the weight or more,
// leaving out those already shown.
func (w weights) others(role string, shown ...place) []finding.Site {
	var sites []finding.Site
	least := w.total() / 10
	for _, p := range w.ranked() {
		if len(sites) < 3 && w[p] >= least && p.File != "" && !slices.Contains(shown, p) {
			sites = append(sites, p.as(role))
		}
	}
	return sites
}
