// Package gclog reads the lines that a Go program prints under
// GODEBUG=gctrace=1, from Go 1.5 on.
//
// The lines may be among any others, newest first or repeated, and may come from
// several processes, one after another or at once.
package gclog

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/whet/whet/internal/logtext"
)

// A Log is the collections found in one file.
type Log struct {
	Processes []*Process // in order of appearance

	// Unread counts the gctrace lines that could not be read, usually because
	// other output was written into the middle of them.
	Unread      int
	FirstUnread int // line number
}

// A Process is one run of one program.
type Process struct {
	Source string  // the pod, container or unit that the log names, or ""
	Cycles []Cycle // never empty; numbers and times increase, perhaps with gaps
}

// A Cycle is one collection.
type Cycle struct {
	Number int
	Start  time.Duration // since the process began

	Pauses [2]time.Duration // before and after marking
	Mark   time.Duration

	// Processor time. Marking on idle processors takes none from the program.
	PauseCPU, AssistCPU, BackgroundCPU, IdleCPU time.Duration

	// In bytes, rounded down to whole mebibytes. Stacks and Globals are zero
	// before Go 1.18.
	HeapStart, HeapEnd, Live, Goal, Stacks, Globals uint64

	Procs  int
	Forced bool // by runtime.GC or the like
}

// End returns when the cycle finished.
func (c Cycle) End() time.Duration { return c.Start + c.Pauses[0] + c.Mark + c.Pauses[1] }

// MaxCycles is a collection every second for eleven days.
const MaxCycles = 1_000_000

// Causes of failure that callers may tell apart with [errors.Is].
var (
	ErrNotLog   = errors.New("no gctrace lines: run the program with GODEBUG=gctrace=1 and save its standard error")
	ErrTooLarge = fmt.Errorf("more than %d collections: pass a part of the log", MaxCycles)
)

// Read finds the collections in a log.
func Read(r io.Reader) (*Log, error) {
	var p parser
	if err := logtext.Scan(r, logtext.Format{Marker: marker, MarkersOnly: true}, p.read); err != nil {
		return nil, err
	}
	switch {
	case p.entries.len() > 0:
		p.log.Processes = p.entries.processes()
		return &p.log, nil
	case p.log.Unread > 0:
		return nil, fmt.Errorf("none of the %d gctrace lines could be read (the first is line %d): "+
			"each must be whole, on one line, and from Go 1.5 or later", p.log.Unread, p.log.FirstUnread)
	}
	return nil, ErrNotLog
}

type parser struct {
	log     Log
	entries entries
	torn    bool // the rest of an unreadable line may follow
}

// read takes a line that begins with a marker.
func (p *parser) read(line logtext.Line) error {
	if head(line.Text) != 0 && !isOldHead(line.Text) { // it is the end of a line
		if !p.torn {
			p.unread(line.Number)
		}
		p.torn = false
		return nil
	}
	// Two processes that share a file can write into one line.
	for text := line.Text; ; {
		c, rest, ok := parseCycle(text)
		if p.torn = !ok; !ok {
			p.unread(line.Number)
			rest = text[1:]
		} else if p.entries.add(entry{line.Source, c}); p.entries.len() > MaxCycles {
			return ErrTooLarge
		}
		next := head(rest)
		if next < 0 {
			return nil
		}
		text = rest[next:]
	}
}

func (p *parser) unread(number int) {
	if p.log.Unread++; p.log.Unread == 1 {
		p.log.FirstUnread = number
	}
}
