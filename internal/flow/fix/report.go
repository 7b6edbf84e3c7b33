package fix

import (
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/stats"
)

// A Report is the outcome of a job.
type Report struct {
	Target string `json:"target"`
	Fixes  []*Fix `json:"fixes"` // the kept ones first
	Cold   int    `json:"cold"`  // rewrites left untried because their lines cost little

	// Confirmed compares the whole patch with the original, in a measurement that
	// played no part in choosing it. For a rejected --patch it is the evidence.
	Confirmed []Measurement `json:"confirmed"`
	// Checks says what the patch was checked against, a sentence each.
	Checks []string `json:"checks"`
	// Remaining holds the costs that are left, on the lines of the user's files
	// as they are when the job ends.
	Remaining []finding.Finding `json:"remaining"`

	Patch   string `json:"patch"`      // a unified diff; empty if nothing was kept
	Root    string `json:"patch_root"` // the directory that its paths are relative to
	Saved   string `json:"patch_file,omitempty"`
	Run     string `json:"run,omitempty"` // the directory where this report is stored
	Written bool   `json:"written"`

	Warnings []finding.Warning `json:"warnings"`
}

// placeRemaining moves the remaining costs from the lines of the patched files
// to those of the user's.
func (r *Report) placeRemaining(patch rewrite.Patch) {
	for i := range r.Remaining {
		f := &r.Remaining[i]
		f.Line = patch.OriginalLine(f.File, f.Line)
		for j, site := range f.Sites {
			f.Sites[j].Line = patch.OriginalLine(site.File, site.Line)
		}
	}
}

// A Status is what became of a fix.
type Status string

// The statuses.
const (
	Kept     Status = "kept"
	Rejected Status = "rejected"
)

// A Fix is one rewrite that was considered, or the user's own patch.
type Fix struct {
	Rule     string  `json:"rule"` // "patch" for the user's
	File     string  `json:"file"`
	Line     int     `json:"line"` // before any change
	Function string  `json:"function"`
	Change   string  `json:"change"` // what it does
	Share    float64 `json:"share"`  // of the time of the workload where it is largest

	Status Status `json:"status"`
	Reason string `json:"reason"`

	// Measured compares the code with and without it, on top of the fixes kept
	// before it. Together counts the other fixes that shared that measurement.
	Measured []Measurement `json:"measured"`
	Together int           `json:"together"`

	// Exercised says how much of the changed code the checks run: "all", "some",
	// "none", or "unknown" if coverage cannot tell. It is set for kept fixes.
	Exercised string `json:"exercised,omitempty"`

	lines []rewrite.Span // of the user's files, whose cost it addresses
}

const reasonUntried = "not tried, because the time budget ended"

func (f *Fix) record(v verdict, measured []Measurement) {
	f.Status, f.Reason, f.Measured = Rejected, v.reason, measured
	if v.keep {
		f.Status = Kept
	}
}

// upheaval reports whether f was kept for a gain so large that an earlier
// profile no longer describes the code.
func (f *Fix) upheaval() bool {
	const percent = -50
	return f.Status == Kept && slices.ContainsFunc(f.Measured, func(m Measurement) bool { return m.Time.Percent < percent })
}

// A Measurement compares one benchmark, or the program, before and after a change.
type Measurement struct {
	Package string       `json:"package"`
	Name    string       `json:"name"`
	Before  float64      `json:"before_ns"` // the median
	After   float64      `json:"after_ns"`  // that, with the change applied
	Time    stats.Change `json:"change"`
	Effect  string       `json:"effect"` // Time in words, with its interval

	Allocations *Allocations `json:"allocations,omitempty"` // of a benchmark
	Failure     string       `json:"failure,omitempty"`     // why it does not run after the change

	broken bool // it does not run before the change either
}

// Allocations compares the number of allocations in one operation.
type Allocations struct {
	Before float64      `json:"before"`
	After  float64      `json:"after"`
	Change stats.Change `json:"change"`
}

func (m Measurement) workload() workload { return workload{m.Package, m.Name} }

// warnings collects doubts, each once.
type warnings []finding.Warning

func (w *warnings) add(kind, format string, args ...any) {
	w.include(finding.Warningf(kind, format, args...))
}

func (w *warnings) include(more ...finding.Warning) {
	for _, warning := range more {
		if !slices.Contains(*w, warning) {
			*w = append(*w, warning)
		}
	}
}
