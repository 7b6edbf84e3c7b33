package comparison

import (
	"strings"
	"testing"

	"github.com/whet/whet/internal/flow/bisect"
	"github.com/whet/whet/internal/render"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/version"
)

func TestARangeAndWhatIsLeftInDoubtAreShown(t *testing.T) {
	commit := func(digit, subject string) version.Commit {
		return version.Commit{ID: strings.Repeat(digit, 40), Subject: subject}
	}
	broken, mended := commit("2", "Break \x1b[2Jit"), commit("3", "Mend it")
	var out strings.Builder
	Bisection(render.NewPrinter(&out), &bisect.Report{
		Verdict: bisect.Found, Good: commit("1", ""), Bad: commit("4", ""), Count: 3, Margin: 2, Alpha: 0.01,
		Commits: []*bisect.Culprit{{
			Commit: mended, Range: &bisect.Range{Cause: bisect.Unmeasurable, Count: 2, Commits: []version.Commit{broken, mended}},
			Benchmarks: []bisect.Slowdown{{Name: "BenchmarkSum", Before: 100, After: 150, Change: stats.Change{Percent: 50, Low: 40, High: 60}}},
		}},
		Measurements: []bisect.Measurement{{Purpose: bisect.Rest, Change: stats.Change{Low: -4, High: 6, Verdict: stats.Inconclusive}}},
		Skipped:      []bisect.Skip{{Commit: broken}},
	})
	const want = `From 111111111111 to 444444444444, 3 commits:

One of 2 commits, which cannot be told apart because only the last can be measured:
  222222222222 Break �[2Jit
  333333333333 Mend it
  Sum  100.0 ns  →  150.0 ns  +50.00%  [+40.0%, +60.0%]

Found 1 place in 1 comparison. A further slowdown of up to 6.0% cannot be ruled out. Skipped 1 commit that could not be measured. Intervals are 99%.
`
	if out.String() != want {
		t.Errorf("got:\n%s", &out)
	}
}
