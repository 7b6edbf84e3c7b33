package compare

import (
	"fmt"
	"math"
	"testing"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/stats"
)

type measured struct {
	name  string
	procs int
	ns    float64
}

func shapes(all ...measured) *Report {
	r := &Report{}
	var asked []experiment.Benchmark
	for _, m := range all {
		result := &experiment.Result{Name: m.name}
		result.Add(experiment.Time, experiment.Sample{Label: headLabel, Summary: stats.Summary{Median: m.ns, Low: m.ns, High: m.ns}})
		r.Benchmarks, asked = append(r.Benchmarks, result), append(asked, experiment.Benchmark{Name: m.name, Procs: m.procs})
	}
	r.addShapes(headLabel, asked, 4)
	return r
}

func TestRivalsCross(t *testing.T) {
	var all []measured
	for n := 16.0; n <= 4096; n *= 4 {
		all = append(all,
			measured{fmt.Sprint("BenchmarkFind/map/n=", n), 0, 100 * n},
			measured{fmt.Sprint("BenchmarkFind/scan/n=", n), 0, n * n},
			measured{fmt.Sprint("BenchmarkPool/workers=", n), 0, n})
	}
	r := shapes(all...)
	if len(r.Growth) != 2 || r.Growth[0].Name != "BenchmarkFind/map/n=*" || r.Growth[0].Order != "n" || r.Growth[1].Order != "n²" {
		t.Errorf("growth: %+v", r.Growth)
	}
	if len(r.Rivalries) != 1 || r.Rivalries[0].First != "BenchmarkFind/scan/n=*" || math.Round(r.Rivalries[0].Crossings[0]) != 100 {
		t.Errorf("rivalries: %+v", r.Rivalries)
	}
}

func TestSizesInNames(t *testing.T) {
	for part, want := range map[string]float64{
		"n=1024": 1024, "4KB": 4096, "size-1MiB": 1 << 20, "1e6": 1e6, "Len100": 100, "64B": 64,
		"seed=7": 0, "uint64": 0, "json": 0, "0": 0, "2xy": 0,
	} {
		if _, got := newSizeReader().read(part); got != want {
			t.Errorf("%s: got %v, want %v", part, got, want)
		}
	}
}

func TestScalingLeavesOutCoresThatAreNotThere(t *testing.T) {
	r := shapes(
		measured{"BenchmarkSum", 1, 100}, measured{"BenchmarkSum", 2, 60}, measured{"BenchmarkSum", 4, 40}, measured{"BenchmarkSum", 8, 90},
		measured{"BenchmarkLock", 1, 13}, measured{"BenchmarkLock", 2, 40})
	if sum := r.Scaling[0]; math.Abs(sum.SerialShare-0.2) > 1e-9 || math.Round(sum.Limit) != 5 || sum.Negative || !r.Scaling[1].Negative {
		t.Errorf("%+v", r.Scaling)
	}
}

func TestSiblingsAreRanked(t *testing.T) {
	r := shapes(measured{"BenchmarkJoin/plus", 0, 30}, measured{"BenchmarkJoin/append", 0, 10}, measured{"BenchmarkOther", 0, 1})
	if got := fmt.Sprint(r.Rankings); got != "[{ BenchmarkJoin [{append 1 0} {plus 3 0}]}]" {
		t.Error(got)
	}
}
