package chars

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Set is a set of bytes.
type Set [256]bool

// Len returns the number of bytes in s.
func (s Set) Len() (n int) {
	for _, in := range s {
		if in {
			n++
		}
	}
	return n
}

// Complement returns the bytes that are not in s.
func (s Set) Complement() Set {
	for c := range s {
		s[c] = !s[c]
	}
	return s
}

// Table spells s as an array of booleans.
func (s Set) Table() string {
	const perLine = 8
	var b strings.Builder
	b.WriteString("[256]bool{")
	n := 0
	for c, in := range s {
		if !in {
			continue
		}
		if n%perLine == 0 {
			b.WriteString("\n")
		}
		fmt.Fprintf(&b, "%s: true, ", quote(c))
		n++
	}
	return b.String() + "\n}"
}

// Tests spells a test of the byte v for each range of s.
func (s Set) Tests(v string) (tests []string) {
	for first := 0; first < len(s); first++ {
		if !s[first] {
			continue
		}
		last := first
		for last+1 < len(s) && s[last+1] {
			last++
		}
		switch {
		case last-first < 2:
			tests, last = append(tests, v+" == "+quote(first)), first
		case first == 0:
			tests = append(tests, v+" <= "+quote(last))
		case last == len(s)-1:
			tests = append(tests, v+" >= "+quote(first))
		default:
			tests = append(tests, fmt.Sprintf("%s <= %s && %[2]s <= %s", quote(first), v, quote(last)))
		}
		first = last
	}
	return tests
}

func quote(c int) string {
	if c >= utf8.RuneSelf {
		return fmt.Sprintf("%#x", c)
	}
	return strconv.QuoteRune(rune(c))
}
