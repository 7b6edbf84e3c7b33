package cost_test

import (
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// sampled returns a CPU profile of stacks, each written caller first, that cost a second each.
func sampled(chains ...string) madeUp {
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{{Name: "samples", Unit: "count"}, {Name: "cpu", Unit: "nanoseconds"}}})
	for i, chain := range chains {
		var stack []stacks.FrameID
		for function := range strings.FieldsSeq(chain) {
			function, inlined := strings.CutSuffix(function, "/inlined")
			file := source.Symbol(function).Package() + "/file.go"
			if strings.HasPrefix(function, "main.") {
				file = "/app/main.go"
			}
			stack = append([]stacks.FrameID{b.Frame(stacks.Frame{Function: function, File: file, Line: 1 + i, Inlined: inlined})}, stack...)
		}
		b.Add(stack, []int64{250, 1e9})
	}
	return madeUp{execution.CPU: b}
}

func TestAdviceFollowsTheEvidence(t *testing.T) {
	for _, tt := range []struct{ stack, want string }{
		{"main.f strings.(*Replacer).Replace strings.(*genericReplacer).lookup", "compute f skip-unchanged"},
		{"main.f strings.(*Replacer).Replace sync.(*Once).Do strings.(*Replacer).buildOnce", "compute f keep-replacer"},
		{"main.f compress/gzip.(*Writer).Write compress/flate.NewWriter", "compute f reset"},
		{"main.f compress/gzip.(*Writer).Write compress/flate.(*compressor).deflate", "compute f faster-compression"},
		{"main.f compress/gzip.(*Reader).Read compress/flate.(*decompressor).Read", "compute f call-less"},
		{"main.f encoding/json.(*Encoder).Encode compress/gzip.(*Writer).Write compress/flate.NewWriter runtime.newobject", "allocation f reset"},
		{"main.f fmt.Fprintf crypto/sha256.(*Digest).Write", "compute f call-less"},
		{"main.f bufio.(*Writer).Write bytes.(*Buffer).Write bytes.growSlice runtime.growslice", "slice-growth f grow-buffer"},
		{"main.f encoding/json.Marshal bytes.(*Buffer).Write bytes.growSlice runtime.growslice", "reflection f typed-codec"},
		{"main.f runtime.morestack runtime.newstack runtime.copystack runtime.memmove", "compute f keep-goroutines"},
		{"main.f bytes.Equal/inlined runtime.memequal", "compute f compare-less"},
		{"main.f runtime.typeAssert runtime.getitab", "compute f assert-once"},
		{"main.f runtime.deferproc runtime.newdefer", "compute f defer-outside-loop"},
		{"main.f runtime.gostringn runtime.rawstring runtime.mallocgc", "conversion f one-type"},
		{"main.f log/slog.Info log/slog.(*TextHandler).Handle", "compute f log-less"},
		{"net/http.(*conn).serve net/http.(*conn).readRequest", "compute http.conn.serve fewer-requests"},
		{"runtime.main runtime.doInit runtime.doInit1 main.init regexp.MustCompile", "regexp-compile init lazy-init"},
	} {
		expect(t, diagnose(t, sampled(tt.stack)), tt.want)
	}
}

type summarised struct {
	madeUp
	process execution.Process
}

func (s summarised) Summary() *execution.Summary {
	return &execution.Summary{Processes: []execution.Process{s.process}}
}

func TestWaitingForATerminalIsNoFault(t *testing.T) {
	exit := proc.Exit{Usage: proc.Usage{Wall: 10 * time.Second, User: time.Second}}
	d := diagnose(t, summarised{sampled("main.f"), execution.Process{Exit: exit, Terminal: 8 * time.Second}})
	if len(d.Warnings) > 0 {
		t.Errorf("got %+v", d)
	}
	d = diagnose(t, summarised{sampled("main.f"), execution.Process{Exit: exit, Terminal: time.Second}})
	if len(d.Warnings) != 1 || d.Warnings[0].Kind != "mostly-waiting" {
		t.Errorf("got %+v", d)
	}
}

func TestABusyMachineIsNotWaiting(t *testing.T) {
	p := execution.Process{Exit: proc.Exit{Usage: proc.Usage{Wall: 10 * time.Second, User: time.Second}}}
	p.Runtime.Metrics = map[string]float64{"/cpu/classes/total:cpu-seconds": 20, "/cpu/classes/idle:cpu-seconds": 10}
	for switches, want := range map[int64]string{5: "mostly-waiting", 5000: "busy-machine"} {
		p.Exit.InvoluntarySwitches = switches
		if d := diagnose(t, summarised{sampled("main.f"), p}); len(d.Warnings) != 1 || d.Warnings[0].Kind != want {
			t.Errorf("with %d switches, got %+v", switches, d.Warnings)
		}
	}
}

func TestTheNumberOfCallsToCChoosesTheAdvice(t *testing.T) {
	for calls, want := range map[float64]string{0: "cgo f batch-or-profile-c", 1e3: "cgo f profile-c", 1e7: "cgo f batch-c"} {
		var p execution.Process
		p.Runtime.Metrics = map[string]float64{"/cgo/go-to-c-calls:calls": calls}
		expect(t, diagnose(t, summarised{sampled("main.f runtime.cgocall"), p}), want)
	}
}

func TestWhatStaysInUseChoosesTheAdvice(t *testing.T) {
	const mib = 1 << 20
	heap := func(allocated, inUse int64) *stacks.Builder {
		b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{
			{Name: "alloc_objects", Unit: "count"}, {Name: "alloc_space", Unit: "bytes"},
			{Name: "inuse_objects", Unit: "count"}, {Name: "inuse_space", Unit: "bytes"},
		}})
		stack := []stacks.FrameID{
			b.Frame(stacks.Frame{Function: "runtime.makeslice", File: "runtime/file.go", Line: 1}),
			b.Frame(stacks.Frame{Function: "main.f", File: "/app/main.go", Line: 1}),
		}
		b.Add(stack, []int64{allocated / mib, allocated, inUse / mib, inUse})
		return b
	}
	for want, heaps := range map[string]struct{ atPeak, atEnd *stacks.Builder }{
		"allocation f reuse":        {heap(40*mib, 20*mib), heap(500*mib, 0)},
		"allocation f fewer-bytes":  {heap(10*mib, 10*mib), heap(10*mib, 10*mib)},
		"retained-memory f release": {heap(40*mib, 40*mib), heap(40*mib, 0)},
	} {
		m := sampled("main.f runtime.makeslice runtime.mallocgc")
		m[execution.Heap], m[execution.Allocs] = heaps.atPeak, heaps.atEnd
		expect(t, diagnose(t, m), want)
	}
}
