package stacks

import (
	"encoding/binary"
	"io"

	"github.com/google/pprof/profile"
)

// Write writes the profile as a gzipped pprof file, with only the frames that
// its samples use.
func (p *Profile) Write(w io.Writer) error {
	e := encoder{
		source: p,
		out: &profile.Profile{
			DefaultSampleType: p.DefaultType,
			PeriodType:        &profile.ValueType{Type: p.PeriodType.Name, Unit: p.PeriodType.Unit},
			Period:            p.Period,
			DurationNanos:     int64(p.Duration),
			Comments:          p.Comments,
		},
		mappings:  map[*Mapping]*profile.Mapping{},
		functions: map[Frame]*profile.Function{},
		locations: map[string]*profile.Location{},
	}
	if !p.Time.IsZero() {
		e.out.TimeNanos = p.Time.UnixNano()
	}
	for _, t := range p.Types {
		e.out.SampleType = append(e.out.SampleType, &profile.ValueType{Type: t.Name, Unit: t.Unit})
	}
	for i, m := range p.mappings {
		e.mappings[m] = &profile.Mapping{ID: uint64(i + 1), File: m.File, BuildID: m.BuildID, Start: m.Start, Limit: m.Limit, Offset: m.Offset}
		e.out.Mapping = append(e.out.Mapping, e.mappings[m])
	}
	for sample := range p.Samples() {
		e.sample(sample)
	}
	return e.out.Write(w)
}

type encoder struct {
	source    *Profile
	out       *profile.Profile
	mappings  map[*Mapping]*profile.Mapping
	functions map[Frame]*profile.Function
	locations map[string]*profile.Location // by the ids of their frames
	key       []byte
}

func (e *encoder) sample(s Sample) {
	out := &profile.Sample{Value: s.Values}
	for stack := s.Stack; len(stack) > 0; {
		n := e.source.LocationLen(stack)
		out.Location = append(out.Location, e.location(stack[:n]))
		stack = stack[n:]
	}
	if len(s.Labels) > 0 {
		out.Label, out.NumLabel, out.NumUnit = map[string][]string{}, map[string][]int64{}, map[string][]string{}
	}
	for _, label := range s.Labels {
		if label.Text != "" {
			out.Label[label.Key] = append(out.Label[label.Key], label.Text)
		} else {
			out.NumLabel[label.Key] = append(out.NumLabel[label.Key], label.Number)
			out.NumUnit[label.Key] = append(out.NumUnit[label.Key], label.Unit)
		}
	}
	e.out.Sample = append(e.out.Sample, out)
}

// LocationLen returns how many frames at the start of a stack stand for one
// machine instruction: any inlined calls, and the function that holds them.
func (p *Profile) LocationLen(stack []FrameID) int {
	n := 1
	for n < len(stack) && p.frames[stack[n-1]].Inlined && p.frames[stack[n]].Address == p.frames[stack[0]].Address {
		n++
	}
	return n
}

func (e *encoder) location(ids []FrameID) *profile.Location {
	e.key = e.key[:0]
	for _, id := range ids {
		e.key = binary.AppendUvarint(e.key, uint64(id))
	}
	if known := e.locations[string(e.key)]; known != nil {
		return known
	}
	leaf := e.source.frames[ids[0]]
	location := &profile.Location{ID: uint64(len(e.locations) + 1), Address: leaf.Address, Mapping: e.mappings[leaf.Mapping]}
	for _, id := range ids {
		if f := e.source.frames[id]; f.Function != "" || f.File != "" {
			location.Line = append(location.Line, profile.Line{Function: e.function(f), Line: int64(f.Line)})
		}
	}
	// Without these marks pprof would look for the binary, to symbolise again.
	if m := location.Mapping; m != nil && len(location.Line) > 0 {
		m.HasFunctions, m.HasFilenames, m.HasLineNumbers, m.HasInlineFrames = true, true, true, true
	}
	e.locations[string(e.key)] = location
	e.out.Location = append(e.out.Location, location)
	return location
}

func (e *encoder) function(f Frame) *profile.Function {
	key := Frame{Function: f.Function, File: f.File, StartLine: f.StartLine}
	if e.functions[key] == nil {
		e.functions[key] = &profile.Function{
			ID: uint64(len(e.functions) + 1), Name: f.Function, SystemName: f.Function, Filename: f.File, StartLine: int64(f.StartLine),
		}
		e.out.Function = append(e.out.Function, e.functions[key])
	}
	return e.functions[key]
}
