package render

import (
	"fmt"
	"strings"

	"github.com/whet/whet/internal/flow/dig"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// queryHeading says what was measured, and where.
func (p *Printer) queryHeading(c dig.Context) {
	p.Printf("%s\n", p.Styled(Bold, c.Title))
	var hints []string
	if len(c.OtherKinds) > 0 {
		hints = append(hints, "--profile also takes "+strings.Join(c.OtherKinds, ", "))
	}
	if len(c.OtherTypes) > 0 {
		hints = append(hints, "--sample_index also takes "+strings.Join(c.OtherTypes, ", "))
	}
	if len(hints) > 0 {
		p.Printf("%s\n", p.Styled(Faint, strings.Join(hints, "; ")))
	}
}

// percent keeps pprof's two decimals, which also line up in a column.
func percent(share float64) string { return fmt.Sprintf("%.2f%%", share*100) }

// placeName is a function's name with its position, where the granularity has one.
func (p *Printer) placeName(place query.Place) string {
	place.Function = withoutLongTypeArguments(place.Function)
	place.File = source.Relative(p.dir, place.File)
	return place.String()
}

// withoutLongTypeArguments shortens a generic's name, which can run to thousands of characters.
func withoutLongTypeArguments(name string) string {
	const longest = 48
	open, end := strings.Index(name, "[go.shape."), strings.LastIndexByte(name, ']')
	if open < 0 || end-open <= longest {
		return name
	}
	return name[:open] + "[...]" + name[end+1:]
}

// Top writes a table in the columns of pprof's.
func (p *Printer) Top(top *dig.Top) {
	p.queryHeading(top.Context)
	if len(top.Rows) == 0 {
		return
	}
	var rows [][]Cell
	for _, r := range top.Rows {
		name := p.placeName(r.Place)
		if r.Inlined != "" {
			name += " (" + string(r.Inlined) + ")"
		}
		rows = append(rows, Cells(top.Format(r.Flat), percent(r.FlatShare), percent(r.SumShare), top.Format(r.Cum), percent(r.CumShare), name))
	}
	p.Printf("\n")
	p.Table("rrrrrl", []string{"flat", "flat%", "sum%", "cum", "cum%", ""}, rows)
	if top.Omitted > 0 {
		p.Printf("%s\n", p.Styled(Faint, fmt.Sprintf("%s left out; --nodecount 0 shows all", unit.Plural(top.Omitted, "smaller row"))))
	}
}

// Labels writes the cost of each value of each label.
func (p *Printer) Labels(labels *dig.Labels) {
	p.queryHeading(labels.Context)
	if len(labels.Values) == 0 {
		p.Printf("No sample has a label.\n")
		return
	}
	var rows [][]Cell
	for _, v := range labels.Values {
		value := v.Text
		if value == "" {
			value = query.Measure{Unit: v.Unit}.Format(v.Number)
		}
		rows = append(rows, Cells(labels.Format(v.Cost), percent(v.Share), v.Key, value))
	}
	p.Printf("\n")
	p.Table("rrll", []string{"cost", "share", "label", "value"}, rows)
}

// functionHeading introduces one function of a peek, a listing or a disassembly.
func (p *Printer) functionHeading(m query.Measure, n query.Node) {
	p.Printf("\n%s", p.Styled(Bold, withoutLongTypeArguments(n.Function)))
	if n.File != "" {
		p.Printf("  %s", p.Styled(Place, strings.TrimSuffix(p.Position(n.File, n.Line), ":0")))
	}
	if n.InBase {
		p.Printf(" (in the base)")
	}
	p.Printf("\n%s\n", Clean(fmt.Sprintf("flat %s (%s), cum %s (%s)", m.Format(n.Flat), percent(n.FlatShare), m.Format(n.Cum), percent(n.CumShare))))
}

// Peek writes each function's callers and callees, with their shares of its cumulative cost.
func (p *Printer) Peek(peek *dig.Peek) {
	p.queryHeading(peek.Context)
	for _, function := range peek.Functions {
		p.functionHeading(peek.Measure, function.Node)
		var rows [][]Cell
		add := func(role string, calls []query.Call) {
			for _, call := range calls {
				name := p.placeName(call.Place)
				if call.Inlined {
					name += " (inline)"
				}
				rows = append(rows, []Cell{{"  " + role, Faint}, {Text: peek.Format(call.Value)}, {Text: percent(call.Share)}, {Text: name}})
				role = ""
			}
		}
		add("called by", function.Callers)
		add("calls", function.Callees)
		p.Table("lrrl", nil, rows)
	}
}
