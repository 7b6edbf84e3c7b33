package render

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/whet/whet/internal/diagnose/heap"
	"github.com/whet/whet/internal/unit"
)

// heap writes the garbage collector's figures.
func (p *Printer) heap(s *heap.Summary) {
	if s.Cycles == 0 {
		p.heading("GC", "no collections")
	} else {
		p.collections(s)
	}
	if m := s.Memory; m != nil {
		whole, other := "peak RSS", "code and other"
		if !m.Resident {
			whole, other = "at the peak", "globals"
		}
		parts := []string{unit.Bytes(m.Live) + " live heap", unit.Bytes(m.Headroom) + " GC headroom", unit.Bytes(m.Stacks) + " stacks"}
		if m.Resident {
			parts = append(parts, unit.Bytes(m.Runtime)+" runtime")
		}
		p.field("memory", "%s %s = %s + %s %s", unit.Bytes(m.Total), whole, strings.Join(parts, " + "), unit.Bytes(m.Other), other)
	}
	if len(s.Processes) > 0 {
		p.processes(s.Processes)
	}
}

func (p *Printer) collections(s *heap.Summary) {
	forced := ""
	if s.Forced > 0 {
		forced = fmt.Sprintf(" (%d forced)", s.Forced)
	}
	p.heading("GC", fmt.Sprintf("%s%s in %s, taking %s of the cores (%s in assists)",
		unit.Plural(int(s.Cycles), "cycle"), forced, unit.Duration(s.Duration), unit.Percent(s.CPUShare), unit.Percent(s.AssistShare)))
	p.field("pauses", "%s in all; p50 %s, p99 %s, max %s", unit.Duration(s.Pauses.Total), unit.Duration(s.Pauses.P50), unit.Duration(s.Pauses.P99), unit.Duration(s.Pauses.Max))
	var windows []string
	for _, u := range s.Utilisation {
		windows = append(windows, fmt.Sprintf("%s over %s", unit.Percent(u.Minimum), unit.Duration(u.Window)))
	}
	if windows != nil {
		p.field("mutator", "at worst %s", strings.Join(windows, ", "))
	}
	p.field("allocation", "%s, %s a second", unit.Bytes(s.Allocated), unit.Bytes(s.AllocationRate))

	sizes := fmt.Sprintf("%s live (at most %s)", unit.Bytes(s.Live), unit.Bytes(s.PeakLive))
	if s.Goal > 0 {
		sizes += ", goal " + unit.Bytes(s.Goal)
	}
	if s.Limit > 0 {
		sizes += ", limit " + unit.Bytes(s.Limit)
	}
	if trend := heapTrend(s); trend != "" {
		sizes += "; " + trend
	}
	p.field("heap", "%s", sizes)
}

func heapTrend(s *heap.Summary) string {
	switch {
	case s.Growing && s.Thrashing:
		return "still growing, and thrashing"
	case s.Growing:
		return "still growing"
	case s.Thrashing:
		return "thrashing"
	}
	return ""
}

func (p *Printer) field(name, format string, args ...any) {
	p.Labelled(Faint, fmt.Sprintf("  %-11s", name), fmt.Sprintf(format, args...))
}

func (p *Printer) processes(processes []heap.Summary) {
	p.heading("Processes", fmt.Sprintf("%d in the log; the heap above is the largest", len(processes)))
	const shown = 20
	var rows [][]Cell
	for i, s := range processes[:min(len(processes), shown)] {
		rows = append(rows, append(Cells(strings.TrimSpace(strconv.Itoa(i+1)+" "+s.Source), unit.Duration(s.Duration), unit.Count(s.Cycles),
			unit.Percent(s.CPUShare), unit.Duration(s.Pauses.Max), unit.Bytes(s.PeakLive)), Cell{heapTrend(&s), Caution}))
	}
	p.Table("lrrrrrl", []string{"", "length", "cycles", "cores", "longest pause", "most live", ""}, rows)
	p.more(len(processes) - len(rows))
}
