package stacks

import (
	"io"
	"time"

	"google.golang.org/protobuf/encoding/protowire"
)

// A decoder turns a rawProfile into a Profile. It goes on after an error, with
// zero values, and reports the first at the end.
type decoder struct {
	*Builder
	strings   []string
	mappings  map[uint64]*Mapping
	functions map[uint64]Frame
	locations locationTable
	err       error
}

func readProto(in io.Reader, limit int64) (*Profile, error) {
	raw, err := split(in, limit)
	if err != nil {
		return nil, err
	}
	// Writers put the strings last, so a file cut between two fields lacks them.
	if len(raw.messages[fieldString]) == 0 {
		return nil, io.ErrUnexpectedEOF
	}
	locations := len(raw.messages[fieldLocation])
	if max(locations, len(raw.messages[fieldFunction]), len(raw.messages[fieldMapping])) > MaxFrames {
		return nil, errPastCount(MaxFrames, "distinct frames")
	}
	d := &decoder{mappings: map[uint64]*Mapping{}, functions: map[uint64]Frame{}}
	for _, text := range raw.messages[fieldString] {
		d.strings = append(d.strings, string(text))
	}
	if d.strings[0] != "" || len(raw.messages[fieldSampleType]) == 0 {
		return nil, ErrNotProfile
	}
	d.Builder = NewBuilder(d.header(raw))
	for _, message := range raw.messages[fieldMapping] {
		d.mapping(message)
	}
	for _, message := range raw.messages[fieldFunction] {
		d.function(message)
	}
	d.locations, d.profile.frames = newLocationTable(locations), make([]Frame, 0, locations+locations/2)
	for _, message := range raw.messages[fieldLocation] {
		d.location(message)
	}
	drop, keep := d.text(raw.numbers[fieldDropFrames]), d.text(raw.numbers[fieldKeepFrames])
	if d.err != nil {
		return nil, d.err
	}
	raw.messages = [fieldCount][][]byte{} // so that blocks are freed as the model grows
	if err := d.samples(raw); err != nil {
		return nil, err
	}
	return dropFrames(d.Profile(), drop, keep), nil
}

func (d *decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

func (d *decoder) text(index uint64) string {
	if index >= uint64(len(d.strings)) {
		d.fail(io.ErrUnexpectedEOF)
		return ""
	}
	return d.strings[index]
}

// integers returns the integer fields of a message by number, and passes any
// nested messages to visit, which may be nil.
func (d *decoder) integers(message []byte, visit func(field)) (numbers [8]uint64) {
	for len(message) > 0 {
		f, rest, ok := nextField(message)
		message = rest
		switch {
		case !ok:
			d.fail(errMalformed("an entry ends in the middle of a field"))
		case f.nested && visit != nil:
			visit(f)
		case !f.nested && int(f.number) < len(numbers):
			numbers[f.number], _ = protowire.ConsumeVarint(f.bytes)
		}
	}
	return numbers
}

func (d *decoder) header(raw *rawProfile) Header {
	valueType := func(message []byte) ValueType {
		const name, unit = 1, 2
		n := d.integers(message, nil)
		return ValueType{d.text(n[name]), d.text(n[unit])}
	}
	header := Header{
		DefaultType: d.text(raw.numbers[fieldDefaultType]),
		Period:      int64(raw.numbers[fieldPeriod]),
		Duration:    time.Duration(raw.numbers[fieldDuration]),
	}
	if nanos := int64(raw.numbers[fieldTime]); nanos != 0 {
		header.Time = time.Unix(0, nanos)
	}
	for _, message := range raw.messages[fieldSampleType] {
		header.Types = append(header.Types, valueType(message))
	}
	for _, message := range raw.messages[fieldPeriodType] {
		header.PeriodType = valueType(message)
	}
	for _, packed := range raw.messages[fieldComment] {
		// Comments that are damaged or past counting are no loss.
		const mostComments = 10_000
		indexes, _ := unpack(nil, packed[:min(len(packed), mostComments)])
		for _, index := range indexes[:min(len(indexes), mostComments-len(header.Comments))] {
			header.Comments = append(header.Comments, d.text(uint64(index)))
		}
	}
	return header
}

// unpack appends a packed list of integers, and reports whether it was whole.
func unpack(values []int64, packed []byte) ([]int64, bool) {
	for len(packed) > 0 {
		value, n := protowire.ConsumeVarint(packed)
		if n < 0 {
			return values, false
		}
		values, packed = append(values, int64(value)), packed[n:]
	}
	return values, true
}

func (d *decoder) mapping(message []byte) {
	const id, start, limit, offset, file, buildID = 1, 2, 3, 4, 5, 6
	n := d.integers(message, nil)
	m := &Mapping{File: d.text(n[file]), BuildID: d.text(n[buildID]), Start: n[start], Limit: n[limit], Offset: n[offset]}
	d.mappings[n[id]] = m
	d.profile.mappings = append(d.profile.mappings, m)
}

func (d *decoder) function(message []byte) {
	const id, name, systemName, file, startLine = 1, 2, 3, 4, 5
	n := d.integers(message, nil)
	if _, taken := d.functions[n[id]]; taken {
		d.fail(errMalformed("two functions have the id %d", n[id]))
	}
	f := Frame{Function: d.text(n[name]), File: d.text(n[file]), StartLine: int(n[startLine])}
	if symbol := d.text(n[systemName]); f.Function == "" || f.Function == symbol {
		f.Function = readableName(symbol)
	}
	d.functions[n[id]] = f
}

func (d *decoder) location(message []byte) {
	const id, mapping, address, line = 1, 2, 3, 4
	frames := make([]Frame, 0, 4)
	n := d.integers(message, func(f field) {
		if f.number != line || len(frames) > MaxFrames {
			return
		}
		const function, number = 1, 2
		n := d.integers(f.bytes, nil)
		frame, ok := d.functions[n[function]]
		if !ok && n[function] != 0 {
			d.fail(errMalformed("a location refers to function %d, which is missing", n[function]))
		}
		frame.Line = int(n[number])
		frames = append(frames, frame)
	})
	if len(d.profile.frames)+len(frames) > MaxFrames {
		d.fail(errPastCount(MaxFrames, "distinct frames"))
		return
	}
	if len(frames) == 0 {
		frames = append(frames, Frame{})
	}
	if d.locations.frames(n[id]).count > 0 {
		d.fail(errMalformed("two locations have the id %d", n[id]))
	}
	// Locations differ already, so looking each frame up would only cost time.
	d.locations.set(n[id], frameRange{FrameID(len(d.profile.frames)), FrameID(len(frames))})
	for i, frame := range frames {
		frame.Inlined = i < len(frames)-1
		frame.Address, frame.Mapping = n[address], d.mappings[n[mapping]]
		d.profile.frames = append(d.profile.frames, frame)
	}
}

// A locationTable gives the frames of each location. Nearly all writers number
// locations from 1, so that the lookup in the innermost loop is an index.
type locationTable struct {
	dense  []frameRange
	sparse map[uint64]frameRange
}

type frameRange struct{ first, count FrameID }

func newLocationTable(count int) locationTable {
	return locationTable{make([]frameRange, count+1), map[uint64]frameRange{}}
}

func (t *locationTable) set(id uint64, frames frameRange) {
	if id < uint64(len(t.dense)) {
		t.dense[id] = frames
	} else {
		t.sparse[id] = frames
	}
}

func (t *locationTable) frames(id uint64) frameRange {
	if id < uint64(len(t.dense)) {
		return t.dense[id]
	}
	return t.sparse[id]
}

// labels decodes a run of length-prefixed Label messages.
func (d *decoder) labels(encoded []byte) []Label {
	const key, text, number, unit = 1, 2, 3, 4
	var labels []Label
	for len(encoded) > 0 {
		message, size := protowire.ConsumeBytes(encoded)
		encoded = encoded[size:]
		n := d.integers(message, nil)
		if n[text] != 0 || n[number] != 0 || n[unit] != 0 {
			labels = append(labels, Label{d.text(n[key]), d.text(n[text]), int64(n[number]), d.text(n[unit])})
		}
	}
	return labels
}
