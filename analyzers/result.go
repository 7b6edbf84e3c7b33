package analyzers

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers/internal/edit"
	"github.com/whet/whet/analyzers/obstacle"
)

// A Result is what a rule finds in a package besides its diagnostics. Every
// rule returns a *Result, which a driver may ignore.
type Result struct {
	Suggestions []Suggestion
	Declines    []Decline
	Probes      []Probe
}

// A Suggestion is a rewrite that keeps the program's behaviour only under an
// assumption that the rule cannot check. It is not reported as a diagnostic,
// because drivers apply the fixes of those without asking.
type Suggestion struct {
	analysis.Diagnostic
	Assumption string // one sentence
	// RestrictsInput is set if the assumption rules out some values, such as NaN.
	RestrictsInput bool
}

// A Decline is a place that a rule matched but left alone. Its diagnostic has
// the position, the kind and the ranges of the cost, and no fix.
type Decline struct {
	analysis.Diagnostic
	Obstacle obstacle.Obstacle
}

// consider starts on a candidate: code that has the shape and the cost that the
// rule is for. The cost lies in the given nodes, or in at itself if there are none.
func (p *pass) consider(at ast.Node, kind string, cost ...ast.Node) {
	p.candidate = diagnostic(at, kind, "", cost)
}

// decline records why the present candidate cannot be rewritten. Only the first
// reason counts, and none does if the rule goes on to find another way. It
// returns false, so that a safety condition can end with "return p.decline(…)".
func (p *pass) decline(kind obstacle.Kind, name string) bool {
	if p.candidate.Pos.IsValid() && p.Editable(p.candidate.Pos) && wanted(p.driver, p.candidate) &&
		!slices.ContainsFunc(p.result.Declines, p.isCandidate) {
		p.result.Declines = append(p.result.Declines, Decline{p.candidate, obstacle.Obstacle{Kind: kind, Name: name}})
	}
	return false
}

func (p *pass) isCandidate(d Decline) bool {
	return d.Pos == p.candidate.Pos && d.End == p.candidate.End
}

// advise reports a match that has no rewrite. The cost is as for consider.
func (p *pass) advise(at ast.Node, kind, message string, cost ...ast.Node) {
	if d := diagnostic(at, kind, message, cost); p.Editable(at.Pos()) && wanted(p.driver, d) {
		p.driver.Report(d)
	}
}

// suggest reports a match with its rewrite: as a diagnostic, as a [Suggestion]
// if the fix assumes something, or as a [Decline] if the fix had to give up.
func (p *pass) suggest(at ast.Node, kind, message string, fix *edit.Fix, cost ...ast.Node) {
	d := diagnostic(at, kind, message, cost)
	if !p.candidate.Pos.IsValid() {
		p.candidate = d
	}
	defer func() { p.candidate = analysis.Diagnostic{} }()
	suggested, ok := fix.Done()
	if !ok {
		p.decline(fix.Obstacle().Kind, fix.Obstacle().Name)
		return
	}
	p.result.Declines = slices.DeleteFunc(p.result.Declines, p.isCandidate)
	d.SuggestedFixes = []analysis.SuggestedFix{suggested}
	switch {
	case !wanted(p.driver, d):
	case fix.Assumption() != "":
		p.result.Suggestions = append(p.result.Suggestions, Suggestion{d, fix.Assumption(), fix.RestrictsInput()})
	default:
		p.driver.Report(d)
	}
}

func diagnostic(at ast.Node, kind, message string, cost []ast.Node) analysis.Diagnostic {
	if len(cost) == 0 {
		cost = []ast.Node{at}
	}
	d := analysis.Diagnostic{Pos: at.Pos(), End: at.End(), Category: kind, Message: message}
	for _, n := range cost {
		d.Related = append(d.Related, analysis.RelatedInformation{Pos: n.Pos(), End: n.End(), Message: "the cost is here"})
	}
	return d
}
