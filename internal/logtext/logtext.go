// Package logtext recovers the lines that a program printed from the log that
// holds them. Every reader of a text format gets its lines here.
//
// A log may be gzipped, in UTF-16 or coloured. Its lines may stand behind a
// prefix, as those of CI systems, containers and syslog do, or inside JSON,
// logfmt or CSV records. There are too many such wrappings to list, so they are
// learnt from the log itself. The reader says how to find a marker: a line that
// can only be its own, such as "goos: linux". What stands before a marker is a
// prefix, and a field that holds one is a record's message. Other lines that are
// wrapped in the same way are then unwrapped too, and the rest stay as they are,
// so the log lines of the program itself never pass for part of the format.
package logtext

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/whet/whet/internal/plaintext"
)

// A Line is one line of a program's output, without its ending.
type Line struct {
	Text   []byte // valid until the visitor returns
	Source string // the pod, container, process or package that the log names, or ""
	Number int    // of the line in the file where it begins
}

// A Format says how to recognise the lines that a reader wants.
type Format struct {
	// Marker returns the offset in text at which a marker begins, or -1. It may
	// be asked about one line more than once.
	Marker func(text []byte) int

	// MarkersOnly says that the format has no other lines, so that they can be skipped.
	MarkersOnly bool
}

// MaxLine is the most bytes in a line or a record, which may hold a whole goroutine dump.
const MaxLine = 64 << 20

// ErrLongLine is the cause of failure for a line of more than MaxLine bytes.
var ErrLongLine = fmt.Errorf("a line is longer than the limit of %d MiB", MaxLine>>20)

const (
	// lookahead is how far the first marker is sought before any line is given
	// out, so that the lines ahead of it are unwrapped as well.
	lookahead = 256 << 10

	// maxDepth allows for slog's JSON, in Docker's, in a cloud's export, and one more.
	maxDepth = 4
)

// Scan calls visit with each line of a log, until visit fails.
func Scan(r io.Reader, format Format, visit func(Line) error) error {
	r, err := Decompress(r)
	if err != nil {
		return err
	}
	in := bufio.NewReaderSize(plaintext.NewReader(r), lookahead)
	head, err := in.Peek(lookahead)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	separator, isTable := tableSeparator(head)

	var known wrapping
	scout := &scanner{Format: format, wrapping: &known}
	scout.visit = func(Line) error {
		if scout.sawMarker {
			return io.EOF
		}
		return nil
	}
	_ = scout.scan(bytes.NewReader(head), separator, isTable) // any real fault is met again below
	return (&scanner{Format: format, wrapping: &known, visit: visit}).scan(in, separator, isTable)
}

// wrapping is what has been learnt from the markers so far.
type wrapping struct {
	prefixes    prefixes
	messageKeys map[string]bool
}

// A scanner is one pass over a log.
type scanner struct {
	Format
	*wrapping
	visit func(Line) error

	sawMarker bool
	sources   sources
	fragments fragments
	indented  indentedRecord
	records   [maxDepth]record // reused, one for each depth
}

func (s *scanner) scan(r io.Reader, separator rune, isTable bool) (err error) {
	if isTable {
		err = s.scanTable(r, separator)
	} else {
		err = s.scanLines(r)
	}
	if err != nil {
		return err
	}
	return s.flushFragments()
}

func (s *scanner) scanLines(r io.Reader) error {
	blocks := bufio.NewScanner(r)
	blocks.Buffer(make([]byte, 64<<10), MaxLine)
	blocks.Split(wholeLines)
	line := Line{Number: 1}
	for blocks.Scan() && blocks.Err() == nil { // a failure leaves a line that is cut short
		block := blocks.Bytes()
		plain := s.isPlain(block)
		for ; len(block) > 0; line.Number++ {
			if end := bytes.IndexByte(block, '\n'); end >= 0 {
				line.Text, block = block[:end], block[end+1:]
			} else {
				line.Text, block = block, nil
			}
			var err error
			if plain && !beginsWithDate(line.Text) {
				err = s.emit(line)
			} else {
				err = s.unwrapOutermost(line)
			}
			if err != nil {
				return err
			}
		}
	}
	if errors.Is(blocks.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: %w", line.Number, ErrLongLine)
	}
	if blocks.Err() != nil {
		return blocks.Err()
	}
	return s.flushIndented()
}

// wholeLines is a bufio.SplitFunc that gives as many lines at once as there are.
func wholeLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if advance = len(data); !atEOF {
		advance = bytes.LastIndexByte(data, '\n') + 1
	}
	if advance == 0 {
		return 0, nil, nil
	}
	return advance, data[:advance], nil
}

// isPlain reports whether some lines can have no wrapping but a prefix. Asking
// that of many at once is what keeps a clean file quick to read.
func (s *scanner) isPlain(block []byte) bool {
	if len(s.messageKeys) > 0 || len(s.indented.Text) > 0 {
		return false
	}
	for _, sign := range [...]string{"\x1b", "\r", `"`, "{\n", "#0", byteOrderMark, noBreakSpace} {
		if bytes.Contains(block, []byte(sign)) {
			return false
		}
	}
	return true
}

// unwrapOutermost unwraps a line of the file itself.
func (s *scanner) unwrapOutermost(line Line) error {
	line.Text = bytes.TrimSuffix(line.Text, []byte("\r"))
	if taken, err := s.gatherIndented(line); taken || err != nil {
		return err
	}
	return s.unwrap(line, 0)
}

// unwrap gives out the lines in a line of the file or, at a depth above 0, of a message.
func (s *scanner) unwrap(line Line, depth int) error {
	line.Text = withoutTerminalCodes(line.Text)
	if depth < maxDepth {
		if f, ok := cutFragment(line.Text); ok {
			return s.addFragment(line, f, depth)
		}
		if text, ok := unescapeSyslog(line.Text); ok {
			line.Text = text
			return s.unwrapMessage(line, depth)
		}
		if s.mayBeRecord(line.Text) {
			if taken, err := s.unwrapRecords(line, depth); taken || err != nil {
				return err
			}
		}
	}
	// A carriage return alone ends a line of a progress bar, or of an old Mac's file.
	for rest := line.Text; ; {
		end := bytes.IndexByte(rest, '\r')
		if end < 0 {
			line.Text = rest
			return s.emit(line)
		}
		line.Text, rest = rest[:end], bytes.TrimLeft(rest[end:], "\r")
		if err := s.emit(line); err != nil || len(rest) == 0 {
			return err
		}
	}
}

// unwrapMessage unwraps each line of a text that was found at the given depth.
func (s *scanner) unwrapMessage(message Line, depth int) error {
	for rest, more := bytes.TrimSuffix(message.Text, []byte("\n")), true; more; {
		message.Text, rest, more = bytes.Cut(rest, []byte("\n"))
		if err := s.unwrap(message, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// emit gives out a line without its prefix.
func (s *scanner) emit(line Line) error {
	start := s.Marker(line.Text)
	switch {
	case start >= 0:
		s.sawMarker = true
		if start > 0 && !s.MarkersOnly {
			s.prefixes.learn(line.Text[:start])
		}
	case s.MarkersOnly:
		return nil
	default:
		start = s.prefixes.match(line.Text)
	}
	if start > 0 {
		line.Source, line.Text = s.sources.ofPrefix(line.Source, line.Text[:start]), line.Text[start:]
	}
	return s.visit(line)
}
