package prove

import (
	"slices"

	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/speed"
)

// A Verdict is what the checks together say of a change.
type Verdict string

// The verdicts.
const (
	// Proved is faster, with every changed line run in a comparison, no difference
	// seen, and no loss beyond the stated bound.
	Proved   Verdict = "proved"
	Differs  Verdict = "differs"  // it does not build, a test fails, or behaviour changed
	Slower   Verdict = "slower"   // something measured got worse
	NoGain   Verdict = "no-gain"  // the same behaviour, and no faster
	Unproved Verdict = "unproved" // evidence is missing
)

// Conclude returns the verdict of some checks, with the check that decides it.
// Harm that was seen counts for more than evidence that is missing, and that in
// turn for more than the lack of a gain, since "no-gain" vouches for behaviour.
func Conclude(checks []check.Result) (Verdict, check.Result) {
	for _, verdict := range []Verdict{Differs, Slower, Unproved, NoGain, Proved} {
		if i := slices.IndexFunc(checks, func(r check.Result) bool { return verdictOf(r) == verdict }); i >= 0 {
			return verdict, checks[i]
		}
	}
	return Unproved, check.Result{Kind: check.Speed, Status: check.Unknown}
}

// verdictOf returns "" for a check that passed, and so leaves the verdict to speed.
func verdictOf(r check.Result) Verdict {
	switch {
	case r.Status == check.Unknown:
		return Unproved
	case r.Status == check.Passed && r.Kind == check.Speed:
		return Proved
	case r.Status == check.Passed:
		return ""
	case r.Kind != check.Speed, r.Cause == speed.Fails:
		return Differs
	case r.Cause == speed.Slower, r.Cause == speed.MoreMemory:
		return Slower
	}
	return NoGain
}

// Failed reports whether any of the checks failed.
func Failed(checks []check.Result) bool {
	return slices.ContainsFunc(checks, func(r check.Result) bool { return r.Status == check.Failed })
}
