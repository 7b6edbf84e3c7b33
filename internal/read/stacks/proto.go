package stacks

import (
	"bufio"
	"cmp"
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

func readProto(in *bufio.Reader, limit int64) (*Profile, error) {
	raw, err := split(in, limit)
	if err != nil {
		return nil, err
	}
	// Writers put the strings last, so a file cut between two fields lacks them.
	if len(raw.messages[fieldString]) == 0 {
		return nil, io.ErrUnexpectedEOF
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
	d.locations = newLocationTable(len(raw.messages[fieldLocation]))
	for _, message := range raw.messages[fieldLocation] {
		d.location(message)
	}
	d.samples(raw.messages[fieldSample])
	drop, keep := d.text(raw.numbers[fieldDropFrames]), d.text(raw.numbers[fieldKeepFrames])
	if d.err != nil {
		return nil, d.err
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
		for _, index := range d.unpack(nil, packed) {
			header.Comments = append(header.Comments, d.text(uint64(index)))
		}
	}
	return header
}

func (d *decoder) unpack(values []int64, packed []byte) []int64 {
	for len(packed) > 0 {
		value, n := protowire.ConsumeVarint(packed)
		if n < 0 {
			d.fail(errMalformed("a number is cut short"))
			break
		}
		values, packed = append(values, int64(value)), packed[n:]
	}
	return values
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
	d.functions[n[id]] = Frame{
		Function:  cmp.Or(d.text(n[name]), d.text(n[systemName])),
		File:      d.text(n[file]),
		StartLine: int(n[startLine]),
	}
}

func (d *decoder) location(message []byte) {
	const id, mapping, address, line = 1, 2, 3, 4
	frames := make([]Frame, 0, 4)
	n := d.integers(message, func(f field) {
		if f.number != line {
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
	if len(frames) == 0 {
		frames = append(frames, Frame{})
	}
	ids := d.stacks.take(len(frames))
	for i, frame := range frames {
		frame.Inlined = i < len(frames)-1
		frame.Address, frame.Mapping = n[address], d.mappings[n[mapping]]
		ids[i] = d.Frame(frame)
	}
	if d.locations.frames(n[id]) != nil {
		d.fail(errMalformed("two locations have the id %d", n[id]))
	}
	d.locations.set(n[id], ids)
}

// A locationTable gives the frames of each location. Nearly all writers number
// locations from 1, so that the lookup in the innermost loop is an index.
type locationTable struct {
	dense  [][]FrameID
	sparse map[uint64][]FrameID
}

func newLocationTable(count int) locationTable {
	return locationTable{make([][]FrameID, count+1), map[uint64][]FrameID{}}
}

func (t *locationTable) set(id uint64, frames []FrameID) {
	if id < uint64(len(t.dense)) {
		t.dense[id] = frames
	} else {
		t.sparse[id] = frames
	}
}

func (t *locationTable) frames(id uint64) []FrameID {
	if id < uint64(len(t.dense)) {
		return t.dense[id]
	}
	return t.sparse[id]
}

func (d *decoder) samples(messages [][]byte) {
	const locations, values, label = 1, 2, 3
	p := &d.profile
	p.records = make([]record, 0, len(messages))
	p.values = make([]int64, 0, min(len(messages)*len(p.Types), MaxEntries))
	labelSets := map[string]uint32{"": 0} // by their encoding
	var stack []FrameID
	var labels []byte
	budget := MaxStackFrames
	for i, message := range messages {
		stack, labels = stack[:0], labels[:0]
		for len(message) > 0 {
			f, rest, ok := nextField(message)
			message = rest
			switch {
			case !ok:
				d.fail(errMalformed("sample %d ends in the middle of a field", i+1))
			case f.number == locations:
				stack = d.appendFrames(stack, f.bytes, budget)
			case f.number == values:
				p.values = d.unpack(p.values, f.bytes)
			case f.number == label:
				labels = protowire.AppendBytes(labels, f.bytes)
			}
		}
		if got := len(p.values) - i*len(p.Types); got != len(p.Types) {
			d.fail(errMalformed("sample %d has %d values for %d sample types", i+1, got, len(p.Types)))
		}
		if d.err != nil {
			return
		}
		set, ok := labelSets[string(labels)]
		if !ok {
			set = d.labelSet(d.labels(labels))
			labelSets[string(labels)] = set
		}
		budget -= len(stack)
		p.records = append(p.records, record{d.stacks.clone(stack), set})
		messages[i] = nil // so that input is freed as the model grows
	}
}

// appendFrames appends the frames of a packed list of locations.
func (d *decoder) appendFrames(stack []FrameID, packed []byte, budget int) []FrameID {
	for len(packed) > 0 {
		id, n := protowire.ConsumeVarint(packed)
		frames := d.locations.frames(id)
		switch {
		case n < 0 || frames == nil:
			d.fail(errMalformed("a sample refers to location %d, which is missing", id))
			return stack
		case len(stack) > budget:
			d.fail(errPastCount(MaxStackFrames, "stack frames"))
			return stack
		}
		for _, frame := range frames {
			stack = append(stack, frame)
		}
		packed = packed[n:]
	}
	return stack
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
