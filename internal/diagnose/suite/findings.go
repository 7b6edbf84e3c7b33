package suite

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

// leastFinding is the share of the suite's time from which a wait or a saving is a finding.
const leastFinding = 0.05

// Findings returns the lines at which the tests wait, with file names as they
// were recorded, and the tests that could run together.
func (s *Summary) Findings() (findings []finding.Finding) {
	// A helper's line is one finding, however many tests call it.
	type wait struct {
		at      execution.Spell // without its times
		elapsed time.Duration
		tests   []string
	}
	var waits []*wait
	for _, test := range s.Tests {
		for _, spell := range test.Spells {
			elapsed := spell.Elapsed
			spell.Wall, spell.Elapsed = 0, 0
			i := slices.IndexFunc(waits, func(w *wait) bool { return w.at == spell })
			if i < 0 {
				i, waits = len(waits), append(waits, &wait{at: spell})
			}
			if waits[i].elapsed += elapsed; test.Name != "" {
				waits[i].tests = append(waits[i].tests, test.Name)
			}
		}
	}
	for _, w := range waits {
		if w.at.File != "" && s.share(w.elapsed) >= leastFinding {
			findings = append(findings, s.waitFinding(w.at, w.elapsed, w.tests))
		}
	}
	for _, saving := range s.Savings {
		if s.share(saving.Time) >= leastFinding {
			findings = append(findings, s.serialFinding(saving))
		}
	}
	return findings
}

func (s *Summary) waitFinding(at execution.Spell, elapsed time.Duration, tests []string) finding.Finding {
	f := finding.Finding{
		Kind: finding.IOBound, File: at.File, Line: at.Line, Function: source.Symbol(at.Function).Name(),
		Share: s.share(elapsed), Cost: unit.Percent(s.share(elapsed)) + " of the tests' time",
	}
	var does string
	switch at.Activity {
	case execution.Sleeping:
		f.Kind, does = finding.Sleep, "sleeps"
		f.Advice = "Wait for the event itself, on a channel or a WaitGroup. If the test is about time passing, run it under testing/synctest, whose clock skips ahead."
	case execution.Waiting:
		f.Kind, does = finding.ChannelWait, "waits while nothing runs"
		f.Advice = "That is most often a timer or a timeout. Shorten it for the test, or run the test under testing/synctest, whose clock skips ahead."
	case execution.Child:
		does = "waits for another program"
		f.Advice = "If that is the go command, build once in TestMain and share the result. Otherwise start it once for many tests, or call the code directly."
	default:
		does = "waits for the disk or the network"
		f.Advice = "Share the set-up between tests, leave out Sync where a test does not need it, or put what is at the other end in memory."
	}
	f.Summary = fmt.Sprintf("%s %s: %s", f.Function, does, f.Cost)
	f.Reason = fmt.Sprintf("This line %s, for about %s of the suite's time", does, unit.Duration(elapsed))
	if len(tests) > 0 {
		f.Reason += ", in " + list(tests)
	}
	f.Reason += "."
	return f
}

func (s *Summary) serialFinding(saving Saving) finding.Finding {
	first := s.Tests[slices.IndexFunc(s.Tests, func(t Test) bool { return t.Package == saving.Package && t.Name == saving.Tests[0] })]
	f := finding.Finding{
		Kind: finding.Serial, File: first.File, Line: first.Line, Function: first.Name,
		Share: s.share(saving.Time), Cost: unit.Percent(s.share(saving.Time)) + " of the tests' time",
		Reason: fmt.Sprintf("%s run one after another. With %d at a time they could take about %s less.", list(saving.Tests), saving.Procs, unit.Duration(saving.Time)),
		Advice: "Start each with t.Parallel(), and check with go test -race. Nothing in their own files changes the whole process, but whet does not see a port, a file or a database that they share.",
	}
	f.Summary = fmt.Sprintf("%s could run in parallel: %s", unit.Plural(len(saving.Tests), "test"), f.Cost)
	return f
}

func list(names []string) string {
	const most = 3
	if len(names) > most+1 {
		names = append(slices.Clone(names[:most]), fmt.Sprintf("%d more", len(names)-most))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return names[0]
}
