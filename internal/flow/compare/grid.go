package compare

import (
	"cmp"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchproc"
	"golang.org/x/perf/benchunit"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/read/benchlog"
	"github.com/whet/whet/internal/stats"
)

// A grid sorts unpaired results into tables, rows and columns as benchstat
// does. It projects each series once, where benchstat projects each row.
type grid struct {
	Stat
	filter                      *benchproc.Filter
	tables, rows, columns, rest *benchproc.Projection

	metadata benchfmt.UnitMetadataMap
	units    []string          // in order of first appearance
	spelling map[string]string // by tidy unit: the first way that it was written
	cells    map[benchproc.Key]map[benchproc.Key]*gridRow
}

type gridRow struct {
	pkg   string
	cells map[place]*gridCell
}

type place struct {
	unit   string
	column benchproc.Key
}

type gridCell struct {
	values []float64
	rest   []benchproc.Key // what the projections do not tell apart
}

func newGrid(s Stat) (*grid, error) {
	g := &grid{
		Stat: s, metadata: benchfmt.UnitMetadataMap{}, spelling: map[string]string{},
		cells: map[benchproc.Key]map[benchproc.Key]*gridRow{},
	}
	var err error
	if g.filter, err = benchproc.NewFilter(s.Filter); err != nil {
		return nil, fmt.Errorf("--filter: %w", err)
	}
	var parser benchproc.ProjectionParser
	for _, flag := range []struct {
		name, value string
		to          **benchproc.Projection
	}{{"table", s.Table, &g.tables}, {"row", s.Row, &g.rows}, {"col", s.Column, &g.columns}, {"ignore", s.Ignore + " " + pairingKey, &g.rest}} {
		if *flag.to, err = parser.Parse(flag.value, g.filter); err != nil {
			return nil, fmt.Errorf("--%s: %w", flag.name, err)
		}
	}
	g.rest = parser.Residue()
	return g, nil
}

// record returns a series in the form that filters and projections take. Each
// value is the index of its metric.
func record(in *input, series *benchlog.Series) *benchfmt.Result {
	r := &benchfmt.Result{
		Name:   benchfmt.Name(strings.TrimPrefix(series.Name, "Benchmark")),
		Config: []benchfmt.Config{{Key: ".file", Value: []byte(in.label)}},
	}
	for _, s := range series.Config {
		r.Config = append(r.Config, benchfmt.Config{Key: s.Key, Value: []byte(s.Value), File: true})
	}
	for i, m := range series.Metrics {
		_, tidy := benchunit.Tidy(1, m.Unit)
		r.Values = append(r.Values, benchfmt.Value{Value: float64(i), Unit: tidy, OrigUnit: m.Unit})
	}
	return r
}

// keep returns the metrics of a series that pass the filter.
func (g *grid) keep(in *input, series *benchlog.Series) (kept []benchlog.Metric) {
	r := record(in, series)
	if ok, _ := g.filter.Apply(r); ok {
		for _, v := range r.Values {
			kept = append(kept, series.Metrics[int(v.Value)])
		}
	}
	return kept
}

func (g *grid) add(in *input, series *benchlog.Series) {
	metrics := g.keep(in, series)
	if len(metrics) == 0 {
		return
	}
	r := record(in, series)
	table, rowKey, column, rest := g.tables.Project(r), g.rows.Project(r), g.columns.Project(r), g.rest.Project(r)
	if g.cells[table] == nil {
		g.cells[table] = map[benchproc.Key]*gridRow{}
	}
	row := g.cells[table][rowKey]
	if row == nil {
		row = &gridRow{pkg: series.Config.Get("pkg"), cells: map[place]*gridCell{}}
		g.cells[table][rowKey] = row
	}
	for _, m := range metrics {
		m = g.respell(m)
		if cell := row.cells[place{m.Unit, column}]; cell != nil {
			cell.values, cell.rest = append(cell.values, m.Values...), append(cell.rest, rest)
		} else {
			row.cells[place{m.Unit, column}] = &gridCell{m.Values, []benchproc.Key{rest}}
		}
	}
}

// respell converts between units of one quantity, such as sec/op and ns/op.
func (g *grid) respell(m benchlog.Metric) benchlog.Metric {
	from, tidy := benchunit.Tidy(1, m.Unit)
	if g.spelling[tidy] == "" {
		g.spelling[tidy], g.units = m.Unit, append(g.units, m.Unit)
	}
	if unit := g.spelling[tidy]; unit != m.Unit {
		to, _ := benchunit.Tidy(1, unit)
		m = benchlog.Metric{Unit: unit, Values: slices.Clone(m.Values)}
		for i := range m.Values {
			m.Values[i] *= from / to
		}
	}
	return m
}

func sortedKeys[V any](m map[benchproc.Key]V) []benchproc.Key {
	keys := slices.Collect(maps.Keys(m))
	benchproc.SortKeys(keys)
	return keys
}

func (g *grid) report(inputs []input) *Report {
	for i := range inputs {
		maps.Copy(g.metadata, inputs[i].Units)
		for _, series := range inputs[i].Series {
			g.add(&inputs[i], series)
		}
		inputs[i].Series = nil // the grid has their values
	}
	r := &Report{Margin: g.Margin, Alpha: g.Alpha}
	g.warnOfKeys(r)
	for _, key := range sortedKeys(g.cells) {
		g.addTables(r, key)
		delete(g.cells, key)
	}
	g.warnOfSamples(r)
	return r
}

// addTables adds a table for each unit under one key.
func (g *grid) addTables(r *Report, key benchproc.Key) {
	var heading []Setting
	for _, field := range g.tables.FlattenedFields() {
		heading = append(heading, Setting{field.Name, key.Get(field)})
	}
	rows, rowKeys := g.cells[key], sortedKeys(g.cells[key])
	first := len(r.Benchmarks)
	columnsOf := map[string]map[benchproc.Key]bool{}
	for _, rowKey := range rowKeys {
		name := rowKey.StringValues()
		if strings.HasPrefix(g.Row, ".name") || strings.HasPrefix(g.Row, DefaultRow) {
			name = "Benchmark" + name
		}
		r.Benchmarks = append(r.Benchmarks, &experiment.Result{Package: rows[rowKey].pkg, Name: name})
		for at := range rows[rowKey].cells {
			if columnsOf[at.unit] == nil {
				columnsOf[at.unit] = map[benchproc.Key]bool{}
			}
			columnsOf[at.unit][at.column] = true
		}
	}
	for _, unit := range g.units {
		columns := sortedKeys(columnsOf[unit])
		if len(columns) == 0 {
			continue
		}
		t := &Table{Heading: heading, Unit: unit}
		if t.Direction, t.Gates = experiment.Direction(unit); g.metadata.Get(unit, "better") != nil {
			t.Direction, t.Gates = stats.LowerIsBetter, true
			if g.metadata.GetBetter(unit) > 0 {
				t.Direction = stats.HigherIsBetter
			}
		}
		for _, column := range columns {
			t.Columns = append(t.Columns, column.StringValues())
		}
		t.Rows = make([]Row, len(rowKeys))
		inParallel(len(rowKeys), func(i int) { t.Rows[i] = g.row(t, r.Benchmarks[first+i], rows[rowKeys[i]], columns) })
		t.Rows = slices.DeleteFunc(t.Rows, func(row Row) bool { return row.Result == nil })
		r.Tables = append(r.Tables, t)
	}
}

// inParallel calls do for each number below n, on all cores.
func inParallel(n int, do func(i int)) {
	var group sync.WaitGroup
	workers := runtime.GOMAXPROCS(0)
	for worker := range workers {
		group.Go(func() {
			for i := worker; i < n; i += workers {
				do(i)
			}
		})
	}
	group.Wait()
}

// row adds t's unit to a result, and returns its row, which is empty if it has
// no figures in that unit.
func (g *grid) row(t *Table, result *experiment.Result, from *gridRow, columns []benchproc.Key) Row {
	exact := g.exact(t.Unit)
	m := experiment.Metric{Unit: t.Unit, Samples: make([]experiment.Sample, 0, len(columns))}
	row := Row{Result: result, Cells: make([]*experiment.Sample, len(columns))}
	for i, column := range columns {
		cell := from.cells[place{t.Unit, column}]
		if cell == nil {
			continue
		}
		delete(from.cells, place{t.Unit, column})
		slices.Sort(cell.values) // once, for all that follows
		s := experiment.Sample{Label: t.Columns[i], Values: cell.values}
		if s.Summary = stats.Summarise(s.Values, g.Confidence); exact {
			s.Summary = stats.SummariseExact(s.Values)
		}
		if base := row.Cells[0]; base != nil {
			change := stats.Exact(base.Median, s.Median, t.Direction)
			if !exact {
				change = stats.Unpaired(base.Values, s.Values, g.Alpha, g.Margin, t.Direction)
			}
			s.Change, m.Change = &change, cmp.Or(m.Change, &change)
		}
		m.Samples = append(m.Samples, s)
		row.Cells[i] = &m.Samples[len(m.Samples)-1]
	}
	for i := range m.Samples {
		m.Samples[i].Values = nil // they are the user's input, and there may be millions
	}
	if len(m.Samples) == 0 {
		return Row{}
	}
	result.Metrics = append(result.Metrics, m)
	return row
}
