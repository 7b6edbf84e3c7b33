package compare

import (
	"maps"
	"math"
	"slices"

	"golang.org/x/perf/benchproc"

	"github.com/whet/whet/internal/experiment"
)

// warnOfKeys adds the doubts about how results were sorted into cells.
func (g *grid) warnOfKeys(r *Report) {
	splitting, mixed := g.blurredKeys()
	for _, key := range splitting {
		r.warn("split-table", "The key %q splits the results into separate tables. "+
			"If that is a log line shaped like \"%[1]s: value\", or does not matter, add --ignore %[1]s.", key)
	}
	for _, key := range mixed {
		r.warn("mixed-cell", "Results that differ in %s share a cell. Add it to --table, --row or --col, or name it in --ignore.", key)
	}
}

// warnOfSamples adds the doubts about the figures themselves.
func (g *grid) warnOfSamples(r *Report) {
	if r.Compared() {
		r.warn("unpaired", "These runs are unpaired: they were measured at different times, so a change in the machine "+
			"or in code layout can pass for a change in the code. \"whet bench --base\" measures in pairs.")
	}
	var few, inexact *experiment.Result
	for _, t := range r.Tables {
		exact := g.exact(t.Unit)
		for _, row := range t.Rows {
			for _, cell := range row.Cells {
				switch {
				case cell == nil:
				case few == nil && math.IsInf(cell.Low, 0):
					few = row.Result
				case inexact == nil && exact && cell.Low != cell.High:
					inexact = row.Result
					r.warn("inexact", "%s is declared exact, but ranges from %v to %v in %s.", t.Unit, cell.Low, cell.High, inexact.Name)
				}
			}
		}
	}
	if few != nil {
		r.warn("few-samples", "Some benchmarks, such as %s, have too few samples for an interval. Run go test with -count=10.", few.Name)
	}
}

func (g *grid) exact(unit string) bool {
	assumption := g.metadata.Get(unit, "assume")
	return assumption != nil && assumption.Value == "exact"
}

// blurredKeys returns the keys that split a package's table without being
// asked to, and those that vary within a cell.
func (g *grid) blurredKeys() (splitting, mixed []string) {
	splits, mixes := map[string]bool{}, map[string]bool{}
	note := func(names map[string]bool, keys []benchproc.Key) {
		for _, field := range benchproc.NonSingularFields(keys) {
			names[field.Name] = true
		}
	}
	tablesIn := map[string][]benchproc.Key{}
	for table, rows := range g.cells {
		for _, row := range rows {
			tablesIn[row.pkg] = append(tablesIn[row.pkg], table)
			for _, cell := range row.cells {
				if len(cell.rest) > 1 {
					note(mixes, cell.rest)
				}
			}
		}
	}
	for _, tables := range tablesIn {
		if g.Table == DefaultTable {
			note(splits, tables)
		}
	}
	return slices.Sorted(maps.Keys(splits)), slices.Sorted(maps.Keys(mixes))
}
