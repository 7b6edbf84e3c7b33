package inputs

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// unusualText is what code that was written for ASCII gets wrong.
var unusualText = []string{
	"é", "É", "ß", "ÿ", "µ", "世", "😀", "e\u0301", "٣", // a digit, but not in ASCII
	"İ", "ı", "ſ", "\u212a", "Ⱥ", "ǅ", "Σ", "ς", // case mappings that cross into ASCII, or change length
	"\u0085", "\u00a0", "\u2028", "\u3000", "\ufeff", // space, or nearly
	"\ufffd", "\xff", "\x80", "\xc3", "\xe4\xb8", "\xed\xa0\x80", "\U0010ffff", "\uffff", // invalid UTF-8, and its edges
	"\x00", "\x7f", "\x1b", "\t", "\n", "\r", "\r\n", "\v", "\f",
}

// unusualNumbers is what a hand-written number parser gets wrong.
var unusualNumbers = []string{
	"0", "00", "007", "-0", "+1", "-1", "-", "1_000", "0x1F", "1e3", "1.", ".5", "1.50", "NaN", "Inf",
	"127", "128", "255", "256", "65535", "65536", "2147483647", "2147483648", "4294967295", "4294967296",
	"9223372036854775807", "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
	"18446744073709551615", "18446744073709551616", "18446744073709551617", "99999999999999999999999",
}

var alphabets = []string{
	"ab", "aAbB", "a ", "abc ", "0123456789", "0123456789abcdefABCDEF", "abcdefghijklmnopqrstuvwxyz",
	"azAZ09@[`{/:", // the ends of each ASCII range, and their neighbours
	" !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
}

var digits = regexp.MustCompile(`[0-9]+`)

func (b *builder) text() string {
	var s string
	switch roll := b.IntN(100); {
	case roll < 20 && len(b.texts) > 0:
		s = b.related(pick(b, b.texts))
	case roll < 50 && len(b.words.samples) > 0:
		s = pick(b, b.words.samples)
		if b.IntN(100) >= b.tame {
			s = b.mutateText(s)
		}
	case roll < 75 && b.IntN(100) >= b.tame:
		for range 1 + b.IntN(b.size) {
			s += b.token()
		}
	default:
		s = b.letters(b.length(b.room))
	}
	s = s[:min(len(s), max(b.room, b.size), b.longest)]
	b.room -= len(s)
	b.texts, b.numbers = append(b.texts, s), append(b.numbers, uint64(len(s)))
	return s
}

// related returns a string that a search, a comparison or a cache could confuse with s.
func (b *builder) related(s string) string {
	switch b.IntN(8) {
	case 0:
		start, end := b.span(s)
		return s[start:end]
	case 1:
		return strings.Map(b.swapCase, s)
	case 2:
		return b.mutateText(s)
	case 3: // the same end, as a pattern shares with what it matches
		return b.token() + s[min(len(s), b.IntN(3)):]
	case 4: // the same start
		return s[:max(0, len(s)-b.IntN(3))] + b.token()
	}
	return s
}

func (b *builder) swapCase(r rune) rune {
	if b.chance(0.5) {
		return unicode.SimpleFold(r)
	}
	return r
}

func (b *builder) letters(n int) string {
	alphabet := pick(b, alphabets)
	out := make([]byte, n)
	anyByte := b.chance(0.1)
	for i := range out {
		if out[i] = alphabet[b.IntN(len(alphabet))]; anyByte {
			out[i] = byte(b.Uint32())
		}
	}
	return string(out)
}

// token returns a short piece of text.
func (b *builder) token() string {
	switch roll := b.IntN(100); {
	case roll < 40 && len(b.words.tokens) > 0:
		return pick(b, b.words.tokens)
	case roll < 48 && len(b.words.samples) > 0:
		sample := pick(b, b.words.samples)
		start, end := b.span(sample)
		return sample[start:end]
	case roll < 68:
		return pick(b, unusualText)
	case roll < 73:
		return pick(b, unusualNumbers)
	case roll < 85:
		return string([]byte{byte(b.IntN(128 + 128*b.IntN(2)))})
	}
	return b.letters(1 + b.IntN(3))
}

// position favours the ends of a string, where off-by-one mistakes show.
func (b *builder) position(s string) int {
	switch b.IntN(6) {
	case 0:
		return 0
	case 1:
		return len(s)
	}
	return b.IntN(len(s) + 1)
}

func (b *builder) span(s string) (start, end int) {
	start = b.position(s)
	return start, start + b.IntN(min(len(s)-start, 1<<b.IntN(7))+1)
}

func (b *builder) mutateText(s string) string {
	for {
		if s = b.editText(s); b.chance(0.6) {
			return s[:min(len(s), b.longest)]
		}
	}
}

func (b *builder) editText(s string) string {
	start, end := b.span(s)
	switch roll := b.IntN(100); {
	case roll < 8:
		return b.editLetter(s)
	case roll < 28:
		return s[:start] + b.token() + s[start:]
	case roll < 44:
		return s[:start] + b.token() + s[min(start+1, len(s)):]
	case roll < 52:
		return s[:start] + b.token() + s[end:]
	case roll < 62:
		return s[:start] + s[end:]
	case roll < 67:
		return s[:start]
	case roll < 73:
		return s[:end] + s[start:]
	case roll < 78:
		return s[:start] + strings.Map(b.swapCase, s[start:end]) + s[end:]
	case roll < 86:
		return b.editNumber(s)
	case roll < 91 && len(b.words.samples) > 0:
		other := pick(b, b.words.samples)
		return s[:start] + other[b.position(other):]
	case roll < 94 && start < len(s):
		return s[:start] + string([]byte{s[start] + byte(b.nudge())}) + s[start+1:]
	}
	return b.stretch(s, start, end)
}

// editLetter replaces a character by another from a constant that has it. A
// constant such as "KMGT" is often a set of characters, and not a word.
func (b *builder) editLetter(s string) string {
	for range min(len(b.words.tokens), 8) {
		set := pick(b, b.words.tokens)
		if i := strings.IndexAny(s, set); i >= 0 && len(set) > 1 {
			return s[:i] + string([]byte{set[b.IntN(len(set))]}) + s[i+1:]
		}
	}
	return s + b.token()
}

// editNumber replaces some digits with a number at a boundary.
func (b *builder) editNumber(s string) string {
	number := pick(b, unusualNumbers)
	if b.chance(0.3) {
		number = strconv.FormatUint(b.Uint64()>>b.IntN(64), 10)
	}
	runs := digits.FindAllStringIndex(s, 20)
	if len(runs) == 0 {
		return s + number
	}
	run := pick(b, runs)
	return s[:run[0]] + number + s[run[1]:]
}

// stretch repeats part of a string until a threshold falls at its end, inside
// what follows the part, or after that many repeats.
func (b *builder) stretch(s string, start, end int) string {
	unit, n := s[start:end], b.threshold()
	if unit == "" || b.chance(0.3) {
		unit = "a"
	}
	switch b.IntN(3) {
	case 0:
		n -= len(s)
	case 1:
		n -= start + b.IntN(3)
	default:
		n *= len(unit)
	}
	n = max(0, min(n, b.longest))
	return s[:start] + strings.Repeat(unit, n/len(unit)+1)[:n] + s[start:]
}
