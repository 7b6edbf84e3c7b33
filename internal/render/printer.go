// Package render turns results into text and JSON. It does no arithmetic:
// every figure that it shows was worked out on a lower floor.
package render

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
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
	if text = strings.Join(strings.Fields(Clean(text)), " "); text != "" {
		p.Printf("%s%s\n", indent, p.wrap(len(indent), text))
	}
}

// Labelled writes text after a label, and on a terminal wraps it clear of the
// label. Any lines after its first are some program's output, and stay as they are.
func (p *Printer) Labelled(style Style, label, text string) {
	first, rest, more := strings.Cut(Clean(text), "\n")
	p.Printf("%s %s\n", p.Styled(style, label), p.wrap(utf8.RuneCountInString(label)+1, first))
	if more {
		p.Printf("%s\n", rest)
	}
}

// wrap breaks a line, which starts after a margin, to fit the terminal.
func (p *Printer) wrap(margin int, line string) string {
	if !p.Terminal() {
		return line
	}
	const readableWidth = 100
	var out strings.Builder
	column := margin
	for i, word := range words(line) {
		width := utf8.RuneCountInString(word)
		if i > 0 && column+1+width > min(p.width, readableWidth) {
			out.WriteString("\n" + strings.Repeat(" ", margin))
			column = margin
		} else if i > 0 {
			out.WriteByte(' ')
			column++
		}
		out.WriteString(word)
		column += width
	}
	return out.String()
}

// words splits a line where it may be broken: at spaces, but not inside "3.5 MiB".
func words(line string) (all []string) {
	for word := range strings.SplitSeq(line, " ") {
		if last := len(all) - 1; last >= 0 && unit.IsSymbol(strings.TrimRight(word, ".,;:)")) {
			all[last] += " " + word
		} else {
			all = append(all, word)
		}
	}
	return all
}

// Warnings writes each warning.
func (p *Printer) Warnings(warnings []finding.Warning) {
	for _, w := range warnings {
		p.Labelled(Caution, "warning:", w.Message)
	}
}

// Stored ends a result with the id of the run in dir, which is "" if there is none.
func (p *Printer) Stored(dir string) {
	if dir != "" {
		p.Printf("\n%s\n", Clean(storedAs(dir)))
	}
}

func storedAs(dir string) string { return "Stored as " + filepath.Base(dir) + "." }

// heading starts a section of a result.
func (p *Printer) heading(title, text string) {
	p.Printf("\n")
	p.Labelled(Bold, title+":", text)
}

// more ends a list of which some was left out.
func (p *Printer) more(left int) {
	if left > 0 {
		p.Printf("%s\n", p.Styled(Faint, fmt.Sprintf("%d more left out; --json shows all", left)))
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
