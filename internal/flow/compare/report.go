// Package compare is the flow behind bench, stat and time. Each gets its
// figures in its own way, and all end in a [Report].
package compare

import (
	"cmp"
	"slices"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/origin"
	"github.com/whet/whet/internal/stats"
)

// A Report is measurements and what follows from them.
type Report struct {
	Benchmarks []*experiment.Result `json:"benchmarks"`
	Geomeans   []Geomean            `json:"geomeans"`

	Paired bool    `json:"paired"`
	Margin float64 `json:"margin_percent"` // within which a change is the same
	Alpha  float64 `json:"alpha"`
	Gate   *Gate   `json:"gate,omitempty"`

	Origin    *origin.Origin `json:"origin,omitempty"` // of the worst regression
	Scaling   []Scaling      `json:"scaling"`
	Growth    []Growth       `json:"growth"`
	Rivalries []Rivalry      `json:"rivalries"`
	Rankings  []Ranking      `json:"rankings"`

	Base string `json:"base,omitempty"` // what --base named
	Run  string `json:"run,omitempty"`  // the stored run's directory
	// Incomplete is set if something that was asked for was not measured.
	Incomplete bool              `json:"incomplete"`
	Unmeasured []Unmeasured      `json:"unmeasured,omitempty"`
	Warnings   []finding.Warning `json:"warnings"`

	// Tables sets out the same figures as Benchmarks.
	Tables []*Table `json:"-"`
}

// An Unmeasured is a benchmark that an interrupt came too soon for.
type Unmeasured struct {
	Package string `json:"package"`
	Name    string `json:"name"`
}

// A Table holds figures in one unit, with a row for each benchmark and a column
// for each side.
type Table struct {
	Heading   []Setting // what its rows share, such as their package
	Unit      string
	Direction stats.Direction
	Gates     bool // the direction is known, so that a regression can be told
	Columns   []string
	Rows      []Row
	Geomean   *Row // of the rows that all columns have; nil if a figure is not positive
}

// A Setting is a key with its value, as in "pkg: strings".
type Setting struct{ Key, Value string }

// A Row has a cell, or nil, for each column.
type Row struct {
	Result *experiment.Result
	Cells  []*experiment.Sample
}

// A Geomean is the overall change of one column of a table.
type Geomean struct {
	Package string       `json:"package"`
	Unit    string       `json:"unit"`
	Label   string       `json:"label"`
	Change  stats.Change `json:"change"`
}

// Compared reports whether any figure has a base to be compared with.
func (r *Report) Compared() bool {
	return slices.ContainsFunc(r.Benchmarks, func(b *experiment.Result) bool {
		return slices.ContainsFunc(b.Metrics, func(m experiment.Metric) bool { return m.Change != nil })
	})
}

// Tally counts the verdicts on time.
func (r *Report) Tally() map[stats.Verdict]int {
	counts := map[stats.Verdict]int{}
	for _, b := range r.Benchmarks {
		if m := b.Metric(experiment.Time); m != nil {
			for _, s := range m.Samples {
				if s.Change != nil {
					counts[s.Change.Verdict]++
				}
			}
		}
	}
	return counts
}

func (r *Report) warn(kind, format string, args ...any) {
	r.Warnings = append(r.Warnings, finding.Warningf(kind, format, args...))
}

// pairedReport sets out the results of experiments whose sides have these labels.
func pairedReport(results []*experiment.Result, labels []string) *Report {
	r := &Report{Benchmarks: results, Paired: true}
	tables := map[[2]string]*Table{}
	order := map[string]int{}
	for _, result := range results {
		r.Margin, r.Alpha, r.Warnings = result.Rule.Margin, result.Rule.Alpha, append(r.Warnings, result.Warnings...)
		for _, m := range result.Metrics {
			t := tables[[2]string{result.Package, m.Unit}]
			if t == nil {
				t = &Table{Unit: m.Unit, Columns: labels}
				if t.Direction, t.Gates = experiment.Direction(m.Unit); result.Package != "" {
					t.Heading = []Setting{{"pkg", result.Package}}
				}
				tables[[2]string{result.Package, m.Unit}], r.Tables = t, append(r.Tables, t)
				order[result.Package] = cmp.Or(order[result.Package], len(r.Tables))
			}
			row := Row{Result: result}
			for _, label := range labels {
				row.Cells = append(row.Cells, result.Sample(m.Unit, label))
			}
			t.Rows = append(t.Rows, row)
		}
	}
	slices.SortStableFunc(r.Tables, func(a, b *Table) int {
		return cmp.Or(order[a.Rows[0].Result.Package]-order[b.Rows[0].Result.Package], experiment.CompareUnits(a.Unit, b.Unit))
	})
	return r
}

// conclude adds the geomeans and applies the gate, which may be nil.
func (r *Report) conclude(gate *Gate) {
	for _, t := range r.Tables {
		r.addGeomean(t)
	}
	if r.Gate = gate; gate == nil {
		return
	}
	if err := gate.apply(r.Tables); err != nil {
		r.Incomplete = true
		r.warn("gate-unchecked", "The gate cannot pass: %v.", err)
	}
}

// addGeomean summarises the rows that every column has, so that the columns'
// figures are of the same benchmarks.
func (r *Report) addGeomean(t *Table) {
	whole := slices.DeleteFunc(slices.Clone(t.Rows), func(row Row) bool { return slices.Contains(row.Cells, nil) })
	if len(whole) == 0 {
		return
	}
	row := &Row{Result: &experiment.Result{Name: "geomean"}}
	for column, label := range t.Columns {
		var medians []float64
		var changes []stats.Change
		for _, row := range whole {
			cell := row.Cells[column]
			if medians = append(medians, cell.Figure()); cell.Change != nil {
				changes = append(changes, *cell.Change)
			}
		}
		if !stats.Positive(medians) {
			return
		}
		cell := &experiment.Sample{Label: label, Summary: stats.Summary{Median: stats.Geomean(medians)}}
		if change, ok := stats.Overall(changes, r.Margin, t.Direction); ok {
			cell.Change = &change
			r.Geomeans = append(r.Geomeans, Geomean{whole[0].Result.Package, t.Unit, label, change})
		}
		row.Cells = append(row.Cells, cell)
	}
	t.Geomean = row
}
