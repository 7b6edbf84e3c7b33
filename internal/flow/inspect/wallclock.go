package inspect

import (
	"context"
	"slices"

	"github.com/whet/whet/internal/diagnose/waiting"
	"github.com/whet/whet/internal/diagnose/wallclock"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/source"
)

// addSegments says where the elapsed time went, from the stretches of trace that
// were recorded beside a run's profiles.
func (r *Report) addSegments(ctx context.Context, rec *recording.Recording) error {
	analysis := wallclock.New(rec.Scope())
	if err := rec.WalkSegments(ctx, analysis.Visit, analysis.EndTrace); err != nil {
		return err
	}
	s := summarise(analysis, rec)
	if s == nil {
		return nil
	}
	r.scaleToElapsed(s.Computing, rec)
	r.addWallClock(s, rec)
	return nil
}

// scaleToElapsed is given the share of the elapsed time that went on computing.
func (r *Report) scaleToElapsed(computing float64, rec *recording.Recording) {
	// The findings so far are shares of CPU time, which is only a part of the whole.
	const minor, leastShare = 0.5, 0.03
	// With these profiles, the findings on locks and channels measure waiting already.
	timedWaits := rec.Run.Has(execution.ProfileFile(execution.Block)) || rec.Run.Has(execution.ProfileFile(execution.Mutex))
	for i := range r.Findings {
		if f := &r.Findings[i]; !timedWaits || !isWait(f.Kind) {
			f.Share *= computing
		}
	}
	if computing < minor {
		r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return f.Share < leastShare && f.Kind != finding.RetainedMemory })
		r.Verdict, r.Basis = "", ""
		r.Warnings = slices.DeleteFunc(r.Warnings, func(w finding.Warning) bool { return w.Kind == "mostly-waiting" || w.Kind == "few-samples" })
	}
}

func isWait(kind finding.Kind) bool {
	return kind == finding.LockContention || kind == finding.ChannelWait
}

// summarise returns nil if the program's waits are not worth showing.
func summarise(analysis *wallclock.Analysis, rec *recording.Recording) *wallclock.Summary {
	var run wallclock.Run
	if s := rec.Summary(); s != nil {
		run.Loaded = rec.Run.Has(latency.File)
		if !s.Remote && len(s.Processes) == 1 {
			p := s.Processes[0]
			run.Wall, run.CPU = p.Runtime.Elapsed, p.Exit.CPU()
			for _, child := range s.Programs {
				if run.CPU -= child.CPU; child.Own {
					run.Children += child.CPU
				}
			}
			// A person's typing is no fault of the program's.
			if p.Terminal > (run.Wall-run.CPU)/2 && p.Terminal > 0 {
				return nil
			}
		}
	}
	if s := analysis.Summary(run); s != nil && s.Matters() {
		return s
	}
	return nil
}

// addWallClock adds the summary, and its findings.
func (r *Report) addWallClock(s *wallclock.Summary, rec *recording.Recording) {
	findings := s.Findings()
	locateFindings(findings, rec.Finder())
	for _, f := range findings {
		// A trace's own diagnosis puts a lock's finding at the holder, and lists the waiters.
		if r.Trace == nil || !slices.ContainsFunc(r.Findings, func(g finding.Finding) bool { return g.Kind == f.Kind && g.Involves(f.File, f.Line) }) {
			r.Findings, r.Verdict = append(r.Findings, f), ""
		}
	}
	// The profiles' findings on a wait are at the same line, and say less.
	r.Findings = slices.DeleteFunc(r.Findings, func(g finding.Finding) bool {
		return r.Trace == nil && slices.ContainsFunc(findings, func(f finding.Finding) bool {
			return f.Kind == g.Kind && f.File == g.File && f.Line == g.Line && f.Summary != g.Summary
		})
	})
	finding.Rank(r.Findings)
	locateLines(s.Lines, rec.Finder())
	if s.Tail != nil {
		for i := range s.Tail.Lines {
			at := &s.Tail.Lines[i].Position
			locateLine(rec.Finder(), at.Function, &at.File, 0)
		}
	}
	r.WallClock = s
}

func locateLines(lines []wallclock.Line, sources *locate.Finder) {
	for i := range lines {
		locateLine(sources, lines[i].Function, &lines[i].File, 0)
		locateLines(lines[i].Behind, sources)
	}
}

// addLeaks reports the goroutines that piled up.
func (r *Report) addLeaks(rec *recording.Recording) error {
	remaining, err := rec.Profile(execution.Remaining)
	if remaining == nil {
		return err
	}
	leaks := waiting.FromRemaining(remaining, waiting.Program{
		Scope: rec.Scope(),
		Stopped: slices.ContainsFunc(rec.Summary().Processes, func(p execution.Process) bool {
			return p.Stopped || p.Interrupted || p.Exit.Status != 0
		}),
		Loops: func(function, name string, line int) bool {
			file := rec.Finder().Find(function, name)
			return file == nil || source.NewOutline(file.Text).LoopAt(line) != nil
		},
	})
	locateFindings(leaks, rec.Finder())
	for _, leak := range leaks {
		// A goroutine or block profile shows the same goroutines, as merely waiting.
		r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool { return f.Kind == finding.ChannelWait && leak.Involves(f.File, f.Line) })
		r.Findings, r.Verdict = append(r.Findings, leak), ""
	}
	finding.Rank(r.Findings)
	return nil
}
