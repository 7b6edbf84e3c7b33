// Package render turns results into text and JSON. It does no arithmetic:
// every figure that it shows was worked out on a lower floor.
package render

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/source"
)

// A Printer writes text for people to one stream. It remembers the first write
// error, so that callers check once, with [Printer.Err].
type Printer struct {
	w      io.Writer
	err    error
	dir    string // file names are shown relative to this
	colour bool
	width  int // of the terminal; 0 in a pipe
}

// NewPrinter returns a printer that uses colour only if w is a terminal and
// NO_COLOR is not set.
func NewPrinter(w io.Writer) *Printer {
	p := &Printer{w: w}
	p.dir, _ = os.Getwd()
	if f, ok := w.(*os.File); ok && term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb" {
		p.colour = os.Getenv("NO_COLOR") == ""
		if p.width, _, _ = term.GetSize(int(f.Fd())); p.width <= 0 {
			p.width = 80
		}
	}
	return p
}

// Terminal reports whether the stream is a terminal that can redraw a line.
func (p *Printer) Terminal() bool { return p.width > 0 }

// Err returns the first write error.
func (p *Printer) Err() error { return p.err }

func (p *Printer) Write(data []byte) (n int, err error) {
	if p.err == nil {
		n, p.err = p.w.Write(data)
	}
	return n, p.err
}

// Printf writes formatted text. Pass text from users' files through [Clean].
func (p *Printer) Printf(format string, args ...any) { _, _ = fmt.Fprintf(p, format, args...) }

// A Style is a terminal's code for a way to set text apart. Colour never
// carries meaning that the words do not.
type Style string

// The styles.
const (
	Bold    Style = "1"
	Faint   Style = "2"
	Bad     Style = "31"
	Good    Style = "32"
	Caution Style = "33"
	Place   Style = "36"
)

// Styled returns text, cleaned, in the style if the stream takes colour.
func (p *Printer) Styled(style Style, text string) string {
	if text = Clean(text); !p.colour || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Position returns file:line in the form that editors and terminals follow.
func (p *Printer) Position(file string, line int) string {
	return Clean(fmt.Sprintf("%s:%d", source.Relative(p.dir, file), line))
}

// Paragraph writes indented text. On a terminal it is wrapped between words; in
// a pipe it stays on one line, where grep finds it whole.
func (p *Printer) Paragraph(indent, text string) {
	const readableWidth = 100
	limit := min(p.width, readableWidth) - len(indent)
	line := ""
	for word := range strings.FieldsSeq(Clean(text)) {
		if p.Terminal() && line != "" && utf8.RuneCountInString(line+word) >= limit {
			p.Printf("%s%s\n", indent, line[1:])
			line = ""
		}
		line += " " + word
	}
	if line != "" {
		p.Printf("%s%s\n", indent, line[1:])
	}
}

// Warnings writes one line for each warning.
func (p *Printer) Warnings(warnings []finding.Warning) {
	for _, w := range warnings {
		p.Printf("%s %s\n", p.Styled(Caution, "warning:"), Clean(w.Message))
	}
}

// Clean replaces control characters other than tab and newline, so that text
// from a profile or a source file cannot command the terminal.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' && r != '\n' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
