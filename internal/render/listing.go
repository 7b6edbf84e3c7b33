package render

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/whet/whet/internal/flow/dig"
	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/optlog"
)

// code prepares a line of source for a table, where a tab has no fixed width.
func code(line string) string { return abridge(strings.ReplaceAll(line, "\t", "    ")) }

// caret returns a remark that points to a column, counted in bytes, of the line above it.
func caret(line string, column int, remark string) string {
	const furthest = 100
	before := code(line[:max(0, min(column-1, len(line)))])
	if n := utf8.RuneCountInString(before); n <= furthest {
		return strings.Repeat(" ", n) + "^ " + remark
	}
	return strings.Repeat(" ", furthest) + fmt.Sprintf("column %d: %s", column, remark)
}

// decisionStyle sets the decisions that cost something apart from those that save.
func decisionStyle(kind optlog.Kind) Style {
	switch kind {
	case optlog.Inline, optlog.Stack, optlog.Devirtualise, optlog.DeadBranch:
		return Good
	}
	return Caution
}

// costCells are the flat and cumulative columns, in bold where they matter most.
func costCells(m query.Measure, cost query.Cost) []Cell {
	const notable = 0.05
	cell := func(value int64, share float64) Cell {
		switch {
		case value == 0:
			return Cell{".", Faint}
		case share >= notable || share <= -notable:
			return Cell{m.Format(value), Bold}
		}
		return Cell{Text: m.Format(value)}
	}
	return []Cell{cell(cost.Flat, cost.FlatShare), cell(cost.Cum, cost.CumShare)}
}

// Listing writes source with each line's cost, and the compiler's decisions beneath it.
func (p *Printer) Listing(listing *dig.Listing) {
	p.queryHeading(listing.Context)
	for _, function := range listing.Functions {
		p.functionHeading(listing.Measure, function.Node)
		var rows [][]Cell
		previous := 0
		for _, line := range function.Lines {
			if line.InBase && !function.InBase {
				rows = append(rows, append(costCells(listing.Measure, line.Cost), Cell{"removed", Faint}, Cell{code(line.Source), Faint}))
				continue
			}
			if previous > 0 && function.Found && line.Line != previous+1 {
				rows = append(rows, []Cell{{}, {}, {"⋮", Faint}})
			}
			previous = line.Line
			rows = append(rows, append(costCells(listing.Measure, line.Cost), Cell{strconv.Itoa(line.Line), Faint}, Cell{Text: code(line.Source)}))
			for _, d := range line.Decisions {
				rows = append(rows, []Cell{{}, {}, {}, {caret(line.Source, d.Column, d.Detail), decisionStyle(d.Kind)}})
			}
		}
		if function.File != "" {
			p.Table("rrrl", []string{"flat", "cum", "line"}, rows)
		}
	}
}

// sourceComment heads a run of instructions with the line that they came from.
func (p *Printer) sourceComment(file string, line int, text string) Cell {
	return Cell{strings.TrimSpace(p.Position(file, line) + "  " + code(strings.TrimSpace(text))), Place}
}

// Disassembly writes machine code with each instruction's cost.
func (p *Printer) Disassembly(d *dig.Disassembly) {
	p.queryHeading(d.Context)
	for _, function := range d.Functions {
		p.functionHeading(d.Measure, function.Node)
		var rows [][]Cell
		var previous dig.Instruction
		for _, in := range function.Instructions {
			if in.File != previous.File || in.Line != previous.Line {
				rows = append(rows, []Cell{{}, {}, {}, p.sourceComment(in.File, in.Line, in.Source)})
			}
			rows = append(rows, append(costCells(d.Measure, in.Cost), Cell{fmt.Sprintf("%#x", in.Address), Faint}, Cell{Text: "  " + in.Text}))
			previous = in
		}
		p.Table("rrrl", []string{"flat", "cum", "address"}, rows)
	}
}
