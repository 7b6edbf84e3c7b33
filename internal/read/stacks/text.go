package stacks

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/whet/whet/internal/logtext"
	"github.com/whet/whet/internal/plaintext"
)

// A lineReader reads one of the text formats.
type lineReader interface {
	line(logtext.Line) error
	profile() (*Profile, error)
}

// A textReader chooses the format. The first lines show whether they are folded
// stacks. If not they are a log, in which a dump or a legacy profile may come
// after any amount of other output.
type textReader struct {
	head     []logtext.Line // held until the choice is made
	headSize int
	format   lineReader
	blank    bool // so far
}

// readText reads any of the text formats. first is the file's first line, for a refusal.
func readText(r io.Reader, first string) (*Profile, error) {
	t := &textReader{blank: true}
	err := logtext.Scan(r, logtext.Format{Marker: t.marker}, t.line)
	if err == nil && t.format == nil {
		err = t.choose()
	}
	if err != nil {
		return nil, err
	}
	if dumps, ok := t.format.(*dumpReader); ok && dumps.count == 0 {
		if first == "" && t.blank {
			return nil, ErrEmpty
		}
		return nil, fmt.Errorf("%w, but it begins %.80q", ErrNotProfile, first)
	}
	return t.format.profile()
}

// firstLine returns the first line in head that is not blank.
func firstLine(head []byte) string {
	const enough = 4 << 10
	text, _ := io.ReadAll(plaintext.NewReader(bytes.NewReader(head[:min(len(head), enough)]))) // at worst, the last character is cut
	line, _, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
	return strings.TrimSpace(line)
}

func (t *textReader) marker(line []byte) int {
	switch format := t.format.(type) {
	case *foldedReader:
		if !format.wrapped {
			return -1
		}
		return foldedStart(line)
	case *dumpReader:
		if format.count > 0 {
			return headingStart(line)
		}
	}
	if i := max(headingStart(line), legacyHeading(line)); i >= 0 || t.format != nil {
		return i
	}
	return foldedStart(line)
}

func (t *textReader) line(line logtext.Line) error {
	if t.format != nil {
		return t.pass(line)
	}
	line.Text = bytes.Clone(line.Text)
	t.head = append(t.head, line)
	if t.headSize += len(line.Text) + 1; t.headSize < bufferSize {
		return nil
	}
	return t.choose()
}

func (t *textReader) choose() error {
	if t.format = newDumpReader(); looksFolded(t.head) {
		t.format = newFoldedReader(t.head)
	}
	for _, line := range t.head {
		if err := t.pass(line); err != nil {
			return err
		}
	}
	t.head = nil
	return nil
}

func (t *textReader) pass(line logtext.Line) error {
	if len(line.Text) > MaxLine {
		return fmt.Errorf("%w: line %d is longer than the limit of %d MiB", ErrTooLarge, line.Number, MaxLine>>20)
	}
	if dumps, ok := t.format.(*dumpReader); ok && dumps.count == 0 {
		t.blank = t.blank && len(bytes.TrimSpace(line.Text)) == 0
		if legacyHeading(line.Text) == 0 {
			t.format = newLegacyReader(line)
		}
	}
	return t.format.line(line)
}

// sameSource reports whether two lines can be of one message. Its first line
// may have more words in its prefix than the others, as from Go's log package.
func sameSource(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	return a == b || b == "" || strings.HasPrefix(a, b) && a[len(b)] == ' '
}

func isNumber(text []byte) bool {
	for _, c := range text {
		if c < '0' || c > '9' {
			return false
		}
	}
	return len(text) > 0
}
