package render

import (
	"fmt"
	"strings"

	"github.com/whet/whet/internal/flow/tune"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// Tuning writes the recommended setting, and the trade that the trials show.
func (p *Printer) Tuning(r *tune.Result) {
	switch best := r.Recommended; {
	case !best.Fits:
		p.Printf("%s\n", p.Styled(Bad, "No setting fits."))
	case len(best.Env) == 0:
		p.Printf("%s\n", p.Styled(Bold, "Recommended: keep the defaults."))
	default:
		p.Printf("%s %s\n", p.Styled(Bold, "Recommended:"), p.Styled(Good, best.Label))
		p.Paragraph("  ", fmt.Sprintf("Measured afresh against the defaults: time %s, CPU %s, peak memory %s.",
			tunedChange(*best.Time), tunedChange(*best.CPU), unit.Bytes(best.PeakMemory)))
	}
	p.Paragraph("  ", r.Recommended.Reason)
	if r.PGO != nil {
		p.pgo(r.PGO)
	}

	if r.PerRequest {
		p.Paragraph("  ", "Time is the mean latency of a request, and CPU is the server's for one request.")
	}
	var rows [][]Cell
	for i, t := range r.Trials {
		row := Cells(t.Label, "-", "", "-", "", "-", "")
		if t.Runs > 0 {
			row = Cells(t.Label, unit.Duration(t.Time), "", unit.Duration(t.CPU), "", unit.Bytes(t.PeakMemory), "")
		}
		if t.Runs > 0 && i > 0 {
			row[2].Text, row[4].Text = fmt.Sprintf("%+.0f%%", t.TimeChange), fmt.Sprintf("%+.0f%%", t.CPUChange)
		}
		switch problem, _, _ := strings.Cut(t.Problem, "\n"); {
		case t.Status != tune.Measured:
			row[6] = Cell{fmt.Sprintf("%s (%s)", t.Status, strings.TrimSuffix(problem, ":")), Bad}
		case t.Chosen:
			row[6] = Cell{"recommended", Good}
		case t.PeakMemory > r.MaxMemory && !t.Fits:
			row[6] = Cell{"over the cap", Caution}
		case !t.Fits:
			row[6] = Cell{"too near the cap", Caution}
		}
		rows = append(rows, row)
	}
	p.Printf("\n")
	p.Table("lrrrrrl", []string{"setting", "time", "", "CPU", "", "peak memory", ""}, rows)
	p.Stored(r.Run)
}

func (p *Printer) pgo(r *tune.PGO) {
	text := "time " + tunedChange(r.Time) + ". "
	switch {
	case r.Problem != "":
		text = "the optimised build failed: " + r.Problem
	case r.Written != "":
		text += "Wrote " + r.Written + ", which go build will use from now on."
	case r.Gain:
		text += "Add --write to keep the profile as default.pgo."
	default:
		text += "No gain was shown, so there is no default.pgo to keep."
	}
	p.Labelled(Bold, "PGO:", text)
}

func tunedChange(c stats.Change) string {
	if stats.Finite(c.Low) == nil || stats.Finite(c.High) == nil {
		return fmt.Sprintf("%+.1f%% (too few runs for an interval)", c.Percent)
	}
	return fmt.Sprintf("%+.1f%% (%+.1f%% to %+.1f%%)", c.Percent, c.Low, c.High)
}
