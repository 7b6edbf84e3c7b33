package render

import (
	"fmt"
	"strings"

	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/unit"
)

// DescribeFix fills in a report's sentences.
func DescribeFix(r *fix.Report) {
	for _, o := range r.Fixes {
		DescribeOutcome(o)
	}
	for i, d := range r.Declined {
		r.Declined[i].Reason = declineSentence(d)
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

// DescribeOutcome fills in the sentences of what became of one edit.
func DescribeOutcome(o *search.Outcome) {
	describeEffects(o.Measured)
	if o.Check != nil {
		o.Check.Message, o.Reason = sentence(*o.Check), clause(*o.Check)
	}
	switch o.Cause {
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
		o.Reason = "not tried, because the time budget ended"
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
	}
	return fmt.Sprintf("The rule has no rewrite here: %s. %s", d.Obstacle, d.Advice)
}
