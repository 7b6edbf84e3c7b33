package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/unit"
)

func coverageClause(r check.Result) string {
	switch r.Cause {
	case coverage.NotRun:
		return fmt.Sprintf("no test or compared call executes %s; add a test that does", places(r.Lines))
	case coverage.NotBuilt:
		return fmt.Sprintf("this build leaves out %s; prove that change with the tags, on the system or in the module that builds it", places(r.Lines))
	case coverage.NotGo:
		return fmt.Sprintf("whet cannot see what runs of the change to %s, which is not Go code", places(r.Lines))
	}
	return fmt.Sprintf("every changed line ran in a comparison (%s)", unit.Plural(len(r.Covered), "line"))
}

func differentialClause(r check.Result) string {
	switch r.Cause {
	case differential.Differs:
		return r.Function + " behaves differently" + observed(r.Counterexample)
	case differential.DiffersOnFailedWrite:
		return r.Function + " behaves differently when a write to a file fails" + observed(r.Counterexample)
	case differential.DiffersInside:
		return r.Function + " behaves differently" + observed(r.Counterexample) +
			", though no exported function was found to show it; check that its callers cannot pass this input, or keep the old behaviour"
	case differential.DiffersOnMadeUp:
		return r.Function + " behaves differently on a made-up input" + observed(r.Counterexample) + "; check that the assumption rules it out"
	case differential.NotCalled:
		return fmt.Sprintf("no call of %s could be compared%s; add a test that calls it with the same arguments on every run", r.Function, obstacle(r.Calls))
	case differential.Varies:
		return r.Function + " gives other results on every run even without the change; add a test that fixes its clock or its random numbers"
	case differential.NoHarness:
		return "the changed functions cannot be called for comparison" + quoted(r.Output)
	}
	return fmt.Sprintf("%s does the same on %s%s", r.Function, comparedCalls(r.Calls), obstacle(r.Calls))
}

func raceClause(r check.Result) string {
	switch {
	case r.Cause == differential.Races && r.Status == check.Failed:
		return r.Function + " has a new data race when it is called concurrently"
	case r.Cause == differential.Races:
		return r.Function + " has a new data race when it is called concurrently; check that its callers never do that, or guard the state"
	case r.Cause == differential.NotConcurrent:
		return fmt.Sprintf("%s writes new shared state with no lock, and could not be called concurrently%s; guard the state", r.Function, quoted(r.Output))
	}
	return fmt.Sprintf("%s has new shared state, and no race showed in %s of concurrent calls", r.Function, unit.Plural(r.Calls.Generated, "round"))
}

// observed says what a counter-example shows, to end a clause.
func observed(c *check.Counterexample) string {
	if c == nil || c.Before+c.After == "" { // a stored result may have lost it
		return ""
	}
	return fmt.Sprintf(" (%s: %s before, %s after)", cmp.Or(c.Observed, "the result"), abridge(c.Before), abridge(c.After))
}

func comparedCalls(calls *check.Calls) string {
	var counts []string
	for i, n := range []int{calls.Recorded, calls.Generated, calls.Fuzzed} {
		if n > 0 {
			counts = append(counts, unit.Count(float64(n))+" "+[]string{"real", "generated", "fuzzed"}[i])
		}
	}
	text := listed(counts, "and") + " inputs"
	if calls.Recorded+calls.Generated+calls.Fuzzed == 1 {
		text = strings.TrimSuffix(text, "s")
	}
	const shown = 3
	if through := calls.Through; len(through) > shown {
		text += fmt.Sprintf(", through %s and %d more", strings.Join(through[:shown], ", "), len(through)-shown)
	} else if len(through) > 0 {
		text += ", through " + listed(through, "and")
	}
	return text
}

// obstacle says why a function got no generated inputs.
func obstacle(calls *check.Calls) string {
	switch {
	case calls.Effect != "":
		return fmt.Sprintf(" (it gets no generated inputs, since it may call %s)", calls.Effect)
	case calls.Argument != "":
		return fmt.Sprintf(" (it gets no generated inputs, since whet cannot build a %s)", calls.Argument)
	}
	return ""
}
