// Package cost turns profiles into findings: which of the user's lines cost,
// why, and what to do.
//
// Package attribute charges the samples to lines. Here, the accounts that one
// change would mend become one cause (causes.go), and what is left is summed by
// function (functions.go). Each cause is put into words (explain.go) with the
// compiler's evidence and the names in the source (code.go).
package cost

import (
	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/source"
)

// A Diagnosis is what the profiles of one recording show.
type Diagnosis struct {
	Findings []finding.Finding // all that are worth reading, costliest first
	Verdict  string            // a sentence, if there is no problem to report
	Basis    string            // a sentence on how far the figures can be trusted
	Warnings []finding.Warning
}

type diagnoser struct {
	*attribute.Evidence
	ledger *attribute.Ledger

	outlines  map[string]*source.Outline // by file
	oneLiners map[attribute.Place]bool
}

// Diagnose explains a recording's profiles.
func Diagnose(rec attribute.Recording) (Diagnosis, error) {
	evidence, err := attribute.Read(rec)
	if err != nil {
		return Diagnosis{}, err
	}
	d := &diagnoser{Evidence: evidence, ledger: evidence.Ledger(), outlines: map[string]*source.Outline{}, oneLiners: map[attribute.Place]bool{}}

	var result Diagnosis
	causes := d.causes()
	var lines attribute.Tally[finding.Site]
	for _, c := range causes {
		f := d.explain(c)
		result.Findings = append(result.Findings, f)
		lines.Add(finding.Site{File: f.File, Line: f.Line}, f.Share)
	}
	// No time is in two causes, so a line's one finding has the shares of all.
	result.Findings = finding.OnePerLine(result.Findings)
	for i, f := range result.Findings {
		if f.File != "" {
			result.Findings[i].Share = min(lines[finding.Site{File: f.File, Line: f.Line}], 1)
		}
	}
	result.Findings = append(result.Findings, d.gcPressure(causes)...)
	finding.Rank(result.Findings)
	result.Basis, result.Warnings = d.basis(causes), d.doubts()
	result.Verdict = d.verdict(result.Findings)
	return result, nil
}
