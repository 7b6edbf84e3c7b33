package render

import (
	"github.com/whet/whet/internal/collect/machine"
	"github.com/whet/whet/internal/flow/doctor"
	"github.com/whet/whet/internal/unit"
)

// Doctor writes the state of the machine, and what would improve it.
func (p *Printer) Doctor(r *doctor.Report) {
	styles := map[machine.Status]Style{machine.OK: Good, machine.Noisy: Caution, machine.Broken: Bad, machine.Unknown: Faint}
	var rows [][]Cell
	for _, c := range r.Checks {
		rows = append(rows, []Cell{{Text: c.Name}, {Text: string(c.Status), Style: styles[c.Status]}, {Text: c.Detail}})
	}
	p.Table("lll", nil, rows)

	if m := r.Resolution; m != nil {
		p.Printf("\nThe smallest change that whet bench resolves here in %s is about %s.\n",
			unit.Duration(m.Budget), p.Styled(Bold, unit.Percent(m.Smallest)))
		p.Paragraph("", "Meanwhile the same code ranged over "+unit.Percent(m.Drift)+", which runs that are not paired could take for a change.")
	}
	heading := "\nTo quieten this machine (whet has changed nothing):\n"
	for _, c := range r.Checks {
		if c.Advice == "" {
			continue
		}
		p.Printf("%s", heading)
		heading = ""
		p.Paragraph("  ", c.Advice)
		if c.Command != "" {
			p.Printf("    %s\n", p.Styled(Place, c.Command))
		}
	}
}
