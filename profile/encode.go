package profile

import (
	"compress/gzip"
	"encoding/binary"
	"errors"
	"io"
	"runtime"
)

// The runtime writes its own profiles, but has no way to write the clock
// profile's weighted stacks. This is as much of profile.proto as those need.
const (
	profileSampleType = 1
	profileSample     = 2
	profileLocation   = 4
	profileFunction   = 5
	profileString     = 6
	profileTime       = 9
	profileDuration   = 10
	profilePeriodType = 11
	profilePeriod     = 12
)

// A message is an encoded protocol buffer.
type message []byte

func (m message) integer(field int, value int64) message {
	return binary.AppendUvarint(append(m, byte(field<<3)), uint64(value))
}

func (m message) bytes(field int, value []byte) message {
	return append(binary.AppendUvarint(append(m, byte(field<<3|2)), uint64(len(value))), value...)
}

type encoder struct {
	out       message
	strings   map[string]int64
	functions map[[2]string]int64
	locations map[[2]int64]int64
}

func newEncoder() *encoder {
	e := &encoder{strings: map[string]int64{}, functions: map[[2]string]int64{}, locations: map[[2]int64]int64{}}
	e.text("")
	return e
}

func (e *encoder) text(s string) int64 {
	if _, ok := e.strings[s]; !ok {
		e.strings[s] = int64(len(e.strings))
	}
	return e.strings[s]
}

func (e *encoder) valueType(field int, name, unit string) {
	const nameField, unitField = 1, 2
	e.out = e.out.bytes(field, message{}.integer(nameField, e.text(name)).integer(unitField, e.text(unit)))
}

func (e *encoder) sample(frames []runtime.Frame, values ...int64) {
	const locationField, valueField = 1, 2
	var sample message
	for _, frame := range frames {
		sample = sample.integer(locationField, e.location(frame))
	}
	for _, value := range values {
		sample = sample.integer(valueField, value)
	}
	e.out = e.out.bytes(profileSample, sample)
}

func (e *encoder) location(frame runtime.Frame) int64 {
	const idField, lineField, functionField, numberField = 1, 4, 1, 2
	key := [2]int64{e.function(frame), int64(frame.Line)}
	if e.locations[key] == 0 {
		e.locations[key] = int64(len(e.locations) + 1)
		line := message{}.integer(functionField, key[0]).integer(numberField, key[1])
		e.out = e.out.bytes(profileLocation, message{}.integer(idField, e.locations[key]).bytes(lineField, line))
	}
	return e.locations[key]
}

func (e *encoder) function(frame runtime.Frame) int64 {
	const idField, nameField, fileField = 1, 2, 4
	key := [2]string{frame.Function, frame.File}
	if e.functions[key] == 0 {
		e.functions[key] = int64(len(e.functions) + 1)
		function := message{}.integer(idField, e.functions[key]).integer(nameField, e.text(frame.Function)).integer(fileField, e.text(frame.File))
		e.out = e.out.bytes(profileFunction, function)
	}
	return e.functions[key]
}

func (e *encoder) finish(w io.Writer) error {
	table := make([]string, len(e.strings))
	for s, index := range e.strings {
		table[index] = s
	}
	for _, s := range table {
		e.out = e.out.bytes(profileString, []byte(s))
	}
	zipped := gzip.NewWriter(w)
	_, err := zipped.Write(e.out)
	return errors.Join(err, zipped.Close())
}
