package render

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/flow/explain"
	"github.com/whet/whet/internal/unit"
)

// Explanation writes the compiler's decisions in the form that suits the request.
func (p *Printer) Explanation(r *explain.Result) {
	switch {
	case r.Base != "":
		p.decisionChanges(r)
	case r.Profile != nil:
		p.rankedDecisions(r)
	case len(r.Shown) == 0:
		p.Printf("The compiler made no such decisions here.\n")
	default:
		p.decisionsOnSource(r.Shown)
	}
	if r.Hidden > 0 {
		p.Printf("\n%s\n", p.Styled(Faint, fmt.Sprintf("%s left out; --all shows them", unit.Plural(r.Hidden, "lesser decision"))))
	}
}

// decisionsOnSource writes, function by function, each line that has a decision.
func (p *Printer) decisionsOnSource(decisions []explain.Decision) {
	var previous explain.Decision
	for i, d := range decisions {
		if d.File != previous.File || d.Function != previous.Function {
			if i > 0 {
				p.Printf("\n")
			}
			p.Printf("%s  %s\n", p.Styled(Place, p.Position(d.File, d.Line)), p.Styled(Bold, d.Function))
		}
		if d.File != previous.File || d.Line != previous.Line {
			p.Printf("%s  %s\n", p.Styled(Faint, fmt.Sprintf("%5d", d.Line)), Clean(code(d.Source)))
		}
		const margin = "       "
		remark := caret(d.Source, d.Column, d.Detail)
		p.Printf("%s%s\n", margin, p.Styled(decisionStyle(d.Kind), remark))
		p.escapePath(margin+remark[:len(remark)-len(strings.TrimLeft(remark, " "))]+"  ", d)
		previous = d
	}
}

// escapePath writes the steps of an escape, if there is more to it than the last.
func (p *Printer) escapePath(indent string, d explain.Decision) {
	if len(d.Path) < 2 || d.Constant {
		return
	}
	steps, line := []string{d.Subject}, d.Line
	for _, s := range d.Path {
		step := abridge(s.Expression)
		if s.Line != line {
			step += fmt.Sprintf(" (line %d)", s.Line)
		}
		steps, line = append(steps, step), s.Line
	}
	p.Printf("%s%s\n", indent, p.Styled(Faint, "path: "+strings.Join(steps, " → ")))
}

// decisionEntry writes a decision that stands alone, under a label.
func (p *Printer) decisionEntry(label string, d explain.Decision) {
	p.Printf("\n%s  %s  %s  %s\n", label, p.Styled(Place, p.Position(d.File, d.Line)), Clean(d.Function), p.Styled(Faint, "["+string(d.Kind)+"]"))
	p.Printf("      %s\n", Clean(code(strings.TrimSpace(d.Source))))
	p.Paragraph("    ", d.Detail)
	p.escapePath("    ", d)
}

func (p *Printer) rankedDecisions(r *explain.Result) {
	if len(r.Shown) == 0 {
		p.Printf("No %s was measured on a line that has such a decision.\n", Clean(r.Profile.Type))
		return
	}
	p.Paragraph("", "Decisions by the "+r.Profile.Type+" measured on their lines, which is the most that changing them could save.")
	for _, d := range r.Shown {
		p.decisionEntry(p.Styled(Bold, fmt.Sprintf("%s (%s)", r.Profile.Format(d.Measured), unit.Percent(d.Share))), d)
	}
}

func (p *Printer) decisionChanges(r *explain.Result) {
	if len(r.Shown) == 0 {
		p.Printf("The compiler's decisions are the same as at %s.\n", Clean(r.Base))
		return
	}
	p.Printf("Since %s: %d worse, %d better.\n", Clean(r.Base), r.Worse, r.Better)
	for _, d := range r.Shown {
		style, label := Good, string(d.Change)
		if d.Change == explain.Worse {
			style = Bad
		}
		if d.Measured != 0 {
			label += ", " + unit.Percent(d.Share) + " of " + r.Profile.Type
		}
		p.decisionEntry(p.Styled(style, label), d)
	}
}

// Assembly writes each function's code under the lines that it came from.
func (p *Printer) Assembly(functions []explain.Assembly) {
	for _, function := range functions {
		p.Printf("\n%s  %s  %s\n", p.Styled(Bold, withoutLongTypeArguments(function.Function)), p.Styled(Place, p.Position(function.File, function.Line)), unit.Plural(function.Size, "byte"))
		var rows [][]Cell
		var previous explain.Instruction
		for _, in := range function.Instructions {
			if in.File != previous.File || in.Line != previous.Line {
				rows = append(rows, []Cell{{}, p.sourceComment(in.File, in.Line, in.Source)})
			}
			rows = append(rows, []Cell{{fmt.Sprintf("%5d", in.Offset), Faint}, {Text: fmt.Sprintf("  %-7s %s", in.Operation, abridge(in.Operands))}})
			previous = in
		}
		p.Table("rl", nil, rows)
	}
}

// Layouts writes each struct's fields with their offsets, and a better order if there is one.
func (p *Printer) Layouts(structs []explain.Struct) {
	if len(structs) == 0 {
		p.Printf("There is no struct type of a fixed size here.\n")
	}
	number := func(n int64) string { return strconv.FormatInt(n, 10) }
	for i, s := range structs {
		if i > 0 {
			p.Printf("\n")
		}
		p.Printf("%s  %s\n", p.Styled(Place, p.Position(s.File, s.Line)), p.Styled(Bold, s.Name))
		p.Printf("size %d, padding %d, pointer bytes %d, size class %d\n", s.Size, s.Padding, s.PointerBytes, s.SizeClass)
		var rows [][]Cell
		for _, field := range s.Fields {
			rows = append(rows, Cells(number(field.Offset), number(field.Size), field.Name, abridge(field.Type)))
			if field.Padding > 0 {
				rows = append(rows, []Cell{{}, {number(field.Padding), Caution}, {"(padding)", Caution}})
			}
		}
		if len(rows) > 0 {
			p.Table("rrll", []string{"offset", "size", "field", "type"}, rows)
		}
		if s.Best != nil {
			p.Paragraph("", fmt.Sprintf("In the order %s it would have size %d, pointer bytes %d, size class %d.",
				strings.Join(s.BestOrder, ", "), s.Best.Size, s.Best.PointerBytes, s.Best.SizeClass))
		}
	}
}
