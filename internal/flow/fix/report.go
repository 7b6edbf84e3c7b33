package fix

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/search"
)

// A Report is the outcome of a job.
type Report struct {
	Target string            `json:"target"`
	Fixes  []*search.Outcome `json:"fixes"` // the kept ones first
	Cold   int               `json:"cold"`  // rewrites left untried because their lines cost little
	// Suggestions are faster and passed their checks, but are right only under an
	// assumption. They are not in the patch, and each one's own applies after it.
	Suggestions []*search.Outcome `json:"suggestions"`

	// Verdict and Proof are what whet prove says of the whole patch, or of a
	// rejected --patch. Checks is the proof as sentences, if something was kept.
	Verdict prove.Verdict  `json:"verdict,omitempty"`
	Proof   []check.Result `json:"proof"`
	Checks  []string       `json:"checks"`
	// Confirmed is the proof's measurement, which played no part in choosing the patch.
	Confirmed []speed.Measurement `json:"confirmed"`

	// Declined explains the costly lines that no rewrite was offered for, and Remaining
	// holds the largest costs that are left. Both name the lines of the user's files
	// as they are when the job ends.
	Declined  []propose.Declined `json:"declined"`
	Remaining []finding.Finding  `json:"remaining"`

	Patch   string `json:"patch"`      // a unified diff; empty if nothing was kept
	Root    string `json:"patch_root"` // the directory that its paths are relative to
	Saved   string `json:"patch_file,omitempty"`
	Run     string `json:"run,omitempty"` // the directory where this report is stored
	Written bool   `json:"written"`

	Warnings []finding.Warning `json:"warnings"`
}

func (r *Report) setResult(result search.Result) {
	for _, o := range result.Outcomes {
		if o.Status == search.Suggested {
			r.Suggestions = append(r.Suggestions, o)
		} else {
			r.Fixes = append(r.Fixes, o)
		}
	}
	slices.SortStableFunc(r.Fixes, func(a, b *search.Outcome) int { return cmp.Compare(a.Status, b.Status) })
	if proof := result.Proof; proof != nil {
		r.Proof, r.Confirmed = proof.Checks, proof.Measured
		r.Verdict, _ = prove.Conclude(proof.Checks)
	}
}

func (r *Report) setRemainder(rest propose.Remainder, tried []*search.Outcome) {
	const shown = 3
	r.Declined, r.Remaining = rest.Declined, rest.Findings[:min(shown, len(rest.Findings))]
	for _, key := range rest.Cold {
		if !slices.ContainsFunc(tried, func(o *search.Outcome) bool { return o.Key() == key }) {
			r.Cold++
		}
	}
}

// toOriginalLines moves what is left from the lines of the patched files to those of the user's.
func (r *Report) toOriginalLines(p patch.Patch) {
	// A line that the patch adds has no place there.
	added := func(file string, line int) bool {
		return slices.ContainsFunc(p.Added(), func(s patch.Span) bool { return s.Contains(file, line) })
	}
	r.Declined = slices.DeleteFunc(r.Declined, func(d propose.Declined) bool { return added(d.File, d.Line) })
	for i, d := range r.Declined {
		r.Declined[i].Line = p.OriginalLine(d.File, d.Line)
	}
	for i, f := range r.Remaining {
		if added(f.File, f.Line) {
			r.Remaining[i].Notes = append(slices.Clip(f.Notes), fmt.Sprintf("The patch adds this line, as line %d.", f.Line))
		}
		r.Remaining[i].Line = p.OriginalLine(f.File, f.Line)
		for j, site := range f.Sites {
			f.Sites[j].Line = p.OriginalLine(site.File, site.Line)
		}
	}
}

// concealed returns a copy of a program's report that can be stored: see [prove.Concealed].
func (r Report) concealed() *Report {
	r.Fixes, r.Suggestions, r.Proof = slices.Clone(r.Fixes), slices.Clone(r.Suggestions), slices.Clone(r.Proof)
	for _, outcomes := range [][]*search.Outcome{r.Fixes, r.Suggestions} {
		for i, o := range outcomes {
			outcomes[i] = o.Concealed()
		}
	}
	for i, c := range r.Proof {
		r.Proof[i] = prove.Concealed(c)
	}
	r.Confirmed = prove.ConcealedMeasurements(r.Confirmed)
	return &r
}
