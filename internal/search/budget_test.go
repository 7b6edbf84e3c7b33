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
