package compare

import (
	"errors"
	"fmt"
	"slices"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/stats"
)

// A Gate fails a comparison that shows a regression beyond a limit, and does not
// pass one that suggests it.
type Gate struct {
	Limit float64  `json:"limit_percent"`
	Units []string `json:"-"` // if empty, all whose direction is known

	// Regressions holds the changes whose whole interval is past the limit.
	Regressions []Regression `json:"regressions"`
	// Undecided holds those whose estimate is past it, though their interval is not.
	Undecided []Regression `json:"undecided"`
	// Unsure counts the other times whose interval reaches past the limit.
	Unsure int `json:"unsure"`
}

// A Regression is a change for the worse in one unit of one benchmark.
type Regression struct {
	Package string       `json:"package"`
	Name    string       `json:"name"`
	Unit    string       `json:"unit"`
	Change  stats.Change `json:"change"`
}

// Tripped reports whether there is a gate and it has found a regression.
func (r *Report) Tripped() bool { return r.Gate != nil && len(r.Gate.Regressions) > 0 }

// Undecided reports whether there is a gate and it can neither pass nor fail some change.
func (r *Report) Undecided() bool { return r.Gate != nil && len(r.Gate.Undecided) > 0 }

// steer has an experiment measure on while the gate, which may be nil, has no answer.
func (g *Gate) steer(plan *experiment.Plan) {
	if g == nil {
		return
	}
	plan.Rule.Gate = g.Limit
	plan.Undecided = func(r *experiment.Result) bool {
		trial := Gate{Limit: g.Limit, Units: g.Units}
		for _, m := range r.Metrics {
			direction, known := experiment.Direction(m.Unit)
			for _, s := range m.Samples {
				if s.Change != nil && trial.watches(m.Unit, known) {
					trial.check(r, m.Unit, direction, *s.Change)
				}
			}
		}
		return len(trial.Undecided) > 0 && len(trial.Regressions) == 0
	}
}

func (g *Gate) watches(unit string, directionKnown bool) bool {
	return slices.Contains(g.Units, unit) || len(g.Units) == 0 && directionKnown
}

func (g *Gate) apply(tables []*Table) error {
	checked := false
	for _, t := range tables {
		for _, row := range t.Rows {
			for _, cell := range row.Cells {
				if cell != nil && cell.Change != nil && g.watches(t.Unit, t.Gates) {
					checked = g.check(row.Result, t.Unit, t.Direction, *cell.Change) || checked
				}
			}
		}
	}
	switch {
	case checked:
		return nil
	case len(g.Units) > 0:
		return fmt.Errorf("nothing in %v has enough samples on both sides to compare", g.Units)
	}
	return errors.New("no benchmark has enough samples on both sides to compare")
}

// check notes what a change means for the gate, and reports whether it has an interval.
func (g *Gate) check(of *experiment.Result, unit string, d stats.Direction, c stats.Change) bool {
	switch found := (Regression{of.Package, of.Name, unit, c}); {
	case unit == experiment.Throughput && len(g.Units) == 0 && of.Metric(experiment.Time) != nil:
		// A throughput that is derived from the time says nothing new.
	case c.Exceeds(g.Limit, d):
		g.Regressions = append(g.Regressions, found)
	case c.EstimateExceeds(g.Limit, d):
		g.Undecided = append(g.Undecided, found)
	case unit == experiment.Time && c.High > g.Limit && c.Verdict != stats.Same:
		g.Unsure++
	}
	return c.Verdict != stats.Inconclusive || stats.Finite(c.HalfWidth()) != nil
}
