package render

import (
	"fmt"

	"github.com/whet/whet/internal/flow/inspect"
	"github.com/whet/whet/internal/unit"
)

// Report writes a diagnosis: the totals, the findings, and how sure they are.
func (p *Printer) Report(r inspect.Report) {
	if r.Load != nil {
		p.Load(r.Load)
		p.Printf("\n")
	}
	if r.Tail != nil {
		p.Paragraph("", r.Tail.Verdict)
		p.Printf("\n")
	}
	p.Printf("%s", p.Styled(Bold, r.Title))
	if t := r.Totals; t != nil && t.Wall > 0 {
		p.Printf(": %s wall, %s CPU", unit.Duration(t.Wall), unit.Duration(t.CPU))
		if t.Allocations > 0 {
			p.Printf(", %s allocations", unit.Count(t.Allocations))
		}
		if t.PeakMemory > 0 {
			p.Printf(", %s peak", unit.Bytes(t.PeakMemory))
		}
	}
	p.Printf("\n")
	p.programs(r.Programs, r.Outside)
	if r.Trace != nil {
		p.traceHeadline(r.Trace)
	}
	if r.Verdict != "" {
		p.Printf("\n")
		p.Paragraph("", r.Verdict)
	}
	p.findings(r.Findings)
	if r.Suite != nil {
		p.suite(r.Suite)
	}
	if r.WallClock != nil {
		p.wallClock(r.WallClock)
	}
	if r.Trace != nil {
		p.traceDetails(r.Trace)
	}
	if r.GC != nil && (r.GC.Cycles > 0 || r.Trace != nil) {
		p.heap(r.GC)
	}
	if r.HoldersAsked {
		p.holders(r.Retention)
	}

	footer := r.Basis
	if r.Retention != nil && !r.HoldersAsked {
		footer += fmt.Sprintf(" The holder is from a snapshot that paused the program for %s.", unit.Duration(r.Snapshot.Paused))
	}
	if r.Omitted > 0 {
		footer += fmt.Sprintf(" --findings 0 shows %d more.", r.Omitted)
	}
	if r.Run != "" {
		footer += " " + storedAs(r.Run)
	}
	if footer != "" {
		p.Printf("\n")
		p.Paragraph("", footer)
	}
}
