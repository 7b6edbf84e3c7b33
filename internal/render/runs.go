package render

import (
	"github.com/whet/whet/internal/flow/runs"
	"github.com/whet/whet/internal/unit"
)

// Runs writes a table of stored runs.
func (p *Printer) Runs(entries []runs.Entry) {
	if len(entries) == 0 {
		p.Printf("No stored runs. \"whet run PACKAGE\" records one.\n")
		return
	}
	var rows [][]Cell
	for _, e := range entries {
		rows = append(rows, Cells(e.ID, e.Name, e.Created.Local().Format("2006-01-02 15:04"), unit.Bytes(e.Bytes), e.Command+" "+e.Target))
	}
	p.Table("lllrl", []string{"id", "name", "recorded", "size", "command"}, rows)
}

// RemovedRuns says which runs were deleted.
func (p *Printer) RemovedRuns(entries []runs.Entry) {
	for _, e := range entries {
		p.Printf("Removed %s.\n", Clean(e.ID))
	}
	if len(entries) == 0 {
		p.Printf("Nothing to remove.\n")
	}
}
