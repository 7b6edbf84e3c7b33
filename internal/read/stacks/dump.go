package stacks

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/whet/whet/internal/logtext"
)

// Limits on the dumps in one file.
const (
	maxGoroutines  = 1_200_000 // about what MaxBytes holds, at 450 bytes each
	maxDumpSources = 10_000
)

// A dumpReader finds the last goroutine dump in a log. Those of different
// sources, such as two pods, may be interleaved.
type dumpReader struct {
	bySource map[string]*dump
	current  *dump // had the last heading
	last     *dump // was the last to begin
	count    int

	goroutines int // in the dumps that are kept

	// A heading comes just before a call. If more come just after one, the log is upside down.
	inOrder, reversed       int
	afterHeading, afterCall bool
}

func newDumpReader() *dumpReader { return &dumpReader{bySource: map[string]*dump{}} }

func (r *dumpReader) line(line logtext.Line) error {
	text := bytes.TrimSpace(line.Text)
	h, isHeading := parseHeading(text)
	call := isCall(text)
	if call && r.afterHeading {
		r.inOrder++
	} else if isHeading && r.afterCall {
		r.reversed++
	}
	r.afterHeading, r.afterCall = isHeading, call

	d := r.dumpOf(line.Source)
	if !isHeading {
		if d == nil {
			return nil
		}
		return d.line(text, call, len(text) > 0 && text[0] != line.Text[0])
	}
	if d != nil {
		d.endGoroutine()
	}
	if h.id == 0 || d != nil && d.isEcho(h) { // 0 is a thread's own stack, which a signal prints
		return nil
	}
	if d == nil || d.has(h.id) {
		d = r.begin(line.Source, d, h.id)
	}
	r.current = d
	d.beginGoroutine(h)
	if r.goroutines++; r.goroutines > maxGoroutines {
		return errPastCount(maxGoroutines, "goroutines")
	}
	if len(r.bySource) > maxDumpSources {
		return errPastCount(maxDumpSources, "sources of goroutine dumps")
	}
	return nil
}

// dumpOf returns the dump that a source is printing, or nil.
func (r *dumpReader) dumpOf(source string) *dump {
	if r.current != nil && r.current.source == source {
		return r.current
	}
	if d := r.bySource[source]; d != nil {
		return d
	}
	if r.current != nil && sameSource(r.current.source, source) {
		return r.current
	}
	return nil
}

// begin starts a dump, in place of the source's earlier one if that is not nil.
func (r *dumpReader) begin(source string, earlier *dump, firstID uint64) *dump {
	if earlier != nil {
		r.goroutines -= earlier.goroutines
		delete(r.bySource, earlier.source)
	}
	r.last = newDump(source, firstID)
	r.bySource[source] = r.last
	r.count++
	return r.last
}

func (r *dumpReader) profile() (*Profile, error) {
	if r.reversed > r.inOrder {
		return nil, errors.New("the lines of the goroutine dump are newest first: export the log oldest first, or reverse it with tac")
	}
	d := r.last
	cutShort := d.open && (len(d.call) > 0 || len(d.stack) == 0)
	d.endGoroutine()
	p := d.Profile()
	if cutShort {
		p.Warnings = append(p.Warnings, "the dump ends in the middle of a goroutine, so more may be missing")
	}
	if r.count > 1 {
		used := "the last"
		if len(r.bySource) > 1 && d.source != "" {
			used += ", from " + d.source + ","
		}
		p.Warnings = append(p.Warnings, fmt.Sprintf("the file holds %d goroutine dumps, and only %s is used", r.count, used))
	}
	return p, nil
}

// IsDump reports whether the profile was read from a goroutine dump, so that
// each sample has the label [LabelState].
func (p *Profile) IsDump() bool {
	if p.Len() == 0 || p.TypeIndex("goroutine") < 0 {
		return false
	}
	_, ok := p.Sample(0).Label(LabelState)
	return ok
}
