// Package inspect diagnoses a recording, which it can first make.
package inspect

import (
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/diagnose/concurrency"
	"github.com/whet/whet/internal/diagnose/heap"
	"github.com/whet/whet/internal/diagnose/suite"
	"github.com/whet/whet/internal/diagnose/tail"
	"github.com/whet/whet/internal/diagnose/wallclock"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/latency"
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

	// Programs lists the CPU time of each executable that was sampled from outside.
	Programs []execution.Program `json:"programs,omitempty"`
	Outside  bool                `json:"outside,omitempty"` // the target was too

	Trace *concurrency.Summary `json:"trace,omitempty"`
	GC    *heap.Summary        `json:"gc,omitempty"`

	*Retention        // nil without a snapshot of the heap
	HoldersAsked bool `json:"-"` // and not there only to explain a finding

	WallClock *wallclock.Summary `json:"wall_clock,omitempty"`

	Suite *suite.Summary `json:"suite,omitempty"`

	Load *latency.Result  `json:"load,omitempty"`
	Tail *tail.Comparison `json:"tail,omitempty"`

	TraceOffset time.Duration `json:"-"` // when the trace began, by the clock of Load

	Findings []finding.Finding `json:"findings"`
	Omitted  int               `json:"omitted"` // findings beyond the limit
	Verdict  string            `json:"verdict,omitempty"`
	Basis    string            `json:"basis,omitempty"`
	Warnings []finding.Warning `json:"warnings"`
}

// Run records a target and diagnoses it. The report has at most limit findings,
// or all if limit is 0.
func Run(ctx context.Context, s store.Store, req profiler.Request, limit int) (Report, error) {
	req.Whole, req.NameHolders = true, true
	run, err := profiler.Record(ctx, s, req)
	if err != nil {
		return Report{}, err
	}
	rec, err := recording.OfRun(run)
	if err != nil {
		return Report{}, err
	}
	// Ctrl-C is how a server is stopped, and its report is still wanted.
	report, err := Recording(context.WithoutCancel(ctx), rec, limit)
	if !rec.Summary().Outside {
		markFixable(ctx, req, rec, report.Findings)
	}
	return report, err
}

// Source diagnoses a stored run or a file, as [Run] does.
func Source(ctx context.Context, s store.Store, ref string, limit int) (Report, error) {
	rec, err := recording.Open(s, ref)
	if err != nil {
		return Report{}, err
	}
	return Recording(ctx, rec, limit)
}

// Recording diagnoses what is already open, as [Run] does.
func Recording(ctx context.Context, rec *recording.Recording, limit int) (Report, error) {
	report := Report{Title: rec.Title}
	// A log may hold a goroutine dump as well as gctrace lines.
	if rec.GCLog() == nil || len(rec.Kinds()) > 0 {
		if err := report.addFindings(ctx, rec); err != nil {
			return Report{}, err
		}
	}
	if rec.GCLog() != nil {
		report.addGCLog(rec)
	}
	if rec.Run != nil {
		if err := report.addLive(ctx, rec); err != nil {
			return Report{}, err
		}
		report.addRunGC(rec.Summary())
		if err := report.addSegments(ctx, rec); err != nil {
			return Report{}, err
		}
		if err := report.addLeaks(rec); err != nil {
			return Report{}, err
		}
		report.addSuite(rec)
		report.Programs, report.Outside = rec.Summary().Programs, rec.Summary().Outside
		if err := report.addHolders(rec); err != nil {
			return Report{}, err
		}
		totals := rec.Summary().Totals()
		report.Run, report.RunID, report.Status, report.Totals = rec.Run.Dir, rec.Run.ID, rec.Summary().Status, &totals
	}
	report.Findings = finding.OnePerLine(report.Findings)
	report.Warnings = slices.Concat(rec.Warnings, report.Warnings) // reading adds to them
	if limit > 0 && len(report.Findings) > limit {
		report.Findings, report.Omitted = report.Findings[:limit], len(report.Findings)-limit
	}
	return report, nil
}

// addFindings diagnoses the trace, and the profiles that were recorded as such.
func (r *Report) addFindings(ctx context.Context, rec *recording.Recording) error {
	if !rec.HasTrace() {
		return r.addProfiles(rec)
	}
	err := r.addTrace(ctx, rec)
	if rec.Run == nil || ctx.Err() != nil {
		return err
	}
	if err != nil {
		// A program that dies at once leaves no whole trace, but its exit status still matters.
		r.Warnings = append(r.Warnings, finding.Warningf("truncated", "The trace could not be read: %v.", err))
	}
	for _, kind := range []string{execution.CPU, execution.Allocs, execution.Block, execution.Mutex} {
		if rec.Run.Has(execution.ProfileFile(kind)) {
			return r.addProfiles(rec)
		}
	}
	return nil
}
