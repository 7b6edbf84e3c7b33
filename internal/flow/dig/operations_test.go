package dig

import (
	"maps"
	"testing"

	"github.com/whet/whet/internal/query"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording"
)

// benchmarks makes a run in which each benchmark spends a second in a function of its own name.
func benchmarks(operations map[string]float64) *recording.Sampled {
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "cpu", Unit: "milliseconds"}}})
	for name := range operations {
		b.Add([]stacks.FrameID{b.Frame(stacks.Frame{Function: name})}, []int64{1000}, stacks.Label{Key: execution.BenchmarkLabel, Text: name})
	}
	return &recording.Sampled{Profile: b.Profile(), Operations: operations, First: &recording.Recording{}}
}

func TestBenchmarksAreComparedPerOperation(t *testing.T) {
	runs := map[string]*recording.Sampled{
		"before": benchmarks(map[string]float64{"slower": 400, "faster": 100, "same": 7, "deleted": 1}),
		"after":  benchmarks(map[string]float64{"slower": 100, "faster": 200, "same": 7}),
	}
	s, err := open(Request{Sources: []string{"after"}, BaseSources: []string{"before"}}, nil,
		func(refs []string, _ recording.Choice) (*recording.Sampled, error) { return runs[refs[0]], nil })
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]int64{}
	for _, row := range s.Top(query.Functions, false, query.Trim{}).Rows {
		got[row.Function] = row.Flat
	}
	if want := map[string]int64{"slower": 750, "faster": -1000}; !maps.Equal(got, want) || !s.PerOperation {
		t.Errorf("got %v, want %v", got, want)
	}
	if len(s.Warnings) != 1 || s.Warnings[0].Kind != "unlike-runs" {
		t.Errorf("got the warnings %v, want one of the deleted benchmark", s.Warnings)
	}
}
