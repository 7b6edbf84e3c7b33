package stacks

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cutCount splits a line of folded stacks, "root;caller;leaf 12".
func cutCount(line string) (stack, count string, ok bool) {
	line = strings.TrimSpace(line)
	i := strings.LastIndexAny(line, " \t")
	if i < 0 {
		return "", "", false
	}
	stack, count = strings.TrimSpace(line[:i]), line[i+1:]
	return stack, count, strings.Trim(count, "-0123456789.,e+") == "" && strings.ContainsAny(count, "0123456789")
}

func isComment(line string) bool {
	line = strings.TrimSpace(line)
	return line == "" || line[0] == '#'
}

// looksFolded reports whether most lines are folded stacks. Many lines of a log
// end in a number, so one counts only if it has a semicolon or a single word.
func looksFolded(head []byte) bool {
	folded, other := 0, 0
	for line := range bytes.Lines(head) {
		stack, _, ok := cutCount(string(line))
		switch cut := len(head) == bufferSize && !bytes.HasSuffix(line, []byte("\n")); {
		case isComment(string(line)):
		case cut && bytes.Count(line, []byte(";")) > 100,
			ok && (strings.Contains(stack, ";") || !strings.ContainsAny(stack, " \t")):
			folded++
		default:
			other++
		}
	}
	return folded > 0 && folded >= other
}

func readFolded(r io.Reader) (*Profile, error) {
	b := NewBuilder(Header{Types: []ValueType{{"samples", "count"}}})
	logLine := regexp.MustCompile(`^\[?(\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d)`)
	ids := map[string]FrameID{}
	var stack []FrameID
	lines, twoCounts, sum := 0, 0, 0.0
	err := eachLine(r, func(number int, line string) error {
		if isComment(line) {
			return nil
		}
		names, text, ok := cutCount(line)
		if !ok || logLine.MatchString(line) {
			return fmt.Errorf("line %d is not a folded stack such as \"main;work 12\": remove it or begin it with #: %.60q", number, line)
		}
		count, err := strconv.ParseInt(text, 10, 64)
		if err != nil {
			return fmt.Errorf("line %d: the count %q is not a plain whole number", number, text)
		}
		if lines++; lines > MaxEntries {
			return errPastCount(MaxEntries, "stacks")
		}
		if sum += math.Abs(float64(count)); sum >= math.MaxInt64 {
			return fmt.Errorf("line %d: the counts add up to more than 64 bits can hold", number)
		}
		if _, _, ok := cutCount(names); ok {
			twoCounts++
		}
		stack = stack[:0]
		for name := range strings.SplitSeq(names, ";") {
			id, known := ids[name]
			if !known {
				name = strings.Clone(name)
				// The builder's own table would take several times the memory of ids.
				id, b.profile.frames = FrameID(len(ids)), append(b.profile.frames, Frame{Function: name})
				ids[name] = id
			}
			stack = append(stack, id)
		}
		if err := b.checkLimits(stack); err != nil {
			return err
		}
		slices.Reverse(stack)
		b.Add(stack, []int64{count})
		return nil
	})
	if err != nil {
		return nil, err
	}
	if lines > 1 && twoCounts == lines {
		return nil, fmt.Errorf("every stack has two counts, as difffolded.pl writes: give the two original files, one of them as --diff_base")
	}
	return b.Profile(), nil
}
