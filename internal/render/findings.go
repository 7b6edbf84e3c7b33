package render

import (
	"fmt"
	"strings"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/unit"
)

// findings writes a numbered list: each cost with its line, why, and what to do.
func (p *Printer) findings(findings []finding.Finding) {
	for i, f := range findings {
		number := fmt.Sprintf("%d. ", i+1)
		indent := strings.Repeat(" ", len(number))
		p.Printf("\n%s%s", number, p.Styled(Bold, f.Cost))
		if f.File != "" {
			p.Printf("   %s", p.Styled(Place, p.Position(f.File, f.Line)))
		}
		if f.Function != "" {
			p.Printf("  %s", Clean(f.Function))
		}
		p.Printf("  %s\n", p.Styled(Faint, "["+string(f.Kind)+"]"))
		if f.Source != "" {
			p.Printf("%s  %s\n", indent, Clean(abridge(f.Source)))
		}
		p.Paragraph(indent, f.Reason)
		for _, note := range f.Notes {
			p.Paragraph(indent, note)
		}
		for _, site := range f.Sites {
			p.Printf("%s%s %s  %s", indent, p.Styled(Faint, site.Role), p.Styled(Place, p.Position(site.File, site.Line)), Clean(site.Function))
			if site.Share > 0 && site.Share < 0.995 {
				p.Printf(" (%s)", unit.Percent(site.Share))
			}
			p.Printf("\n")
		}
		p.Paragraph(indent, f.Advice)
		if f.Fix != "" {
			p.Printf("%s%s\n", indent, p.Styled(Good, "whet fix can try this ("+f.Fix+")."))
		}
	}
}

// abridge keeps a generated line from filling the screen.
func abridge(line string) string {
	const limit = 160
	if runes := []rune(line); len(runes) > limit {
		return string(runes[:limit]) + "…"
	}
	return line
}
