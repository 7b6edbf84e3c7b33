package waiting

import (
	"testing"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

func TestLeaksAreToldFromIdleWorkers(t *testing.T) {
	for _, tt := range []struct {
		name, state    string
		count, cohorts int64
		loops, stopped bool
		leak           bool
	}{
		{name: "a large pool", state: "chan receive", count: 1000, cohorts: 1, loops: true},
		{name: "a pool that began across two looks", state: "select", count: 1000, cohorts: 2, loops: true},
		{name: "open connections", state: "IO wait", count: 1000, cohorts: 20, loops: true},
		{name: "senders in a moving queue", state: "chan send", count: 100, cohorts: 1, stopped: true},
		{name: "a few stragglers", state: "chan send", count: 5, cohorts: 5},
		{name: "senders that main left behind", state: "chan send", count: 40, cohorts: 1, leak: true},
		{name: "receivers of one value", state: "chan receive", count: 100, cohorts: 1, leak: true},
		{name: "a ticker for each request", state: "select", count: 100, cohorts: 20, loops: true, stopped: true, leak: true},
		{name: "a poller for each request", state: "sleep", count: 100, cohorts: 20, loops: true, stopped: true, leak: true},
	} {
		b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "goroutine", Unit: "count"}}})
		for age := range tt.cohorts {
			b.Add([]stacks.FrameID{b.Frame(stacks.Frame{Function: "main.f.func1", File: "/app/main.go", Line: 12})}, []int64{tt.count / tt.cohorts},
				stacks.Label{Key: stacks.LabelState, Text: tt.state}, stacks.Label{Key: execution.AgeLabel, Number: age * int64(time.Second)},
				stacks.Label{Key: stacks.LabelCreatedBy, Text: "main.f"}, stacks.Label{Key: stacks.LabelCreatedAt, Text: "/app/main.go:10"})
		}
		got := FromRemaining(b.Profile(), Program{Stopped: tt.stopped, Loops: func(string, string, int) bool { return tt.loops }})
		if len(got) > 0 != tt.leak {
			t.Errorf("%s: got %+v", tt.name, got)
		} else if tt.leak && (got[0].Kind != finding.GoroutineLeak || got[0].Line != 10 || got[0].Sites[0].Line != 12) {
			t.Errorf("%s: the leak is %+v", tt.name, got[0])
		}
	}
}
