// Package search looks, among a proposer's changes, for the set that is fastest.
//
// A proof is slow, so it is made once, of the whole patch. Until then each change
// has a trial: it is built and timed on a few cases, and only a winner is tested.
package search

import (
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// A Prover is the part of a [prove.Prover] that a search uses.
type Prover interface {
	Check(ctx context.Context, head *version.Version, depth prove.Depth) ([]check.Result, error)
	Time(ctx context.Context, from, to *version.Version, cases []workload.Case, budget time.Duration) ([]speed.Measurement, error)
	Prove(ctx context.Context, head *version.Version, effort prove.Effort) (*prove.Proof, error)
}

// Options describes a search.
type Options struct {
	Base *version.Version // the original
	// Prover returns one that judges against a base: see [prove.Prover.Against].
	Prover   func(base *version.Version, tolerance differential.Tolerance) Prover
	Criteria speed.Criteria // the prover's

	Budget   Budget
	Deadline time.Time // the first trial and the proof are made whatever the time
	Progress progress.Reporter
	Tried    func(*Outcome) // is told of each trial's result
}

// A Result is what a search found.
type Result struct {
	Patch    patch.Patch // the edits that were kept
	Outcomes []*Outcome  // of all that were considered
	// Proof is that of the patch. If nothing was kept, it is that of the last
	// proposal given to [Search.Judge], or nil.
	Proof     *prove.Proof
	OutOfTime bool
}

// A Search grows a patch. Call [Search.Confirm] before using the result.
type Search struct {
	Options
	Result

	prover Prover
	kept   pool                       // in the order that they were applied
	proved bool                       // the proof is of the patch as it is
	met    map[propose.Key]*candidate // the latest candidate for each edit

	trials      int
	waiting     int            // trials that are known to come after this one
	trialTime   time.Duration  // on average
	proposeTime time.Duration  // the latest
	testTime    time.Duration  // likewise
	overhead    *time.Duration // on builds, profiles and checks; shared with the searches that come of this one
}

// New returns a search that has kept nothing.
func New(opts Options) *Search {
	return &Search{
		Options: opts, prover: opts.Prover(opts.Base, differential.Tolerance{}), met: map[propose.Key]*candidate{},
		trialTime: (1 + workload.MeasuringRuns) * opts.Budget.RunTime, overhead: new(time.Duration),
	}
}

// Try tries a proposer's changes, round by round until a round keeps none.
func (s *Search) Try(ctx context.Context, proposer propose.Proposer) error {
	for kept := -1; len(s.kept) > kept && !s.OutOfTime; {
		kept = len(s.kept)
		started := time.Now()
		proposals, err := proposer.Propose(ctx, s.Patch)
		if err != nil {
			return err
		}
		if s.proposeTime = time.Since(started); s.Budget.Cases <= fewCases { // else the budget allows for it
			*s.overhead += s.proposeTime
		}
		s.forgetUntried()
		if err := s.round(ctx, proposals); err != nil {
			return err
		}
	}
	if !s.OutOfTime {
		s.forgetUntried()
	}
	return nil
}

// forgetUntried drops what still waits for a trial. It is either proposed again, or
// has gone, or has stopped being costly.
func (s *Search) forgetUntried() {
	s.Outcomes = slices.DeleteFunc(s.Outcomes, func(o *Outcome) bool { return o.Cause == Untried })
}

// round tries each proposal that is large enough alone, and then the rest together.
func (s *Search) round(ctx context.Context, proposals []*propose.Proposal) error {
	var queue []pool
	var small pool
	for _, proposal := range proposals {
		c, previous := newCandidate(proposal), s.met[proposal.Edits[0].Key()]
		switch {
		case previous != nil && previous.undecided && c.share() < 2*previous.share():
			small = append(small, previous)
			continue
		case previous != nil && !previous.undecided && !previous.untried():
			continue
		}
		if s.meet(c); c.share() < provableShare {
			small = append(small, c)
		} else {
			queue = append(queue, pool{c})
		}
	}
	for len(queue) > 0 {
		batch, rest := nextBatch(queue)
		// With time for one more trial only, it is better spent on all that is left.
		if len(rest) > 0 && !s.hasTimeFor(2*s.trialTime) {
			small = append(slices.Concat(queue...), small...)
			break
		}
		queue, s.waiting = rest, countBatches(rest)+min(1, len(small))
		if err := s.try(ctx, batch); err != nil {
			return err
		}
		for _, p := range batch {
			if p[0].undecided {
				small = append(small, p[0])
			}
			// Stop for a new profile, if a large gain has changed the others' shares.
			waiting := append(slices.Clone(queue), small)
			if p[0].outdatesProfile() && slices.ContainsFunc(waiting, func(next pool) bool { return !p.independent(next) }) {
				return nil
			}
		}
	}
	s.waiting = 0
	return s.tryTogether(ctx, small)
}

// outdatesProfile reports whether c was kept for a gain so large that an earlier
// profile no longer describes the code.
func (c *candidate) outdatesProfile() bool {
	const percent = -50
	return c.kept() && slices.ContainsFunc(c.outcomes[0].Measured, func(m speed.Measurement) bool { return m.Time.Percent < percent })
}

// tryTogether pools candidates whose gains are too small to see alone.
func (s *Search) tryTogether(ctx context.Context, small pool) error {
	var queue []pool
	add := func(p pool) {
		if propose.Largest(p.shares()) >= measurableShare {
			queue = append(queue, p)
			return
		}
		for _, c := range p {
			c.reject(TooSmall, nil)
			c.undecided = true
		}
	}
	for _, p := range poolsOf(small) {
		if len(p) == 1 && p[0].undecided || !slices.ContainsFunc(p, func(c *candidate) bool { return !c.pooled }) {
			continue // the same trial has been made
		}
		add(p)
		for _, c := range p {
			c.pooled = true
		}
	}
	for len(queue) > 0 {
		var batch []pool
		batch, queue = nextBatch(queue)
		if err := s.try(ctx, batch); err != nil {
			return err
		}
		// One member's loss can hide the others' gains, so a pool that loses is split.
		for _, p := range batch {
			if losers := slices.DeleteFunc(slices.Clone(p), (*candidate).didNotLose); len(losers) > 1 && !s.OutOfTime {
				add(losers[:len(losers)/2])
				add(losers[len(losers)/2:])
			}
		}
	}
	return nil
}

func (c *candidate) didNotLose() bool {
	return !slices.ContainsFunc(c.outcomes[0].Measured, speed.Measurement.Harmed)
}

// meet lists a candidate, in place of any earlier one for its edits.
func (s *Search) meet(c *candidate) {
	for _, o := range c.outcomes {
		s.Outcomes = slices.DeleteFunc(s.Outcomes, func(old *Outcome) bool { return old.Key() == o.Key() && old.Status != Kept })
		s.met[o.Key()], s.Outcomes = c, append(s.Outcomes, o)
	}
}

func (s *Search) version(p patch.Patch) *version.Version { return s.Base.With(p.Overlay()) }
