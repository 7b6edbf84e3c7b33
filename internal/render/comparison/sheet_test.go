package comparison

import (
	"slices"
	"testing"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/flow/compare"
	"github.com/whet/whet/internal/stats"
)

func TestOnlyTheUnsettledCommandAsksForMoreTime(t *testing.T) {
	times := map[string][]float64{
		"base":  {100, 100, 100, 100, 100, 100, 100, 100},
		"slow":  {200, 201, 199, 200, 202, 198, 200, 201},
		"noisy": {90, 112, 93, 108, 95, 110, 89, 105},
	}
	for _, labels := range [][]string{{"base", "slow", "noisy"}, {"base", "noisy", "slow"}} {
		result := &experiment.Result{Spent: time.Second, Rule: stats.Rule{Alpha: 0.05, Family: 2, Margin: 1}}
		for _, label := range labels {
			result.Add(experiment.Time, experiment.Sample{Label: label, Values: times[label]})
		}
		result.Judge("base")
		row := compare.Row{Result: result}
		for _, label := range labels {
			row.Cells = append(row.Cells, result.Sample(experiment.Time, label))
		}
		table := &compare.Table{Unit: experiment.Time, Columns: labels, Rows: []compare.Row{row}}
		for i, s := range commandSheets(&compare.Report{Tables: []*compare.Table{table}}) {
			if asks := slices.Contains(s.rows[0], faint(need(result.Need))); asks != (labels[i+1] == "noisy") {
				t.Errorf("in %v, the row of %s is %v", labels, labels[i+1], s.rows[0])
			}
		}
	}
}
