// Package stacks holds the model of a sampled profile, and reads it from pprof
// files, folded stacks and Go's text profiles.
//
// A [Profile] is immutable: every operation returns a new one, which may share
// memory with the old. Callers must not modify the slices that they are given.
package stacks

import (
	"fmt"
	"iter"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A ValueType says what a value counts, such as cpu in nanoseconds.
type ValueType struct {
	Name string
	Unit string
}

// A Header is all that a profile says apart from its samples.
type Header struct {
	Types       []ValueType // one for each value of a sample
	DefaultType string      // the Name of one of Types, or empty for the last
	PeriodType  ValueType
	Period      int64
	Time        time.Time // when recording began; zero if unknown
	Duration    time.Duration
	Comments    []string
	Warnings    []string // doubts that arose in reading the file
}

// A Mapping is a binary as it was loaded into the profiled process.
type Mapping struct {
	File         string
	BuildID      string
	Start, Limit uint64 // the range of addresses
	Offset       uint64 // of Start within File
}

// A FrameID is an index into a profile's [Profile.Frames]. Work that depends
// only on a frame is best done once, into a slice of the same length.
type FrameID uint32

// A Frame is a position in a function. An inlined call has a frame of its own.
// Several frames may share a line and differ only by address.
type Frame struct {
	Function  string // empty if the address has no symbol
	File      string
	Line      int
	StartLine int      // where the function begins; 0 if unknown
	Inlined   bool     // the function was inlined into the next frame of the stack
	InBase    bool     // in a difference: Line is the base's, since that line has been removed
	Address   uint64   // 0 if unknown
	Mapping   *Mapping // nil if unknown
}

// Name returns the function's name or, as pprof does, its binary's in brackets.
func (f Frame) Name() string {
	switch {
	case f.Function != "":
		return f.Function
	case f.Mapping != nil && f.Mapping.File != "":
		return "[" + path.Base(f.Mapping.File) + "]"
	}
	return "<unknown>"
}

// A Label tags a sample with a text or, if Text is empty, a number.
type Label struct {
	Key    string
	Text   string
	Number int64
	Unit   string
}

// A Sample is a stack and what was measured there.
type Sample struct {
	Stack  []FrameID // leaf first
	Values []int64   // in the order of the header's Types
	Labels []Label
}

// Label returns the sample's first label with the given key.
func (s Sample) Label(key string) (Label, bool) {
	for _, label := range s.Labels {
		if label.Key == key {
			return label, true
		}
	}
	return Label{}, false
}

// A Profile is a set of samples. The same stack may occur in more than one.
type Profile struct {
	Header

	frames    []Frame
	mappings  []*Mapping
	labelSets [][]Label // the first is empty
	records   []record
	values    []int64 // len(Types) for each record
}

// A record is a sample without its values, at under half the size of a Sample.
type record struct {
	stack  []FrameID
	labels uint32 // index into labelSets
}

// Frames returns the table that a [FrameID] indexes. After filtering, it may
// hold frames that no sample uses.
func (p *Profile) Frames() []Frame { return p.frames }

// Frame returns the frame with the given id.
func (p *Profile) Frame(id FrameID) Frame { return p.frames[id] }

// Mappings returns the loaded binaries, by convention the executable first.
func (p *Profile) Mappings() []*Mapping { return p.mappings }

// Len returns the number of samples.
func (p *Profile) Len() int { return len(p.records) }

// Sample returns the i'th sample.
func (p *Profile) Sample(i int) Sample {
	r, n := &p.records[i], len(p.Types)
	return Sample{Stack: r.stack, Values: p.values[i*n : (i+1)*n : (i+1)*n], Labels: p.labelSets[r.labels]}
}

// Samples iterates over the samples without allocating.
func (p *Profile) Samples() iter.Seq[Sample] {
	return func(yield func(Sample) bool) {
		for i := range p.records {
			if !yield(p.Sample(i)) {
				return
			}
		}
	}
}

// Total returns the sum of the values at the given index.
func (p *Profile) Total(index int) int64 {
	var total int64
	for i := index; i < len(p.values); i += len(p.Types) {
		total += p.values[i]
	}
	return total
}

// Magnitude is like [Profile.Total], but adds a negative value's size.
func (p *Profile) Magnitude(index int) int64 {
	var total int64
	for i := index; i < len(p.values); i += len(p.Types) {
		total += max(p.values[i], -p.values[i])
	}
	return total
}

// MayHaveLabel returns false only if no sample has a label with the given key.
func (p *Profile) MayHaveLabel(key string) bool {
	return slices.ContainsFunc(p.labelSets, func(labels []Label) bool {
		_, found := Sample{Labels: labels}.Label(key)
		return found
	})
}

// TypeIndex returns the index of the sample type with the given name, or -1.
func (h Header) TypeIndex(name string) int {
	return slices.IndexFunc(h.Types, func(t ValueType) bool { return t.Name == name })
}

// DefaultIndex returns the index of the sample type to show if none is asked for.
func (h Header) DefaultIndex() int {
	if i := h.TypeIndex(h.DefaultType); i >= 0 {
		return i
	}
	return len(h.Types) - 1
}

// SelectIndex resolves a choice in the manner of pprof's -sample_index: a
// name, a number, or nothing for the default.
func (h Header) SelectIndex(choice string) (int, error) {
	if choice == "" {
		return h.DefaultIndex(), nil
	}
	if i, err := strconv.Atoi(choice); err == nil && i >= 0 && i < len(h.Types) {
		return i, nil
	}
	// Heap profiles from C++ call inuse_space plain "space".
	for _, name := range []string{choice, strings.TrimPrefix(choice, "inuse_")} {
		if i := h.TypeIndex(name); i >= 0 {
			return i, nil
		}
	}
	return 0, fmt.Errorf("the profile has no sample type %q: choose from %s", choice, h.TypeNames())
}

// TypeNames lists the names of the sample types, for messages.
func (h Header) TypeNames() string {
	names := make([]string, len(h.Types))
	for i, t := range h.Types {
		names[i] = t.Name
	}
	return strings.Join(names, ", ")
}

// Keep returns the profile of those samples for which keep reports true.
// Frame ids stay valid.
func (p *Profile) Keep(keep func(Sample) bool) *Profile {
	return p.Restack(func(s Sample) ([]FrameID, bool) { return s.Stack, keep(s) })
}

// Restack returns a profile in which each sample has the stack that edit gives
// it, or is dropped if edit reports false. The stack is copied unless it is a
// prefix or suffix of the old one, so edit may reuse a buffer. Frame ids stay valid.
func (p *Profile) Restack(edit func(Sample) ([]FrameID, bool)) *Profile {
	edited := *p
	edited.records, edited.values = nil, nil
	var store slab[FrameID]
	for i, r := range p.records {
		sample := p.Sample(i)
		stack, ok := edit(sample)
		if !ok {
			continue
		}
		if !isEndOf(stack, r.stack) {
			stack = store.clone(stack)
		}
		edited.records = append(edited.records, record{stack, r.labels})
		edited.values = append(edited.values, sample.Values...)
	}
	return &edited
}

// isEndOf reports whether part shares its first or last element with whole.
func isEndOf(part, whole []FrameID) bool {
	return len(part) > 0 && len(whole) > 0 &&
		(&part[0] == &whole[0] || &part[len(part)-1] == &whole[len(whole)-1])
}
