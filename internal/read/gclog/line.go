package gclog

import (
	"bytes"
	"math"
	"time"
)

// marker returns where a gctrace line begins in text, or where the end of one
// does that other output has torn off, or else -1.
func marker(text []byte) int {
	if i := head(text); i >= 0 {
		return i
	}
	if i := bytes.Index(text, []byte(" MB goal, ")); i > 0 && isDigit(text[i-1]) {
		return i
	}
	if i := bytes.Index(text, []byte("gc")); i >= 0 && isOldHead(text[i:]) {
		return i
	}
	return -1
}

// head returns where the first "gc 7 @" is in text, or -1.
func head(text []byte) int {
	for at := 0; ; at += len("gc ") {
		i := bytes.Index(text[at:], []byte("gc "))
		if i < 0 {
			return -1
		}
		at += i
		c := cursor{rest: text[at+len("gc "):]}
		if c.number(math.MaxUint32); c.skip(" @") && !c.failed {
			return at
		}
	}
}

// isOldHead recognises the "gc7(1): " of Go 1.4, which is not read.
func isOldHead(text []byte) bool {
	c := cursor{rest: text}
	c.expect("gc")
	c.number(math.MaxUint32)
	c.expect("(")
	c.number(math.MaxUint32)
	c.expect("): ")
	return !c.failed
}

// Bounds that no real line reaches, and that keep every sum of fields from overflowing.
const (
	mostSeconds      = 1e9
	mostMilliseconds = 24 * 60 * 60 * 1000
	mostMebibytes    = 1e8
	mostProcs        = 9999
)

// parseCycle reads the gctrace line with which text begins:
//
//	gc 7 @1.500s 3%: 0.02+5.0+0.03 ms clock, 0.08+1.5/4.0/2.5+0.12 ms cpu, 20->22->11 MB, 24 MB goal, 1 MB stacks, 2 MB globals, 4 P
func parseCycle(text []byte) (cycle Cycle, rest []byte, ok bool) {
	c := cursor{rest: text}
	c.expect("gc ")
	cycle.Number = int(c.number(math.MaxInt32))
	c.expect(" @")
	cycle.Start = c.duration(time.Second, mostSeconds)
	c.expect("s ")
	c.number(math.MaxUint32)
	c.expect("%")
	if c.skip(" (") { // as in "(checking for goroutine leaks)"
		c.words()
		c.expect(")")
	}
	c.expect(": ")
	var clockRoom, cpuRoom [mostPhases]time.Duration
	clock := c.phases(clockRoom[:0])
	c.expect(" ms clock, ")
	cpu := c.phases(cpuRoom[:0])
	c.expect(" ms cpu, ")
	if !cycle.setPhases(clock, cpu) {
		return Cycle{}, nil, false
	}

	cycle.HeapStart = c.number(mostMebibytes) << 20
	c.expect("->")
	cycle.HeapEnd = c.number(mostMebibytes) << 20
	c.expect("->")
	cycle.Live = c.number(mostMebibytes) << 20
	c.expect(" MB, ")
	// With GOGC off the goal is astronomical, and stands for none.
	if goal := c.number(1 << 60); goal <= mostMebibytes {
		cycle.Goal = goal << 20
	}
	c.expect(" MB goal, ")
	for !c.failed {
		switch n := c.number(mostMebibytes); {
		case c.skip(" MB stacks, "):
			cycle.Stacks = n << 20
		case c.skip(" MB globals, "):
			cycle.Globals = n << 20
		case c.skip(" P"):
			cycle.Procs, cycle.Forced = int(n), c.skip(" (forced)")
			return cycle, c.rest, !c.failed && 0 < n && n <= mostProcs
		default: // a field that a later Go has added
			c.words()
			c.expect(", ")
		}
	}
	return Cycle{}, nil, false
}

// mostPhases is the number of processor times that Go 1.5 printed.
const mostPhases = 7

func (c *Cycle) setPhases(clock, cpu []time.Duration) bool {
	if len(clock) == 5 && len(cpu) == mostPhases {
		// Go 1.5 had two more concurrent phases before marking.
		clock = []time.Duration{clock[0], clock[1] + clock[2] + clock[3], clock[4]}
		cpu = []time.Duration{cpu[0], cpu[3], cpu[1] + cpu[2] + cpu[4], cpu[5], cpu[6]}
	}
	if len(clock) != 3 || len(cpu) != 5 {
		return false
	}
	c.Pauses, c.Mark = [2]time.Duration{clock[0], clock[2]}, clock[1]
	c.PauseCPU, c.AssistCPU, c.BackgroundCPU, c.IdleCPU = cpu[0]+cpu[4], cpu[1], cpu[2], cpu[3]
	return true
}

// A cursor reads a line from left to right. A regular expression is too slow for a log of millions.
type cursor struct {
	rest   []byte
	failed bool
}

// skip passes over text if it comes next.
func (c *cursor) skip(text string) bool {
	found := len(c.rest) >= len(text) && string(c.rest[:len(text)]) == text
	if found {
		c.rest = c.rest[len(text):]
	}
	return found
}

func (c *cursor) expect(text string) {
	if !c.skip(text) {
		c.failed = true
	}
}

func (c *cursor) words() {
	c.rest = bytes.TrimLeft(c.rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ ")
}

func (c *cursor) number(most uint64) (n uint64) {
	i := 0
	for ; i < len(c.rest) && isDigit(c.rest[i]) && n <= most; i++ {
		n = n*10 + uint64(c.rest[i]-'0')
	}
	c.rest, c.failed = c.rest[i:], c.failed || i == 0 || n > most
	return n
}

// duration reads a decimal number of units.
func (c *cursor) duration(unit time.Duration, most uint64) time.Duration {
	d := time.Duration(c.number(most)) * unit
	if c.skip(".") {
		for ; len(c.rest) > 0 && isDigit(c.rest[0]); c.rest = c.rest[1:] {
			unit /= 10
			d += time.Duration(c.rest[0]-'0') * unit
		}
	}
	return d
}

// phases appends milliseconds that are joined by + and /.
func (c *cursor) phases(list []time.Duration) []time.Duration {
	for more := true; more && len(list) < mostPhases; more = c.skip("+") || c.skip("/") {
		list = append(list, c.duration(time.Millisecond, mostMilliseconds))
	}
	return list
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
