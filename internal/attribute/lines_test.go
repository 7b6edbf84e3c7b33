package attribute

import (
	"math"
	"strings"
	"testing"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// chosen is a recording whose shares can be worked out by hand. Each function
// of package main is line 1 of a file that is named after it.
type chosen struct {
	Recording
	profiles map[string]*stacks.Profile
}

func (c chosen) Profile(kind string) (*stacks.Profile, error) { return c.profiles[kind], nil }
func (chosen) CompilerLog() (*optlog.Log, error)              { return nil, nil }
func (chosen) Summary() *execution.Summary                    { return nil }
func (chosen) Scope() source.Scope                            { return source.Scope{Dirs: []string{"/app"}} }

type row struct {
	benchmark, stack string // innermost first
	value            int64
}

func profileOf(valueType stacks.ValueType, rows ...row) *stacks.Profile {
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{valueType}})
	for _, r := range rows {
		var stack []stacks.FrameID
		for function := range strings.FieldsSeq(r.stack) {
			file := "lib.go"
			if name, own := strings.CutPrefix(function, "main."); own {
				file = fileOf(name)
			}
			stack = append(stack, b.Frame(stacks.Frame{Function: function, File: file, Line: 1}))
		}
		b.Add(stack, []int64{r.value}, stacks.Label{Key: execution.BenchmarkLabel, Text: r.benchmark})
	}
	return b.Profile()
}

func fileOf(name string) string { return "/app/" + name + ".go" }

func spanOf(name string) []patch.Span { return []patch.Span{{File: fileOf(name), First: 1, Last: 1}} }

func frameFile(f stacks.Frame) string { return f.File }

// twoBenchmarks has A, which allocates and takes 100 ms, and B, which uses a channel and takes 1 s.
func twoBenchmarks() Recording {
	return withoutText{chosen{profiles: map[string]*stacks.Profile{
		execution.CPU: profileOf(stacks.ValueType{Name: "cpu", Unit: "milliseconds"},
			row{"A", "runtime.mallocgc runtime.newobject main.small main.outer", 20},
			row{"A", "runtime.memmove main.small main.outer", 10},
			row{"A", "main.work", 30},
			row{"A", "runtime.gcWriteBarrier main.work", 8},
			row{"A", "runtime.gcBgMarkWorker", 32},
			row{"B", "runtime.chansend1 main.send", 200},
			row{"B", "runtime.schedule", 300},
			row{"B", "main.work", 500}),
		execution.Allocs: profileOf(stacks.ValueType{Name: "alloc_space", Unit: "bytes"},
			row{"A", "main.small main.outer", 100},
			row{"A", "main.large main.outer", 200},
			row{"A", "main.large main.work", 100}),
	}}}
}

func expect(t *testing.T, what string, got, want float64) {
	t.Helper()
	if math.Abs(got-want) > 1e-9 {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestLinesAgreeWithTheLedger(t *testing.T) {
	evidence, err := Read(twoBenchmarks())
	if err != nil {
		t.Fatal(err)
	}
	lines, err := TimeOf(twoBenchmarks(), frameFile)
	if err != nil {
		t.Fatal(err)
	}
	ledger := evidence.Ledger()
	var shares Tally[string]
	for _, a := range ledger.Accounts {
		shares.Add(a.File, a.Time()/ledger.Total.CPU)
	}
	// The collector's 40 ms go by bytes, and the scheduler's 300 ms to the sender.
	for name, want := range map[string]float64{"small": 0.4 / 2, "large": 0.3 / 2, "send": 0.5 / 2} {
		expect(t, name+" in the ledger", shares[fileOf(name)], want)
		expect(t, name+" as a span", lines.Beneath(spanOf(name)).Share, want)
	}

	outer := lines.Beneath(spanOf("outer"))
	expect(t, "a caller's share of A", outer.Shares["A"], 0.6)
	expect(t, "its share of A's bytes", outer.Allocated["A"], 0.75)
	expect(t, "its milliseconds", outer.Amount, 60)
	expect(t, "large beneath outer", lines.Beneath(spanOf("outer"), spanOf("large")).Shares["A"], 0.2)
	if benchmark, _ := lines.Beneath(spanOf("work")).Largest(); benchmark != "B" || lines.Beneath(spanOf("unused")).Hot() {
		t.Errorf("work weighs most in %s, or code that never ran is hot", benchmark)
	}

	escape, copied := Site{fileOf("small"), 1, optlog.Escape}, Site{fileOf("small"), 1, optlog.Copy}
	costs := lines.Decisions([]Site{escape, copied})
	expect(t, "the escape", costs[escape].Amount, 30)
	expect(t, "the copy", costs[copied].Amount, 10)
	expect(t, "both decisions", costs[escape].Share+costs[copied].Share, shares[fileOf("small")])
}

func TestLinesOfAHeapProfile(t *testing.T) {
	rec := twoBenchmarks()
	allocs, _ := rec.Profile(execution.Allocs)
	lines, err := NewLines(rec, Measure{Kind: execution.Allocs, Profile: allocs}, frameFile)
	if err != nil {
		t.Fatal(err)
	}
	cost := lines.Beneath(spanOf("large"))
	expect(t, "bytes", cost.Amount, 300)
	expect(t, "share", cost.Share, 0.75)
}

func TestCallersFollowTheCostliestWay(t *testing.T) {
	lines, err := TimeOf(chosen{profiles: map[string]*stacks.Profile{
		execution.CPU: profileOf(stacks.ValueType{Name: "cpu", Unit: "milliseconds"},
			row{"", "main.walk main.visit main.walk sort.Sort main.parse main.main", 30},
			row{"", "main.walk main.parse main.reload", 20},
			row{"", "main.walk main.print main.main", 40},
			row{"", "main.parse main.reload", 10}),
	}}, frameFile)
	if err != nil {
		t.Fatal(err)
	}
	callers := lines.Callers(spanOf("walk")[0], 5, func(file string) bool { return file != "lib.go" })
	if len(callers) != 2 || callers[0].Function != "main.parse" || callers[1].Function != "main.main" {
		t.Fatalf("got %+v", callers)
	}
	expect(t, "by way of parse", callers[0].Share, 0.5)
	expect(t, "and of main", callers[1].Share, 0.3)
}
