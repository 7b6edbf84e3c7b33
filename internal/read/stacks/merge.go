package stacks

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Merge sums profiles. As in pprof, the result has the sample types that all
// of them share, each in the finest unit that any of them uses.
func Merge(profiles ...*Profile) (*Profile, error) {
	switch len(profiles) {
	case 0:
		return nil, errors.New("no profiles to merge")
	case 1:
		return profiles[0], nil
	}
	header, err := mergeHeaders(profiles)
	if err != nil {
		return nil, err
	}
	m := merger{NewBuilder(header), map[mappingKey]*Mapping{}}
	for _, p := range profiles {
		m.addProfile(p)
	}
	return m.Profile().Keep(func(s Sample) bool {
		return slices.ContainsFunc(s.Values, func(v int64) bool { return v != 0 })
	}), nil
}

func mergeHeaders(profiles []*Profile) (Header, error) {
	first := profiles[0]
	header := Header{DefaultType: first.DefaultType, PeriodType: first.PeriodType, Types: slices.Clone(first.Types)}
	for _, p := range profiles {
		header.Types = slices.DeleteFunc(header.Types, func(t ValueType) bool { return p.TypeIndex(t.Name) < 0 })
		// CPU and wall-clock profiles both count "samples", of different things.
		samePeriod := p.PeriodType.Name == first.PeriodType.Name || p.PeriodType.Name == "" || first.PeriodType.Name == ""
		if len(header.Types) == 0 || !samePeriod {
			return Header{}, fmt.Errorf("the profiles measure different things: one has %s, another %s", first.TypeNames(), p.TypeNames())
		}
		for i, t := range header.Types {
			other := p.Types[p.TypeIndex(t.Name)].Unit
			ratio, ok := UnitRatio(other, t.Unit)
			if !ok {
				return Header{}, fmt.Errorf("the profiles measure %s in different units: %s and %s", t.Name, t.Unit, other)
			}
			if ratio < 1 {
				header.Types[i].Unit = other
			}
		}
		if !p.Time.IsZero() && (header.Time.IsZero() || p.Time.Before(header.Time)) {
			header.Time = p.Time
		}
		header.Period = max(header.Period, p.Period)
		header.Duration += p.Duration
		header.Warnings = append(header.Warnings, p.Warnings...)
		for _, comment := range p.Comments {
			if !slices.Contains(header.Comments, comment) {
				header.Comments = append(header.Comments, comment)
			}
		}
	}
	return header, nil
}

type merger struct {
	*Builder
	mappings map[mappingKey]*Mapping
}

// A mappingKey identifies a binary wherever it was loaded.
type mappingKey struct {
	pages, offset uint64
	identity      string
}

func (m merger) mapping(old *Mapping) *Mapping {
	const pageSize = 4096
	key := mappingKey{(old.Limit - old.Start + pageSize - 1) / pageSize, old.Offset, cmp.Or(old.BuildID, old.File)}
	if m.mappings[key] == nil {
		m.mappings[key] = old
		m.profile.mappings = append(m.profile.mappings, old)
	}
	return m.mappings[key]
}

func (m merger) addProfile(p *Profile) {
	for _, old := range p.mappings {
		m.mapping(old)
	}
	frames := make([]FrameID, len(p.frames))
	for i, f := range p.frames {
		if old := f.Mapping; old != nil {
			f.Mapping = m.mapping(old)
			f.Address += f.Mapping.Start - old.Start
		}
		frames[i] = m.Frame(f)
	}
	labelSets := make([]uint32, len(p.labelSets))
	for i, labels := range p.labelSets {
		labelSets[i] = m.labelSet(labels)
	}
	types := m.profile.Types
	columns, factors := make([]int, len(types)), make([]int64, len(types))
	for i, t := range types {
		columns[i] = p.TypeIndex(t.Name)
		ratio, _ := UnitRatio(p.Types[columns[i]].Unit, t.Unit)
		factors[i] = int64(math.Round(ratio))
	}

	var stack []FrameID
	values := make([]int64, len(types))
	for i, r := range p.records {
		stack = stack[:0]
		for _, id := range r.stack {
			stack = append(stack, frames[id])
		}
		old := p.Sample(i).Values
		for j := range values {
			values[j] = old[columns[j]] * factors[j]
		}
		m.add(record{stack, labelSets[r.labels]}, values)
	}
}

// Scale returns the profile with each sample type multiplied by its ratio,
// rounded to the nearest whole value.
func (p *Profile) Scale(ratio func(index int) float64) *Profile {
	scaled := *p
	scaled.values = slices.Clone(p.values)
	for index := range p.Types {
		r := ratio(index)
		for i := index; r != 1 && i < len(p.values); i += len(p.Types) {
			scaled.values[i] = int64(math.Round(float64(p.values[i]) * r))
		}
	}
	return &scaled
}

// ScaleSamples returns the profile with each sample's values multiplied by its
// ratio, rounded to the nearest whole value.
func (p *Profile) ScaleSamples(ratio func(Sample) float64) *Profile {
	scaled := *p
	scaled.values = make([]int64, 0, len(p.values))
	for s := range p.Samples() {
		r := ratio(s)
		for _, value := range s.Values {
			scaled.values = append(scaled.values, int64(math.Round(float64(value)*r)))
		}
	}
	return &scaled
}

// EditFrames returns the profile with each frame replaced by what edit makes of it.
func (p *Profile) EditFrames(edit func(Frame) Frame) *Profile {
	edited := *p
	edited.frames = make([]Frame, len(p.frames))
	for id, f := range p.frames {
		edited.frames[id] = edit(f)
	}
	return &edited
}

// WithLabel returns the profile with one more label on every sample.
func (p *Profile) WithLabel(label Label) *Profile {
	labelled := *p
	labelled.labelSets = [][]Label{nil}
	for _, labels := range p.labelSets {
		labelled.labelSets = append(labelled.labelSets, append(slices.Clip(labels), label))
	}
	labelled.records = slices.Clone(p.records)
	for i := range labelled.records {
		labelled.records[i].labels++
	}
	return &labelled
}
