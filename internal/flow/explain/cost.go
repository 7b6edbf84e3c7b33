package explain

import (
	"cmp"
	"math"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/store"
)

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
	localPath := func(f stacks.Frame) string {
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
	}
	lines, err := attribute.NewLines(sampled.First, attribute.Measure{Kind: sampled.Kind, Profile: view.Profile, Index: view.Index}, localPath)
	if err != nil {
		return err
	}
	measure(decisions, lines)
	if !found {
		r.Warnings = append(r.Warnings, finding.Warningf("no-match", "%s has no samples in these packages.", sampled.Name))
	}
	return nil
}

// measure gives each decision that costs something what was measured for it, and sorts the costliest first.
func measure(decisions []Decision, lines *attribute.Lines) {
	siteOf := func(d Decision) attribute.Site { return attribute.Site{File: d.File, Line: d.Line, Kind: d.Kind} }
	var sites []attribute.Site
	for _, d := range decisions {
		if d.costs() {
			sites = append(sites, siteOf(d))
		}
	}
	costs := lines.Decisions(sites)
	for i := range decisions {
		if d := &decisions[i]; d.costs() {
			cost := costs[siteOf(*d)]
			d.Measured, d.Share = int64(math.Round(cost.Amount)), cost.Share
		}
	}
	slices.SortStableFunc(decisions, func(a, b Decision) int { return cmp.Compare(b.Share, a.Share) })
}
