package comparison

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/stats"
)

// CSV writes the tables in benchstat's layout and units, so that what reads its
// output reads this. For paired results, the P column holds the interval.
func (page Page) CSV(p *render.Printer) {
	w := csv.NewWriter(p)
	defer w.Flush() // p remembers any error
	var before []compare.Setting
	for i, t := range page.report.Tables {
		if i > 0 {
			_ = w.Write([]string{""})
		}
		for _, h := range t.Heading {
			if !slices.Contains(before, h) {
				_ = w.Write([]string{inert(h.Key + ": " + h.Value)})
			}
		}
		before = t.Heading
		_, tidy := benchunit.Tidy(1, t.Unit)
		labels, units := []string{""}, []string{""}
		for column, label := range t.Columns {
			labels, units = append(labels, inert(label), ""), append(units, inert(tidy), "CI")
			if column > 0 {
				labels, units = append(labels, "", ""), append(units, "vs base", "P")
			}
		}
		_ = w.WriteAll([][]string{labels, units})
		for _, row := range t.Rows {
			_ = w.Write(csvRow(t, row, page.report.Paired))
		}
		if t.Geomean != nil {
			_ = w.Write(csvRow(t, *t.Geomean, page.report.Paired))
		}
	}
}

func csvRow(t *compare.Table, row compare.Row, paired bool) []string {
	record := []string{inert(shortName(row.Result.Name))}
	for column, own := range row.Cells {
		var fields [4]string // median, its interval, change, test
		if own != nil {
			median, _ := benchunit.Tidy(own.Figure(), t.Unit)
			if fields[0] = fmt.Sprint(median); own.N > 0 {
				fields[1] = strings.Replace(fmt.Sprintf("%.0f%%", own.Spread()), "+Inf%", "∞", 1)
			}
		}
		if own != nil && own.Change != nil {
			switch c := own.Change; {
			case own.N == 0 || c.Verdict == stats.Better || c.Verdict == stats.Worse:
				fields[2] = fmt.Sprintf("%+.2f%%", c.Percent)
			case c.P == 0 && !paired: // declared exact
				fields[2] = "0.00%"
			default:
				fields[2] = "~"
			}
			if paired {
				fields[3] = interval(*own.Change)
			} else if own.N > 0 {
				fields[3] = test(row.Cells[0], own)
			}
		}
		record = append(record, fields[:min(4, 2+2*column)]...)
	}
	return record
}

// inert keeps a spreadsheet from running a name as a formula.
func inert(text string) string {
	if text = render.Clean(text); len(text) > 1 && strings.ContainsAny(text[:1], "=+-@\t") {
		return "'" + text
	}
	return text
}
