package render

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/whet/whet/internal/diagnose/suite"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/unit"
)

// suite writes the slowest tests.
func (p *Printer) suite(s *suite.Summary) {
	const mostRows = 10
	if len(s.Tests) == 0 {
		p.heading("Slowest tests", "none takes 2% of its package's time")
		return
	}
	p.heading("Slowest tests", "of "+unit.Duration(s.Elapsed)+" in all")
	severalPackages := slices.ContainsFunc(s.Tests, func(t suite.Test) bool { return t.Package != s.Tests[0].Package })
	var rows [][]Cell
	for _, t := range s.Tests[:min(len(s.Tests), mostRows)] {
		name := cmp.Or(t.Name, "(outside the tests)")
		if severalPackages {
			name = path.Base(t.Package) + "." + name
		}
		rows = append(rows, Cells("  "+unit.Percent(t.Share), unit.Duration(t.Wall), name, activities(t), parallelism(t)))
	}
	p.Table("rrlll", nil, rows)
	p.more(len(s.Tests) - len(rows))
}

func activities(t suite.Test) string {
	const least, whole = 0.1, 0.9
	words := map[execution.Activity]string{
		execution.Computing: "computes", execution.Sleeping: "sleeps", execution.Waiting: "waits",
		execution.IO: "does I/O", execution.Child: "runs a program",
	}
	var parts []string
	for _, a := range slices.SortedFunc(maps.Keys(t.Activities), func(a, b execution.Activity) int {
		return cmp.Or(cmp.Compare(t.Activities[b], t.Activities[a]), cmp.Compare(a, b))
	}) {
		if share := t.Activities[a]; share >= whole {
			return words[a]
		} else if share >= least {
			parts = append(parts, words[a]+" "+unit.Percent(share))
		}
	}
	return strings.Join(parts, ", ")
}

func parallelism(t suite.Test) string {
	switch {
	case t.Parallel:
		return "parallel"
	case t.CouldBeParallel():
		return "could be parallel"
	case t.Obstacle == nil:
		return ""
	case t.Obstacle.Call != "":
		return "alone: calls " + t.Obstacle.Call
	}
	return "alone: sets " + t.Obstacle.Variable
}
