package waiting

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// goroutines prints n of them in one state, at feed.go:12 beneath any library calls.
func goroutines(n int, status string, calls ...string) (text string) {
	for id := range n {
		text += fmt.Sprintf("goroutine %d [%s]:\n", id+2, status)
		for _, call := range calls {
			text += call + "(0x1)\n\t/usr/local/go/src/sync/x.go:5 +0x1\n"
		}
		text += "main.push()\n\t/app/feed.go:12 +0x1\ncreated by main.(*Feed).Start in goroutine 1\n\t/app/feed.go:7 +0x1\n\n"
	}
	return text
}

func diagnose(t *testing.T, text string) Diagnosis {
	t.Helper()
	p, err := stacks.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return FromDump(p, source.Scope{})
}

func TestStuckGoroutinesAreFound(t *testing.T) {
	for _, tt := range []struct {
		text   string
		kind   finding.Kind
		reason string
	}{
		{goroutines(60, "chan send, 42 minutes"), finding.ChannelWait, "holds 60, blocked in chan send for 42 minutes."},
		{goroutines(60, "select"), finding.ChannelWait, "holds 60, blocked in select."},
		{goroutines(1, "chan send, 3 minutes"), finding.ChannelWait, "holds 1, blocked in chan send for 3 minutes."},
		{goroutines(2, "sync.Mutex.Lock, 9 minutes", "sync.(*Mutex).Lock"), finding.LockContention, "for 9 minutes."},
		{goroutines(1, "chan receive (nil chan)"), finding.GoroutineLeak, "nil chan"},
		{strings.Replace(goroutines(2, "chan send, 3 minutes"), "3 min", "7 min", 1), finding.ChannelWait, "for up to 7 minutes."},
	} {
		d := diagnose(t, tt.text)
		if len(d.Findings) != 1 || d.Verdict != "" {
			t.Errorf("%s: got %+v", tt.reason, d)
			continue
		}
		f, started := d.Findings[0], []finding.Site{{Role: "started at", File: "/app/feed.go", Line: 7, Function: "Feed.Start"}}
		if f.Kind != tt.kind || f.File != "/app/feed.go" || f.Line != 12 || !strings.Contains(f.Reason, tt.reason) || !slices.Equal(f.Sites, started) {
			t.Errorf("%s: got %+v", tt.reason, f)
		}
	}
}

func TestAPileInAProfileWithNoStates(t *testing.T) {
	d := diagnose(t, "goroutine profile: total 80\n80 @ 0x21\n#\t0x20\tmain.push+0x1\t/app/feed.go:12\n")
	if len(d.Findings) != 1 || d.Findings[0].Line != 12 {
		t.Errorf("got %+v", d)
	}
}

func TestIdleGoroutinesAreNoFinding(t *testing.T) {
	for _, text := range []string{
		goroutines(8, "chan receive, 600 minutes"),
		goroutines(8, "chan send"),
		goroutines(100, "IO wait, 5 minutes"),
		goroutines(1, "semacquire, 600 minutes", "sync.(*WaitGroup).Wait"),
	} {
		if d := diagnose(t, text); len(d.Findings) > 0 || d.Verdict == "" {
			t.Errorf("%.40q: got %+v", text, d)
		}
	}
}

func TestWithoutIdle(t *testing.T) {
	build := func(period string) *stacks.Profile {
		b := stacks.NewBuilder(stacks.Header{
			Types: []stacks.ValueType{{Name: "time", Unit: "milliseconds"}}, PeriodType: stacks.ValueType{Name: period}, Duration: time.Second,
		})
		for stack, ms := range map[string]int64{
			"runtime.gopark runtime.selectgo main.idle":   3900,
			"runtime.gopark runtime.chanrecv main.brief":  400,
			"runtime.gopark runtime.chansend main.held":   1000,
			"runtime.selectgo main.polling":               1000,
			"runtime.gopark runtime.netpollblock main.io": 1000,
		} {
			var ids []stacks.FrameID
			for function := range strings.FieldsSeq(stack) {
				ids = append(ids, b.Frame(stacks.Frame{Function: function}))
			}
			b.Add(ids, []int64{ms})
		}
		return b.Profile()
	}
	if busy, idle := WithoutIdle(build("wallclock")); idle != 4 || busy.Total(0) != 3400 {
		t.Errorf("%d goroutines were idle, which leaves %d ms; want 4 and 3400", idle, busy.Total(0))
	}
	if _, idle := WithoutIdle(build("contentions")); idle != 0 {
		t.Errorf("%d goroutines were idle in a profile of another kind", idle)
	}
}
