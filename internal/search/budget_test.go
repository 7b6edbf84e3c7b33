package search

import (
	"testing"
	"time"

	"github.com/whet/whet/internal/workload"
)

func TestASlowProgramHasTimeForFourTrials(t *testing.T) {
	for _, run := range []time.Duration{time.Second, 4 * time.Second, time.Minute} {
		b := NewBudget(0, run, 1)
		// The original runs twice and is profiled, and each change runs once beside being timed.
		start, trial := 3*run, (1+workload.MeasuringRuns)*run
		if need := start + 4*trial + b.proofTime(2*run); need > b.Total {
			t.Errorf("with runs of %v, four trials need %v of %v", run, need, b.Total)
		}
	}
}

func TestOnlyADefaultBudgetStretchesForSlowChecks(t *testing.T) {
	for _, c := range []struct{ total, overhead, want time.Duration }{
		{0, 40 * time.Second, 0},
		{0, 170 * time.Second, 95 * time.Second},
		{0, time.Hour, 5 * time.Minute},
		{DefaultBudget, time.Hour, 0},
	} {
		if got := NewBudget(c.total, 0, 1).extension(c.overhead); got != c.want {
			t.Errorf("a budget of %v stretches by %v after %v of checks, want %v", c.total, got, c.overhead, c.want)
		}
	}
}
