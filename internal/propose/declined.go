package propose

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"slices"

	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/source"
)

// Declined is a costly line for which no rewrite was offered.
type Declined struct {
	Rule     string  `json:"rule"` // that nearly applied, or ""
	File     string  `json:"file"`
	Line     int     `json:"line"`
	Function string  `json:"function"`
	Share    float64 `json:"share"` // of the time

	Cause DeclineCause `json:"cause"`
	Kind  finding.Kind `json:"kind,omitempty"` // of the line's cost
	// Obstacle is what stopped the rule, and Subject the variable, function or type that it is about.
	Obstacle obstacle.Kind `json:"obstacle,omitempty"`
	Subject  string        `json:"subject,omitempty"`
	Advice   string        `json:"advice,omitempty"` // in the rule's own words
	// Reason is all of that as a sentence, which package render fills in.
	Reason string `json:"reason"`
}

// A DeclineCause says why a line has no rewrite.
type DeclineCause string

// The causes.
const (
	Obstructed DeclineCause = "obstructed" // a rule matches, and cannot make its rewrite here
	OnlyAdvice DeclineCause = "advice"     // a rule matches, and says what a person can do
	NoRule     DeclineCause = "no-rule"
	Vendored   DeclineCause = "vendored"  // go mod vendor would undo a change
	Generated  DeclineCause = "generated" // so would the generator
)

// worthExplaining is the least share of a line that is explained though no rule
// matches there. A flat profile has dozens of smaller ones.
const worthExplaining = 0.05

// declined explains the costly lines that have no rewrite, costliest first.
func (r *Rules) declined(profile *profiled, rec *recording.Recording, found rewrite.Found) []Declined {
	offered := slices.Concat(profile.rewrites, profile.suggestions)
	covers := func(matches []rewrite.Match, file string, line int) bool {
		return slices.ContainsFunc(matches, func(m rewrite.Match) bool { return m.Costs(file, line) })
	}
	var all []Declined
	var explained []rewrite.Match
	for _, m := range slices.Concat(found.Declines, found.Matches) {
		switch {
		case m.Fixable():
		case slices.ContainsFunc(offered, func(o rewrite.Match) bool { return o.File == m.File && o.Line == m.Line }):
		// A rule may both decline and advise, or decline twice on a line.
		case slices.ContainsFunc(explained, func(o rewrite.Match) bool { return o.Rule == m.Rule && o.File == m.File && o.Line == m.Line }):
		default:
			if share := Largest(r.shares(profile, m)); share >= attribute.MinShare {
				all, explained = append(all, newDeclined(m, share)), append(explained, m)
			}
		}
	}
	for i, f := range profile.findings {
		switch {
		case i > 0 && f.Share < worthExplaining:
		case f.File == "", r.vendored(f.File), covers(offered, f.File, f.Line), covers(explained, f.File, f.Line):
		case slices.ContainsFunc(all, func(d Declined) bool { return d.File == f.File && d.Line == f.Line }):
		default:
			d := Declined{File: f.File, Line: f.Line, Function: f.Function, Share: f.Share, Cause: NoRule, Kind: f.Kind}
			if generated(profile.patch, f.File) {
				d.Cause = Generated
			}
			all = append(all, d)
		}
	}
	if d := r.costliestVendored(rec, profile.lines); d.Share >= worthExplaining {
		all = append(all, d)
	}
	slices.SortStableFunc(all, func(a, b Declined) int { return cmp.Compare(b.Share, a.Share) })
	return all
}

func newDeclined(m rewrite.Match, share float64) Declined {
	d := Declined{Rule: m.Rule, File: m.File, Line: m.Line, Function: m.Function, Share: share, Kind: m.Kind}
	if m.Obstacle.Kind == "" {
		d.Cause, d.Advice = OnlyAdvice, m.Reason+". "+m.Advice
	} else {
		d.Cause, d.Obstacle, d.Subject = Obstructed, m.Obstacle.Kind, m.Obstacle.Name
	}
	return d
}

func generated(p patch.Patch, name string) bool {
	text, _ := p.Read(name) // which then does not parse
	file, err := parser.ParseFile(token.NewFileSet(), name, append([]byte{}, text...), parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(file)
}

func (r *Rules) vendored(file string) bool {
	// The standard library has a vendor directory of its own.
	return r.Workspace.Vendored(file) && !source.Within(r.Base.Tool.Env.GOROOT, file)
}

// costliestVendored looks in the profile itself, since findings charge vendored
// code to the user's line that calls it.
func (r *Rules) costliestVendored(rec *recording.Recording, lines *attribute.Lines) Declined {
	cpu, _ := rec.Profile(execution.CPU) // the lines were made from it
	var costliest Declined
	for _, f := range cpu.Frames() {
		file := rec.Path(f)
		if !r.vendored(file) {
			continue
		}
		if _, share := lines.Beneath([]patch.Span{patch.Line(file, f.Line)}).Largest(); share > costliest.Share {
			costliest = Declined{File: file, Line: f.Line, Share: share, Cause: Vendored}
		}
	}
	return costliest
}
