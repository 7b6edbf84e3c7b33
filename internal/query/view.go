// Package query answers questions about a profile with the figures that pprof
// gives: the costliest functions, their callers and callees, the cost of each
// line, and the shapes that the exports draw.
package query

import (
	"cmp"
	"fmt"

	"github.com/whet/whet/internal/read/stacks"
)

// Options choose what part of a profile a query sees. Those that pprof has
// mean what they mean there. The zero value sees it all.
type Options struct {
	SampleIndex string // a sample type's name or number
	Unit        string // in which to show figures, in full; empty to round them to a fitting one

	// Regular expressions over the names of functions, files and binaries.
	Focus, Ignore, Hide, Show, ShowFrom string

	// Conditions on labels, such as "user=alice" or "bytes=1kb:".
	TagFocus, TagIgnore string

	NoInlines           bool // charge inlined code to the function that holds it
	RelativePercentages bool // take the total after filtering

	Base      *stacks.Profile // to subtract
	DiffBase  bool            // take the base's total as the total
	Normalize bool            // first scale the profile to the base's total

	// Own, if set, reports whether a frame is in the user's code. The cost of
	// all other frames is charged to the nearest such caller.
	Own func(stacks.Frame) bool
}

// A View is a filtered profile with one of its sample types chosen.
type View struct {
	Profile *stacks.Profile
	Index   int
	Measure

	// Unmatched names the options, such as "focus", that matched nothing.
	Unmatched []string
}

// baseLabel marks the samples of a -diff_base, in a way that pprof also reads.
const baseLabel = "pprof::base"

// NewView applies options to a profile.
func NewView(p *stacks.Profile, options Options) (*View, error) {
	var err error
	if options.Base != nil {
		if p, err = subtract(p, options); err != nil {
			return nil, err
		}
	}
	v := &View{Profile: p}
	if v.Index, err = p.SelectIndex(options.SampleIndex); err != nil {
		return nil, err
	}
	v.measure()
	v.Diff, v.shownIn = v.Diff || options.Base != nil, options.Unit
	if _, ok := stacks.UnitRatio(v.Unit, options.Unit); !ok && options.Unit != "" {
		return nil, fmt.Errorf("--unit: %s is measured in %s, which cannot be shown in %s", v.Type, v.Unit, options.Unit)
	}
	if err := v.filter(options); err != nil {
		return nil, err
	}
	if options.RelativePercentages {
		v.measure()
	}
	return v, nil
}

func subtract(p *stacks.Profile, options Options) (*stacks.Profile, error) {
	base := options.Base
	if options.DiffBase {
		base = base.WithLabel(stacks.Label{Key: baseLabel, Text: "true"})
	}
	if options.Normalize {
		p = normalize(p, base)
	}
	difference, err := stacks.Merge(p, base.Scale(func(int) float64 { return -1 }))
	if err != nil {
		return nil, fmt.Errorf("cannot subtract the base: %w", err)
	}
	return difference, nil
}

func normalize(p, base *stacks.Profile) *stacks.Profile {
	return p.Scale(func(index int) float64 {
		baseIndex, total := base.TypeIndex(p.Types[index].Name), p.Total(index)
		if baseIndex < 0 || total == 0 {
			return 0
		}
		ratio, _ := stacks.UnitRatio(base.Types[baseIndex].Unit, p.Types[index].Unit)
		return float64(base.Total(baseIndex)) * ratio / float64(total)
	})
}

// measure takes the total as pprof does: the sum of magnitudes, of the base's
// samples alone if any are marked.
func (v *View) measure() {
	total := v.Profile.Magnitude(v.Index)
	v.Diff = v.Diff || total != v.Profile.Total(v.Index)
	if v.Profile.MayHaveLabel(baseLabel) {
		var baseTotal int64
		for s := range v.Profile.Samples() {
			if label, ok := s.Label(baseLabel); ok && label.Text == "true" {
				baseTotal += abs(s.Values[v.Index])
			}
		}
		total = cmp.Or(baseTotal, total)
	}
	chosen := v.Profile.Types[v.Index]
	v.Type, v.Unit, v.Total = chosen.Name, chosen.Unit, total
}

func abs(value int64) int64 { return max(value, -value) }
