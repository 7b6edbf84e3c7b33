package inspect

import (
	"context"
	"fmt"
	"strings"

	"github.com/whet/whet/internal/diagnose/concurrency"
	"github.com/whet/whet/internal/diagnose/heap"
	"github.com/whet/whet/internal/diagnose/wallclock"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/unit"
)

// addTrace diagnoses a recording's execution trace.
func (r *Report) addTrace(ctx context.Context, rec *recording.Recording) error {
	analysis := wallclock.New(rec.Scope())
	t, err := rec.Walk(ctx, analysis.Visit)
	if err != nil {
		return err
	}
	in := concurrency.Input{Timeline: t, Scope: rec.Scope()}
	if in.Leaks, err = rec.Profile(execution.Leak); err != nil {
		return err
	}
	if s := rec.Summary(); s != nil && !s.Remote && t.Damage == "" {
		in.CPU = s.Totals().CPU
	}
	d := concurrency.Diagnose(in)
	gc := heap.FromTrace(t)
	r.Trace, r.GC, r.Findings, r.Warnings = &d.Summary, &gc, d.Findings, append(r.Warnings, d.Warnings...)
	r.Verdict = d.Verdict
	r.Basis = fmt.Sprintf("From %s events; \"whet top\" shows the waits by function.", unit.Count(t.Events))
	locateFindings(r.Findings, rec.Finder())
	for i := range r.Trace.Groups {
		locateLine(rec.Finder(), r.Trace.Groups[i].Name, &r.Trace.Groups[i].File, 0)
	}
	analysis.EndTrace()
	if s := summarise(analysis, rec); s != nil {
		r.addWallClock(s, rec)
	}
	return nil
}

// locateFindings replaces the file names of a trace or a dump by those on this machine.
func locateFindings(findings []finding.Finding, sources *locate.Finder) {
	for i := range findings {
		f := &findings[i]
		f.Source = strings.TrimSpace(locateLine(sources, f.Function, &f.File, f.Line))
		for j := range f.Sites {
			locateLine(sources, f.Sites[j].Function, &f.Sites[j].File, 0)
		}
	}
}

// locateLine replaces the name of a file that can be found, and returns a line of it.
func locateLine(sources *locate.Finder, function string, name *string, line int) (text string) {
	if file := sources.Find(function, *name); *name != "" && file != nil {
		*name = file.Path
		text, _ = file.Line(line)
	}
	return text
}

// addGCLog diagnoses a gctrace log.
func (r *Report) addGCLog(rec *recording.Recording) {
	d := heap.FromLog(rec.GCLog())
	r.GC, r.Findings, r.Warnings = &d.Summary, append(r.Findings, d.Findings...), append(r.Warnings, d.Warnings...)
	finding.Rank(r.Findings)
	if len(r.Findings) > 0 {
		r.Verdict = ""
	} else {
		r.Verdict = strings.TrimSpace("The collector shows no sign of trouble. " + r.Verdict)
	}
}

// addRunGC adds what a run's metrics say of the collector. They are more
// complete than a trace, but of one process only.
func (r *Report) addRunGC(s *execution.Summary) {
	if len(s.Processes) != 1 || s.Processes[0].Runtime.Metrics == nil {
		return
	}
	d := heap.FromRun(s.Processes[0])
	if r.GC != nil {
		d.Summary.Utilisation, d.Summary.Pauses = r.GC.Utilisation, r.GC.Pauses
		if !s.Processes[0].Runtime.Complete {
			return
		}
	}
	if r.GC, r.Findings = &d.Summary, heap.Merge(r.Findings, d.Findings); len(d.Findings) > 0 {
		r.Verdict = ""
	}
}
