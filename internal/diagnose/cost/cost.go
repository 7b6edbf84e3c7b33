// Package cost turns profiles into findings: which of the user's lines cost,
// why, and what to do.
//
// It works in four steps, a file each:
//
//	classify  a stack is charged to the innermost line that the user owns, and
//	          the frames beneath that line say what kind of work it was
//	ledger    charges are summed into an account for each call on each line, and
//	          the runtime's own goroutines are charged to the lines they work for
//	causes    accounts that one change would mend become one cause
//	explain   a cause is put into words, with the compiler's evidence
package cost

import (
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/optlog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/source"
)

// A Recording supplies the evidence. Any part of it may be nil.
type Recording interface {
	Profile(kind string) (*stacks.Profile, error)
	CompilerLog() (*optlog.Log, error)
	Summary() *execution.Summary
	Scope() source.Scope
	Source(file string) (path string, text []byte)
}

// A Diagnosis is what the profiles of one recording show.
type Diagnosis struct {
	Findings []finding.Finding // all that are worth reading, costliest first
	Verdict  string            // a sentence, if there is no problem to report
	Basis    string            // a sentence on how far the figures can be trusted
	Warnings []finding.Warning
}

type diagnoser struct {
	rec      Recording
	summary  *execution.Summary
	profiles map[string]*stacks.Profile
	log      *optlog.Log
	ledger   *ledger

	files           map[string]file
	allocationKinds map[place]finding.Kind
}

// Diagnose explains a recording's profiles.
func Diagnose(rec Recording) (Diagnosis, error) {
	d := &diagnoser{rec: rec, summary: rec.Summary(), profiles: map[string]*stacks.Profile{},
		files: map[string]file{}, allocationKinds: map[place]finding.Kind{}}
	var err error
	for _, kind := range execution.ProfileKinds() {
		if d.profiles[kind], err = rec.Profile(kind); err != nil {
			return Diagnosis{}, err
		}
	}
	if d.log, err = rec.CompilerLog(); err != nil {
		return Diagnosis{}, err
	}
	d.ledger = d.tally()

	var result Diagnosis
	causes := d.causes()
	for _, c := range causes {
		result.Findings = append(result.Findings, d.explain(c))
	}
	result.Findings = append(result.Findings, d.gcPressure(causes)...)
	finding.Rank(result.Findings)
	result.Basis, result.Warnings = d.basis(causes), d.doubts()
	result.Verdict = d.verdict(result.Findings)
	return result, nil
}
