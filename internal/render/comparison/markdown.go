package comparison

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/render"
)

// Markdown writes the page for a pull request: the conclusion first, and the
// warnings too, since nobody there sees standard error.
func (page Page) Markdown(p *render.Printer) {
	last := len(page.notes) - 1
	markdownLines(p, page.notes[last])
	for _, s := range page.sheets {
		for _, h := range s.heading {
			p.Printf("%s: **%s**\n\n", escape(h.Key), escape(h.Value))
		}
		markdownRow(p, render.Cells(s.header...))
		p.Printf("%s|\n", strings.NewReplacer("l", "|:--", "r", "|--:").Replace(s.align))
		for _, row := range s.rows {
			markdownRow(p, row)
		}
		p.Printf("\n")
	}
	for _, lines := range page.notes[:last] {
		markdownLines(p, lines)
	}
	if origin := page.report.Origin; origin != nil {
		var lines []string
		for _, d := range differences(origin) {
			for _, line := range d.Lines[:min(originLines, len(d.Lines))] {
				lines = append(lines, fmt.Sprintf("  %s: %s → %s in %s", p.Position(line.File, line.Line),
					d.FormatFraction(line.Before), d.FormatFraction(line.After), line.Source))
			}
		}
		markdownLines(p, titled(originTitle(origin), lines))
	}
	var warnings []string
	for _, w := range page.report.Warnings {
		warnings = append(warnings, "  "+w.Message)
	}
	markdownLines(p, titled("Warnings:", warnings))
}

// markdownLines makes a list of the indented lines, and a paragraph of each other.
func markdownLines(p *render.Printer, lines []string) {
	for i, line := range lines {
		if !strings.HasPrefix(line, " ") {
			p.Printf("%s\n\n", escape(line))
		} else if p.Printf("- %s\n", escape(line)); i == len(lines)-1 {
			p.Printf("\n")
		}
	}
}

func markdownRow(p *render.Printer, cells []render.Cell) {
	for _, cell := range cells {
		text := escape(cell.Text)
		if slices.Contains([]render.Style{render.Good, render.Bad}, cell.Style) {
			text = "**" + text + "**"
		}
		p.Printf("| %s ", text)
	}
	p.Printf("|\n")
}

// escape keeps a name from being read as markup, a mention or a second line.
func escape(text string) string {
	var out strings.Builder
	for _, r := range strings.Join(strings.Fields(render.Clean(text)), " ") {
		if strings.ContainsRune("\\`*_[]<>|~&#$", r) {
			out.WriteByte('\\')
		}
		if out.WriteRune(r); r == '@' {
			out.WriteString("<!-- -->")
		}
	}
	return out.String()
}
