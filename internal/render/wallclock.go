package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/whet/whet/internal/diagnose/wallclock"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/unit"
)

// leastShown is the share of the time from which a line has a row.
const leastShown = 0.02

// wallClock writes where the elapsed time went.
func (p *Printer) wallClock(s *wallclock.Summary) {
	each := time.Duration(max(s.Requests, 1))
	switch s.View {
	case wallclock.Requests:
		p.heading("Where a request's time goes", fmt.Sprintf("%s on average, over %s", unit.Duration(s.Total/each), unit.Plural(s.Requests, "request")))
	case wallclock.Main:
		p.heading("Where the time goes", unit.Duration(s.Total)+" elapsed")
	case wallclock.Goroutines:
		p.heading("Where the goroutines' time goes", fmt.Sprintf("%s together, in %s; idle ones are left out", unit.Duration(s.Total), unit.Duration(s.Traced)))
	}
	var rows [][]Cell
	add := func(line wallclock.Line, prefix string) {
		rows = append(rows, append(Cells(unit.Percent(line.Share), unit.Duration(line.Time/each)), p.position(line.Position, prefix)...))
	}
	rest := map[wallclock.State]wallclock.Line{}
	for i, line := range s.Lines {
		if i >= shownRows || line.Share < leastShown {
			sum := rest[line.State]
			rest[line.State] = wallclock.Line{Time: sum.Time + line.Time, Share: sum.Share + line.Share}
			continue
		}
		add(line, "")
		for _, behind := range line.Behind {
			if behind.Share >= max(leastShown, line.Share/10) {
				add(behind, "└ ")
			}
		}
	}
	for _, line := range s.Lines { // which gives the states an order
		if sum := rest[line.State]; sum.Share >= leastShown {
			sum.Position = wallclock.Position{State: line.State, Function: "other lines"}
			add(sum, "")
			delete(rest, line.State)
		}
	}
	p.Table("rrlll", nil, rows)
	if s.Tail != nil {
		p.slowest(s.Tail)
	}
}

// slowest writes the lines at which the slowest requests differ from the median ones.
func (p *Printer) slowest(t *wallclock.Tail) {
	p.heading("The slowest 1%", fmt.Sprintf("%s of %s on average, against %s at the median",
		unit.Plural(t.Requests, "request"), unit.Duration(t.Slow), unit.Duration(t.Median)))
	var rows [][]Cell
	for _, line := range t.Lines {
		if len(rows) < shownRows && (line.Slow >= t.Slow/20 || line.Median >= t.Median/4) {
			rows = append(rows, append([]Cell{durationCell(line.Slow), durationCell(line.Median)}, p.position(line.Position, "")...))
		}
	}
	p.Table("rrlll", []string{"slowest", "median", "", "", ""}, rows)
}

func durationCell(d time.Duration) Cell {
	if d == 0 {
		return Cell{Text: "-", Style: Faint}
	}
	return Cell{Text: unit.Duration(d)}
}

func (p *Printer) position(at wallclock.Position, prefix string) []Cell {
	state := cmp.Or(map[wallclock.State]string{wallclock.Core: "waiting for a core", wallclock.Collector: "garbage collection",
		wallclock.Process: "child process", wallclock.Syscall: "system call"}[at.State], string(at.State))
	if at.File == "" {
		return Cells(prefix+state, at.Function, "")
	}
	cells := []Cell{{Text: prefix + state}, {Text: p.Position(at.File, at.Line), Style: Place}, {Text: at.Function}}
	if at.Callee != "" {
		cells[2].Text += ", in " + at.Callee
	}
	return cells
}

// programs writes the CPU time of each executable, if more than the target's own was sampled.
func (p *Printer) programs(programs []execution.Program, outside bool) {
	if len(programs) == 0 || outside && len(programs) == 1 && programs[0].Processes == 1 {
		return
	}
	var parts []string
	for _, program := range programs[:min(len(programs), shownRows)] {
		part := Clean(program.Name) + " " + unit.Duration(program.CPU)
		if program.Processes > 1 {
			part += fmt.Sprintf(" (%d processes)", program.Processes)
		}
		parts = append(parts, part)
	}
	if len(programs) > shownRows {
		parts = append(parts, fmt.Sprintf("%d more", len(programs)-shownRows))
	}
	label := "CPU of child processes: "
	if outside {
		label = "CPU by program: "
	}
	p.Paragraph("", label+strings.Join(parts, ", "))
}
