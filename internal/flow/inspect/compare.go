package inspect

import (
	"fmt"
	"slices"

	"github.com/whet/whet/internal/diagnose/cost"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/origin"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/store"
)

// A Comparison says which lines account for the difference between two recordings.
type Comparison struct {
	Base  string `json:"base"`
	Title string `json:"title"`

	// Findings are the changed lines of the first sample type that has any,
	// with the size of the change as their share.
	Findings    []finding.Finding `json:"findings"`
	Differences []Difference      `json:"differences"`
	Warnings    []finding.Warning `json:"warnings"`

	*Retention // what grew; nil unless both sides have holders
}

// A Difference is the change in one sample type, of the whole or of one benchmark.
type Difference struct {
	Profile   string `json:"profile"`
	Benchmark string `json:"benchmark,omitempty"`
	query.Difference
}

// Compare compares each kind of profile that two sources both have. Beyond the
// first kind, those with no clear change are left out.
func Compare(s store.Store, baseRef, ref string) (*Comparison, error) {
	var sides [2]*recording.Recording
	for i, ref := range []string{baseRef, ref} {
		var err error
		if sides[i], err = recording.Open(s, ref); err != nil {
			return nil, err
		}
	}
	base, current := sides[0], sides[1]
	if base.Run != nil && current.Run != nil && base.Run.Dir == current.Run.Dir {
		return nil, fmt.Errorf("%s and %s are the same run; name two of those that \"whet runs\" lists", baseRef, ref)
	}
	return CompareRecordings(base, current)
}

// CompareRecordings is [Compare] for what is already open.
func CompareRecordings(base, current *recording.Recording) (*Comparison, error) {
	sides := [2]*recording.Recording{base, current}
	c := &Comparison{Base: base.Name(), Title: current.Name()}
	kinds := slices.DeleteFunc(current.Kinds(), func(kind string) bool { return !slices.Contains(base.Kinds(), kind) })
	if len(kinds) == 0 {
		return nil, fmt.Errorf("%s and %s have no kind of profile in common", c.Base, c.Title)
	}
	if err := c.addHolders(base, current); err != nil {
		return nil, err
	}
	kinds = slices.DeleteFunc(kinds, func(kind string) bool { return kind == execution.Holders })
	benchmarks := c.sharedBenchmarks(sides)
	for _, kind := range kinds {
		// A run's heap profile is of whichever checkpoint was largest, which varies by chance.
		if kind == execution.Heap && current.Run != nil {
			continue
		}
		for _, benchmark := range benchmarks {
			d, err := difference(sides, kind, benchmark)
			if err != nil {
				return nil, err
			}
			if kind == kinds[0] || d.Clear || len(d.Lines) > 0 {
				c.Differences = append(c.Differences, Difference{kind, benchmark, d})
			}
		}
	}
	if err := c.addFindings(sides); err != nil {
		return nil, err
	}
	c.Warnings = slices.Concat(base.Warnings, current.Warnings, c.Warnings, unlike(base.Run, current.Run))
	return c, nil
}

// sharedBenchmarks returns the benchmarks that both sides ran, or else one
// empty name, which stands for the whole of each side.
func (c *Comparison) sharedBenchmarks(sides [2]*recording.Recording) (shared []string) {
	var lone []string
	for i, side := range sides {
		for _, name := range benchmarksOf(side) {
			if !slices.Contains(benchmarksOf(sides[1-i]), name) {
				lone = append(lone, name)
			} else if i == 0 {
				shared = append(shared, name)
			}
		}
	}
	if len(shared) == 0 {
		return []string{""}
	}
	if len(lone) > 0 {
		c.Warnings = append(c.Warnings, finding.Warningf("unlike-runs", "Only one side ran %q, so there is nothing to compare.", lone))
	}
	return shared
}

func benchmarksOf(r *recording.Recording) (names []string) {
	if r.Summary() != nil {
		for _, p := range r.Summary().Processes {
			if p.Benchmark != "" {
				names = append(names, p.Benchmark)
			}
		}
	}
	return names
}

func difference(recordings [2]*recording.Recording, kind, benchmark string) (query.Difference, error) {
	var sides [2]query.Side
	for i, r := range recordings {
		p, err := r.Profile(kind)
		if err != nil {
			return query.Difference{}, err
		}
		sides[i] = query.Side{Profile: p, Owns: r.Owns, Text: func(f stacks.Frame) string {
			// An edit that keeps each function in its place can still have moved lines.
			if file := r.Finder().Find(f.Function, f.File); file != nil && r.Run == nil && file.EditedSince(p.Time.Add(p.Duration)) {
				return ""
			}
			_, text := r.Source(f.File)
			return source.Line(text, f.Line)
		}}
		if benchmark != "" {
			sides[i].Profile = p.Keep(func(s stacks.Sample) bool {
				label, _ := s.Label(execution.BenchmarkLabel)
				return label.Text == benchmark
			})
			sides[i].Operations = r.Summary().Operations(kind, benchmark)
		}
	}
	p := sides[1].Profile
	sampleType := map[string]string{execution.Allocs: "alloc_space", execution.Heap: "inuse_space"}[kind]
	if p.TypeIndex(sampleType) < 0 {
		sampleType = p.Types[p.DefaultIndex()].Name
	}
	d, err := query.Compare(sides[0], sides[1], sampleType)
	for i, line := range d.Lines {
		if line.File != "" {
			d.Lines[i].File, _ = recordings[sideOf(line)].Source(line.File)
		}
	}
	return d, err
}

// sideOf returns the index of the side whose position a line has.
func sideOf(line query.LineChange) int {
	if line.InBase {
		return 0
	}
	return 1
}

// addFindings restates the changed lines, with what each side's own diagnosis says of them.
func (c *Comparison) addFindings(sides [2]*recording.Recording) error {
	first := slices.IndexFunc(c.Differences, func(d Difference) bool { return len(d.Lines) > 0 })
	if first < 0 {
		return nil
	}
	var diagnoses [2]cost.Diagnosis
	for i, side := range sides {
		var err error
		if diagnoses[i], err = cost.Diagnose(side); err != nil {
			return err
		}
	}
	for _, d := range c.Differences {
		if d.Profile != c.Differences[first].Profile {
			continue
		}
		for _, line := range d.Lines {
			c.Findings = append(c.Findings, origin.Restate(d.Profile, d.Difference, line, diagnoses[sideOf(line)].Findings))
		}
	}
	finding.Rank(c.Findings)
	return nil
}

// unlike warns of differences between two runs other than the code.
func unlike(base, current *store.Run) (warnings []finding.Warning) {
	if base == nil || current == nil {
		return nil
	}
	for _, aspect := range [][3]string{
		{"targets", base.Target, current.Target},
		{"toolchains", base.Toolchain, current.Toolchain},
		{"build flags", fmt.Sprint(base.Flags), fmt.Sprint(current.Flags)},
		{"machines", fmt.Sprint(base.Machine), fmt.Sprint(current.Machine)},
	} {
		if aspect[1] != aspect[2] {
			warnings = append(warnings, finding.Warningf("unlike-runs", "The runs have different %s: %s and %s.", aspect[0], aspect[1], aspect[2]))
		}
	}
	return warnings
}
