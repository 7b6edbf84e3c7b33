package patch

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/whet/whet/internal/plaintext"
)

// MaxDiffSize is the size of the largest diff that [ParseDiff] reads, in bytes.
const MaxDiffSize = 16 << 20

const maxDiffFiles = 1000

const devNull = "/dev/null"

// A fileDiff is one file's part of a unified diff.
type fileDiff struct {
	// The names are as written. One is devNull if the diff has no other for that side.
	from, to string
	action   action
	byGit    bool
	hunks    []hunk
}

// An action is what a diff does to a file, beside changing its lines.
type action int

const (
	edits action = iota
	creates
	removes
	renames
	copies
)

// A hunk replaces old lines by new ones. Lines have no line ending.
type hunk struct {
	diffLine int // of its header, for messages
	start    int // index of the first old line, as the header claims
	old, new []string

	unterminated bool // the last new line ends the file, with no newline
}

// ParseDiff reads a unified diff, as written by git, diff -u, gofmt -d or go fix
// -diff, and applies it in memory. Its paths may be absolute, relative to dir or
// to any directory above, or those of a copy. A hunk may have moved, but its
// lines must match exactly, apart from their endings.
func ParseDiff(r io.Reader, dir string) (Patch, error) {
	text := plaintext.NewReader(r)
	data, err := io.ReadAll(io.LimitReader(text, MaxDiffSize+1))
	if err != nil {
		return Patch{}, err
	}
	if len(data) > MaxDiffSize {
		return Patch{}, fmt.Errorf("it is larger than %d MiB", MaxDiffSize>>20)
	}
	diffs, err := parseFiles(splitLines(string(data)))
	if err != nil {
		return Patch{}, err
	}
	if len(diffs) == 0 {
		return Patch{}, errors.New("it holds no unified diff; make one with git diff --no-color, or diff -u")
	}
	if len(diffs) > maxDiffFiles {
		return Patch{}, fmt.Errorf("it changes more than %d files", maxDiffFiles)
	}
	return applyDiffs(diffs, dir)
}

func splitLines(text string) []string {
	lines := make([]string, 0, strings.Count(text, "\n")+1)
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

// parseFiles skips whatever is not a diff, such as a commit message.
func parseFiles(lines []string) ([]fileDiff, error) {
	if err := checkSupported(lines); err != nil {
		return nil, err
	}
	files, _, err := gitdiff.Parse(strings.NewReader(strings.Join(lines, "\n") + "\n"))
	if err != nil {
		return nil, fmt.Errorf("%s; was the diff cut short, or edited?", strings.TrimPrefix(err.Error(), "gitdiff: "))
	}
	var diffs []fileDiff
	text := cursor{lines: lines}
	for _, file := range files {
		d, err := text.read(file)
		if err != nil {
			return nil, err
		}
		diffs = append(diffs, d)
	}
	return diffs, text.skipToHunk()
}

// checkSupported refuses the changes that would otherwise be passed over in silence.
func checkSupported(lines []string) error {
	for i, line := range lines {
		switch {
		case line == "GIT binary patch", strings.HasPrefix(line, "Binary files ") && strings.HasSuffix(line, " differ"):
			return fmt.Errorf("line %d: binary changes are not supported", i+1)
		case strings.HasPrefix(line, "Only in ") && strings.HasSuffix(line, ".go"):
			return fmt.Errorf("line %d: the diff leaves out a Go file that only one side has; make it with diff -ruN", i+1)
		}
	}
	return nil
}

// A cursor follows the parser through the text, for what that does not keep: the
// number of each line, and both names of a file with their prefixes.
type cursor struct {
	lines []string
	next  int
}

// read converts the next file of the diff.
func (c *cursor) read(file *gitdiff.File) (fileDiff, error) {
	d := fileDiff{from: "a/" + file.OldName, to: "b/" + file.NewName, byGit: len(file.TextFragments) == 0 || file.OldOIDPrefix != ""}
	switch {
	case file.IsNew:
		d.action, d.from = creates, devNull
	case file.IsDelete:
		d.action, d.to = removes, devNull
	case file.IsRename:
		d.action = renames
	case file.IsCopy:
		d.action = copies
	}
	const kindBits, regular = 0o170000, 0o100000
	for _, mode := range []fs.FileMode{file.OldMode, file.NewMode} {
		if mode != 0 && mode&kindBits != regular {
			return d, fmt.Errorf("it changes %s, which is a symbolic link or a submodule; only files can be tried", d.name())
		}
	}
	for i, fragment := range file.TextFragments {
		if err := c.skipToHunk(); err != nil {
			return d, err
		}
		if i == 0 {
			if !c.afterNames() {
				return d, fmt.Errorf("line %d: a hunk comes before any \"--- FILE\" and \"+++ FILE\" lines", c.next+1)
			}
			d.from, d.to = parseName(c.lines[c.next-2]), parseName(c.lines[c.next-1])
			// diff -N dates a missing file at the epoch. The parser knows only GNU's way to write that.
			if fragment.OldPosition == 0 && datedAtEpoch(c.lines[c.next-2]) {
				d.action = creates
			} else if fragment.NewPosition == 0 && datedAtEpoch(c.lines[c.next-1]) {
				d.action = removes
			}
		}
		h := newHunk(fragment, c.next+1)
		if c.skipHunk(len(fragment.Lines)); c.next < len(c.lines) && continuesHunk(c.lines[c.next]) {
			return d, fmt.Errorf("line %d: the hunk has more than the %d old and %d new lines that its header counts; was the diff edited?",
				h.diffLine, fragment.OldLines, fragment.NewLines)
		}
		d.hunks = append(d.hunks, h)
	}
	return d, nil
}

// afterNames reports whether the last two lines name a file.
func (c *cursor) afterNames() bool {
	return c.next >= 2 && strings.HasPrefix(c.lines[c.next-2], "--- ") && strings.HasPrefix(c.lines[c.next-1], "+++ ")
}

// skipToHunk stops at a hunk's header, or at the end.
func (c *cursor) skipToHunk() error {
	for start := c.next; ; c.next++ {
		atEnd := c.next >= len(c.lines)
		if !atEnd && strings.HasPrefix(c.lines[c.next], "@@ -") {
			return nil
		}
		if c.next >= start+2 && c.afterNames() {
			return fmt.Errorf("line %d: a hunk such as \"@@ -1,3 +1,4 @@\" should follow", c.next)
		}
		if atEnd {
			return nil
		}
	}
}

// skipHunk passes a header, n lines, and any notes of a missing newline.
func (c *cursor) skipHunk(n int) {
	for n++; c.next < len(c.lines); c.next++ {
		if strings.HasPrefix(c.lines[c.next], `\`) {
			continue
		}
		if n--; n < 0 {
			return
		}
	}
}

// parseName returns the name on a "---" or "+++" line, without diff's time
// stamp, go fix's label or git's quoting.
func parseName(line string) string {
	name, _, _ := strings.Cut(line[len("--- "):], "\t")
	name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSpace(name), " (old)"), " (new)")
	if unquoted, err := strconv.Unquote(name); err == nil {
		return unquoted
	}
	return name
}

func datedAtEpoch(line string) bool {
	_, date, _ := strings.Cut(line, "\t")
	return strings.Contains(date, "1970") || strings.Contains(date, "1969") // west of Greenwich
}

func newHunk(fragment *gitdiff.TextFragment, diffLine int) hunk {
	h := hunk{diffLine: diffLine, start: int(fragment.OldPosition)}
	// A hunk that only adds gives the line before it, and any other its own first.
	if fragment.OldLines > 0 {
		h.start--
	}
	for _, line := range fragment.Lines {
		text, terminated := strings.CutSuffix(line.Line, "\n")
		if line.Old() {
			h.old = append(h.old, text)
		}
		if line.New() {
			h.new, h.unterminated = append(h.new, text), !terminated
		}
	}
	return h
}

// continuesHunk reports whether a line is a change, rather than the next file's
// header or a mail's signature.
func continuesHunk(line string) bool {
	return strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "--")
}
