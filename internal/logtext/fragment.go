package logtext

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
)

// A fragment is a piece of a stream's output, which need not be a whole line.
// go test -json, Docker, the CRI and GitLab all cut lines, and mark where.
type fragment struct {
	stream       []byte // such as "stderr"
	text         []byte
	starts, ends bool // a line, whatever text holds
}

// cutFragment reads the two forms that follow a time: the CRI's "stdout F text",
// with P for a part that goes on, and GitLab's "01O text", with "01O+" for a
// part that continues the last.
func cutFragment(line []byte) (fragment, bool) {
	if !beginsWithDate(line) {
		return fragment{}, false
	}
	_, rest, _ := bytes.Cut(line, []byte(" "))
	if len(rest) >= len("stdout F") && (string(rest[:7]) == "stdout " || string(rest[:7]) == "stderr ") {
		tag, text, _ := bytes.Cut(rest[7:], []byte(" "))
		return fragment{stream: rest[:6], text: text, ends: string(tag) == "F"}, string(tag) == "F" || string(tag) == "P"
	}
	if len(rest) < len("01O") || !isDigit(rest[0]) || isNotHex(rest[1]) || rest[2] != 'O' && rest[2] != 'E' {
		return fragment{}, false
	}
	if text, continues := bytes.CutPrefix(rest[3:], []byte("+")); continues {
		return fragment{stream: rest[:3], text: text}, true
	}
	text, spaced := bytes.CutPrefix(rest[3:], []byte(" "))
	return fragment{stream: rest[:3], text: text, starts: true}, spaced || len(text) == 0
}

func beginsWithDate(line []byte) bool {
	return len(line) >= len("2006-01-02T15:04:05Z") && line[4] == '-' && line[10] == 'T'
}

// fragments holds the unfinished line of each stream.
type fragments struct {
	open map[streamID]*openLine
	size int
}

type streamID struct{ source, stream string }

type openLine struct {
	Line
	depth int
}

// openLineSize is about what one costs apart from its text.
const openLineSize = 256

// addFragment takes a fragment that was found in a line, and unwraps any lines that it completes.
func (s *scanner) addFragment(in Line, f fragment, depth int) error {
	id := streamID{in.Source, string(f.stream)}
	if f.starts {
		if err := s.closeLine(id); err != nil {
			return err
		}
	}
	whole, rest := f.text, []byte(nil)
	if !f.ends {
		end := bytes.LastIndexByte(f.text, '\n') + 1
		whole, rest = f.text[:end], f.text[end:]
	}
	if f.ends || len(whole) > 0 {
		var err error
		if s.fragments.open[id] == nil {
			in.Text = whole
			err = s.unwrapMessage(in, depth)
		} else if err = s.fragments.extend(id, in, whole, depth); err == nil {
			err = s.closeLine(id)
		}
		if err != nil {
			return err
		}
	}
	if len(rest) > 0 || f.starts {
		return s.fragments.extend(id, in, rest, depth)
	}
	return nil
}

func (f *fragments) extend(id streamID, in Line, text []byte, depth int) error {
	line := f.open[id]
	if line == nil {
		if f.open == nil {
			f.open = map[streamID]*openLine{}
		}
		line = &openLine{Line{Source: in.Source, Number: in.Number}, depth}
		f.open[id], f.size = line, f.size+openLineSize
	}
	if f.size += len(text); f.size > MaxLine {
		return fmt.Errorf("line %d: %w", in.Number, ErrLongLine)
	}
	line.Text = append(line.Text, text...)
	return nil
}

func (s *scanner) closeLine(id streamID) error {
	line := s.fragments.open[id]
	if line == nil {
		return nil
	}
	delete(s.fragments.open, id)
	s.fragments.size -= openLineSize + len(line.Text)
	return s.unwrapMessage(line.Line, line.depth)
}

// flushFragments ends the lines that the log left unfinished. Each may hold a fragment in turn.
func (s *scanner) flushFragments() error {
	for open := s.fragments.open; len(open) > 0; {
		inOrder := slices.SortedFunc(maps.Keys(open), func(a, b streamID) int { return cmp.Compare(open[a].Number, open[b].Number) })
		for _, id := range inOrder {
			if err := s.closeLine(id); err != nil {
				return err
			}
		}
	}
	return nil
}
