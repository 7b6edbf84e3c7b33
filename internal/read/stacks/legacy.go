package stacks

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/pprof/profile"

	"github.com/whet/whet/internal/logtext"
)

// looksLikeLegacyCPU recognises the header of a gperftools CPU profile, the
// words 0 and 3, from a little-endian machine.
func looksLikeLegacyCPU(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\x00\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00")) ||
		bytes.HasPrefix(head, []byte("\x00\x00\x00\x00\x03\x00\x00\x00"))
}

// legacyHeading returns where the first line of a legacy text profile begins in
// line, or -1. Those are what Go prints for debug=1, and the profiles of C++ and Java.
func legacyHeading(line []byte) int {
	if i := bytes.Index(line, []byte("profile: ")) - 1; i >= 0 && line[i] == ' ' {
		rest, start := bytes.TrimSpace(line[i+len(" profile: "):]), bytes.LastIndexAny(line[:i], " \t")+1
		if total, ok := bytes.CutPrefix(rest, []byte("total ")); ok && isNumber(total) {
			return start
		}
		if bytes.HasSuffix(line[:i], []byte("heap")) && bytes.Contains(rest, []byte("] @")) {
			return i - len("heap")
		}
	}
	if i := bytes.Index(line, []byte("--- ")); i >= 0 {
		for _, kind := range [...]string{"mutex:", "contention", "heapz ", "threadz "} {
			if bytes.HasPrefix(line[i+len("--- "):], []byte(kind)) {
				return i
			}
		}
	}
	return -1
}

// A legacyReader gathers a text profile, since formats that are rare and small
// are left to pprof's own parser.
type legacyReader struct {
	source string // of its heading
	fromGo bool
	text   []byte
}

func newLegacyReader(heading logtext.Line) *legacyReader {
	fromGo := regexp.MustCompile(` profile: total | @ heap/|^--- (mutex|contention):`).Match(heading.Text)
	return &legacyReader{source: heading.Source, fromGo: fromGo}
}

func (l *legacyReader) line(line logtext.Line) error {
	text := bytes.TrimSpace(line.Text)
	if !sameSource(l.source, line.Source) {
		return nil
	}
	if bytes.HasPrefix(text, []byte("cycles/second = ")) { // Go puts no spaces there
		l.fromGo = false
	}
	if len(l.text) > 0 && legacyHeading(text) == 0 && l.fromGo {
		return fmt.Errorf("line %d begins a second profile: give each a file of its own", line.Number)
	}
	if len(l.text) > 0 && l.fromGo && !keepFromGo(text) {
		return nil
	}
	if l.text = append(append(l.text, text...), '\n'); len(l.text) > MaxLegacyBytes {
		return errLargeLegacy()
	}
	return nil
}

// keepFromGo reports whether pprof's parser needs a line of a profile that Go
// printed. Other lines are the rest of a log, but for "sampling period=5": the
// runtime has scaled a mutex profile by that since Go 1.20, and pprof would do so again.
func keepFromGo(line []byte) bool {
	isStack := bytes.Contains(line, []byte("@ 0x")) || bytes.HasSuffix(line, []byte(" @"))
	return isStack || bytes.HasPrefix(line, []byte("#")) || bytes.HasPrefix(line, []byte("cycles/second="))
}

func (l *legacyReader) profile() (*Profile, error) { return parseLegacy(l.text) }

func errLargeLegacy() error {
	return fmt.Errorf("%w in this format: record it without debug=1", errPastBytes(MaxLegacyBytes))
}

func readLegacyCPU(r io.Reader) (*Profile, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxLegacyBytes+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxLegacyBytes {
		return nil, errLargeLegacy()
	}
	return parseLegacy(data)
}

func parseLegacy(data []byte) (*Profile, error) {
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
	comment := regexp.MustCompile(`(?m)^#\s+0x([0-9a-f]+)\s+(\S.*?)\+0x[0-9a-f]+\s+(\S.*):(\d+)\s*$`)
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
