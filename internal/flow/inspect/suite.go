package inspect

import (
	"slices"

	"github.com/whet/whet/internal/diagnose/suite"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/recording"
)

// addSuite says which tests take the time of a slow suite, and how.
func (r *Report) addSuite(rec *recording.Recording) {
	r.Suite = suite.Summarise(rec.Summary().Processes, rec.Run.Machine.Cores, func(function, name string) (string, []byte) {
		if file := rec.Finder().Find(function, name); file != nil {
			return file.Path, file.Text
		}
		return name, nil
	})
	if r.Suite == nil {
		return
	}
	// A leak's share is of the goroutines, and it takes none of the suite's time.
	var leaks []finding.Finding
	r.Findings = slices.DeleteFunc(r.Findings, func(f finding.Finding) bool {
		if f.Share = 0; f.Kind == finding.GoroutineLeak {
			leaks = append(leaks, f)
		}
		return f.Kind == finding.GoroutineLeak
	})
	r.scaleToElapsed(r.Suite.Computing, rec)
	findings := r.Suite.Findings()
	locateFindings(findings, rec.Finder())
	if r.Findings = slices.Concat(r.Findings, findings, leaks); len(findings) > 0 {
		r.Verdict = ""
	}
	finding.Rank(r.Findings)
}
