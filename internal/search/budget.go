package search

import (
	"time"

	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/workload"
)

// DefaultBudget is the time that a search aims to end within, unless there are
// many benchmarks, or the program is so slow that a few trials take longer.
const DefaultBudget = 150 * time.Second

// Past a few, each benchmark adds the time to profile it and to rule out a loss in it.
const fewCases, perCase = 10, 4 * time.Second

// A Budget divides a search's time between its parts.
type Budget struct {
	Total   time.Duration
	RunTime time.Duration // of one sample, if that cannot be short
	Cases   int
	Default bool // the user did not choose the total
}

// NewBudget returns the budget for a workload. A zero total takes the default.
func NewBudget(total, runTime time.Duration, cases int) Budget {
	const runs = 100 // for four trials that gain nothing, more that do, and the proof
	b := Budget{Total: total, RunTime: runTime, Cases: max(1, cases), Default: total == 0}
	if b.Default {
		b.Total = max(DefaultBudget+time.Duration(max(0, cases-fewCases))*perCase, runs*runTime)
	}
	return b
}

// extension returns how far a default budget stretches, given the time that has gone on
// builds, profiles and tests. In a large module those would leave none for a second trial.
func (b Budget) extension(overhead time.Duration) time.Duration {
	if !b.Default {
		return 0
	}
	return min(max(0, overhead-b.Total/2), 2*DefaultBudget)
}

// ProfileTimes returns how long each benchmark runs for the first profile, and
// for later ones, which have only to show what a kept rewrite has uncovered.
func (b Budget) ProfileTimes() (first, later time.Duration) {
	// The kernel may allow as few as 250 samples a second. A line with a twentieth of
	// the time then has ten in the shortest first profile, which is enough to rank it.
	const leastFirst, leastLater, most = 800 * time.Millisecond, 300 * time.Millisecond, 1500 * time.Millisecond
	each := b.Total / time.Duration(b.Cases)
	return min(max(each/15, leastFirst), most), min(max(each/25, leastLater), most)
}

// sized returns the total less what many benchmarks add to it, for sizing the
// measurement of one.
func (b Budget) sized() time.Duration {
	return max(b.Total-time.Duration(max(0, b.Cases-fewCases))*perCase, min(b.Total, DefaultBudget))
}

// trial returns the longest that a trial measures one case. Clear gains are
// settled much sooner.
func (b Budget) trial() time.Duration { return b.sized() / 50 }

// trialOf is like trial for n cases at once, which get a quicker look each.
func (b Budget) trialOf(n int) time.Duration {
	const inFull = 3
	return max(b.trial()/2, b.trial()*inFull/time.Duration(max(inFull, n)))
}

// closeLook returns the longest that a case is measured, unless its calls are slow.
func (b Budget) closeLook() time.Duration { return b.sized() / 15 }

// closeLookTime estimates a close look at n cases, with some time for linking.
func (b Budget) closeLookTime(n int, each time.Duration) time.Duration {
	return max(time.Duration(n)*each+b.closeLook(), workload.MeasuringRuns*b.RunTime)
}

// effort returns how hard a proof measures. Its figures are the ones that people
// quote, so the expected gains are worth narrow intervals.
func (b Budget) effort(expected []workload.Case) prove.Effort {
	gains := b.Total / 6
	if len(expected) == 0 { // no trial came first, so the proof has the time to itself
		gains = b.Total / 2
	}
	return prove.Effort{
		Expected: expected, LeastBlocks: stats.EnoughLayouts,
		Gains:  prove.Allowance{Each: b.closeLook(), Total: gains},
		Others: prove.Allowance{Each: b.trial(), Total: b.Total / 10},
		Doubts: prove.Allowance{Each: b.closeLook(), Total: b.Total / 10},
	}
}

// proofTime estimates the final proof. It runs the tests again to record their
// calls, and testing is how long they took before.
func (b Budget) proofTime(testing time.Duration) time.Duration {
	const (
		comparing = 20 * time.Second // the changed functions
		disturbed = 10               // runs of a program
	)
	effort := b.effort(make([]workload.Case, 1))
	measuring := effort.Gains.Per(b.Cases) * time.Duration(b.Cases)
	if b.Cases > fewCases { // most were in no trial, and some of those will need a second look
		measuring += effort.Others.Total + effort.Doubts.Total
	}
	return min(comparing, b.Total/5) + testing + max(measuring, (workload.MeasuringRuns+disturbed)*b.RunTime)
}
