package render

import (
	"strings"
	"unicode/utf8"
)

// A Cell is a table's text with an optional style.
type Cell struct {
	Text  string
	Style Style
}

// Cells returns a row of unstyled cells.
func Cells(texts ...string) []Cell {
	row := make([]Cell, len(texts))
	for i, text := range texts {
		row[i].Text = text
	}
	return row
}

// Table writes rows in columns, under a header if there is one. align has one
// letter for each column: l for left or r for right.
func (p *Printer) Table(align string, header []string, rows [][]Cell) {
	if header != nil {
		top := Cells(header...)
		for i := range top {
			top[i].Style = Faint
		}
		rows = append([][]Cell{top}, rows...)
	}
	widths := make([]int, len(align))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell.Text))
		}
	}
	for _, row := range rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			text, pad := Clean(cell.Text), strings.Repeat(" ", widths[i]-utf8.RuneCountInString(cell.Text))
			if cell.Style != "" {
				text = p.Styled(cell.Style, text)
			}
			if texts[i] = text + pad; align[i] == 'r' {
				texts[i] = pad + text
			}
		}
		p.Printf("%s\n", strings.TrimRight(strings.Join(texts, "  "), " "))
	}
}
