package logtext

import (
	"bytes"
	"slices"
)

// prefixes are those that have stood before a marker, the latest last. A line
// has one if it begins with the same text, but for the parts that change from
// line to line, such as the time.
type prefixes [][]byte

const (
	maxPrefixes = 16  // each is tried on every line; one that is dropped is learnt again
	longest     = 512 // bytes: anything more before a marker is other output
)

func (p *prefixes) learn(prefix []byte) {
	// Output with no newline, as in "ready", runs into the marker.
	if len(prefix) > longest || isAlphanumeric(prefix[len(prefix)-1]) {
		return
	}
	for _, known := range *p {
		if n, whole := matchPrefix(known, prefix); whole && n == len(prefix) {
			return
		}
	}
	if len(*p) == maxPrefixes {
		*p = slices.Delete(*p, 0, 1)
	}
	*p = append(*p, bytes.Clone(prefix))
}

// match returns the length of a line's prefix, or 0.
func (p prefixes) match(line []byte) (length int) {
	for _, known := range p {
		n, _ := matchPrefix(known, line)
		length = max(length, n)
	}
	return length
}

// matchPrefix returns how much of line is like prefix, and whether that is all
// of prefix. Some of its first words will do: a collector's prefix is on every
// line of a message, but that of Go's log package is on the first alone.
func matchPrefix(prefix, line []byte) (length int, whole bool) {
	at := 0
	for len(prefix) > 0 {
		want := tokenLen(prefix)
		if at == len(line) {
			// An empty line has often lost the blank that ends its prefix.
			if isBlank(prefix[0]) {
				return at, want == len(prefix)
			}
			return length, false
		}
		// A number that is aligned on the right uses up its padding, as in "[ 9]" and "[10]".
		if isBlank(prefix[0]) && want < len(prefix) && isDigit(prefix[want]) && isDigit(line[at]) {
			prefix = prefix[want:]
			continue
		}
		got := tokenLen(line[at:])
		if !alike(prefix[:want], line[at:at+got]) {
			return length, false
		}
		if isBlank(prefix[0]) {
			length = at + min(got, want) // further blanks are the line's own indentation
		}
		at, prefix = at+got, prefix[want:]
		if len(prefix) == 0 && !isBlank(line[at-1]) {
			length = at
		}
	}
	return length, true
}

// tokenLen measures the token that text begins with: a run of blanks, a run of
// letters and digits with any decimal point, or else one byte.
func tokenLen(text []byte) int {
	n := 1
	switch {
	case isBlank(text[0]):
		for n < len(text) && isBlank(text[n]) {
			n++
		}
	case isAlphanumeric(text[0]):
		for n < len(text) && (isAlphanumeric(text[n]) || isDecimalPoint(text, n)) {
			n++
		}
	}
	return n
}

func isDecimalPoint(text []byte, i int) bool {
	return text[i] == '.' && isDigit(text[i-1]) && i+1 < len(text) && isDigit(text[i+1])
}

// alike reports whether two tokens could be the same part of two lines' prefixes.
func alike(a, b []byte) bool {
	switch {
	case isDigit(a[0]) && isDigit(b[0]), isBlank(a[0]) && isBlank(b[0]), bytes.Equal(a, b):
		return true
	case len(a) == len(b) && isID(a) && isID(b):
		return true
	}
	class := classOf(a)
	return class != ordinary && class == classOf(b)
}

// isID recognises a token that a machine made up, such as a hash or the end of a pod's name.
func isID(token []byte) bool {
	const shortest = 4
	return len(token) >= shortest && (slices.ContainsFunc(token, isDigit) || !slices.ContainsFunc(token, isNotHex))
}

// A class is a set of words that take turns in one place of a prefix.
type class int

const (
	ordinary class = iota
	calendar
	stream
	level
)

func classOf(word []byte) class {
	switch string(word) {
	case "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
		"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun", "AM", "PM", "UTC":
		return calendar
	case "stdout", "stderr", "STDOUT", "STDERR", "out", "err", "OUT", "ERR", "F", "P":
		return stream
	case "DEBUG", "INFO", "NOTICE", "WARN", "WARNING", "ERROR", "FATAL", "DEFAULT",
		"debug", "info", "notice", "warn", "warning", "error", "fatal":
		return level
	}
	return ordinary
}

// CollectorPrefix returns the length of the prefix that line has by the look of
// it, or 0: its first words, up to the last that is a time or closes a name, as
// in "web-1 | ". It is for a format whose own lines can begin with any words.
func CollectorPrefix(line []byte) (length int) {
	line = line[:min(len(line), longest)]
	for at := 0; ; {
		at = len(line) - len(bytes.TrimLeft(line[at:], " \t"))
		n := bytes.IndexAny(line[at:], " \t")
		if n < 0 {
			return length
		}
		word := line[at : at+n]
		at += n + 1
		// docker build writes "#12 3.400 ", with the step and its seconds.
		isStepTime := line[0] == '#' && len(line) > 1 && isDigit(line[1]) && isDigit(word[0])
		if isTime(word) || closesName(word) || isStepTime {
			length = at
		}
	}
}

// isTime recognises a word with a time of day in it.
func isTime(word []byte) bool {
	i := bytes.IndexByte(word, ':')
	if i < 1 || len(word) < i+len(":04:05") {
		return false
	}
	return isDigit(word[i-1]) && isDigit(word[i+1]) && word[i+3] == ':'
}

// closesName recognises the ends of "web-1 |", "[pod/api/app]" and "api[812]:".
func closesName(word []byte) bool {
	word = bytes.TrimSuffix(word, []byte(":"))
	return bytes.HasSuffix(word, []byte("|")) || bytes.HasSuffix(word, []byte("]"))
}

func isBlank(c byte) bool        { return c == ' ' || c == '\t' }
func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isLetter(c byte) bool       { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isAlphanumeric(c byte) bool { return isDigit(c) || isLetter(c) }
func isNotHex(c byte) bool       { return !isDigit(c) && (c|0x20 < 'a' || c|0x20 > 'f') }
