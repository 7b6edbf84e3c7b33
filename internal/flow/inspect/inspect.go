// Package inspect diagnoses a recording, which it can first make.
package inspect

import (
	"context"

	"github.com/whet/whet/internal/diagnose/cost"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/store"
)

// A Report is the diagnosis of one recording.
type Report struct {
	Title  string            `json:"title"`
	Run    string            `json:"run,omitempty"` // the stored run's directory
	RunID  string            `json:"run_id,omitempty"`
	Status int               `json:"exit_status"` // the target's
	Totals *execution.Totals `json:"totals,omitempty"`

	Findings []finding.Finding `json:"findings"`
	Omitted  int               `json:"omitted"` // findings beyond the limit
	Verdict  string            `json:"verdict,omitempty"`
	Basis    string            `json:"basis,omitempty"`
	Warnings []finding.Warning `json:"warnings"`
}

// Run records a target and diagnoses it. The report has at most limit findings,
// or all if limit is 0.
func Run(ctx context.Context, s store.Store, req profiler.Request, limit int) (Report, error) {
	run, err := profiler.Record(ctx, s, req)
	if err != nil {
		return Report{}, err
	}
	rec, err := recording.OfRun(run)
	if err != nil {
		return Report{}, err
	}
	report, err := diagnose(rec, limit)
	markFixable(ctx, req, rec, report.Findings)
	return report, err
}

// Source diagnoses a stored run or a file, as [Run] does.
func Source(s store.Store, ref string, limit int) (Report, error) {
	rec, err := recording.Open(s, ref)
	if err != nil {
		return Report{}, err
	}
	return diagnose(rec, limit)
}

func diagnose(rec *recording.Recording, limit int) (Report, error) {
	d, err := cost.Diagnose(rec)
	if err != nil {
		return Report{}, err
	}
	report := Report{Title: rec.Title, Findings: d.Findings, Verdict: d.Verdict, Basis: d.Basis, Warnings: append(rec.Warnings, d.Warnings...)}
	if rec.Run != nil {
		totals := rec.Summary().Totals()
		report.Run, report.RunID, report.Status, report.Totals = rec.Run.Dir, rec.Run.ID, rec.Summary().Status, &totals
	}
	if limit > 0 && len(report.Findings) > limit {
		report.Findings, report.Omitted = report.Findings[:limit], len(report.Findings)-limit
	}
	return report, nil
}
