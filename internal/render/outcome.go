package render

import (
	"fmt"
	"slices"
	"strings"

	obstacles "github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/unit"
)

// FixDescriber implements [fix.Describer].
type FixDescriber struct{}

// Report fills in a report's sentences.
func (d FixDescriber) Report(r *fix.Report) {
	for _, o := range slices.Concat(r.Fixes, r.Suggestions) {
		d.Outcome(o)
	}
	for i, line := range r.Declined {
		r.Declined[i].Reason = declineSentence(line)
	}
	describeEffects(r.Confirmed)
	r.Checks = nil
	for i, c := range r.Proof {
		r.Proof[i].Message = strings.TrimSpace(sentence(c) + " " + lossSentence(c))
		switch {
		case r.Patch == "", c.Kind == check.Build:
		case c.Kind == check.Speed && c.Status == check.Passed && lossSentence(c) != "":
			r.Checks = append(r.Checks, lossSentence(c)) // the gain has a table
		default:
			r.Checks = append(r.Checks, r.Proof[i].Message)
		}
	}
}

// Outcome fills in the sentences of what became of one edit.
func (FixDescriber) Outcome(o *search.Outcome) {
	describeEffects(o.Measured)
	if o.Check != nil {
		o.Check.Message, o.Reason = sentence(*o.Check), clause(*o.Check)
	}
	for i, c := range o.Proof {
		o.Proof[i].Message = sentence(c)
	}
	a := o.Attempt
	if a != nil {
		if o.Change = fmt.Sprintf("Attempt %d", a.Number); len(a.Files) > 0 {
			o.Change += ", which edits " + files(a.Files)
		}
		if len(a.Ignored) > 0 {
			o.Change += ". Its changes to " + files(a.Ignored) + " are left out"
		}
	}
	switch o.Cause {
	case search.CommandFailed:
		if o.Reason = fmt.Sprintf("the command failed with exit status %d", a.Status); a.TimedOut {
			o.Reason = "the command was stopped at its time limit, which --attempt-timeout sets"
		}
	case search.NoEdit:
		if o.Reason = "the command changed nothing"; len(a.Ignored) > 0 {
			o.Reason = "the command changed only tests, data, go.mod or vendored code, which cannot make the code faster"
		}
	case search.Unconfirmed:
		o.Reason = "a fresh measurement did not confirm its gain"
		if f := o.Check.Figure; f != nil {
			o.Reason += fmt.Sprintf("; %s: %s", o.Check.Name, effect(f.Change))
		}
	case search.NotExercised:
		if len(o.Check.Lines) == 0 {
			o.Reason = "no test or compared run executes it; add a test that does"
		}
	case search.Obsolete:
		o.Reason = "it no longer applies after the other rewrites"
	case search.TooSmall:
		o.Reason = "it addresses only " + unit.Percent(o.Share) + " of the time, too little to measure"
	case search.Untried:
		o.Reason = "the time budget ended before its turn"
	}
}

func declineSentence(d propose.Declined) string {
	switch d.Cause {
	case propose.Vendored:
		return `This code is vendored, so "go mod vendor" would undo a change. Run whet fix in its own module.`
	case propose.Generated:
		return "This file is generated, so a change belongs in its generator or that generator's input."
	case propose.NoRule:
		return fmt.Sprintf("No rule matches here; the cost is of the kind %s.", d.Kind)
	case propose.OnlyAdvice:
		return "The rule has only advice here: " + d.Advice
	}
	return fmt.Sprintf("This rule nearly applied, but %s.", obstacles.Obstacle{Kind: d.Obstacle, Name: d.Subject})
}

// files names the first few of some files.
func files(paths []string) string {
	var lines []check.Line
	for _, path := range paths {
		lines = append(lines, check.Line{File: path})
	}
	return places(lines)
}
