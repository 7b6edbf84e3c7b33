package fix

import (
	"bytes"
	"slices"
)

// A leeway says how one part of a program's behaviour varies by itself, and so
// what a change cannot be blamed for. The zero leeway allows nothing.
type leeway struct {
	any   bool  // it varies too much to be compared
	order bool  // its lines come in any order
	lines []int // these lines vary, counting from 0
}

// maxVaryingLines is enough for a few times and dates among steady results.
const maxVaryingLines = 3

// widen returns the least leeway that includes l and lets two runs of the
// original agree.
func (l leeway) widen(a, b *digest) leeway {
	if l.allows(a, b) {
		return l
	}
	if unordered := (leeway{order: true}); l.lines == nil && unordered.allows(a, b) {
		return unordered
	}
	if !l.order && a.whole() && b.whole() && len(a.lines()) == len(b.lines()) {
		lines := slices.Concat(l.lines, l.differing(a, b))
		if len(lines) <= maxVaryingLines && len(lines) < len(a.lines()) {
			return leeway{lines: lines}
		}
	}
	return leeway{any: true}
}

// allows reports whether two outputs agree, as far as they can be expected to.
func (l leeway) allows(a, b *digest) bool {
	if l.any || a.equal(b) {
		return true
	}
	if !a.whole() || !b.whole() {
		return false
	}
	return len(a.lines()) == len(b.lines()) && len(l.differing(a, b)) == 0
}

// differing returns the lines that both outputs have, and that should agree but do not.
func (l leeway) differing(a, b *digest) []int {
	was, now := l.arrange(a), l.arrange(b)
	var lines []int
	for i := range min(len(was), len(now)) {
		if !bytes.Equal(was[i], now[i]) && !slices.Contains(l.lines, i) {
			lines = append(lines, i)
		}
	}
	return lines
}

// arrange returns an output's lines in the order in which they are compared.
func (l leeway) arrange(d *digest) [][]byte {
	lines := d.lines()
	if l.order {
		slices.SortFunc(lines, bytes.Compare)
	}
	return lines
}

// describe says what is made of a part that varies.
func (l leeway) describe() string {
	switch {
	case l.any:
		return "it is not compared"
	case l.order:
		return "its lines are compared in any order"
	}
	return "only its steady lines are compared"
}
