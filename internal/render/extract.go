package render

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/whet/whet/internal/flow/extract"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// Extract writes the start of a benchmark, unless it was saved, and how true it is to the run.
func (p *Printer) Extract(r *extract.Report) {
	if !r.Written {
		const mostLines = 60 // the benchmark itself, and its first calls
		lines := strings.Split(strings.TrimSpace(r.Source), "\n")
		for _, line := range lines[:min(len(lines), mostLines)] {
			p.Printf("%s\n", Clean(line))
		}
		if len(lines) > mostLines {
			p.Printf("%s\n", p.Styled(Faint, fmt.Sprintf("... and %d more lines", len(lines)-mostLines)))
		}
		p.Printf("\n")
	}
	which := fmt.Sprintf("%d of the %d calls", r.Recorded, r.Calls)
	if int64(r.Recorded) == r.Calls {
		which = "the " + unit.Plural(r.Recorded, "call")
	}
	p.Printf("%s replays %s of %s.\n", p.Styled(Bold, r.Name), which, Clean(r.Function))
	p.Paragraph("", fmt.Sprintf("A call takes %s in the benchmark, and took %s in the run.", unit.Nanoseconds(r.ReplayTime), unit.Nanoseconds(r.RunTime)))
	if len(r.Variables) > 0 {
		p.Paragraph("", "It first sets these package variables as the run had them: "+strings.Join(r.Variables, ", ")+".")
	}
	if len(r.Changed) > 0 {
		p.Paragraph("", "The calls change "+strings.Join(r.Changed, ", ")+", which it restores while the timer is stopped.")
	}

	heading := "--write saves:"
	if r.Written {
		heading = "Saved:"
	}
	p.Printf("\n%s\n  %s\n", heading, p.Styled(Place, source.Relative(p.dir, r.File)))
	for _, data := range r.Data {
		p.Printf("  %s (%s)\n", p.Styled(Place, source.Relative(p.dir, data.File)), unit.Bytes(data.Bytes))
	}
	if r.Written {
		pkg := filepath.ToSlash(source.Relative(p.dir, filepath.Dir(r.File)))
		if filepath.IsLocal(pkg) && pkg != "." {
			pkg = "./" + pkg
		}
		p.Printf("Next: whet fix --bench '^%s$' %s\n", Clean(r.Name), Clean(pkg))
	}
}
