package stacks

import (
	"bytes"
	"strconv"
	"strings"
)

// The labels of a sample read from a goroutine dump.
const (
	LabelState     = "state"      // such as "chan receive"
	LabelWaited    = "waited"     // whole minutes, in seconds; absent under one minute
	LabelCreatedBy = "created_by" // the function that holds the go statement
	LabelCreatedAt = "created_at" // the go statement, as "file:line"
)

// A dump is built from the text that a panic, SIGQUIT, runtime.Stack and
// /debug/pprof/goroutine?debug=2 all print. It passes over other lines.
//
//	goroutine 7 [chan receive, 5 minutes]:
//	main.wait(0xc000012345)
//		/src/main.go:12 +0x1d
//	created by main.main in goroutine 1
//		/src/main.go:30 +0x25
type dump struct {
	*Builder
	source     string
	firstID    uint64
	ids        map[uint64]uint64 // a set, with 64 consecutive ids to a word
	goroutines int

	// Most goroutines are like many others, so these are looked up by their text.
	knownFrames map[string]FrameID
	knownLabels map[string]uint32
	key         []byte

	// The goroutine being read.
	open                       bool
	stack                      []FrameID
	status, creator, createdAt []byte
	call                       []byte // a function whose file and line come next
	inlined                    bool
}

func newDump(source string, firstID uint64) *dump {
	goroutines := ValueType{"goroutine", "count"}
	return &dump{
		Builder: NewBuilder(Header{Types: []ValueType{goroutines}, PeriodType: goroutines, Period: 1}),
		source:  source, firstID: firstID,
		ids: map[uint64]uint64{}, knownFrames: map[string]FrameID{}, knownLabels: map[string]uint32{},
	}
}

// A heading is the first line of a goroutine.
type heading struct {
	id     uint64
	status []byte // such as "chan receive, 5 minutes"
}

// headingStart returns where a heading that ends line begins, or -1.
func headingStart(line []byte) int {
	line = bytes.TrimRight(line, " \t")
	if !bytes.HasSuffix(line, []byte(":")) {
		return -1
	}
	// The prefix may have the word too, as in "goroutine dump: ". Labels may have any text.
	const mostTries = 4
	for at, try := 0, 0; try < mostTries; at, try = at+1, try+1 {
		i := bytes.Index(line[at:], []byte("goroutine "))
		if i < 0 {
			break
		}
		at += i
		if _, ok := parseHeading(line[at:]); ok {
			return at
		}
	}
	return -1
}

// parseHeading reads "goroutine 7 [select]:", which may have "gp=0xc0 m=nil"
// before the brackets, and labels inside or after them.
func parseHeading(line []byte) (h heading, ok bool) {
	rest, ok := bytes.CutPrefix(line, []byte("goroutine "))
	if !ok || !bytes.HasSuffix(rest, []byte("]:")) && !bytes.HasSuffix(rest, []byte("}:")) {
		return h, false
	}
	id, rest, _ := bytes.Cut(rest, []byte(" "))
	between, rest, found := bytes.Cut(rest, []byte("["))
	if !found || len(between) > 0 && !bytes.HasPrefix(between, []byte("gp=")) {
		return h, false
	}
	h.status, _, _ = bytes.Cut(rest, []byte("]"))
	h.status, _, _ = bytes.Cut(h.status, []byte(" labels:"))
	var err error
	h.id, err = strconv.ParseUint(string(id), 10, 64)
	return h, err == nil
}

func (d *dump) has(id uint64) bool { return d.ids[id/64]&(1<<(id%64)) != 0 }

// isEcho recognises a running goroutine that GOTRACEBACK=crash prints again, from its own thread.
func (d *dump) isEcho(h heading) bool {
	return h.id != d.firstID && bytes.HasPrefix(h.status, []byte("running")) && d.has(h.id)
}

func (d *dump) beginGoroutine(h heading) {
	d.ids[h.id/64] |= 1 << (h.id % 64)
	d.goroutines++
	d.open, d.status = true, append(d.status[:0], h.status...)
}

// line takes any line but a heading, without the blanks around it.
func (d *dump) line(text []byte, call, indented bool) error {
	switch {
	case !d.open:
	case len(d.creator) > 0:
		if file, number, ok := parsePlace(text, indented); ok {
			d.createdAt = append(append(append(d.createdAt, file...), ':'), number...)
			d.endGoroutine()
		} else if call { // of an ancestor, or of something else
			d.endGoroutine()
		}
	case bytes.HasPrefix(text, []byte("created by ")):
		creator, _, _ := bytes.Cut(text[len("created by "):], []byte(" in goroutine "))
		d.creator, d.call = append(d.creator, creator...), d.call[:0]
	case len(text) == 0:
		if len(d.stack) > 0 && d.isRoot(d.stack[len(d.stack)-1]) {
			d.endGoroutine()
		}
	case call:
		open := bytes.LastIndexByte(text, '(')
		d.call, d.inlined = append(d.call[:0], text[:open]...), string(text[open:]) == "(...)"
	case len(d.call) > 0:
		if file, number, ok := parsePlace(text, indented); ok {
			d.stack, d.call = append(d.stack, d.frame(file, number)), d.call[:0]
			return checkLimits(len(d.stack), len(d.knownFrames), d.stacks.taken)
		}
	}
	return nil
}

// isCall recognises a function with its arguments, as in "main.(*T).wait(0x1, {0x2, 0x3})".
func isCall(text []byte) bool {
	if !bytes.HasSuffix(text, []byte(")")) {
		return false
	}
	open := bytes.LastIndexByte(text, '(')
	return open > 0 && bytes.IndexByte(text[:open], ' ') < 0 && bytes.IndexByte(text[:open], '\t') < 0
}

// parsePlace reads "/src/main.go:12 +0x1d", after which there may be registers.
func parsePlace(text []byte, indented bool) (file, number []byte, ok bool) {
	colon := bytes.LastIndexByte(text, ':')
	if colon < 1 {
		return nil, nil, false
	}
	file = text[:colon]
	number, rest, _ := bytes.Cut(text[colon+1:], []byte(" "))
	if !isNumber(number) {
		return nil, nil, false
	}
	if len(rest) > 0 {
		return file, number, bytes.HasPrefix(rest, []byte("+0x")) || bytes.HasPrefix(rest, []byte("fp=")) || bytes.HasPrefix(rest, []byte("pc="))
	}
	// An inlined call has no offset, and must be told from a log's "listening on :8080".
	return file, number, indented || bytes.HasSuffix(file, []byte(".go"))
}

// frame returns the id of the pending call at a place.
func (d *dump) frame(file, number []byte) FrameID {
	d.key = strconv.AppendBool(joinInto(d.key, d.call, file, number), d.inlined)
	id, known := d.knownFrames[string(d.key)]
	if !known {
		// The frame's texts share the key's memory.
		key := string(d.key)
		f := Frame{Function: key[:len(d.call)], File: key[len(d.call)+1:][:len(file)], Inlined: d.inlined}
		f.Line, _ = strconv.Atoi(string(number))
		if f.Function == "panic" {
			f.Function = "runtime.gopanic" // as profiles name it
		}
		id = FrameID(len(d.profile.frames))
		d.knownFrames[key], d.profile.frames = id, append(d.profile.frames, f)
	}
	return id
}

// joinInto overwrites key with some parts, each ended by a newline.
func joinInto(key []byte, parts ...[]byte) []byte {
	key = key[:0]
	for _, part := range parts {
		key = append(append(key, part...), '\n')
	}
	return key
}

// isRoot recognises the end of the main goroutine, which has no "created by".
// runtime.goexit ends the others too, but with no blank line after it.
func (d *dump) isRoot(id FrameID) bool {
	name := d.profile.frames[id].Function
	return name == "main.main" || name == "runtime.goexit"
}

func (d *dump) endGoroutine() {
	if d.open {
		d.key = joinInto(d.key, d.status, d.creator, d.createdAt)
		labels, known := d.knownLabels[string(d.key)]
		if !known {
			labels = d.labelSet(d.labels())
			d.knownLabels[string(d.key)] = labels
		}
		d.add(record{d.stack, labels}, []int64{1})
	}
	d.open, d.stack, d.call, d.creator, d.createdAt = false, d.stack[:0], d.call[:0], d.creator[:0], d.createdAt[:0]
}

func (d *dump) labels() []Label {
	details := strings.Split(string(d.status), ", ")
	labels := []Label{{Key: LabelState, Text: details[0]}}
	for _, detail := range details[1:] {
		if minutes, err := strconv.ParseInt(strings.TrimSuffix(detail, " minutes"), 10, 32); err == nil {
			labels = append(labels, Label{Key: LabelWaited, Number: minutes * 60, Unit: "seconds"})
		}
	}
	if len(d.creator) > 0 {
		labels = append(labels, Label{Key: LabelCreatedBy, Text: string(d.creator)})
	}
	if len(d.createdAt) > 0 {
		labels = append(labels, Label{Key: LabelCreatedAt, Text: string(d.createdAt)})
	}
	return labels
}
