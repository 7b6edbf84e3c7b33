package stacks

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
)

// The labels of a sample read from a goroutine dump.
const (
	LabelState     = "state"      // such as "chan receive"
	LabelWaited    = "waited"     // whole minutes, in seconds; absent under one minute
	LabelCreatedBy = "created_by" // the function that holds the go statement
)

// maxGoroutines is more than a real dump of MaxBytes holds.
const maxGoroutines = 3_000_000

// A dumpReader reads the text that a panic, SIGQUIT, runtime.Stack and
// /debug/pprof/goroutine?debug=2 all print:
//
//	goroutine 7 [chan receive, 5 minutes]:
//	main.wait(0xc000012345)
//		/src/main.go:12 +0x1d
//	created by main.main in goroutine 1
//		/src/main.go:30 +0x25
//
// It passes over other lines, and a prefix that a log collector put on each.
type dumpReader struct {
	*Builder
	heading, call, place *regexp.Regexp

	seen        map[string]bool // goroutine ids in this dump
	firstID     string
	dumps       int
	prefixWords int

	// The goroutine being read.
	open    bool
	stack   []FrameID
	labels  []Label
	pending Frame // a call whose file and line come next
}

func readDump(r io.Reader) (*Profile, error) {
	d := &dumpReader{
		heading: regexp.MustCompile(`^(.*?)goroutine (\d+) (?:gp=\S+ m=\S+ (?:mp=\S+ )?)?\[(.*)\](?: \{.*\})?:$`),
		call:    regexp.MustCompile(`^(\S+)\(([^()]*)\)$`),
		place:   regexp.MustCompile(`^(\S.*):(\d+)(?: \+0x[0-9a-f]+)?(?: fp=.*| pc=.*)?$`),
	}
	if err := eachLine(r, d.line); err != nil {
		return nil, err
	}
	if d.dumps == 0 {
		return nil, ErrNotProfile
	}
	cutShort := d.open && (d.pending.Function != "" || len(d.stack) == 0)
	d.endGoroutine()
	p := d.Profile()
	if cutShort {
		p.Warnings = append(p.Warnings, "the dump ends in the middle of a goroutine, so more may be missing")
	}
	if d.dumps > 1 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("the file holds %d goroutine dumps, and only the last is used", d.dumps))
	}
	return p, nil
}

func (d *dumpReader) line(_ int, line string) error {
	line = strings.TrimSpace(line)
	if strings.HasSuffix(line, ":") && strings.Contains(line, "goroutine ") {
		if m := d.heading.FindStringSubmatch(line); m != nil {
			d.beginGoroutine(m[1], m[2], m[3])
			if len(d.seen) > maxGoroutines {
				return errPastCount(maxGoroutines, "goroutines")
			}
			return nil
		}
	}
	if !d.open {
		return nil
	}
	for i := 0; i < d.prefixWords && line != ""; i++ {
		line = strings.TrimSpace(strings.TrimLeftFunc(line, func(r rune) bool { return r != ' ' && r != '\t' }))
	}
	if creator, ok := strings.CutPrefix(line, "created by "); ok {
		creator, _, _ = strings.Cut(creator, " in goroutine ")
		d.labels = append(d.labels, Label{Key: LabelCreatedBy, Text: creator})
		d.endGoroutine()
	} else if line == "" && len(d.stack) > 0 && d.isRoot(d.stack[len(d.stack)-1]) {
		d.endGoroutine()
	} else if m := d.call.FindStringSubmatch(line); m != nil {
		d.pending = Frame{Function: m[1], Inlined: m[2] == "..."}
		if m[1] == "panic" {
			d.pending.Function = "runtime.gopanic" // as profiles name it
		}
	} else if m := d.place.FindStringSubmatch(line); m != nil && d.pending.Function != "" {
		d.pending.File = m[1]
		d.pending.Line, _ = strconv.Atoi(m[2])
		d.stack = append(d.stack, d.Frame(d.pending))
		d.pending = Frame{}
		return d.checkLimits(d.stack)
	}
	return nil
}

// isRoot recognises the end of the main goroutine, which has no "created by".
func (d *dumpReader) isRoot(id FrameID) bool {
	name := d.profile.frames[id].Function
	return name == "main.main" || name == "runtime.goexit"
}

func (d *dumpReader) beginGoroutine(prefix, id, status string) {
	d.endGoroutine()
	if id == "0" { // a thread's own stack, which a signal prints
		return
	}
	status, _, _ = strings.Cut(status, " labels:")
	details := strings.Split(status, ", ")
	if d.seen[id] && details[0] == "running" && id != d.firstID {
		return // GOTRACEBACK=crash prints a running goroutine again from its own thread
	}
	if d.dumps == 0 || d.seen[id] {
		goroutines := ValueType{"goroutine", "count"}
		d.Builder = NewBuilder(Header{Types: []ValueType{goroutines}, PeriodType: goroutines, Period: 1})
		d.seen, d.firstID = map[string]bool{}, id
		d.dumps++
	}
	d.seen[strings.Clone(id)] = true
	d.open, d.prefixWords = true, len(strings.Fields(prefix))
	d.labels = append(d.labels, Label{Key: LabelState, Text: details[0]})
	for _, detail := range details[1:] {
		if minutes, err := strconv.ParseInt(strings.TrimSuffix(detail, " minutes"), 10, 64); err == nil {
			d.labels = append(d.labels, Label{Key: LabelWaited, Number: minutes * 60, Unit: "seconds"})
		}
	}
}

func (d *dumpReader) endGoroutine() {
	if d.open {
		d.Add(d.stack, []int64{1}, d.labels...)
	}
	d.open, d.stack, d.labels, d.pending = false, d.stack[:0], d.labels[:0], Frame{}
}
