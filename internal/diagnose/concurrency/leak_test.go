package concurrency

import (
	"strings"
	"testing"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/read/timeline"
)

// withLeakProfile adds a profile that lists up to n goroutines from each place
// where the program's were left waiting on a channel.
func withLeakProfile(in Input, n int) Input {
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "goroutineleak", Unit: "count"}}})
	for _, s := range newDiagnosis(in).sites(timeline.Channel) {
		// A profile's stacks begin deeper in the runtime than a trace's.
		ids := []stacks.FrameID{b.Frame(stacks.Frame{Function: "runtime.gopark", File: "runtime/proc.go", Line: 460})}
		for _, f := range s.Stack.Frames {
			ids = append(ids, b.Frame(stacks.Frame{Function: f.Function, File: f.File, Line: f.Line}))
		}
		b.Add(ids, []int64{int64(min(n, len(s.Stranded)))})
	}
	in.Leaks = b.Profile()
	return in
}

func TestLeakProfile(t *testing.T) {
	for _, c := range []struct {
		why, scenario string
		listed        int
		want          string
	}{
		{"one proven leak is enough", "goroutine-leak.receive", 1, "1 can never run again"},
		{"waiters that can still be woken are cleared", "goroutine-leak.receive", 0, ""},
		{"senders pile up even if their channel is reachable", "goroutine-leak.send", 0, "still blocked at the end"},
		{"a pool that was left running at exit is harmless", "healthy.idlepool", 100, ""},
	} {
		got := ""
		for _, f := range Diagnose(withLeakProfile(load(t, "testdata/quiet-machine/"+c.scenario+".trace.gz"), c.listed)).Findings {
			got += f.Reason
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", c.why, got, c.want)
		}
	}
}
