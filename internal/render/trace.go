package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/whet/whet/internal/diagnose/concurrency"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

// shownRows is how many goroutine groups, tasks or regions the text lists.
const shownRows = 8

// traceHeadline writes how much of the machine a trace used, and when.
func (p *Printer) traceHeadline(s *concurrency.Summary) {
	p.Printf("trace: %s, %.1f of %s in use, %s serial, %s idle\n",
		unit.Duration(s.Duration), s.Parallelism, unit.Plural(s.Procs, "core"), unit.Percent(s.SerialShare), unit.Percent(s.IdleShare))
	var bars strings.Builder
	for _, step := range s.Course {
		bars.WriteRune(bar(step.Utilisation))
	}
	p.Printf("%s%s%s\n", p.Styled(Faint, "cores in use over time |"), bars.String(), p.Styled(Faint, "|"))
}

// bar returns a block of a height from 0 to 1.
func bar(height float64) rune {
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	return blocks[min(max(int(height*8+0.5), 0), 8)]
}

// traceDetails writes where the goroutines of a trace spent their time.
func (p *Printer) traceDetails(s *concurrency.Summary) {
	p.heading("Goroutines", fmt.Sprintf("%s in all, at most %s at once, on %s",
		unit.Count(s.Goroutines), unit.Count(s.PeakGoroutines), unit.Plural(s.Threads, "thread")))
	groups := s.Groups[:min(len(s.Groups), shownRows)]
	var states []string
	for state := range timeline.NumStates {
		if slices.ContainsFunc(groups, func(g concurrency.Group) bool { return g.Time[state.String()] > 0 }) {
			states = append(states, state.String())
		}
	}
	var rows [][]Cell
	for _, g := range groups {
		row := Cells(g.Name, unit.Count(g.Count))
		for _, state := range states {
			row = append(row, durationCell(g.Time[state]))
		}
		if g.File != "" {
			row = append(row, Cell{Text: p.Position(g.File, g.Line), Style: Place})
		}
		rows = append(rows, row)
	}
	p.Table("lr"+strings.Repeat("r", len(states))+"l", slices.Concat([]string{"function", "count"}, states, []string{"started at"}), rows)
	p.more(len(s.Groups) - len(groups))

	rows = [][]Cell{latencyRow("wait for a core", s.Delay)}
	left := 0
	for _, list := range []struct {
		kind string
		rows []concurrency.Activity
	}{{"pause", s.Pauses}, {"task", s.Tasks}, {"region", s.Regions}} {
		shown := list.rows[:min(len(list.rows), shownRows)]
		left += len(list.rows) - len(shown)
		for _, a := range shown {
			rows = append(rows, latencyRow(list.kind+": "+strings.Join(strings.Fields(abridge(a.Name)), " "), a.Latency))
		}
	}
	p.heading("Latencies", unit.Duration(s.FirstDelay)+" of the wait for a core came before first runs")
	p.Table("lrrrrrr", []string{"", "count", "total", "p50", "p90", "p99", "max"}, rows)
	p.more(left)
}

func latencyRow(name string, l concurrency.Latency) []Cell {
	return Cells(name, unit.Count(l.Count), unit.Duration(l.Total), unit.Duration(l.P50), unit.Duration(l.P90), unit.Duration(l.P99), unit.Duration(l.Max))
}
