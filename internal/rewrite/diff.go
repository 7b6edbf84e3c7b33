package rewrite

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/whet/whet/internal/source"
)

// Root returns the directory that the paths in p's diff should be relative to,
// for someone working in dir. That is the top of the git work tree, as with git
// diff, and outside one the nearest directory that holds dir and every file.
func (p Patch) Root(dir string) string {
	for _, path := range p.Files() {
		for !source.Within(dir, path) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
	return WorkTree(dir)
}

// WorkTree returns the top of the git work tree that holds dir, or else dir.
func WorkTree(dir string) string {
	for top := dir; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top
		}
		if filepath.Dir(top) == top {
			return dir
		}
	}
}

// Diff returns p as a unified diff that git apply takes in root.
func (p Patch) Diff(root string) (string, error) {
	var b strings.Builder
	for _, path := range p.Files() {
		rel, err := filepath.Rel(root, path)
		if err != nil {
			return "", err
		}
		c := p.files[path]
		from, to := diffLabel("a/", rel), diffLabel("b/", rel)
		fmt.Fprintf(&b, "diff --git %s %s\n", from, to)
		switch {
		case c.before == nil:
			b.WriteString("new file mode 100644\n")
			from = devNull
		case c.after == nil:
			b.WriteString("deleted file mode 100644\n")
			to = devNull
		}
		before := string(c.before)
		hunks, err := udiff.ToUnified(from, to, before, lineEdits(before, string(c.after)), udiff.DefaultContextLines)
		if err != nil {
			return "", fmt.Errorf("comparing %s: %w", rel, err)
		}
		b.WriteString(hunks)
	}
	return b.String(), nil
}

// lineEdits compares two texts by line. udiff stops searching after a hundred
// differences and replaces what lies between whole, so each edit is compared again.
func lineEdits(before, after string) []udiff.Edit {
	var edits []udiff.Edit
	for _, e := range udiff.Lines(before, after) {
		if e.End-e.Start == len(before) && e.New == after {
			return []udiff.Edit{e}
		}
		for _, part := range lineEdits(before[e.Start:e.End], e.New) {
			edits = append(edits, udiff.Edit{Start: e.Start + part.Start, End: e.Start + part.End, New: part.New})
		}
	}
	return edits
}

// diffLabel quotes a name where git would otherwise misread it.
func diffLabel(prefix, rel string) string {
	label := prefix + filepath.ToSlash(rel)
	if !strings.ContainsAny(label, " \t\n\"\\") {
		return label
	}
	return `"` + strings.NewReplacer("\t", `\t`, "\n", `\n`, `"`, `\"`, `\`, `\\`).Replace(label) + `"`
}

// A Span is a range of lines in a file, both ends included.
type Span struct {
	File        string
	First, Last int
}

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
	for _, e := range lineEdits(old, string(after)) {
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
