package explain

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/store"
)

// A site is the decisions of one kind on one line, which a profile cannot tell apart.
type site struct {
	file string
	line int
	kind optlog.Kind
}

// A helper is the sort of runtime function that the compiler calls for a decision.
type helper int

const (
	otherCode helper = iota
	runtimeCode
	allocator
	copier
)

func helperOf(function string) helper {
	name, inRuntime := strings.CutPrefix(function, "runtime.")
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
	switch {
	case inRuntime && slices.ContainsFunc([]string{"mallocgc", "newobject", "convT", "makeslice", "growslice", "makemap", "concat", "slicebytetostring", "stringtoslice"}, hasPrefix):
		return allocator
	case inRuntime && slices.Contains([]string{"memmove", "duffcopy", "typedmemmove", "wbMove"}, name):
		return copier
	case source.Symbol(function).Runtime():
		return runtimeCode
	}
	return otherCode
}

// rank reads the request's profile and measures the decisions by it.
func (r *Result) rank(request Request, current *compilation, decisions []Decision) error {
	runs, err := store.Open()
	if err != nil {
		return err
	}
	sampled, err := recording.OpenSampled(runs, request.Profile, recording.Choice{SampleType: request.SampleIndex})
	if err != nil {
		return err
	}
	view, err := query.NewView(sampled.Profile, query.Options{SampleIndex: request.SampleIndex})
	if err != nil {
		return err
	}
	r.Profile, r.Warnings = &view.Measure, append(r.Warnings, sampled.Warnings...)

	baseNames := map[string]bool{}
	for name := range current.packageOf {
		baseNames[path.Base(name)] = true
	}
	found, changed := false, map[string]bool{}
	measure(decisions, view, func(f stacks.Frame) string {
		if !baseNames[path.Base(f.File)] {
			return ""
		}
		file := sampled.First.Finder().Find(f.Function, f.File)
		if file == nil || current.packageOf[filepath.ToSlash(file.Path)] == "" {
			return ""
		}
		found = true
		if !changed[file.Path] && (file.Origin == locate.Stored && file.EditedSince(time.Time{}) || !file.Fits(f.Function, f.StartLine, []int{f.Line})) {
			changed[file.Path] = true
			r.Warnings = append(r.Warnings, finding.Warningf("source-changed", "%s has changed since it was profiled, so costs may be given to the wrong decisions. Profile again.", file.Path))
		}
		return filepath.ToSlash(file.Path)
	})
	if !found {
		r.Warnings = append(r.Warnings, finding.Warningf("no-match", "%s has no samples in these packages.", sampled.Name))
	}
	return nil
}

// measure gives each decision that costs something what was measured for it,
// and sorts the costliest first:
//
//   - an escape, the allocation done for its line;
//   - a copy, the time on its line and in the runtime's copying for it;
//   - a check or a call, the time on its line;
//   - a function that is not inlined, the time on its first line, which sets up its frame.
//
// localPath gives the name on this machine of a frame's file.
func measure(decisions []Decision, view *query.View, localPath func(stacks.Frame) string) {
	costs := map[site]int64{}
	for _, d := range decisions {
		if d.costs() {
			costs[site{d.File, d.Line, d.Kind}] = 0
		}
	}
	p := view.Profile
	helpers, files := make([]helper, len(p.Frames())), make([]string, len(p.Frames()))
	for id, f := range p.Frames() {
		helpers[id], files[id] = helperOf(f.Function), localPath(f)
	}
	// A decision in inlined code may be logged at any of the lines of one
	// instruction. The innermost is the one that can be changed.
	charge := func(stack []stacks.FrameID, value int64, kinds ...optlog.Kind) {
		if len(stack) == 0 {
			return
		}
		for _, kind := range kinds {
			for _, id := range stack[:p.LocationLen(stack)] {
				at := site{files[id], p.Frame(id).Line, kind}
				if _, ok := costs[at]; ok {
					costs[at] += value
					break
				}
			}
		}
	}
	isHeap := p.TypeIndex("alloc_space") >= 0
	for s := range p.Samples() {
		value := s.Values[view.Index]
		caller := slices.IndexFunc(s.Stack, func(id stacks.FrameID) bool { return helpers[id] == otherCode })
		calls := func(h helper) bool { return caller > 0 && helpers[s.Stack[caller-1]] == h }
		switch {
		case isHeap && caller >= 0, calls(allocator):
			charge(s.Stack[caller:], value, optlog.Escape)
		case calls(copier):
			charge(s.Stack[caller:], value, optlog.Copy)
		case !isHeap:
			charge(s.Stack, value, optlog.BoundsCheck, optlog.NilCheck, optlog.Copy, optlog.NoInline)
		}
	}
	for i := range decisions {
		if d := &decisions[i]; d.costs() {
			d.Measured = costs[site{d.File, d.Line, d.Kind}]
			d.Share = view.Share(d.Measured)
		}
	}
	slices.SortStableFunc(decisions, func(a, b Decision) int { return cmp.Compare(b.Measured, a.Measured) })
}
