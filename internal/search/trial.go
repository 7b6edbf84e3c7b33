package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/prove"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/build"
	"github.com/whet/whet/internal/prove/check/differential"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/workload"
)

// try times independent pools in one build, and keeps the winners that pass the tests.
func (s *Search) try(ctx context.Context, batch []pool) error {
	start := time.Now()
	if s.trials > 0 && !s.hasTimeFor(s.trialTime) {
		s.OutOfTime = true
		return nil
	}
	s.trials++
	defer func() {
		s.trialTime = (s.trialTime*time.Duration(s.trials-1) + time.Since(start)) / time.Duration(s.trials)
		for _, p := range batch {
			s.Tried(p[0].outcomes[0])
		}
	}()
	for _, p := range batch {
		s.Progress.Note("trying %s", p)
	}
	members, err := s.withoutRivals(ctx, slices.Concat(batch...))
	if err != nil {
		return err
	}
	built, next, err := s.screen(ctx, members, prove.Compiled)
	if err != nil || len(built) == 0 {
		return err
	}
	var pools []pool
	var cases []workload.Case
	for _, p := range batch {
		if p = slices.DeleteFunc(slices.Clone(p), func(c *candidate) bool { return !slices.Contains(built, c) }); len(p) > 0 {
			pools, cases = append(pools, p), append(cases, p.trialCases()...)
		}
	}
	measured, err := s.prover.Time(ctx, s.version(s.Patch), s.version(next), cases, s.Budget.trialOf(len(cases)))
	if err != nil {
		return err
	}
	if err := s.lookCloser(ctx, pools, next, measured); err != nil {
		return err
	}
	for _, p := range pools {
		own := p.own(measured)
		p.record(Checked, s.Criteria.Choose(own), own)
	}

	winners := slices.DeleteFunc(built, func(c *candidate) bool { return !c.kept() })
	testing := time.Now()
	if winners, next, err = s.screen(ctx, winners, prove.Screened); err == nil && len(winners) > 0 {
		s.Patch, s.kept, s.proved, s.testTime = next, append(s.kept, winners...), false, time.Since(testing)
	}
	return err
}

// withoutRivals leaves out each candidate whose code an earlier one has rewritten,
// or it would share in a gain that it had no part in. It waits for another round.
func (s *Search) withoutRivals(ctx context.Context, candidates pool) (rest pool, err error) {
	p := s.Patch
	for _, c := range candidates {
		next, objection, err := s.apply(ctx, p, pool{c})
		switch {
		case err != nil:
			return nil, err
		case objection == nil:
			rest, p = append(rest, c), next
		case objection.cause == Obsolete && len(rest) > 0:
			c.reject(Untried, nil)
		default:
			c.reject(objection.cause, objection.check)
		}
	}
	return rest, nil
}

func (s *Search) hasTimeFor(d time.Duration) bool {
	// Until something is kept there may be nothing to prove, and a default budget
	// is better overrun for a first gain than ended early with none.
	const leastTrials = 3
	if !s.Patch.Empty() || !s.Budget.Default || s.Budget.Cases > fewCases {
		d += s.proposeTime + s.Budget.proofTime(s.testTime)
	} else if s.trials < leastTrials {
		return time.Now().Before(s.Deadline.Add(DefaultBudget))
	}
	return time.Now().Add(d).Before(s.deadline())
}

func (s *Search) deadline() time.Time { return s.Deadline.Add(s.Budget.extension(*s.overhead)) }

// check checks the behaviour of the code with a patch, and accounts for the time.
func (s *Search) check(ctx context.Context, p patch.Patch, depth prove.Depth) ([]check.Result, error) {
	defer func(start time.Time) { *s.overhead += time.Since(start) }(time.Now())
	return s.prover.Check(ctx, s.version(p), depth)
}

// lookCloser measures again, for longer, where a pool looks faster but noise
// hides the gain. A second look raises the odds of a lucky pass, which the proof
// is there to catch.
func (s *Search) lookCloser(ctx context.Context, pools []pool, next patch.Patch, measured []speed.Measurement) error {
	var promising []workload.Case
	look, waiting := s.Budget.closeLook(), s.waiting
	for _, p := range pools {
		own := p.own(measured)
		if slices.ContainsFunc(own, speed.Measurement.Harmed) || s.Criteria.Compare(own).Status == check.Passed {
			continue
		}
		best := slices.MinFunc(own, func(a, b speed.Measurement) int { return cmp.Compare(a.Time.Percent, b.Time.Percent) })
		if best.Time.Verdict == stats.Inconclusive && best.Time.Percent < -stats.DefaultMargin {
			promising, look = append(promising, best.Case()), speed.SecondLook([]speed.Measurement{best}, look)
		}
		// Only a faint gain must leave time for those that have had no trial.
		if best.Time.Percent < -s.Criteria.MaxLoss {
			waiting = 0
		}
	}
	if len(promising) == 0 || !s.hasTimeFor(s.Budget.closeLookTime(len(promising), look)+time.Duration(waiting)*s.trialTime) {
		return nil
	}
	again, err := s.prover.Time(ctx, s.version(s.Patch), s.version(next), promising, look)
	speed.Revise(measured, again)
	return err
}

// screen rejects the candidates that fail the checks to some depth, and returns
// the others with the patch that adds them.
func (s *Search) screen(ctx context.Context, candidates pool, depth prove.Depth) (passed pool, next patch.Patch, err error) {
	if len(candidates) == 0 {
		return nil, s.Patch, nil
	}
	all, objection, err := s.attempt(ctx, s.Patch, candidates, depth)
	if err != nil || objection == nil {
		return candidates, all, err
	}
	if len(candidates) == 1 {
		candidates[0].reject(objection.cause, objection.check)
		return nil, s.Patch, nil
	}
	// Find out which are to blame, adding one at a time.
	next = s.Patch
	for _, c := range candidates {
		grown, objection, err := s.attempt(ctx, next, pool{c}, depth)
		switch {
		case err != nil:
			return nil, next, err
		case objection != nil:
			c.reject(objection.cause, objection.check)
		default:
			passed, next = append(passed, c), grown
		}
	}
	return passed, next, nil
}

// An objection is a reason to reject a change, whatever its speed.
type objection struct {
	cause Cause
	check *check.Result // nil if no check says so
}

// attempt adds candidates to a patch, and checks the result.
func (s *Search) attempt(ctx context.Context, to patch.Patch, candidates pool, depth prove.Depth) (patch.Patch, *objection, error) {
	next, refusal, err := s.apply(ctx, to, candidates)
	if err != nil || refusal != nil {
		return next, refusal, err
	}
	checks, err := s.check(ctx, next, depth)
	return next, objectionIn(checks), err
}

// objectionIn returns the first check that speaks against a rewrite, or nil. Some
// evidence may be missing, since a rule also has its own analysis to show that it is safe.
func objectionIn(checks []check.Result) *objection {
	for _, r := range checks {
		switch {
		case r.Status == check.Failed:
		case r.Status == check.Passed:
			continue
		// An output that cannot be compared, or new shared state that may race.
		case r.Kind == check.Output, r.Kind == check.Race:
		// A difference that was seen, though perhaps no caller can cause it.
		case r.Counterexample != nil && r.Cause != differential.DiffersOnMadeUp:
		default:
			continue
		}
		return &objection{Checked, &r}
	}
	return nil
}

// apply adds candidates to a patch, and notes the lines that each changes.
func (s *Search) apply(ctx context.Context, to patch.Patch, candidates pool) (patch.Patch, *objection, error) {
	p := to
	for _, c := range candidates {
		// Applying a rewrite runs the rules again, which takes a while.
		if len(c.lines) > 0 && c.before.Equal(p) {
			p = c.after
			continue
		}
		next, err := c.Apply(ctx, p)
		if errors.As(err, new(*gotool.BuildError)) {
			result, _ := build.Result(err)
			return p, &objection{Checked, &result}, nil
		} else if err != nil {
			return p, nil, err
		}
		c.before, c.after, c.lines = p, next, changedLines(p, next)
		p = next
	}
	if len(candidates) > 0 && p.Equal(to) {
		return p, &objection{cause: Obsolete}, nil
	}
	return p, nil, nil
}

// changedLines returns the lines of the user's files at which two patches differ.
func changedLines(before, after patch.Patch) []patch.Span {
	spans := after.Since(before).Changed()
	for i, s := range spans {
		spans[i].First, spans[i].Last = before.OriginalLine(s.File, s.First), before.OriginalLine(s.File, s.Last)
	}
	return spans
}
