package bisect

import (
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/origin"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/version"
)

// ReportFile is the file of a stored run that holds a [Report].
const ReportFile = "bisect.json"

// A Report is the outcome of a bisection.
type Report struct {
	Verdict Verdict        `json:"verdict"`
	Target  string         `json:"target"`
	Good    version.Commit `json:"good"`
	Bad     version.Commit `json:"bad"`
	Count   int            `json:"count"` // of the commits after Good, up to Bad
	Margin  float64        `json:"margin_percent"`
	Alpha   float64        `json:"alpha"` // the error rate of each interval

	Commits  []*Culprit        `json:"commits"`  // oldest first
	Findings []finding.Finding `json:"findings"` // the lines that got slower in them

	Benchmarks   []*experiment.Result `json:"benchmarks"`   // Bad against Good
	Measurements []Measurement        `json:"measurements"` // in the order that they were taken
	Skipped      []Skip               `json:"skipped"`

	Run      string            `json:"run,omitempty"` // the directory where this report is stored
	Warnings []finding.Warning `json:"warnings"`
}

// A Verdict says how a bisection ended.
type Verdict string

// The verdicts.
const (
	Found        Verdict = "found"
	NoRegression Verdict = "no-regression"
	Inconclusive Verdict = "inconclusive" // Bad may be slower, and that was not proved
	Unfinished   Verdict = "unfinished"   // it was interrupted, or a commit stopped working
)

// A Culprit is a commit that made something slower, or the last of a range of
// commits among which the search could not tell.
type Culprit struct {
	version.Commit
	Change     stats.Change   `json:"change"`     // the largest of Benchmarks
	Against    version.Commit `json:"against"`    // the commit before, or before the range
	Benchmarks []Slowdown     `json:"benchmarks"` // the largest first
	Range      *Range         `json:"range,omitempty"`
	// Merge is the commit that brought it into the line from Good to Bad, if it is on a branch.
	Merge *version.Commit `json:"merge,omitempty"`
	// OnlyTests is set if it changed test files or their data, and no other Go file.
	OnlyTests bool           `json:"only_tests,omitempty"`
	Origin    *origin.Origin `json:"origin,omitempty"` // of the first of Benchmarks

	position int // in the line from Good to Bad
}

// A Slowdown is what a culprit did to one benchmark, or to the program.
type Slowdown struct {
	Package string       `json:"package"`
	Name    string       `json:"name"`
	Before  float64      `json:"before_ns"`
	After   float64      `json:"after_ns"`
	Change  stats.Change `json:"change"`

	subject subject
	result  *experiment.Result // nil if the search was interrupted before it measured this pair
}

// A Range is some commits in a row.
type Range struct {
	Cause   Cause            `json:"cause"`
	Count   int              `json:"count"`
	Commits []version.Commit `json:"commits"` // oldest first, up to mostListed
}

const mostListed = 100

// A Cause says why a commit was skipped, or why a range was not narrowed.
type Cause string

// The causes of a skip.
const (
	DoesNotBuild Cause = "does-not-build"
	Fails        Cause = "fails" // it lacks the benchmark, or a run fails or hangs
)

// The causes of a range.
const (
	Unmeasurable Cause = "unmeasurable" // the commits within it were skipped
	Gradual      Cause = "gradual"      // no part of it is slower by enough to prove
	Interrupted  Cause = "interrupted"
)

// A Skip is a commit that could not be measured.
type Skip struct {
	version.Commit
	Cause Cause `json:"cause"`
	// Message is the start of the error. What a program prints may be secret, and is left out.
	Message string `json:"message,omitempty"`
}

// A Measurement is one comparison of two commits.
type Measurement struct {
	Purpose Purpose      `json:"purpose"`
	Package string       `json:"package"`
	Name    string       `json:"name"`
	From    Point        `json:"from"`
	To      Point        `json:"to"`
	Change  stats.Change `json:"change"`
	Blocks  int          `json:"blocks"`
}

// A Point is a commit with its distance from Good. One on a branch has that of its merge.
type Point struct {
	version.Commit
	Position int `json:"position"`
}

// A Purpose says why two commits were compared.
type Purpose string

// The purposes.
const (
	Ends    Purpose = "ends"    // whether there is anything to look for
	Probe   Purpose = "probe"   // which half to go on in; its interval has no error rate
	Confirm Purpose = "confirm" // whether the place that was found is slower
	Rest    Purpose = "rest"    // whether there is more to find before it or after it
)
