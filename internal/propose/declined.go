package propose

import (
	"cmp"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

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
	Share    float64 `json:"share"` // of the case where it is largest, with its callees

	Cause DeclineCause `json:"cause"`
	Kind  finding.Kind `json:"kind,omitempty"` // of the line's cost
	// Obstacle and Advice are the rule's own words: what stopped it, and what a person can do.
	Obstacle string `json:"obstacle,omitempty"`
	Advice   string `json:"advice,omitempty"`
	// Reason is all of that as a sentence, which package render fills in.
	Reason string `json:"reason"`
}

// A DeclineCause says why a line has no rewrite.
type DeclineCause string

// The causes.
const (
	Obstructed DeclineCause = "obstructed" // a rule matches, and cannot make its rewrite here
	NoRule     DeclineCause = "no-rule"
	Vendored   DeclineCause = "vendored"  // go mod vendor would undo a change
	Generated  DeclineCause = "generated" // so would the generator
)

// worthExplaining is the least share of a line that is explained though no rule
// matches there. A flat profile has dozens of smaller ones.
const worthExplaining = 0.05

// declined explains the costly lines that have no rewrite, costliest first.
func (r *Rules) declined(p patch.Patch, rec *recording.Recording, lines *attribute.Lines, matches []rewrite.Match, findings []finding.Finding) []Declined {
	rewritten := func(file string, line int) bool {
		return slices.ContainsFunc(matches, func(m rewrite.Match) bool { return m.Fixable() && m.Costs(file, line) })
	}
	var all []Declined
	var obstructed []rewrite.Match
	for _, m := range matches {
		if _, share := lines.Beneath(m.Cost).Largest(); !m.Fixable() && share >= attribute.MinShare && !rewritten(m.File, m.Line) {
			obstructed = append(obstructed, m)
			all = append(all, Declined{
				Rule: m.Rule, File: m.File, Line: m.Line, Function: m.Function, Share: share,
				Cause: Obstructed, Kind: m.Kind, Obstacle: m.Reason, Advice: m.Advice,
			})
		}
	}
	for i, f := range findings {
		_, share := lines.Beneath([]patch.Span{patch.Line(f.File, f.Line)}).Largest()
		switch {
		case f.File == "", r.vendored(f.File), rewritten(f.File, f.Line):
		case i > 0 && f.Share < worthExplaining:
		case slices.ContainsFunc(obstructed, func(m rewrite.Match) bool { return m.Costs(f.File, f.Line) }):
		case slices.ContainsFunc(all, func(d Declined) bool { return d.File == f.File && d.Line == f.Line }):
		default:
			d := Declined{File: f.File, Line: f.Line, Function: f.Function, Share: max(share, f.Share), Cause: NoRule, Kind: f.Kind}
			if generated(p, f.File) {
				d.Cause = Generated
			}
			all = append(all, d)
		}
	}
	if d := r.costliestVendored(rec, lines); d.Share >= worthExplaining {
		all = append(all, d)
	}
	slices.SortStableFunc(all, func(a, b Declined) int { return cmp.Compare(b.Share, a.Share) })
	return all
}

func generated(p patch.Patch, name string) bool {
	text, _ := p.Read(name) // which then does not parse
	file, err := parser.ParseFile(token.NewFileSet(), name, append([]byte{}, text...), parser.PackageClauseOnly|parser.ParseComments)
	return err == nil && ast.IsGenerated(file)
}

func (r *Rules) vendored(file string) bool {
	// The standard library has a vendor directory of its own.
	if !strings.Contains(filepath.ToSlash(file), "/vendor/") || source.Within(r.Base.Tool.Env.GOROOT, file) {
		return false
	}
	// So may the path to the user's own module.
	owner := r.Workspace.Owner(file)
	return owner == nil || owner.Dir != filepath.Dir(file)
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
