package render

import (
	"fmt"

	"github.com/whet/whet/internal/flow/vet"
	"github.com/whet/whet/internal/unit"
)

// Vet writes each finding as compilers do, with its advice beneath.
func (p *Printer) Vet(report *vet.Report) {
	for _, f := range report.Findings {
		place := fmt.Sprintf("%s:%d:", p.Position(f.File, f.Line), f.Column)
		p.Printf("%s ", p.Styled(Place, place))
		if f.Cost != "" {
			p.Printf("%s ", p.Styled(Bold, f.Cost+":"))
		}
		p.Printf("%s %s\n", Clean(f.Summary), p.Styled(Faint, "["+f.Rule+"]"))
		p.Paragraph("    ", f.Advice)
	}
}

// VetSummary counts the findings and names the next step.
func (p *Printer) VetSummary(report *vet.Report) {
	if len(report.Findings) == 0 && report.Cold == 0 {
		return
	}
	p.Printf("%s", unit.Plural(len(report.Findings), "finding"))
	if report.Cold > 0 {
		p.Printf(", and %d hidden as cold", report.Cold)
	}
	if report.Fixable > 0 {
		p.Printf("; whet fix has a rewrite for %d, and keeps those that measure faster", report.Fixable)
	}
	p.Printf("\n")
	const many = 20
	if len(report.Findings) > many && report.Findings[0].Cost == "" {
		p.Paragraph("", `Most are likely to be in cold code. After "whet run", "whet vet --profile last" keeps those that cost.`)
	}
}

// Rules writes a table of the rules.
func (p *Printer) Rules(rules []vet.Rule) {
	var rows [][]Cell
	for _, rule := range rules {
		rows = append(rows, Cells(rule.Name, rule.Title))
	}
	p.Table("ll", nil, rows)
}
