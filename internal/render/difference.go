package render

import (
	"fmt"
	"strings"

	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/source"
)

// Comparison writes the differences between two recordings, with up to limit lines of each.
func (p *Printer) Comparison(c *inspect.Comparison, limit int) {
	p.Printf("%s\n", p.Styled(Bold, c.Base+" → "+c.Title))
	for _, d := range c.Differences {
		if d.Profile == execution.Block || d.Profile == execution.Mutex {
			d.Type = d.Profile + " " + d.Type
		}
		d.Type = strings.TrimSpace(d.Benchmark + " " + d.Type)
		p.Difference(d.Difference, limit)
	}
	if c.Retention != nil {
		if p.growth(c.Retention); len(c.Differences) == 0 {
			return
		}
	}
	p.Printf("\n")
	p.Paragraph("", `One recording of each cannot tell slower code from a busier machine; "whet bench --base" and "whet time" can.`)
}

// Difference writes how one sample type changed between two profiles, and the
// lines that account for it, up to limit unless that is 0.
func (p *Printer) Difference(d query.Difference, limit int) {
	signed := func(c query.Change) string {
		if c.Delta > 0 {
			return p.Styled(Bad, "+"+d.FormatFraction(c.Delta))
		}
		return p.Styled(Good, d.FormatFraction(c.Delta))
	}
	span := func(c query.Change) string {
		return Clean(d.FormatFraction(c.Before) + " → " + d.FormatFraction(c.After))
	}
	name := d.Type
	if d.PerOperation {
		name += " per operation"
	}
	verdict := "no clear change"
	if d.Clear {
		verdict = signed(d.Change)
	}
	p.Printf("\n%s %s, %s\n", p.Styled(Bold, name+":"), span(d.Change), verdict)
	if len(d.Lines) == 0 {
		p.Printf("No line changed by more than chance can explain.\n")
	}
	for i, line := range d.Lines {
		if i == limit && limit > 0 {
			p.Printf("\n")
			p.more(len(d.Lines) - limit)
			break
		}
		number := fmt.Sprintf("%d. ", i+1)
		indent := strings.Repeat(" ", len(number))
		p.Printf("\n%s%s", number, signed(line.Change))
		if line.File != "" {
			p.Printf("   %s", p.Styled(Place, p.Position(line.File, line.Line)))
		}
		p.Printf("  %s\n", Clean(source.Symbol(line.Function).Short()))
		if line.Source != "" {
			p.Printf("%s  %s\n", indent, Clean(abridge(line.Source)))
		}
		p.Printf("%s%s", indent, span(line.Change))
		if line.Callee != "" {
			p.Printf("; most of the change is in %s", Clean(source.Symbol(line.Callee).Short()))
		}
		if !line.Clear {
			p.Printf("; the likeliest line, though the profiles are too close to be sure")
		}
		if line.InBase && line.File != "" {
			p.Printf("; the position is the base's")
		}
		p.Printf("\n")
	}
}
