package comparison

import (
	"cmp"
	"slices"
	"strings"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/stats"
)

// A sheet is a table of text, ready for a terminal or for Markdown.
type sheet struct {
	heading []compare.Setting // those that differ from the sheet before
	align   string
	header  []string
	rows    [][]render.Cell
}

// column adds a column, unless all its cells are empty.
func (s *sheet) column(header string, align byte, cell func(row int) render.Cell) {
	cells := make([]render.Cell, len(s.rows))
	for i := range cells {
		cells[i] = cell(i)
	}
	if !slices.ContainsFunc(cells, func(c render.Cell) bool { return c.Text != "" }) {
		return
	}
	s.header, s.align = append(s.header, header), s.align+string(align)
	for i := range s.rows {
		s.rows[i] = append(s.rows[i], cells[i])
	}
}

func plain(text string) render.Cell { return render.Cell{Text: text} }
func faint(text string) render.Cell { return render.Cell{Text: text, Style: render.Faint} }

// A figure is a row's sample, which may be nil, with its unit.
type figure func(row int) (*experiment.Sample, string)

// figures adds the columns of one side: its medians, and its changes if it has any.
func (s *sheet) figures(header string, of figure) {
	when := func(cell func(own *experiment.Sample, unit string) render.Cell) func(int) render.Cell {
		return func(row int) render.Cell {
			if own, unit := of(row); own != nil {
				return cell(own, unit)
			}
			return render.Cell{}
		}
	}
	changed := func(cell func(stats.Change) render.Cell) func(int) render.Cell {
		return when(func(own *experiment.Sample, _ string) render.Cell {
			if own.Change == nil {
				return render.Cell{}
			}
			return cell(*own.Change)
		})
	}
	s.column(header, 'r', when(func(own *experiment.Sample, unit string) render.Cell { return plain(value(own.Figure(), unit)) }))
	s.column("", 'l', when(func(own *experiment.Sample, _ string) render.Cell {
		if own.N == 0 || len(own.Values) > 1 && slices.Min(own.Values) == slices.Max(own.Values) { // a geomean, or exact
			return render.Cell{}
		}
		return faint(spread(own.Summary))
	}))
	s.column("change", 'r', changed(func(c stats.Change) render.Cell { return plain(percent(c.Percent, 2)) }))
	s.column("interval", 'l', changed(func(c stats.Change) render.Cell { return faint(interval(c)) }))
	s.column("", 'l', changed(func(c stats.Change) render.Cell { return verdict(c.Verdict) }))
}

// sheets sets out a report's tables. Units of one package share a sheet where
// there is one side. In a paired comparison, the rows of other units than time
// are shown only where they may have changed.
func sheets(r *compare.Report) (all []*sheet, unchanged []string) {
	var before []compare.Setting
	changed := map[string]bool{}
	for tables := r.Tables; len(tables) > 0; {
		t, together := tables[0], 1
		for len(t.Columns) == 1 && together < len(tables) && slices.Equal(tables[together].Heading, t.Heading) &&
			slices.Equal(tables[together].Columns, t.Columns) {
			together++
		}
		var s *sheet
		if len(t.Columns) == 1 {
			s = aloneSheet(tables[:together])
		} else {
			s = comparedSheet(t, r.Paired)
		}
		tables = tables[together:]
		if changed[t.Unit] = changed[t.Unit] || len(s.rows) > 0; len(s.rows) == 0 {
			continue
		}
		s.heading = slices.DeleteFunc(slices.Clone(t.Heading), func(h compare.Setting) bool {
			return slices.Contains(before, h) || h.Value == "" && before == nil
		})
		all, before = append(all, s), t.Heading
	}
	for _, t := range r.Tables {
		compared := slices.ContainsFunc(t.Rows, func(row compare.Row) bool { return row.Result.Metric(t.Unit).Change != nil })
		if compared && !changed[t.Unit] && t.Unit != experiment.Throughput && !slices.Contains(unchanged, t.Unit) {
			unchanged = append(unchanged, t.Unit)
		}
	}
	return all, unchanged
}

func aloneSheet(tables []*compare.Table) *sheet {
	var results []*experiment.Result
	seen := map[*experiment.Result]bool{}
	for _, t := range tables {
		for _, row := range t.Rows {
			if !seen[row.Result] {
				seen[row.Result], results = true, append(results, row.Result)
			}
		}
	}
	s := &sheet{rows: make([][]render.Cell, len(results), len(results)+1)}
	if slices.ContainsFunc(tables, func(t *compare.Table) bool { return t.Geomean != nil && len(t.Rows) > 1 }) {
		s.rows = append(s.rows, nil)
	}
	s.column("", 'l', func(i int) render.Cell {
		if i == len(results) {
			return faint("geomean")
		}
		return plain(cmp.Or(shortName(results[i].Name), "-"))
	})
	for _, t := range tables {
		s.figures(title(t.Unit), func(i int) (*experiment.Sample, string) {
			switch {
			case i < len(results):
				return results[i].Sample(t.Unit, t.Columns[0]), t.Unit
			case t.Geomean != nil:
				return t.Geomean.Cells[0], t.Unit
			}
			return nil, ""
		})
	}
	return s
}

func comparedSheet(t *compare.Table, paired bool) *sheet {
	rows := slices.Clone(t.Rows)
	if paired && t.Unit != experiment.Time {
		rows = slices.DeleteFunc(rows, func(row compare.Row) bool {
			c := row.Result.Metric(t.Unit).Change
			return c == nil || c.Verdict == stats.Same && !(c.Low == c.High && c.Percent != 0) ||
				t.Unit == experiment.Throughput && c.Verdict == stats.Inconclusive
		})
	}
	if t.Geomean != nil && len(rows) == len(t.Rows) && len(rows) > 1 {
		rows = append(rows, *t.Geomean)
	}
	s := &sheet{rows: make([][]render.Cell, len(rows))}
	s.column(title(t.Unit), 'l', func(i int) render.Cell { return plain(cmp.Or(shortName(rows[i].Result.Name), "-")) })
	for column, label := range t.Columns {
		s.figures(label, func(i int) (*experiment.Sample, string) { return rows[i].Cells[column], t.Unit })
		s.column("", 'l', func(i int) render.Cell {
			if own := rows[i].Cells[column]; !paired && own != nil && own.Change != nil && own.N > 0 {
				return faint("(" + test(rows[i].Cells[0], own) + ")")
			}
			return render.Cell{}
		})
	}
	s.column("", 'l', func(i int) render.Cell { return faint(remark(t, rows[i])) })
	return s
}

// remark says why a row has no verdict, or what would give it one.
func remark(t *compare.Table, row compare.Row) string {
	if len(row.Result.Failures) > 0 {
		return "failed in " + row.Result.Failures[0].Label
	}
	var present []string
	for _, cell := range row.Cells {
		if cell != nil {
			present = append(present, cell.Label)
		}
	}
	switch {
	case len(present) == 1 && len(row.Cells) > 1:
		return "only in " + present[0]
	case row.Result.Need > 0 && t.Unit == experiment.Time:
		return need(row.Result.Need)
	}
	return ""
}

// commandSheets sets out whole commands, with a row for each unit and a sheet
// for each command after the first.
func commandSheets(r *compare.Report) (all []*sheet) {
	names := map[string]string{
		experiment.Time: "wall time", experiment.CPUTime: "CPU time", experiment.UserTime: "  user", experiment.SystemTime: "  system",
		experiment.PeakMemory: "peak memory", experiment.Switches: "context switches", experiment.Faults: "page faults",
	}
	labels := r.Tables[0].Columns
	for column := min(1, len(labels)-1); column < len(labels); column++ {
		s := &sheet{rows: make([][]render.Cell, len(r.Tables))}
		s.column("", 'l', func(i int) render.Cell {
			return plain(cmp.Or(names[r.Tables[i].Unit], strings.TrimSuffix(r.Tables[i].Unit, "/op")))
		})
		for _, side := range slices.Compact([]int{0, column}) {
			header := "median"
			if len(labels) > 1 {
				header = string(rune('A' + side))
			}
			if s.figures(header, func(i int) (*experiment.Sample, string) { return r.Tables[i].Rows[0].Cells[side], r.Tables[i].Unit }); len(labels) == 1 {
				header = "command"
			}
			s.heading = append(s.heading, compare.Setting{Key: header, Value: labels[side]})
		}
		s.column("", 'l', func(i int) render.Cell {
			row := r.Tables[i].Rows[0]
			if own := row.Cells[column]; own != nil && own.Change != nil && own.Change.Verdict != stats.Inconclusive {
				return render.Cell{} // any remark is about another command
			}
			return faint(remark(r.Tables[i], row))
		})
		all = append(all, s)
	}
	return all
}
