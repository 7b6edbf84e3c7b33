package search

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/workload"
)

// Changes that no rule vouches for in full are judged one at a time, each against
// the code with all that was kept before it. So none rides on another's gain.

// next returns a search for one candidate, whose base is what s has kept.
func (s *Search) next(c *candidate) *Search {
	next := *s
	next.kept, next.waiting = nil, 0
	if tolerance := (pool{c}).tolerance(); !s.Patch.Empty() || tolerance.Sharing {
		next.prover = s.Prover(s.version(s.Patch), tolerance)
	}
	return &next
}

// keep adds a candidate that was last applied to the patch as it is.
func (s *Search) keep(c *candidate) {
	s.Patch, s.kept, s.proved = c.after, append(s.kept, c), false
}

// Judge puts a diff or a command's attempt to a whole proof. That is all that is
// known of it, so it is kept only if it is proved outright.
func (s *Search) Judge(ctx context.Context, proposal *propose.Proposal) error {
	c := newCandidate(proposal)
	outcome := c.outcomes[0]
	s.Outcomes = append(s.Outcomes, outcome)
	if proposal.Apply == nil {
		c.reject(CommandFailed, nil)
		return nil
	}
	changed, objection, err := s.apply(ctx, s.Patch, pool{c})
	if err != nil || objection != nil {
		c.reject(NoEdit, nil)
		return err
	}
	if outcome.Attempt != nil {
		outcome.Step = changed.Since(s.Patch)
	}
	prover, effort := s.next(c).prover, s.Budget.effort(nil)
	proof, err := prover.Prove(ctx, s.version(changed), effort)
	if err != nil {
		return err
	}
	_, deciding := prove.Conclude(proof.Checks)
	// Noise should not cost an attempt, which is far dearer than measuring it again.
	if outcome.Attempt != nil && (deciding.Cause == speed.Inconclusive || deciding.Cause == speed.LossPossible) {
		if proof, err = prover.Prove(ctx, s.version(changed), effort.Times(3)); err != nil {
			return err
		}
		_, deciding = prove.Conclude(proof.Checks)
	}
	pool{c}.record(Checked, deciding, proof.Measured)

	first := s.Patch.Empty() // so the proof is against the original
	if c.kept() {
		s.keep(c)
		c.setExercised(All)
		c.Shares = map[workload.Case]float64{}
		for _, m := range proof.Measured {
			c.Shares[m.Case()] = 0
		}
	}
	if first {
		s.Proof, s.proved = proof, c.kept()
	}
	return nil
}

// Suggest measures and checks the costly suggestions, and keeps those that pass if
// their ids are accepted. Those are tried whatever the time.
func (s *Search) Suggest(ctx context.Context, proposals []*propose.Proposal, accepted []string) error {
	rank := func(p *propose.Proposal) int { return slices.Index(accepted, p.Edits[0].ID) } // -1 if it is not accepted
	// The accepted ones come first, since the others' diffs must apply after them.
	slices.SortStableFunc(proposals, func(a, b *propose.Proposal) int { return cmp.Compare(min(0, rank(b)), min(0, rank(a))) })
	tried, empty := 0, !s.gainedMuch()
	for _, proposal := range proposals {
		c, isAccepted := newCandidate(proposal), rank(proposal) >= 0
		if len(c.Shares) == 0 && isAccepted { // no case runs it
			c.reject(TooSmall, nil)
		}
		if !isAccepted && c.share() < measurableShare {
			continue
		}
		// One entry stands for all its edits, which share an id and an assumption.
		c.outcomes = c.outcomes[:1]
		c.outcomes[0].Share = c.share()
		s.Outcomes = append(s.Outcomes, c.outcomes[0])
		if !c.untried() {
			continue
		}
		// A job that has gained little so far gets two more chances to have something to show.
		owed := empty && tried < 2 || tried == 0 && time.Now().Before(s.deadline())
		if tried++; !isAccepted && !owed && !s.hasTimeFor(s.trialTime) {
			s.OutOfTime = true
			continue
		}
		if err := s.next(c).checkSuggestion(ctx, c); err != nil {
			return err
		}
		switch o := c.outcomes[0]; {
		case o.Status != Kept:
		case isAccepted:
			s.keep(c)
		default:
			o.Status, o.Step = Suggested, c.after.Since(s.Patch)
		}
		empty = empty && c.outcomes[0].Status == Rejected
		s.Tried(c.outcomes[0])
	}
	return nil
}

// gainedMuch reports whether the proof shows something to take a tenth less time.
func (s *Search) gainedMuch() bool {
	const percent = -10
	return s.Proof != nil && slices.ContainsFunc(s.Proof.Measured, func(m speed.Measurement) bool { return m.Time.Percent < percent })
}

// checkSuggestion gives a candidate a trial, and then every check of behaviour.
func (s *Search) checkSuggestion(ctx context.Context, c *candidate) error {
	s.trials, s.Tried = 0, func(*Outcome) {} // so the trial is made whatever the time
	if err := s.try(ctx, []pool{{c}}); err != nil || !c.kept() {
		return err
	}
	checks, err := s.check(ctx, s.Patch, prove.Thorough)
	if err != nil {
		return err
	}
	c.outcomes[0].Together = 0
	if objection := objectionIn(checks); objection != nil {
		c.reject(objection.cause, objection.check)
	} else if !s.rejectUnexercised(checks) {
		c.outcomes[0].Proof = checks
	}
	return nil
}
