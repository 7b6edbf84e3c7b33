package render

import (
	"fmt"
	"slices"
	"strings"

	flow "github.com/whet/whet/internal/flow/prove"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/speed"
)

// DescribeProof fills in a report's sentences.
func DescribeProof(r *flow.Report) {
	for i, c := range r.Checks {
		r.Checks[i].Message = strings.TrimSpace(sentence(c) + " " + lossSentence(c))
	}
	_, deciding := prove.Conclude(r.Checks)
	if r.Summary = sentence(deciding); r.Verdict == prove.Proved {
		r.Summary = "It is faster, and no difference in behaviour was found. " + r.Summary
	}
	describeEffects(r.Measured)
	for i, e := range r.Edits {
		r.Edits[i].Check.Message = editSentence(e.Check)
	}
}

func editSentence(r check.Result) string {
	switch {
	case r.Kind == check.Build:
		return "It cannot be measured apart, since the rest does not compile without it."
	case r.Cause == speed.BaseFails:
		return "It cannot be measured apart, since the rest fails without it."
	case r.Status == check.Passed:
		return "It pays. " + sentence(r)
	}
	return sentence(r)
}

// Prove writes the verdict, each check, the evidence of a difference, and the measurements.
func (p *Printer) Prove(r *flow.Report) {
	style := map[prove.Verdict]Style{prove.Proved: Good, prove.Differs: Bad, prove.Slower: Bad, prove.NoGain: Caution, prove.Unproved: Caution}
	p.Labelled(style[r.Verdict], string(r.Verdict)+":", r.Summary)
	p.Printf("\n%s\n", p.Styled(Bold, "Against "+r.Base+":"))
	for _, c := range r.Checks {
		style := map[check.Status]Style{check.Passed: Good, check.Failed: Bad, check.Unknown: Caution}[c.Status]
		p.Labelled(style, fmt.Sprintf("  %-7s  %-12s", c.Status, c.Kind), c.Message)
	}
	for _, c := range r.Checks {
		p.evidence(c)
	}
	if len(r.Measured) > 0 {
		p.Printf("\n")
		p.measurementTable(r.Measured)
	}
	if len(r.Edits) > 0 {
		p.Printf("\n%s\n", p.Styled(Bold, "Each edit, measured by taking it out:"))
	}
	for _, e := range r.Edits {
		p.Printf("  %s  %s\n", p.Styled(Place, p.Position(e.File, e.Line)), Clean(e.Function))
		p.Paragraph("    ", e.Check.Message)
	}
	p.Stored(r.Run)
}

// An exhibit is text that shows a failure, with its language for Markdown.
type exhibit struct{ title, language, text string }

func exhibits(r check.Result) []exhibit {
	all := []exhibit{{"Output", "text", r.Output}}
	if c := r.Counterexample; c != nil {
		language := map[bool]string{true: "sh", false: "go"}[r.Kind == check.Output]
		all = append(all, exhibit{"Input", language, c.Input}, exhibit{"Before", "text", c.Before}, exhibit{"After", "text", c.After},
			exhibit{"A test that shows it", "go", c.Test})
	}
	return slices.DeleteFunc(all, func(e exhibit) bool { return strings.TrimSpace(e.text) == "" })
}

// evidence writes what a check has beyond its sentence.
func (p *Printer) evidence(r check.Result) {
	for i, e := range exhibits(r) {
		text := strings.TrimRight(Clean(e.text), "\n")
		if i == 0 || strings.Contains(text, "\n") {
			p.Printf("\n")
		}
		if strings.Contains(text, "\n") {
			p.Printf("%s\n    %s\n", p.Styled(Bold, e.title+":"), strings.ReplaceAll(text, "\n", "\n    "))
		} else {
			p.Printf("%s %s\n", p.Styled(Bold, fmt.Sprintf("%-7s", e.title+":")), text)
		}
	}
}

// ProveMarkdown writes the report for a pull request, with the warnings, since
// nobody there sees standard error.
func (p *Printer) ProveMarkdown(r *flow.Report) {
	p.Printf("### whet prove: %s\n\n%s\n\n", r.Verdict, EscapeMarkdown(r.Summary))
	p.Printf("| Check | Status | Against %s |\n|:--|:--|:--|\n", EscapeMarkdown(r.Base))
	for _, c := range r.Checks {
		status := Cell{Text: string(c.Status)}
		if c.Status != check.Passed {
			status.Style = Bad
		}
		p.markdownRow([]Cell{{Text: string(c.Kind)}, status, {Text: c.Message}})
	}
	p.Printf("\n")
	for _, c := range r.Checks {
		for _, e := range exhibits(c) {
			p.Printf("%s:\n\n", e.title)
			p.codeBlock(e.language, e.text)
		}
	}
	if len(r.Measured) > 0 {
		p.Printf("| | Before | After | Change | Memory |\n|:--|--:|--:|:--|:--|\n")
		for _, row := range measurementRows(r.Measured) {
			p.markdownRow(row)
		}
		p.Printf("\n")
	}
	var edits, warnings []string
	for _, e := range r.Edits {
		edits = append(edits, fmt.Sprintf("%s (%s): %s", e.Function, p.Position(e.File, e.Line), e.Check.Message))
	}
	for _, w := range r.Warnings {
		warnings = append(warnings, w.Message)
	}
	p.markdownList("Each edit, measured by taking it out:", edits)
	p.markdownList("Warnings:", warnings)
}
