// Package gclog reads the lines that a Go program prints under
// GODEBUG=gctrace=1, from Go 1.5 on.
//
// The lines may be among any others and behind any prefix, and may come from
// several processes, one after another or at once.
package gclog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/whet/whet/internal/plaintext"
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
	Source string  // the pod, container or unit that the prefix names, or ""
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

// ErrNotLog is returned for a file with no trace of a gctrace line.
var ErrNotLog = errors.New("no gctrace lines: run the program with GODEBUG=gctrace=1 and save its standard error")

const (
	// MaxCycles is a collection every second for about three weeks.
	MaxCycles = 2_000_000

	// Longer lines are searched in pieces of this size.
	maxLine = 1 << 20
)

// Read finds the collections in a log.
func Read(r io.Reader) (*Log, error) {
	in := bufio.NewReaderSize(plaintext.NewReader(r), maxLine)
	p := parser{line: 1, bySource: map[string][]*Process{}}
	for {
		text, err := in.ReadSlice('\n')
		for part := range bytes.SplitSeq(text, []byte("\r")) {
			p.scan(part)
		}
		if p.cycles > MaxCycles {
			return nil, fmt.Errorf("more than %d collections: pass a part of the log", MaxCycles)
		}
		if err == io.EOF {
			break
		} else if err == nil {
			p.line++
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
	switch {
	case p.cycles > 0:
		return &p.log, nil
	case p.log.Unread > 0:
		return nil, fmt.Errorf("none of the %d gctrace lines could be read (the first is line %d): "+
			"each must be whole, unwrapped, and from Go 1.5 or later", p.log.Unread, p.log.FirstUnread)
	}
	return nil, ErrNotLog
}

type parser struct {
	log      Log
	line     int
	cycles   int
	torn     bool // the rest of an unreadable line may follow
	bySource map[string][]*Process
}

func (p *parser) scan(text []byte) {
	if !bytes.Contains(text, []byte("gc")) && !bytes.Contains(text, []byte("goal,")) {
		return
	}
	// Docker's log files are JSON, in which the arrows are escaped.
	text = bytes.ReplaceAll(text, []byte(`\u003e`), []byte(">"))
	// A log that was copied from a web page has no-break spaces.
	text = bytes.ReplaceAll(text, []byte("\u00a0"), []byte(" "))

	heads := headPattern().FindAllIndex(text, -1)
	if len(heads) == 0 {
		heads = oldHeadPattern().FindAllIndex(text, -1)
	}
	if len(heads) == 0 && tailPattern().Match(text) {
		if !p.torn {
			p.unread()
		}
		p.torn = false
	}
	for _, head := range heads {
		c, ok := parseCycle(text[head[0]:])
		if p.torn = !ok; ok {
			p.place(sourceOf(text[:heads[0][0]]), c)
		} else {
			p.unread()
		}
	}
}

func (p *parser) unread() {
	if p.log.Unread++; p.log.Unread == 1 {
		p.log.FirstUnread = p.line
	}
}

// maxInterleaved is how many processes may share a log and a prefix at once.
const maxInterleaved = 64

// place gives a cycle to the process that it continues, or to a new one.
func (p *parser) place(source string, c Cycle) {
	p.cycles++
	recent := p.bySource[source] // the most recently heard from last
	best := -1
	for i, process := range slices.Backward(recent) {
		last := process.Cycles[len(process.Cycles)-1]
		if c.Number <= last.Number || c.Start < last.Start {
			continue
		}
		if c.Number == last.Number+1 {
			best = i
			break
		}
		if best < 0 { // Lines were lost, unless another process fits exactly.
			best = i
		}
	}
	var process *Process
	if best >= 0 {
		process = recent[best]
		recent = append(recent[:best], recent[best+1:]...)
	} else {
		process = &Process{Source: source}
		p.log.Processes = append(p.log.Processes, process)
		recent = recent[max(len(recent)-maxInterleaved+1, 0):]
	}
	// Left to append, a long log grows by a quarter at a time, into three times the memory.
	if n := len(process.Cycles); n == cap(process.Cycles) {
		process.Cycles = append(make([]Cycle, 0, 2*n+1), process.Cycles...)
	}
	process.Cycles = append(process.Cycles, c)
	p.bySource[source] = append(recent, process)
}
