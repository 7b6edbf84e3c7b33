package stacks

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/whet/whet/internal/logtext"
)

// cutCount splits a line of folded stacks, "root;caller;leaf 12".
func cutCount(line []byte) (stack, count []byte, ok bool) {
	line = bytes.TrimSpace(line)
	start, hasDigit := len(line), false
	for ; start > 0 && line[start-1] != ' ' && line[start-1] != '\t'; start-- {
		switch c := line[start-1]; {
		case '0' <= c && c <= '9':
			hasDigit = true
		case c != '-' && c != '+' && c != '.' && c != ',' && c != 'e':
			return nil, nil, false
		}
	}
	return bytes.TrimSpace(line[:start]), line[start:], start > 0 && hasDigit
}

func isComment(line []byte) bool {
	line = bytes.TrimSpace(line)
	return len(line) == 0 || line[0] == '#'
}

// foldedStart returns where a stack of several frames begins in line, or -1.
// A frame's name can have spaces, so only what looks like a prefix is taken for one.
func foldedStart(line []byte) int {
	root, _, several := bytes.Cut(line, []byte(";"))
	if _, _, ok := cutCount(line); !ok || !several {
		return -1
	}
	// "f[go.shape.struct { A [2]int; B int }]" is a name.
	if i := bytes.Index(root, []byte("[go.shape.")); i >= 0 {
		root = root[:i]
	}
	return logtext.CollectorPrefix(root)
}

// looksFolded reports whether most lines are folded stacks. Many lines of a log
// end in a number, so one counts only if it has a semicolon or a single word.
func looksFolded(head []logtext.Line) bool {
	folded, other := 0, 0
	for _, line := range head {
		switch stack, _, ok := cutCount(line.Text); {
		case isComment(line.Text):
		case ok && (bytes.Contains(stack, []byte(";")) || !bytes.ContainsAny(stack, " \t")):
			folded++
		default:
			other++
		}
	}
	return folded > 0 && folded >= other
}

// A foldedReader keeps only names and stacks until it knows that they are within
// the limits, since building a profile takes most of the time.
type foldedReader struct {
	wrapped bool // the log names sources, so that a new one may have a new prefix
	logLine *regexp.Regexp

	ids       map[string]FrameID
	stack     []FrameID
	store     slab[FrameID]
	samples   [][]foldedSample // in blocks, which are never copied
	lines     int
	twoCounts int // lines that have them
	sum       float64
}

type foldedSample struct {
	stack []FrameID
	count int64
}

func newFoldedReader(head []logtext.Line) *foldedReader {
	return &foldedReader{
		wrapped: slices.ContainsFunc(head, func(line logtext.Line) bool { return line.Source != "" }),
		logLine: regexp.MustCompile(`^\[?(\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d)`),
		ids:     map[string]FrameID{},
	}
}

func (f *foldedReader) line(line logtext.Line) error {
	if isComment(line.Text) {
		return nil
	}
	names, text, ok := cutCount(line.Text)
	if !ok || (names[0] == '[' || isNumber(names[:1])) && f.logLine.Match(names) {
		return fmt.Errorf("line %d is not a folded stack such as \"main;work 12\": remove it or begin it with #: %.60q", line.Number, line.Text)
	}
	count, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return fmt.Errorf("line %d: the count %q is not a plain whole number", line.Number, text)
	}
	if f.sum += math.Abs(float64(count)); f.sum >= math.MaxInt64 {
		return fmt.Errorf("line %d: the counts add up to more than 64 bits can hold", line.Number)
	}
	if _, _, ok := cutCount(names); ok {
		f.twoCounts++
	}
	for f.stack = f.stack[:0]; len(names) > 0; {
		var name []byte
		// Some tools end every frame with a semicolon, the last included.
		if name, names = cutFrame(names); len(name) > 0 || len(names) > 0 {
			f.stack = append(f.stack, f.frame(name))
		}
	}
	if err := checkLimits(len(f.stack), len(f.ids), f.store.taken); err != nil {
		return err
	}
	slices.Reverse(f.stack)
	return f.add(foldedSample{f.store.clone(f.stack), count})
}

func (f *foldedReader) frame(name []byte) FrameID {
	id, known := f.ids[string(name)]
	if !known {
		id = FrameID(len(f.ids))
		f.ids[string(name)] = id
	}
	return id
}

func (f *foldedReader) add(s foldedSample) error {
	const blockSize = 4096
	if f.lines%blockSize == 0 {
		f.samples = append(f.samples, make([]foldedSample, 0, blockSize))
	}
	last := &f.samples[len(f.samples)-1]
	*last = append(*last, s)
	if f.lines++; f.lines > MaxFoldedLines {
		return errPastCount(MaxFoldedLines, "stacks")
	}
	return nil
}

// cutFrame splits off the first frame. A semicolon between brackets is part of a
// name, as in "Sum[go.shape.struct { A int; B int }]" and Rust's "<[u8; 4]>".
// There a space follows it, unlike in Java's "sort([I;merge" with its lone bracket.
func cutFrame(names []byte) (name, rest []byte) {
	for from, depth := 0, 0; ; {
		n := bytes.IndexByte(names[from:], ';')
		if n < 0 {
			return names, nil
		}
		end := from + n
		if end+1 == len(names) || names[end+1] != ' ' {
			return names[:end], names[end+1:]
		}
		for _, c := range names[from:end] {
			switch c {
			case '[', '{', '(':
				depth++
			case ']', '}', ')':
				depth--
			}
		}
		if depth <= 0 {
			return names[:end], bytes.TrimLeft(names[end+1:], " ")
		}
		from = end + 1
	}
}

func (f *foldedReader) profile() (*Profile, error) {
	if f.lines > 1 && f.twoCounts == f.lines {
		return nil, errors.New("every stack has two counts, as difffolded.pl writes: give the two original files, one of them as --diff_base")
	}
	p := NewBuilder(Header{Types: []ValueType{{"samples", "count"}}}).Profile()
	p.frames = make([]Frame, len(f.ids))
	for name, id := range f.ids {
		p.frames[id].Function = name
	}
	p.records, p.values = make([]record, 0, f.lines), make([]int64, 0, f.lines)
	for _, block := range f.samples {
		for _, s := range block {
			p.records, p.values = append(p.records, record{stack: s.stack}), append(p.values, s.count)
		}
	}
	return p, nil
}
