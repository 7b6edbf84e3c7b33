package query

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/read/stacks"
)

const period = int64(10 * time.Millisecond)

// A costedLine is a line of main.f, its callee and its number of samples.
type costedLine struct {
	text, callee string
	samples      int64
}

func sideOf(startLine int, lines ...costedLine) Side {
	cpu := stacks.ValueType{Name: "cpu", Unit: "nanoseconds"}
	b := stacks.NewBuilder(stacks.Header{Types: []stacks.ValueType{cpu}, PeriodType: cpu, Period: period})
	for i, line := range lines {
		stack := []stacks.FrameID{b.Frame(stacks.Frame{Function: "main.f", File: "f.go", Line: startLine + 1 + i, StartLine: startLine})}
		if line.callee != "" {
			stack = append([]stacks.FrameID{b.Frame(stacks.Frame{Function: line.callee})}, stack...)
		}
		b.Add(stack, []int64{line.samples * period})
	}
	return Side{
		Profile: b.Profile(),
		Owns:    func(f stacks.Frame) bool { return strings.HasPrefix(f.Function, "main.") },
		Text:    func(f stacks.Frame) string { return lines[f.Line-startLine-1].text },
	}
}

func mustCompare(t *testing.T, base, current Side) Difference {
	t.Helper()
	d, err := Compare(base, current, "cpu")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestCompareFollowsMovedLines(t *testing.T) {
	parse, sum := costedLine{"parse()", "strconv.Atoi", 500}, costedLine{"n += x", "", 300}
	d := mustCompare(t, sideOf(10, parse, sum), sideOf(40, costedLine{"log(x)", "fmt.Sprint", 200}, parse, sum))
	if len(d.Lines) != 1 || d.Lines[0].Line != 41 || d.Lines[0].Callee != "fmt.Sprint" || d.Lines[0].Delta != 2e9 || d.Rest != 0 {
		t.Errorf("got %+v, want only the new line 41", d)
	}

	base, current := sideOf(10, parse, sum), sideOf(40, costedLine{"// a comment", "", 0}, parse, sum)
	base.Text = nil
	if d := mustCompare(t, base, current); len(d.Lines) != 0 {
		t.Errorf("with no source, a new comment changed %+v", d.Lines)
	}
	d = mustCompare(t, base, sideOf(10, costedLine{"log(x)", "fmt.Sprint", 200}, parse, sum))
	if len(d.Lines) != 1 || d.Lines[0].Source != "log(x)" || d.Lines[0].Delta != 2e9 {
		t.Errorf("with no source for the base: got %+v, want only the new line", d.Lines)
	}
	if d = mustCompare(t, sideOf(10, parse, sum), sideOf(10, sum)); len(d.Lines) != 1 || !d.Lines[0].InBase || d.Lines[0].Source != "parse()" {
		t.Errorf("got %+v, want only the line that went", d.Lines)
	}
}

func TestComparePerOperation(t *testing.T) {
	// Both benchmarks ran for as long, but the second got half as much done.
	base := sideOf(1, costedLine{"a()", "", 500}, costedLine{"b()", "", 500})
	current := sideOf(1, costedLine{"a()", "", 250}, costedLine{"b()", "", 750})
	base.Operations, current.Operations = 1e6, 5e5
	if d := mustCompare(t, base, current); len(d.Lines) != 1 || d.Lines[0].Source != "b()" || d.Lines[0].Delta != 10_000 {
		t.Errorf("got %+v, want b() alone, 10 µs slower", d.Lines)
	}
}

func TestSamplingNoiseIsSeldomAChange(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() Side {
		lines := []costedLine{{text: "a"}, {text: "b"}, {text: "c"}, {text: "d"}, {text: "e"}}
		for range 300 {
			lines[min(random.IntN(5), random.IntN(5))].samples++
		}
		return sideOf(1, lines...)
	}
	alarms := 0
	for range 200 {
		alarms += min(1, len(mustCompare(t, draw(), draw()).Lines))
	}
	if alarms > 10 {
		t.Errorf("%d of 200 pairs of like profiles differ", alarms)
	}
}

func TestASmallMeasuredChangeIsPlacedThroughDrift(t *testing.T) {
	for name, c := range map[string]struct {
		base, current []costedLine // the machine was 20% slower for the second
		want          string
		clear         bool
	}{
		"a new line": {[]costedLine{{"hash()", "", 1000}}, []costedLine{{"check()", "", 60}, {"hash()", "", 1200}}, "check()", true},
		"one line":   {[]costedLine{{"hash()", "", 1000}}, []costedLine{{"hash()", "", 1260}}, "hash()", true},
		"too close":  {[]costedLine{{"sort()", "", 500}, {"hash()", "", 500}}, []costedLine{{"sort()", "", 620}, {"hash()", "", 640}}, "hash()", false},
	} {
		base, current := sideOf(10, c.base...), sideOf(10, c.current...)
		base.Operations, current.Operations = 100, 100
		d, err := CompareMeasured(base, current, "cpu", 1.05)
		if err != nil || len(d.Lines) != 1 || d.Lines[0].Source != c.want || d.Lines[0].Clear != c.clear || math.Abs(d.After/d.Before-1.05) > 1e-6 {
			t.Errorf("%s: %+v, error %v", name, d, err)
		}
	}
}
