package cost_test

import (
	"math"
	"testing"

	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// madeUp is a recording whose figures are chosen, so that shares can be worked out by hand.
type madeUp map[string]*stacks.Builder

func (m madeUp) add(kind, function, benchmark string, values ...int64) {
	if m[kind] == nil {
		types := []stacks.ValueType{{Name: "samples", Unit: "count"}, {Name: "cpu", Unit: "nanoseconds"}}
		if kind == execution.Allocs {
			types = []stacks.ValueType{{Name: "alloc_objects", Unit: "count"}, {Name: "alloc_space", Unit: "bytes"}}
		}
		m[kind] = stacks.NewBuilder(stacks.Header{Types: types})
	}
	file := "/app/" + function + ".go"
	if source.Symbol(function).Runtime() {
		file = "runtime/mgc.go"
	}
	frame := m[kind].Frame(stacks.Frame{Function: function, File: file, Line: 1})
	m[kind].Add([]stacks.FrameID{frame}, values, stacks.Label{Key: execution.BenchmarkLabel, Text: benchmark})
}

func (m madeUp) Profile(kind string) (*stacks.Profile, error) {
	if m[kind] == nil {
		return nil, nil
	}
	return m[kind].Profile(), nil
}

func (madeUp) CompilerLog() (*optlog.Log, error)   { return nil, nil }
func (madeUp) Summary() *execution.Summary         { return nil }
func (madeUp) Scope() source.Scope                 { return source.Scope{} }
func (madeUp) Source(file string) (string, []byte) { return file, nil }

func expectShares(t *testing.T, m madeUp, want map[string]float64) {
	t.Helper()
	got := map[string]float64{}
	for _, f := range diagnose(t, m).Findings {
		got[string(f.Kind)+" "+f.Function] = f.Share
	}
	for name, share := range want {
		if math.Abs(got[name]-share) > 1e-9 {
			t.Errorf("%s has %v, want %v; all: %v", name, got[name], share, got)
		}
	}
}

func TestASlowBenchmarkDoesNotDrownOutAnother(t *testing.T) {
	m := madeUp{}
	m.add(execution.CPU, "main.slow", "BenchmarkSlow", 6000, 24e9)
	m.add(execution.CPU, "main.quick", "BenchmarkQuick", 150, 0.6e9)
	m.add(execution.CPU, "main.other", "BenchmarkQuick", 100, 0.4e9)
	expectShares(t, m, map[string]float64{"compute slow": 0.5, "compute quick": 0.3, "compute other": 0.2})
}

func TestTheCollectorIsChargedByBytes(t *testing.T) {
	m := madeUp{}
	m.add(execution.CPU, "main.work", "", 600, 2.4e9)
	m.add(execution.CPU, "runtime.gcBgMarkWorker", "", 400, 1.6e9)
	m.add(execution.Allocs, "main.large", "", 10, 3e9)
	m.add(execution.Allocs, "main.small", "", 1000, 1e9)
	expectShares(t, m, map[string]float64{"compute work": 0.6, "allocation large": 0.3, "allocation small": 0.1, "gc-pressure ": 0.3})
}
