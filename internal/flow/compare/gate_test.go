package compare

import (
	"testing"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/stats"
)

func TestAnEstimatePastTheLimitIsNoPass(t *testing.T) {
	base := []float64{100, 100, 100, 100, 100, 100}
	for name, c := range map[string]struct {
		unit               string
		head               []float64
		tripped, undecided bool
	}{
		"proved":                  {experiment.Time, []float64{110, 111, 109, 110, 111, 109}, true, false},
		"past it, and wide":       {experiment.Time, []float64{90, 130, 95, 125, 100, 120}, false, true},
		"worse, and straddles it": {experiment.Time, []float64{102, 105, 102, 105, 102, 105}, false, true},
		"short of it, and wide":   {experiment.Time, []float64{80, 120, 85, 115, 90, 110}, false, false},
		"a rate that may be less": {"items/s", []float64{70, 110, 75, 105, 80, 100}, false, true},
		"a rate that may be more": {"items/s", []float64{90, 130, 95, 125, 100, 120}, false, false},
	} {
		result := &experiment.Result{Rule: stats.Rule{Alpha: stats.DefaultAlpha, Margin: stats.DefaultMargin}}
		result.Add(c.unit, experiment.Sample{Label: baseLabel, Values: base})
		result.Add(c.unit, experiment.Sample{Label: headLabel, Values: c.head})
		result.Judge(baseLabel)

		gate, plan := &Gate{Limit: 3}, experiment.Plan{}
		if gate.steer(&plan); plan.Undecided(result) != c.undecided {
			t.Errorf("%s: measuring goes on: %v", name, !c.undecided)
		}
		r := pairedReport([]*experiment.Result{result}, []string{baseLabel, headLabel})
		if r.conclude(gate); r.Tripped() != c.tripped || r.Undecided() != c.undecided {
			t.Errorf("%s: tripped %v, undecided %v", name, r.Tripped(), r.Undecided())
		}
	}
}
