package fix

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/stats"
)

// try judges independent candidates in one build, and keeps the winners.
func (s *search) try(ctx context.Context, batch []*candidate) error {
	start := time.Now()
	if s.trials > 0 && !s.hasTimeFor(s.trialTime) {
		s.outOfTime = true
		return nil
	}
	s.trials++
	defer func() {
		s.trialTime = (s.trialTime*time.Duration(s.trials-1) + time.Since(start)) / time.Duration(s.trials)
	}()
	for _, c := range batch {
		s.progress.Note("trying %s", c)
	}
	batch, next, err := s.screen(ctx, batch)
	if err != nil || len(batch) == 0 {
		return err
	}
	var witnesses []workload
	for _, c := range batch {
		witnesses = append(witnesses, c.witnesses()...)
	}
	measured, err := s.lab.measure(ctx, s.current, next, witnesses)
	if err != nil {
		return err
	}
	if err := s.lookCloser(ctx, batch, next, measured); err != nil {
		return err
	}
	var winners []*candidate
	for _, c := range batch {
		own := c.witnessed(measured)
		v := judge(own, s.keepAllocs)
		c.record(v, own)
		s.progress.Note("  %s %s: %s", c.fixes[0].Status, c, v.reason)
		if v.keep {
			winners = append(winners, c)
		}
	}
	if len(winners) < len(batch) {
		if next, err = s.lab.apply(ctx, s.current, join(winners).sites); err != nil {
			return err
		}
	}
	s.current, s.kept = next, append(s.kept, winners...)
	return nil
}

func (s *search) hasTimeFor(d time.Duration) bool {
	return time.Now().Add(d + s.lab.reserve(s.trialTime)).Before(s.deadline)
}

// lookCloser measures again, for longer, where a candidate looks faster but noise
// hides the proof. A second look raises the odds of a lucky pass, which the
// confirmation is there to catch.
func (s *search) lookCloser(ctx context.Context, batch []*candidate, next rewrite.Patch, measured []Measurement) error {
	var promising []workload
	for _, c := range batch {
		own := c.witnessed(measured)
		best := slices.MinFunc(own, func(a, b Measurement) int { return cmp.Compare(a.Time.Percent, b.Time.Percent) })
		if judge(own, s.keepAllocs).unproven && best.Time.Verdict == stats.Inconclusive && best.Time.Percent < -stats.DefaultMargin {
			promising = append(promising, best.workload())
		}
	}
	if len(promising) == 0 || !s.hasTimeFor(s.lab.closeLook(len(promising))) {
		return nil
	}
	again, err := s.lab.measureClosely(ctx, s.current, next, promising)
	for _, m := range again {
		measured[slices.IndexFunc(measured, func(old Measurement) bool { return old.workload() == m.workload() })] = m
	}
	return err
}

// screen rejects the candidates that do not build or that change behaviour, and
// returns the others with the patch that holds them.
func (s *search) screen(ctx context.Context, batch []*candidate) (safe []*candidate, next rewrite.Patch, err error) {
	attempt := func(candidates []*candidate) (rewrite.Patch, error) {
		p, err := s.lab.apply(ctx, s.current, join(candidates).sites)
		if err == nil {
			err = s.lab.check(ctx, p)
		}
		return p, err
	}
	all, failure := attempt(batch)
	if !errors.As(failure, new(rejection)) {
		return batch, all, failure
	}
	// Find out which are to blame, adding one at a time.
	for _, c := range batch {
		var members []*candidate
		for _, member := range c.parts() {
			p, err := all, failure
			if len(batch) > 1 || len(c.members) > 1 {
				p, err = attempt(slices.Concat(safe, members, []*candidate{member}))
			}
			if reason, ok := errors.AsType[rejection](err); ok {
				member.reject(string(reason))
				s.progress.Note("  %s %s: %s", Rejected, member, reason)
				continue
			} else if err != nil {
				return nil, p, err
			}
			members, next = append(members, member), p
		}
		if len(members) == len(c.parts()) {
			safe = append(safe, c)
		} else if len(members) > 0 {
			safe = append(safe, join(members))
		}
	}
	return safe, next, nil
}
