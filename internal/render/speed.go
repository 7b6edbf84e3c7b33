package render

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

func speedClause(r check.Result) string {
	switch r.Cause {
	case speed.NoChange:
		return "nothing differs from the base; to judge a change that is committed, name an earlier revision, as in --base HEAD~1"
	case speed.OnlyTests:
		return "only tests have changed, which makes no code faster"
	case speed.NoCode:
		return "only comments, layout or what no build uses have changed, which makes no code faster"
	case speed.NoBenchmark:
		return "there is no benchmark to measure it on; add one that calls the changed code, or name a main package that runs it"
	case speed.NotReached:
		return fmt.Sprintf("no benchmark runs a changed line (%d tried); add one that calls the changed code, or name a main package that runs it", r.Count)
	case speed.BaseFails:
		return "what would show its gain fails without it too"
	case speed.Fails:
		return r.Name + " fails with it" + quoted(r.Output)
	}
	f := r.Figure
	if f == nil {
		return "its speed was not measured"
	}
	switch r.Cause {
	case speed.Slower:
		return fmt.Sprintf("it makes %s %s", r.Name, timeEffect(f))
	case speed.MoreMemory:
		what := map[bool]string{true: "the peak memory of %s", false: "the memory that %s allocates"}[f.Unit == experiment.PeakMemory]
		return fmt.Sprintf("it raises "+what+" from %s to %s; if its speed is worth that, give --allow-memory", r.Name, unit.Bytes(f.Before), unit.Bytes(f.After))
	case speed.FewerAllocations:
		text := fmt.Sprintf("%s: allocations fall from %s to %s, but no gain in time was shown", r.Name, unit.Count(f.Before), unit.Count(f.After))
		if r.Status != check.Passed {
			text += "; --keep-allocs counts such a change"
		}
		return text
	case speed.NoGain:
		return fmt.Sprintf("no gain was shown; %s: %s", r.Name, timeEffect(f))
	case speed.SmallGain:
		return fmt.Sprintf("a gain under %d%% is not worth an edit; %s: %s", speed.LeastGain, r.Name, timeEffect(f))
	case speed.Inconclusive:
		return fmt.Sprintf("noise hides the result; %s: %s; raise --budget, or see \"whet doctor\"", r.Name, timeEffect(f))
	case speed.BenchmarkEdited:
		return fmt.Sprintf("%s gains, but neither side's text of it compiles with the other's code; measure through a function that both have", r.Name)
	case speed.LossPossible:
		return fmt.Sprintf("there is a gain, but a loss of %g%% is not ruled out; %s: %s; raise --budget or --max-loss", r.Loss.Limit, r.Name, timeEffect(f))
	}
	return r.Name + ": " + timeEffect(f)
}

// lossSentence says what loss a speed check ruled out, or returns "".
func lossSentence(r check.Result) string {
	switch {
	case r.Loss == nil || r.Loss.Bound == nil || r.Status != check.Passed && r.Cause != speed.NoGain:
		return ""
	case *r.Loss.Bound <= 0:
		return fmt.Sprintf("Any loss is ruled out in all that was measured (%d).", r.Count)
	}
	return fmt.Sprintf("A loss of more than %.1f%% is ruled out in all that was measured (%d).", math.Ceil(*r.Loss.Bound*10)/10, r.Count)
}

// timeEffect puts a change in time into words, and names any time but the usual one.
func timeEffect(f *check.Figure) string {
	if name, ok := map[string]string{experiment.CPUTime: "CPU per request", experiment.TailLatency: "p99 latency"}[f.Unit]; ok {
		return effect(f.Change) + " in " + name
	}
	return effect(f.Change)
}

// effect puts a change in time into words. A large one reads better as a factor.
func effect(c stats.Change) string {
	factor := func(percent float64) string {
		f := 100 / (100 + percent)
		if f >= 10 {
			return fmt.Sprintf("%.0f", f)
		}
		return fmt.Sprintf("%.1f", f)
	}
	switch {
	case math.IsInf(c.HalfWidth(), 0):
		return "too few samples to compare"
	case c.Verdict == stats.Better && c.Percent <= -50:
		return fmt.Sprintf("%s times as fast (%s to %s)", factor(c.Percent), factor(c.High), factor(c.Low))
	case c.Verdict == stats.Better:
		return fmt.Sprintf("%s less time (%s to %s)", unit.Percent(-c.Percent/100), unit.Percent(-c.High/100), unit.Percent(-c.Low/100))
	case c.Verdict == stats.Worse:
		return fmt.Sprintf("%.1f%% slower (%.1f%% to %.1f%%)", c.Percent, c.Low, c.High)
	case c.Verdict == stats.Same:
		return fmt.Sprintf("the same time (%+.1f%% to %+.1f%%)", c.Low, c.High)
	}
	return fmt.Sprintf("inconclusive (%+.1f%% to %+.1f%%)", c.Low, c.High)
}

// describeEffects fills in the words for each measurement.
func describeEffects(measured []speed.Measurement) {
	serverEffect := func(unit string, c stats.Change) string {
		if unit == experiment.Time {
			return effect(c) + " in mean latency"
		}
		return timeEffect(&check.Figure{Unit: unit, Change: c})
	}
	for i, m := range measured {
		switch {
		case m.Failure != "":
		case m.Extracted != "":
			measured[i].Effect = effect(m.Time) + ", estimated from the recorded calls of " + m.Extracted
		case m.Beside != nil:
			measured[i].Effect = serverEffect(m.Unit, m.Time) + "; " + serverEffect(m.Beside.Unit, m.Beside.Change)
		default:
			measured[i].Effect = effect(m.Time)
		}
	}
}

// measurementRows returns, for each measurement: its name, the time before and
// after, the effect, and what became of its memory.
func measurementRows(measured []speed.Measurement) [][]Cell {
	severalPackages := slices.ContainsFunc(measured, func(m speed.Measurement) bool { return m.Package != measured[0].Package })
	moved := func(f *check.Figure) bool {
		return f != nil && (f.Change.Verdict == stats.Better || f.Change.Verdict == stats.Worse)
	}
	var rows [][]Cell
	for _, m := range measured {
		name := m.Name
		if severalPackages {
			name = path.Base(m.Package) + "." + m.Name
		}
		if m.Failure != "" {
			rows = append(rows, []Cell{{Text: name}, {}, {}, {Text: "fails", Style: Bad}, {}})
			continue
		}
		row := Cells(name, unit.Nanoseconds(m.Before), unit.Nanoseconds(m.After), m.Effect, "")
		row[3].Style = map[stats.Verdict]Style{stats.Better: Good, stats.Worse: Bad}[m.Time.Verdict]
		var memory []string
		if a := m.Allocations; moved(a) {
			memory = append(memory, fmt.Sprintf("%s → %s allocations", unit.Count(a.Before), unit.Count(a.After)))
		}
		if f := m.Memory; moved(f) || m.MoreMemory {
			memory = append(memory, unit.Bytes(f.Before)+" → "+unit.Bytes(f.After)+map[bool]string{true: " at the peak"}[f.Unit == experiment.PeakMemory])
		}
		if row[4].Text = strings.Join(memory, ", "); m.MoreMemory {
			row[4].Style = Bad
		}
		rows = append(rows, row)
	}
	return rows
}

func (p *Printer) measurementTable(measured []speed.Measurement) {
	rows := measurementRows(measured)
	for i, row := range rows {
		arrow := Cell{}
		if row[1].Text != "" {
			arrow.Text = "→"
		}
		row[0].Text = "  " + row[0].Text
		rows[i] = slices.Insert(row, 2, arrow)
	}
	p.Table("lrlrll", nil, rows)
}
