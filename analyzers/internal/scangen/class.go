package scangen

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A class is a set of characters, as pairs of first and last. The pairs are in
// order and apart, unless a function says otherwise.
type class []rune

// maxRanges is the largest class that is spelled out. Classes such as \pL have hundreds.
const maxRanges = 16

func (c class) node() *syntax.Regexp { return &syntax.Regexp{Op: syntax.OpCharClass, Rune: c} }

// with adds a range that lies above all of c.
func (c class) with(first, last rune) class {
	if n := len(c); n > 0 && c[n-1] == first-1 {
		return append(c[:n-1:n-1], last)
	}
	return append(c, first, last)
}

func (c class) complement() (others class) {
	next := rune(0)
	for span := range slices.Chunk(c, 2) {
		if span[0] > next {
			others = append(others, next, span[0]-1)
		}
		next = span[1] + 1
	}
	if next <= unicode.MaxRune {
		others = append(others, next, unicode.MaxRune)
	}
	return others
}

// overlaps reports whether two classes, in any order, share a character.
func (c class) overlaps(other class) bool {
	for a := range slices.Chunk(c, 2) {
		for b := range slices.Chunk(other, 2) {
			if a[0] <= b[1] && b[0] <= a[1] {
				return true
			}
		}
	}
	return false
}

func (c class) isASCII() bool { return len(c) == 0 || c[len(c)-1] < utf8.RuneSelf }

func (c class) isEverything() bool { return len(c.complement()) == 0 }

// isBytewise reports whether a character's first byte shows if it is in c. All
// bytes of a longer character, and invalid ones, are then on the same side.
func (c class) isBytewise() bool { return c.isASCII() || c.complement().isASCII() }

// widened returns the smallest bytewise class that holds c.
func (c class) widened() (wide class) {
	if c.isASCII() {
		return c
	}
	for span := range slices.Chunk(c, 2) {
		if span[0] < utf8.RuneSelf {
			wide = wide.with(span[0], min(span[1], utf8.RuneSelf-1))
		}
	}
	return wide.with(utf8.RuneSelf, unicode.MaxRune)
}

// A condition is a Go expression and its negation. The first may be joined to
// others by &&, and the second by ||.
type condition struct{ holds, fails string }

// terms returns a test of the variable v for each range of c.
func (c class) terms(v string) (terms []condition) {
	equal := func(r rune) {
		terms = append(terms, condition{v + " == " + quoteRune(r), v + " != " + quoteRune(r)})
	}
	for span := range slices.Chunk(c, 2) {
		first, last := quoteRune(span[0]), quoteRune(span[1])
		switch {
		case span[0] == span[1]:
			equal(span[0])
		case span[0]+1 == span[1]:
			equal(span[0])
			equal(span[1])
		case span[0] == 0:
			terms = append(terms, condition{v + " <= " + last, v + " > " + last})
		default:
			terms = append(terms, condition{fmt.Sprintf("%s <= %s && %[2]s <= %s", first, v, last), fmt.Sprintf("%s < %s || %[1]s > %[3]s", v, first, last)})
		}
	}
	return terms
}

// test spells the test of whether v is in c, which is neither empty nor everything.
func (c class) test(v string) (in, out string) {
	if c[len(c)-1] == unicode.MaxRune {
		out, in = c.complement().test(v)
		return in, out
	}
	var holds, fails []string
	terms := c.terms(v)
	for _, term := range terms {
		if len(terms) > 1 {
			term.fails = operand(term.fails)
		}
		holds, fails = append(holds, term.holds), append(fails, term.fails)
	}
	return strings.Join(holds, " || "), strings.Join(fails, " && ")
}

// operand prepares a test to be joined to others by &&.
func operand(test string) string {
	// What is not yet Go, such as ${strings.HasPrefix}, does not parse, but is a call.
	parsed, _ := parser.ParseExpr(strings.ReplaceAll(test, "$$", "$"))
	if or, ok := parsed.(*ast.BinaryExpr); ok && or.Op == token.LOR {
		return "(" + test + ")"
	}
	return test
}

// name returns the usual name of a class, or "".
func (c class) name() string {
	names := map[string]string{
		"09": "Digit", "19": "NonzeroDigit", "az": "Lower", "AZ": "Upper", "AZaz": "Letter",
		"09AZaz": "Alnum", "09az": "LowerAlnum", "09AZ": "UpperAlnum", "09AZ__az": "WordChar", "AZ__az": "WordStart",
		"09AFaf": "HexDigit", "09af": "LowerHexDigit", "09AF": "UpperHexDigit", "\t\n\f\r  ": "Space", "\t\t  ": "Blank",
		"\n\n": "Newline", "//": "Slash", `""`: "Quote", ",,": "Comma", "::": "Colon", "..": "Dot", "--": "Hyphen", "__": "Underscore",
	}
	if name := names[string(c.complement())]; name != "" {
		return "Non" + name
	}
	return names[string(c)]
}

func quoteRune(r rune) string {
	if !utf8.ValidRune(r) {
		return fmt.Sprintf("%#x", r)
	}
	return escape(strconv.QuoteRuneToASCII(r))
}

func quote(text string) string { return escape(strconv.Quote(text)) }

// escape protects the dollar signs of text in the source that goes to a [Declarer].
func escape(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// describe spells a pattern for a comment.
func describe(pattern string) string {
	if !strconv.CanBackquote(pattern) {
		return quote(pattern)
	}
	return escape("`" + pattern + "`")
}
