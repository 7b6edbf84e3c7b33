package stacks

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/pprof/profile"
)

// looksLikeLegacyCPU recognises the header of a gperftools CPU profile, the
// words 0 and 3, from a little-endian machine.
func looksLikeLegacyCPU(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00")) ||
		bytes.HasPrefix(head, []byte("\x00\x00\x00\x00\x03\x00\x00\x00"))
}

// looksLikeLegacyText recognises what Go prints for debug=1, and the older
// text profiles of C++ and Java.
func looksLikeLegacyText(head []byte) bool {
	return regexp.MustCompile(`^\s*(heap profile: |\S+ profile: total \d|--- (mutex:|contention|heapz |threadz ))`).Match(head)
}

// readLegacy leaves formats that are rare and small to pprof's own parser.
func readLegacy(r io.Reader) (*Profile, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxLegacyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxLegacyBytes {
		return nil, fmt.Errorf("%w in this format: record it without debug=1", errPastBytes(MaxLegacyBytes))
	}
	if data[0] != 0 {
		data = append(bytes.TrimSpace(regexp.MustCompile(`[ \t\r]+\n`).ReplaceAll(data, []byte("\n"))), '\n')
	}
	legacy, err := profile.ParseData(data)
	if err != nil {
		return nil, fmt.Errorf("the profile is truncated, or has other lines mixed in (%w)", err)
	}
	symboliseFromComments(legacy, data)
	var encoded bytes.Buffer
	if err := legacy.WriteUncompressed(&encoded); err != nil {
		return nil, err
	}
	p, err := readProto(&encoded, MaxBytes)
	if err != nil {
		return nil, err
	}
	if m := regexp.MustCompile(`^\S+ profile: total (\d+)`).FindSubmatch(data); m != nil && string(m[1]) != strconv.FormatInt(p.Total(0), 10) {
		return nil, ErrTruncated
	}
	return p, nil
}

// symboliseFromComments names addresses by the comments that Go prints under
// each stack, which pprof passes over in favour of the binary.
func symboliseFromComments(p *profile.Profile, text []byte) {
	comment := regexp.MustCompile(`(?m)^#\s+0x([0-9a-f]+)\s+(\S+)\+0x[0-9a-f]+\s+(\S.*):(\d+)\s*$`)
	functions := map[[2]string]*profile.Function{}
	lines := map[uint64][]profile.Line{}
	for _, m := range comment.FindAllSubmatch(text, -1) {
		key := [2]string{string(m[2]), string(m[3])}
		if functions[key] == nil {
			functions[key] = &profile.Function{ID: uint64(len(p.Function) + 1), Name: key[0], Filename: key[1]}
			p.Function = append(p.Function, functions[key])
		}
		address, _ := strconv.ParseUint(string(m[1]), 16, 64)
		line, _ := strconv.ParseInt(string(m[4]), 10, 64)
		lines[address] = []profile.Line{{Function: functions[key], Line: line}}
	}
	if len(lines) == 0 {
		return
	}
	for _, location := range p.Location {
		location.Line = lines[location.Address]
	}
	// Go has left out the runtime's frames already; pprof's list is for C++.
	p.DropFrames = ""
	for _, s := range p.Sample {
		s.Location = slices.DeleteFunc(s.Location, func(l *profile.Location) bool { return l.Line == nil })
	}
}
