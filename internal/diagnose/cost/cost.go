// Package cost turns profiles into findings: which of the user's lines cost,
// why, and what to do.
//
// Package attribute charges the samples to lines. Here, the accounts that one
// change would mend become one cause (causes.go), and each cause is put into words
// with the compiler's evidence (explain.go).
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
	ledger     *attribute.Ledger
	outlines   map[string]*source.Outline // by file
	unreported attribute.Tally[string]    // the time that is in no finding, by family
}

// Diagnose explains a recording's profiles.
func Diagnose(rec attribute.Recording) (Diagnosis, error) {
	evidence, err := attribute.Read(rec)
	if err != nil {
		return Diagnosis{}, err
	}
	d := &diagnoser{Evidence: evidence, ledger: evidence.Ledger(), outlines: map[string]*source.Outline{}}

	var result Diagnosis
	causes := d.causes()
	for _, c := range causes {
		result.Findings = append(result.Findings, d.explain(c))
	}
	result.Findings = append(result.Findings, d.gcPressure(causes)...)
	finding.Rank(result.Findings)
	result.Basis, result.Warnings = d.basis(), d.doubts()
	result.Verdict = d.verdict(result.Findings)
	return result, nil
}
