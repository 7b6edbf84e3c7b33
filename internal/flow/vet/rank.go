package vet

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/unit"
)

// rank adds the matches that a recording shows to be costly, costliest first.
func (r *Report) rank(sampled *recording.Sampled, matches []rewrite.Match) error {
	// Finding a file can mean a search, so only those with matches are sought.
	names := make(map[string]bool)
	for _, m := range matches {
		for _, span := range m.Cost {
			names[filepath.Base(span.File)] = true
		}
	}
	var files []*locate.File
	measure := attribute.Measure{Kind: sampled.Kind, Profile: sampled.Profile, Index: sampled.Profile.DefaultIndex()}
	lines, err := attribute.NewLines(sampled.First, measure, func(f stacks.Frame) string {
		if !names[path.Base(f.File)] {
			return ""
		}
		file := sampled.First.Finder().Find(f.Function, f.File)
		if file == nil {
			return ""
		}
		if !slices.Contains(files, file) {
			files = append(files, file)
		}
		return file.Path
	})
	if err != nil {
		return err
	}
	for _, m := range matches {
		cost := lines.Beneath(m.Cost)
		if !cost.Hot() {
			r.Cold++
			continue
		}
		benchmark, largest := cost.Largest()
		f := newFinding(m)
		f.Share = cost.Share
		f.Cost = fmt.Sprintf("%s of %s", unit.Percent(largest), cmp.Or(benchmark, sampled.Profile.Types[measure.Index].Name))
		r.add(f)
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return cmp.Compare(b.Share, a.Share) })

	// The weighing has found the files.
	for _, file := range files {
		if file.EditedSince(sampled.Profile.Time) {
			r.Warnings = append(r.Warnings, finding.Warningf("stale-profile",
				"%s was edited after the profile was taken, so costs may be put on the wrong lines. Profile it again.", file.Path))
		}
	}
	r.Warnings = append(r.Warnings, sampled.Warnings...)
	if len(files) == 0 && len(matches) > 0 {
		r.Warnings = append(r.Warnings, finding.Warningf("unrelated-profile", "%s has no samples in any file with a match. Is it a profile of this code?", sampled.Name))
	}
	return nil
}
