package fix

import (
	"testing"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

func TestASlowProgramHasTimeForFourTrials(t *testing.T) {
	for _, run := range []time.Duration{time.Second, 4 * time.Second, time.Minute} {
		l := &lab{
			subject:  &program{pkg: new(gotool.Package), original: &behaviour{exit: proc.Exit{Usage: proc.Usage{Wall: run}}}},
			profiled: &profiled{took: run},
		}
		// The original runs twice and is profiled, and each change runs once before it is timed.
		start, trial := 3*run, (1+trialRuns)*run
		if need := start + 4*trial + l.reserve(trial); need > l.budget() {
			t.Errorf("with runs of %v, four trials need %v of %v", run, need, l.budget())
		}
	}
}
