package search

import (
	"context"
	"slices"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/workload"
)

// Confirm proves the whole patch against the original. The trials picked winners,
// which flatters them, so this gives the figures to report. Whatever the proof
// speaks against is withdrawn, and the rest is proved afresh.
func (s *Search) Confirm(ctx context.Context) error {
	for len(s.kept) > 0 && !s.proved {
		s.Progress.Note("proving the whole patch")
		s.Proof = nil
		if err := s.confirmOnce(ctx); err != nil || s.proved {
			return err
		}
		withdrawn := s.kept
		s.kept, s.Patch = nil, patch.Patch{}
		for _, c := range slices.DeleteFunc(withdrawn, func(c *candidate) bool { return !c.kept() }) {
			// It may have been built on one that has gone.
			next, objection, err := s.apply(ctx, s.Patch, pool{c})
			switch {
			case err != nil:
				return err
			case objection != nil:
				c.reject(objection.cause, objection.check)
			default:
				s.kept, s.Patch = append(s.kept, c), next
			}
		}
	}
	return nil
}

// confirmOnce either upholds the patch, or rejects at least one kept candidate.
func (s *Search) confirmOnce(ctx context.Context) error {
	head := s.version(s.Patch)
	if tolerance := s.kept.tolerance(); tolerance.Sharing {
		s.prover = s.Prover(s.Base, tolerance)
	}
	checks, err := s.check(ctx, s.Patch, prove.Thorough)
	if err != nil {
		return err
	}
	if objection := objectionIn(checks); objection != nil {
		return s.blameBehaviour(ctx, objection)
	}
	if s.rejectUnexercised(checks) {
		return nil
	}

	var expected []workload.Case
	for _, c := range s.kept {
		for _, m := range c.outcomes[0].Measured {
			if s.Criteria.Compare([]speed.Measurement{m}).Status == check.Passed {
				expected = append(expected, m.Case())
			}
		}
	}
	proof, err := s.prover.Prove(ctx, head, s.Budget.effort(expected))
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(proof.Measured, speed.Measurement.Harmed); i >= 0 {
		return s.blameLoss(ctx, proof.Measured[i])
	}
	gains := s.Criteria.Compare(proof.Measured).Status == check.Passed
	s.proved = true
	for _, c := range s.kept {
		// Its gain may be too small to show again, but must not be shown to be absent.
		possible := slices.ContainsFunc(proof.Measured, func(m speed.Measurement) bool {
			return c.reaches(m.Case()) && (m.Time.Verdict != stats.Same || s.Criteria.KeepAllocs && m.FewerAllocations())
		})
		if !gains || !possible {
			own := pool{c}.own(proof.Measured)
			pool{c}.record(Unconfirmed, s.Criteria.Compare(own), own)
			s.proved = false
		}
	}
	if s.proved {
		s.Proof = proof
	}
	return nil
}

// blameBehaviour rejects the kept candidate with which the checks first fail.
func (s *Search) blameBehaviour(ctx context.Context, found *objection) error {
	// The checks pass with the first `good` candidates, and fail with the first `bad`.
	good, bad := 0, len(s.kept)
	for bad-good > 1 {
		middle := (good + bad) / 2
		_, objection, err := s.attempt(ctx, patch.Patch{}, s.kept[:middle], prove.Thorough)
		switch {
		case err != nil:
			return err
		case objection == nil:
			good = middle
		default:
			bad, found = middle, objection
		}
	}
	s.kept[bad-1].reject(found.cause, found.check)
	return nil
}

// blameLoss rejects the kept candidates that harm a case on their own, or else
// the latest that reaches it.
func (s *Search) blameLoss(ctx context.Context, harm speed.Measurement) error {
	suspects := slices.DeleteFunc(slices.Clone(s.kept), func(c *candidate) bool { return !c.reaches(harm.Case()) })
	if len(suspects) == 0 {
		suspects = s.kept
	}
	found := false
	for _, c := range suspects {
		if len(suspects) == 1 {
			break
		}
		alone, objection, err := s.attempt(ctx, patch.Patch{}, pool{c}, prove.Compiled)
		if err != nil {
			return err
		} else if objection != nil {
			continue // it builds on another
		}
		measured, err := s.prover.Time(ctx, s.Base, s.version(alone), []workload.Case{harm.Case()}, s.Budget.trial())
		if err != nil {
			return err
		}
		if measured[0].Harmed() {
			pool{c}.record(Checked, s.Criteria.Compare(measured), measured)
			found = true
		}
	}
	if measured := []speed.Measurement{harm}; !found {
		suspects[len(suspects)-1:].record(Checked, s.Criteria.Compare(measured), measured)
	}
	return nil
}

// rejectUnexercised rejects the kept candidates of which no comparison ran a
// line, and reports whether there was one.
//
// One that ran in part stays. A rule's rewrite is also shown to be safe by the
// rule's own analysis, and the lines that do not run are mostly for errors.
func (s *Search) rejectUnexercised(checks []check.Result) (rejected bool) {
	var coverage check.Result
	if i := slices.IndexFunc(checks, func(r check.Result) bool { return r.Kind == check.Coverage }); i >= 0 {
		coverage = checks[i]
	}
	for _, c := range s.kept {
		if c.outcomes[0].Exercised != "" { // by a proof of its own, or one before a withdrawal
			continue
		}
		ran, unrun := c.among(coverage.Covered, s.Patch), c.among(coverage.Lines, s.Patch)
		// A value that is hoisted out of a function is made at start-up, even if the function never runs.
		if inRan, inUnrun := c.inFunction(ran, s.Patch), c.inFunction(unrun, s.Patch); len(inRan) == 0 && len(inUnrun) > 0 {
			ran = nil
		}
		switch {
		case len(unrun) == 0 && (len(ran) > 0 || coverage.Status == check.Passed):
			c.setExercised(All)
		case len(ran) > 0:
			c.setExercised(Some)
		default:
			own := coverage
			if own.Covered = nil; len(unrun) > 0 {
				own.Lines = originalLines(unrun, s.Patch)
			}
			c.reject(NotExercised, &own)
			c.setExercised(None)
			rejected = true
		}
	}
	return rejected
}

// among returns those lines of the patched files that are the candidate's.
func (c *candidate) among(lines []check.Line, p patch.Patch) []check.Line {
	return slices.DeleteFunc(slices.Clone(lines), func(l check.Line) bool {
		line := p.OriginalLine(l.File, l.Line)
		return !slices.ContainsFunc(c.lines, func(s patch.Span) bool { return s.Contains(l.File, line) })
	})
}

// inFunction returns those lines of the patched files that are in the function
// whose cost the candidate addresses, past its first line.
func (c *candidate) inFunction(lines []check.Line, p patch.Patch) []check.Line {
	body := c.Edits[0].Within
	// What is inserted above a function is given its first line.
	if body.First < body.Last {
		body.First++
	}
	return slices.DeleteFunc(slices.Clone(lines), func(l check.Line) bool { return !body.Contains(l.File, p.OriginalLine(l.File, l.Line)) })
}

func originalLines(lines []check.Line, p patch.Patch) []check.Line {
	var original []check.Line
	for _, l := range lines {
		original = append(original, check.Line{File: l.File, Line: p.OriginalLine(l.File, l.Line)})
	}
	return slices.Compact(original)
}

func (c *candidate) setExercised(e Exercised) {
	for _, o := range c.outcomes {
		o.Exercised = e
	}
}
