package patch

import "strings"

// A Span is a range of lines in a file, both ends included.
type Span struct {
	File        string
	First, Last int
}

// Line returns the span of one line.
func Line(file string, line int) Span { return Span{file, line, line} }

// Contains reports whether the span holds a line of a file.
func (s Span) Contains(file string, line int) bool {
	return s.First <= line && line <= s.Last && s.File == file
}

// A replacement says that the removed lines starting at line of the old text
// became added lines.
type replacement struct {
	line, removed, added int
}

func replacements(before, after []byte) []replacement {
	old := string(before)
	var list []replacement
	line, offset := 1, 0
	for _, e := range LineEdits(old, string(after)) {
		line += strings.Count(old[offset:e.Start], "\n")
		offset = e.Start
		list = append(list, replacement{line, countLines(old[e.Start:e.End]), countLines(e.New)})
	}
	return list
}

func countLines(s string) int {
	n := strings.Count(s, "\n")
	if s != "" && !strings.HasSuffix(s, "\n") {
		n++
	}
	return n
}

// OriginalLine returns the line of the user's file that a line of the patched
// file came from. A line that p added is given the nearest one that it replaced,
// or else the one that follows.
func (p Patch) OriginalLine(path string, line int) int {
	c := p.files[path]
	shift := 0
	for _, r := range replacements(c.before, c.after) {
		start := r.line + shift
		if line < start {
			break
		}
		if line < start+r.added {
			return r.line + max(0, min(line-start, r.removed-1))
		}
		shift += r.added - r.removed
	}
	return line - shift
}

// Changed returns the lines of the user's files that p replaces or removes, and
// for an insertion the line that follows it.
func (p Patch) Changed() []Span {
	var spans []Span
	for _, path := range p.Files() {
		c := p.files[path]
		for _, r := range replacements(c.before, c.after) {
			spans = append(spans, Span{path, r.line, r.line + max(0, r.removed-1)})
		}
	}
	return spans
}

// Added returns the lines of the patched files that p adds or replaces.
func (p Patch) Added() []Span {
	var spans []Span
	for _, path := range p.Files() {
		c, shift := p.files[path], 0
		for _, r := range replacements(c.before, c.after) {
			if r.added > 0 {
				spans = append(spans, Span{path, r.line + shift, r.line + shift + r.added - 1})
			}
			shift += r.added - r.removed
		}
	}
	return spans
}
