package output

import (
	"bytes"
	"regexp"
	"slices"
	"sync"

	"github.com/whet/whet/internal/workload"
)

// A variation says how an output differs between runs of the original, and so
// what a change cannot be blamed for. The zero variation allows nothing.
type variation struct {
	clock     bool  // it holds times, durations or addresses
	unordered bool  // its lines come in any order
	words     []int // these words vary, counting from 0
	anything  bool  // it varies too much to be compared

	// diagnostics marks standard error, which need not hold any result.
	diagnostics bool
}

const (
	// maxVaryingWords is enough for a few rates and identifiers among steady results.
	maxVaryingWords = 8
	// steadyPerVarying keeps "pi is 3.1412" from passing as steady but for one word.
	steadyPerVarying = 4
)

var (
	clockReadings = sync.OnceValue(func() *regexp.Regexp {
		const (
			date     = `\d{4}[-/]\d\d[-/]\d\d[ T]`
			time     = `\d\d:\d\d:\d\d(\.\d+)?`
			duration = `\b(\d+(\.\d+)?(ns|µs|us|ms|s|m|h))+\b`
			address  = `\b0x[0-9a-f]{8,}\b`
		)
		return regexp.MustCompile(`(` + date + `)?` + time + `|` + duration + `|` + address)
	})
	// Any edit moves the lines that a log or a crash report names.
	sourcePositions = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)\n\[signal [^\n]*|\ngoroutine \d+ \[.*|\S*\.go:\d+`)
	})
	// A word is a name or a number, and so is what lies between two.
	wordPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\pL\pN._-]+|[^\pL\pN._-]+`) })
)

// lines returns an output's lines as they are compared.
func (v variation) lines(c *workload.Content) [][]byte {
	text := c.Start
	if v.diagnostics {
		text = sourcePositions().ReplaceAllLiteral(text, nil)
	}
	if v.clock || v.diagnostics {
		text = clockReadings().ReplaceAllLiteral(text, []byte("…"))
	}
	lines := slices.Collect(bytes.Lines(text))
	if v.unordered {
		slices.SortFunc(lines, bytes.Compare)
	}
	if v.words == nil {
		return lines
	}
	words := wordsOf(lines)
	for _, i := range v.words {
		if i < len(words) {
			words[i] = []byte("…")
		}
	}
	return slices.Collect(bytes.Lines(bytes.Join(words, nil)))
}

func wordsOf(lines [][]byte) [][]byte { return wordPattern().FindAll(bytes.Join(lines, nil), -1) }

// allows reports whether two outputs agree, as far as they can be expected to.
// Nil stands for a file that was not written.
func (v variation) allows(a, b *workload.Content) bool {
	switch {
	case v.anything:
		return true
	case a == nil || b == nil:
		return a == b
	case a.Equal(b):
		return true
	case !a.Whole() || !b.Whole():
		return false
	}
	return slices.EqualFunc(v.lines(a), v.lines(b), bytes.Equal)
}

// widen returns the least variation that includes v and lets two runs of the
// original agree.
func (v variation) widen(a, b *workload.Content) variation {
	if v.allows(a, b) {
		return v
	}
	if a == nil || b == nil || !a.Whole() || !b.Whole() {
		return variation{anything: true}
	}
	timed, shuffled, both := v, v, v
	timed.clock, shuffled.unordered, both.clock, both.unordered = true, true, true, true
	for _, wider := range []variation{timed, shuffled, both} {
		// Words are counted in order, so they cannot be shuffled too.
		if v.words == nil && wider.allows(a, b) {
			return wider
		}
	}
	if v.unordered {
		return variation{anything: true}
	}
	// A reading of the clock is several words, of which few differ at any one time.
	plain := variation{clock: true, diagnostics: v.diagnostics}
	was, now := wordsOf(plain.lines(a)), wordsOf(plain.lines(b))
	if len(was) != len(now) {
		return variation{anything: true}
	}
	plain.words = slices.Clone(v.words)
	for i := range was {
		if !bytes.Equal(was[i], now[i]) && !slices.Contains(plain.words, i) {
			if plain.words = append(plain.words, i); len(plain.words) > maxVaryingWords {
				return variation{anything: true}
			}
		}
	}
	// Every other word is only a separator.
	if steady := len(was)/2 - len(plain.words); !v.diagnostics && steady < steadyPerVarying*len(plain.words) {
		return variation{anything: true}
	}
	return plain
}

// firstDifference returns the first line on which two outputs disagree, from 1,
// as each has it. The line is 0 if that cannot be told.
func (v variation) firstDifference(a, b *workload.Content) (line int, before, after string) {
	was, now := v.lines(a), v.lines(b)
	at := func(lines [][]byte, i int) []byte {
		if i < len(lines) {
			return lines[i]
		}
		return nil
	}
	for i := range max(len(was), len(now)) {
		if !bytes.Equal(at(was, i), at(now, i)) {
			before, after = excerpts(at(was, i), at(now, i))
			return i + 1, before, after
		}
	}
	return 0, "", ""
}

// excerpts cuts two long lines to the place where they part.
func excerpts(a, b []byte) (string, string) {
	const lead, length = 40, 200
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	cut := func(line []byte) string {
		if len(line) <= length {
			return string(line)
		}
		start := max(0, common-lead)
		return string(bytes.ToValidUTF8(line[start:min(len(line), start+length)], nil))
	}
	return cut(a), cut(b)
}
