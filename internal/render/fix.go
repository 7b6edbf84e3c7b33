package render

import (
	"fmt"
	"os"
	"strings"

	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/unit"
)

// Fix writes what was kept and rejected, the confirmed gain, what still costs,
// and the patch. git apply takes the whole text, since it skips what is not a diff.
func (p *Printer) Fix(r *fix.Report) {
	switch {
	case r.Patch == "" && len(r.Suggestions) > 0:
		p.Printf("%s\n", p.Styled(Bold, "Nothing was kept yet: "+unit.Plural(len(r.Suggestions), "suggestion")+" to decide on."))
	case len(r.Fixes) == 0:
		p.Printf("%s\n", p.Styled(Bold, "No rule has a rewrite for the costly lines."))
	case r.Patch == "":
		p.Printf("%s\n", p.Styled(Bold, "Nothing was kept."))
	default:
		p.Printf("%s\n", p.Styled(Bold, "Faster, with the whole patch measured against the original:"))
	}
	if r.Patch != "" || len(r.Confirmed) > 1 {
		p.measurementTable(r.Confirmed)
	}
	for _, check := range r.Checks {
		p.Paragraph("  ", check)
	}
	for _, f := range r.Fixes {
		p.oneFix(f)
	}
	for _, s := range r.Suggestions {
		p.oneFix(s)
		p.suggestion(s)
	}
	p.declined(r.Declined)
	if r.Cold > 0 {
		p.Printf("\nNot tried: %s on lines that cost too little.\n", unit.Plural(r.Cold, "rewrite"))
	}
	if len(r.Remaining) > 0 {
		p.Printf("\n%s\n", p.Styled(Bold, "What still costs:"))
		p.findings(r.Remaining)
	}
	if r.Patch != "" {
		p.Printf("\n")
		p.diff("", r.Patch)
		p.Printf("\n%s\n", nextStep(r))
	} else if len(r.Remaining) > 0 {
		p.Printf("\nTo prove a change of your own, make it and run whet prove.\n")
	}
	p.Stored(r.Run)
}

func (p *Printer) oneFix(f *search.Outcome) {
	style := Good
	if f.Status != search.Kept {
		style = Caution
	}
	status := string(f.Status)
	if f.Cause == search.Untried {
		status = "not tried"
	}
	p.Printf("\n%s", p.Styled(style, status))
	if f.File != "" {
		p.Printf("  %s", p.Styled(Place, p.Position(f.File, f.Line)))
	}
	if f.Function != "" {
		p.Printf("  %s", Clean(f.Function))
	}
	p.Printf("  %s\n", p.Styled(Faint, "["+f.Rule+"]"))
	p.Paragraph("  ", f.Change+".")
	if f.Assumption != "" {
		p.Paragraph("  ", "Assumption: "+f.Assumption)
	}
	label := "Why not"
	if f.Status != search.Rejected {
		label = "Gain"
	}
	if f.Together > 0 {
		label += ", together with " + unit.Plural(f.Together, "other")
	}
	p.Paragraph("  ", label+": "+f.Reason)
	// The reason has quoted the first line of any output.
	if c := f.Check; c != nil && c.Counterexample != nil && c.Kind != check.Output {
		p.evidence(*c)
	}
	if a := f.Attempt; a != nil && len(a.Files) == 0 && a.Output != "" {
		p.Printf("    %s\n", strings.ReplaceAll(Clean(a.Output), "\n", "\n    "))
	}
}

// suggestion indents its diff, so that git apply passes over it.
func (p *Printer) suggestion(s *search.Outcome) {
	for _, c := range s.Proof {
		if c.Status != check.Passed {
			p.Paragraph("  ", c.Message)
		}
		if c.Counterexample != nil {
			p.Printf("    %s\n", strings.ReplaceAll(strings.TrimSpace(Clean(c.Counterexample.Input)), "\n", "\n    "))
		}
	}
	p.Printf("\n")
	p.diff("    ", s.Diff)
	p.Printf("\n")
	p.Paragraph("  ", "If the assumption holds, add --accept "+s.ID+" --write to this command.")
}

func (p *Printer) declined(all []propose.Declined) {
	if len(all) > 0 {
		p.Printf("\n%s\n", p.Styled(Bold, "Left alone:"))
	}
	const shown = 6
	for _, d := range all[:min(shown, len(all))] {
		p.Printf("  %s", p.Styled(Place, p.Position(d.File, d.Line)))
		if d.Function != "" {
			p.Printf("  %s", Clean(d.Function))
		}
		p.Printf("  %s", unit.Percent(d.Share))
		if d.Cause == propose.NoRule {
			p.Printf("  %s\n", p.Styled(Faint, "no rule matches"))
			continue
		}
		if d.Rule != "" {
			p.Printf("  %s", p.Styled(Faint, "["+d.Rule+"]"))
		}
		p.Printf("\n")
		p.Paragraph("    ", d.Reason)
	}
	if more := len(all) - shown; more > 0 {
		p.Printf("  and %d more, which --json lists\n", more)
	}
}

// diff writes a patch byte for byte, unless a person is looking at it.
func (p *Printer) diff(indent, patch string) {
	styles := map[byte]Style{'+': Good, '-': Bad, '@': Place, 'd': Bold}
	for line := range strings.Lines(patch) {
		if !p.Terminal() {
			p.Printf("%s%s", indent, line)
			continue
		}
		text := Clean(strings.TrimRight(line, "\r\n"))
		if style, ok := styles[line[0]]; ok {
			text = p.Styled(style, text)
		}
		p.Printf("%s%s\n", indent, text)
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
