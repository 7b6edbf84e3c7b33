package prove

import (
	"slices"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/speed"
)

// A program's arguments, input and output may hold secrets, and so may the values
// that it passes to its functions. They are shown to the user, and never stored.

// Concealed returns a check of a program without any of those.
func Concealed(r check.Result) check.Result {
	if r.Kind == check.Output {
		r.Name = ""
	}
	if r.Kind == check.Output || r.Kind == check.Speed {
		r.Output = ""
	}
	if c := r.Counterexample; c != nil {
		r.Counterexample = &check.Counterexample{Observed: c.Observed, Line: c.Line}
	}
	return r
}

// ConcealedMeasurements returns measurements of a program without what a failed run printed.
func ConcealedMeasurements(measured []speed.Measurement) []speed.Measurement {
	const failed = "a run failed"
	measured = slices.Clone(measured)
	for i, m := range measured {
		if m.Failure == "" {
			continue
		}
		result := *m.Result
		result.Failures = nil
		for _, f := range m.Result.Failures {
			result.Failures = append(result.Failures, experiment.Failure{Label: f.Label, Message: failed})
		}
		measured[i].Failure, measured[i].Result = failed, &result
	}
	return measured
}
