package logtext

import (
	"bytes"
	"strings"
)

const (
	escape = 0x1b
	bell   = 0x07

	byteOrderMark = "\ufeff" // left inside a file that was joined from several
	noBreakSpace  = "\u00a0" // in text that was copied from a web page
)

// withoutTerminalCodes returns text as a terminal or a browser would show it.
func withoutTerminalCodes(text []byte) []byte {
	if bytes.IndexByte(text, escape) >= 0 {
		text = withoutEscapes(text)
	}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark))
	if bytes.IndexByte(text, noBreakSpace[0]) >= 0 {
		text = bytes.ReplaceAll(text, []byte(noBreakSpace), []byte(" "))
	}
	return text
}

func withoutEscapes(text []byte) []byte {
	shown := make([]byte, 0, len(text))
	for {
		before, after, found := bytes.Cut(text, []byte{escape})
		if shown = append(shown, before...); !found || len(after) == 0 {
			return shown
		}
		text = after[sequenceLen(after):]
	}
}

// sequenceLen measures what follows an escape character, by the forms of ECMA-48.
func sequenceLen(text []byte) int {
	through := func(from int, isLast func(c byte) bool) int {
		for i := from; i < len(text); i++ {
			if text[i] == escape {
				return i
			}
			if isLast(text[i]) {
				return i + 1
			}
		}
		return len(text)
	}
	switch {
	case bytes.HasPrefix(text, []byte("[8m")): // concealed text, in which Jenkins keeps its notes
		return through(0, func(byte) bool { return false })
	case text[0] == '[': // colour, or a movement of the cursor
		return through(1, func(c byte) bool { return c >= '@' })
	case strings.IndexByte("]_P^X", text[0]) >= 0: // a string, such as a title or Buildkite's time
		return through(1, func(c byte) bool { return c == bell })
	}
	return through(0, func(c byte) bool { return c >= '0' })
}

// unescapeSyslog restores the control characters that rsyslog writes in octal.
// It reports whether there were any.
func unescapeSyslog(text []byte) ([]byte, bool) {
	if bytes.IndexByte(text, '#') <= 0 || !bytes.Contains(text, []byte("#0")) {
		return text, false
	}
	// Elsewhere, as in "BenchmarkIssue/#011", it means what it says.
	first, _, _ := bytes.Cut(text, []byte(" "))
	if !isTime(first) && classOf(first) != calendar && text[0] != '<' {
		return text, false
	}
	restored := text
	for _, code := range [...][2]string{{"#011", "\t"}, {"#012", "\n"}, {"#015", "\r"}, {"#033", "\x1b"}} {
		restored = bytes.ReplaceAll(restored, []byte(code[0]), []byte(code[1]))
	}
	return restored, len(restored) != len(text)
}
