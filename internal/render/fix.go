package render

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// Fix writes what was kept and rejected, the confirmed gain, what still costs,
// and the patch. git apply takes the whole text, since it skips what is not a diff.
func (p *Printer) Fix(r *fix.Report) {
	switch {
	case len(r.Fixes) == 0:
		p.Printf("%s\n", p.Styled(Bold, "No rule has a rewrite for the costly lines."))
	case r.Patch == "":
		p.Printf("%s\n", p.Styled(Bold, "Nothing was kept."))
	default:
		p.Printf("%s\n", p.Styled(Bold, "Faster, with the whole patch measured against the original:"))
	}
	if r.Patch != "" || len(r.Confirmed) > 1 {
		p.measurements(r.Confirmed)
	}
	for _, check := range r.Checks {
		p.Paragraph("  ", check)
	}
	for _, f := range r.Fixes {
		p.oneFix(f)
	}
	if r.Cold > 0 {
		p.Printf("\nNot tried: %s on lines that cost too little.\n", unit.Plural(r.Cold, "rewrite"))
	}
	if len(r.Remaining) > 0 {
		p.Printf("\n%s\n", p.Styled(Bold, "What still costs:"))
		p.findings(r.Remaining)
	}
	if r.Patch != "" {
		p.Printf("\n")
		p.diff(r.Patch)
		p.Printf("\n%s\n", nextStep(r))
	} else if len(r.Remaining) > 0 {
		p.Printf("\nTo prove a change of your own, give its diff to whet fix --patch.\n")
	}
	p.Stored(r.Run)
}

func (p *Printer) measurements(measured []fix.Measurement) {
	severalPackages := slices.ContainsFunc(measured, func(m fix.Measurement) bool { return m.Package != measured[0].Package })
	var rows [][]Cell
	for _, m := range measured {
		name := "  " + m.Name
		if severalPackages {
			name = "  " + m.Package[strings.LastIndex(m.Package, "/")+1:] + "." + m.Name
		}
		if m.Failure != "" {
			rows = append(rows, []Cell{{Text: name}, {}, {}, {}, {Text: "fails", Style: Bad}, {}})
			continue
		}
		row := Cells(name, unit.Nanoseconds(m.Before), "→", unit.Nanoseconds(m.After), m.Effect, "")
		row[4].Style = map[stats.Verdict]Style{stats.Better: Good, stats.Worse: Bad}[m.Time.Verdict]
		if a := m.Allocations; a != nil && (a.Change.Verdict == stats.Better || a.Change.Verdict == stats.Worse) {
			row[5].Text = fmt.Sprintf("%s → %s allocations", unit.Count(a.Before), unit.Count(a.After))
		}
		rows = append(rows, row)
	}
	p.Table("lrlrll", nil, rows)
}

func (p *Printer) oneFix(f *fix.Fix) {
	style := Good
	if f.Status != fix.Kept {
		style = Caution
	}
	p.Printf("\n%s  %s", p.Styled(style, string(f.Status)), p.Styled(Place, p.Position(f.File, f.Line)))
	if f.Function != "" {
		p.Printf("  %s", Clean(f.Function))
	}
	p.Printf("  %s\n", p.Styled(Faint, "["+f.Rule+"]"))
	p.Paragraph("  ", f.Change+".")
	label := "Why not"
	if f.Status == fix.Kept {
		label = "Gain"
	}
	if f.Together > 0 {
		label += ", together with " + unit.Plural(f.Together, "other")
	}
	p.Paragraph("  ", label+": "+f.Reason)
}

// diff writes a patch byte for byte, unless a person is looking at it.
func (p *Printer) diff(patch string) {
	if !p.Terminal() {
		p.Printf("%s", patch)
		return
	}
	styles := map[byte]Style{'+': Good, '-': Bad, '@': Place, 'd': Bold}
	for line := range strings.Lines(patch) {
		text := Clean(strings.TrimRight(line, "\r\n"))
		if style, ok := styles[line[0]]; ok {
			text = p.Styled(style, text)
		}
		p.Printf("%s\n", text)
	}
}

func nextStep(r *fix.Report) string {
	switch dir, _ := os.Getwd(); {
	case r.Written:
		return "The patch has been applied to your files."
	case r.Saved == "":
		return "Your files are unchanged. To apply the patch, pass --write."
	case dir != r.Root:
		return Clean(fmt.Sprintf("Your files are unchanged. To apply the patch: git -C %s apply %s", shellWord(r.Root), shellWord(r.Saved)))
	}
	return Clean("Your files are unchanged. To apply the patch: git apply " + shellWord(r.Saved))
}

// shellWord quotes a path so that it can be pasted into sh or PowerShell.
func shellWord(path string) string {
	if !strings.ContainsAny(path, " \t'\"$`&|;<>()*?[]#!{}") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'"'"'`) + "'"
}
