package rewrite

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/plaintext"
)

// MaxDiffSize is the size of the largest diff that [ParseDiff] reads, in bytes.
const MaxDiffSize = 16 << 20

const maxDiffFiles = 1000

const devNull = "/dev/null"

// A fileDiff is one file's part of a unified diff.
type fileDiff struct {
	from, to string // as written; devNull for a file that is created or removed
	rename   bool
	hunks    []hunk
}

// A hunk replaces old lines by new ones. Lines have no line ending.
type hunk struct {
	diffLine int // of its header, for messages
	start    int // index of the first old line, as the header claims
	old, new []string

	unterminated bool // the last new line ends the file, with no newline
}

// ParseDiff reads a unified diff, as written by git diff, git format-patch or
// diff -u, and applies it in memory. Its paths may be relative to dir or to any
// directory above. A hunk may have moved, but its lines must match exactly,
// apart from their endings.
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
	header := regexp.MustCompile(`^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@`)
	var diffs []fileDiff
	renamed := false // the last of diffs is a rename, whose hunks may follow
	for i := 0; i < len(lines); i++ {
		line, next := lines[i], ""
		if i+1 < len(lines) {
			next = lines[i+1]
		}
		switch {
		case strings.HasPrefix(line, "diff "):
			renamed = false
		case line == "GIT binary patch", strings.HasPrefix(line, "Binary files ") && strings.HasSuffix(line, " differ"):
			return nil, fmt.Errorf("line %d: binary changes are not supported", i+1)
		case strings.HasPrefix(line, "copy from ") && strings.HasPrefix(next, "copy to "):
			return nil, fmt.Errorf("line %d: copies are not supported; make the diff with git diff --no-renames", i+1)
		case strings.HasPrefix(line, "rename from ") && strings.HasPrefix(next, "rename to "):
			diffs = append(diffs, fileDiff{from: "a/" + parseName(line, "rename from "), to: "b/" + parseName(next, "rename to "), rename: true})
			renamed = true
		case strings.HasPrefix(line, "--- ") && strings.HasPrefix(next, "+++ "):
			if !renamed {
				diffs = append(diffs, fileDiff{from: parseName(line, "--- "), to: parseName(next, "+++ ")})
			}
			if i++; i+1 == len(lines) || !header.MatchString(lines[i+1]) {
				return nil, fmt.Errorf("line %d: a hunk such as \"@@ -1,3 +1,4 @@\" should follow", i+1)
			}
		case header.MatchString(line):
			if len(diffs) == 0 {
				return nil, fmt.Errorf("line %d: a hunk comes before any \"--- FILE\" and \"+++ FILE\" lines", i+1)
			}
			h, used, err := parseHunk(header.FindStringSubmatch(line), lines[i+1:], i+1)
			if err != nil {
				return nil, err
			}
			d := &diffs[len(diffs)-1]
			d.hunks = append(d.hunks, h)
			i += used
		}
	}
	return diffs, nil
}

// parseName drops diff's time stamp and undoes git's quoting.
func parseName(line, prefix string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(line, prefix), "\t")
	name = strings.TrimSpace(name)
	if unquoted, err := strconv.Unquote(name); err == nil {
		return unquoted
	}
	return name
}

// parseHunk reads the hunk at the start of lines, and returns how many it took.
func parseHunk(header, lines []string, diffLine int) (h hunk, used int, err error) {
	number := func(s string) int {
		if n, err := strconv.Atoi(s); err == nil {
			return n
		}
		return 1 // a count of one is left out
	}
	oldCount, newCount := number(header[2]), number(header[3])
	h = hunk{diffLine: diffLine, start: number(header[1])}
	if oldCount > 0 {
		h.start--
	}
	var last byte
	for ; used < len(lines); used++ {
		line := lines[used]
		if strings.HasPrefix(line, `\`) {
			h.unterminated = h.unterminated || last != '-'
			continue
		}
		if len(h.old) >= oldCount && len(h.new) >= newCount {
			break
		}
		if line == "" {
			line = " " // editors strip the space of an empty context line
		}
		if last = line[0]; !slices.Contains([]byte(" -+"), last) {
			break
		}
		if last != '+' {
			h.old = append(h.old, line[1:])
		}
		if last != '-' {
			h.new = append(h.new, line[1:])
		}
	}
	if len(h.old) != oldCount || len(h.new) != newCount || used < len(lines) && continuesHunk(lines[used]) {
		return hunk{}, 0, fmt.Errorf("line %d: the hunk does not have the %d old and %d new lines that its header counts; was the diff cut short, or edited?",
			diffLine, oldCount, newCount)
	}
	return h, used, nil
}

// continuesHunk reports whether a line is a change, rather than the next file's
// header or a mail's signature.
func continuesHunk(line string) bool {
	return strings.HasPrefix(line, "+") || strings.HasPrefix(line, "-") && !strings.HasPrefix(line, "--")
}
