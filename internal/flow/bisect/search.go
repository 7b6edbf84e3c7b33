package bisect

import (
	"context"
	"errors"
	"slices"

	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/version"
)

// The search looks for steps. A step is two neighbouring commits of which the
// later is slower, and a rise is any two commits of which that is true.
//
// Within a rise, it finds by halving where the time passes half-way. Each of
// those probes takes only enough evidence to choose a side, so the step at which
// they end is measured afresh. The commits before the step and those after it
// are then measured too, and searched if they also rise. That finds further
// steps, and mends any wrong turn.

// A meter measures one benchmark or program at any two commits.
type meter interface {
	// compare returns the change in time. If either commit cannot be measured,
	// the error is a [*skipError].
	compare(ctx context.Context, from, to version.Commit, q question) (stats.Change, error)
	// same reports whether two commits run the same code on the same data.
	same(ctx context.Context, a, b version.Commit) bool
}

// A question says why two commits are compared, and so for how long.
type question struct {
	purpose Purpose
	// answered reports whether a change is known well enough. A probe ends as
	// soon as it is; the others follow the usual rule, and go on while it is not.
	answered func(stats.Change) bool
}

// A skipError says that a commit cannot be measured.
type skipError struct {
	commit version.Commit
	cause  Cause
	err    error
}

func (e *skipError) Error() string { return "at " + e.commit.Short() + ", " + e.err.Error() }

// A span is two commits of a line, by their indexes.
type span struct{ from, to int }

// A step is a rise that the search has narrowed as far as it can.
type step struct {
	span
	change stats.Change
	cause  Cause // why it has more than one commit
}

// mostSkips bounds the commits that one rise may try in vain, since a long
// stretch of history may not build at all.
const mostSkips = 32

// A search finds the steps of one benchmark in a line of commits.
type search struct {
	meter
	line   []version.Commit
	margin float64 // in percent; a smaller rise is not searched
	// hints are steps of other benchmarks, which are tried before any probe.
	hints []span

	skipped map[int]bool
	steps   []step
}

// run returns the steps, in order, of a line that rises by the given change. If
// ctx ends, it returns those so far beside the cause.
func (s *search) run(ctx context.Context, rise stats.Change) ([]step, error) {
	s.skipped = map[int]bool{}
	err := s.explain(ctx, span{0, len(s.line) - 1}, rise)
	slices.SortFunc(s.steps, func(a, b step) int { return a.to - b.to })
	return s.steps, err
}

// rises reports whether a change is proved, and worth a search.
func rises(c stats.Change, margin float64) bool {
	return c.Verdict == stats.Worse && c.Percent >= margin
}

// doesItRise asks whether there is a rise. Like a gate, it takes no estimate past the margin for a no.
func doesItRise(purpose Purpose, margin float64) question {
	return question{purpose, func(c stats.Change) bool { return c.Verdict == stats.Worse || c.Percent < margin }}
}

// isThereARegression asks the same of the whole line. A no ends the job, so it
// is worth the time that it takes to rule a rise out.
func isThereARegression(margin float64) question {
	return question{Ends, func(c stats.Change) bool { return c.Verdict == stats.Worse || c.High <= margin }}
}

// explain finds the steps within a rise.
func (s *search) explain(ctx context.Context, whole span, rise stats.Change) error {
	before := len(s.steps)
	part, err := s.narrow(ctx, whole, rise)
	if err == nil && part.from != part.to {
		err = s.confirm(ctx, part, rise, part == whole)
	}
	if err != nil && ctx.Err() != nil {
		s.steps = append(s.steps, step{part, rise, Interrupted})
	}
	if err != nil {
		return err
	}
	for _, rest := range []span{{whole.from, part.from}, {part.to, whole.to}} {
		c, err := s.measure(ctx, rest, doesItRise(Rest, s.margin))
		if err == nil && rises(c, s.margin) {
			err = s.explain(ctx, rest, c)
		}
		if err != nil {
			return err
		}
	}
	if len(s.steps) > before {
		return nil
	}
	// No part of it rises. It is either many small changes, or was a false alarm.
	again, err := s.measure(ctx, whole, doesItRise(Confirm, s.margin))
	if err == nil && again.Verdict == stats.Worse {
		s.steps = append(s.steps, step{whole, again, Gradual})
	}
	return err
}

func (s *search) measure(ctx context.Context, p span, q question) (stats.Change, error) {
	if p.from == p.to || s.same(ctx, s.line[p.from], s.line[p.to]) {
		return stats.Change{Verdict: stats.Same}, context.Cause(ctx)
	}
	return s.compare(ctx, s.line[p.from], s.line[p.to], q)
}

// confirm records a span as a step if it is proved to be one.
func (s *search) confirm(ctx context.Context, p span, rise stats.Change, proved bool) (err error) {
	c := rise
	if !proved {
		// It is a step, or it is clearly less than the rise that was being followed.
		answered := func(c stats.Change) bool {
			return c.Verdict != stats.Inconclusive || c.High < rise.Percent && c.Percent < s.margin
		}
		if c, err = s.measure(ctx, p, question{Confirm, answered}); err != nil {
			return err
		}
	}
	if found := (step{span: p, change: c}); c.Verdict == stats.Worse {
		if p.to-p.from > 1 {
			found.cause = Unmeasurable
		}
		s.steps = append(s.steps, found)
	}
	return nil
}

// narrow returns the span in which the time passes half-way up a rise. If it
// meets a commit that is itself about half-way, there are steps on both sides,
// and it returns an empty span there.
func (s *search) narrow(ctx context.Context, whole span, rise stats.Change) (span, error) {
	if i := slices.IndexFunc(s.hints, func(h span) bool { return whole.from <= h.from && h.to <= whole.to }); i >= 0 {
		return s.hints[i], nil
	}
	size := rise.Percent
	// A side can be chosen once it is proved to hold some of the rise, and seems to hold most.
	answered := func(c stats.Change) bool {
		return c.Percent > size/2 && c.Low > 0 || c.Percent <= size/2 && c.High < size
	}
	p := whole
	for skips := 0; skips < mostSkips; {
		middle, ok := s.middle(p)
		if !ok {
			break
		}
		switch commit := s.line[middle]; {
		case s.same(ctx, s.line[p.from], commit):
			p.from = middle
			continue
		case s.same(ctx, commit, s.line[p.to]):
			p.to = middle
			continue
		}
		// Every probe has the same base, whose layouts are linked only once.
		c, err := s.compare(ctx, s.line[whole.from], s.line[middle], question{Probe, answered})
		switch skip, ok := errors.AsType[*skipError](err); {
		case ok && skip.commit.ID == s.line[middle].ID:
			s.skipped[middle] = true
			skips++
		case err != nil:
			return p, err
		case c.Low > 0 && c.High < rise.Low && size/4 < c.Percent && c.Percent < size*3/4:
			return span{middle, middle}, nil
		case c.Percent > size/2:
			p.to = middle
		default:
			p.from = middle
		}
	}
	return p, nil
}

// middle returns the next commit to probe: the middle of the longest run of
// untried commits, which is the furthest from any that do not build.
func (s *search) middle(p span) (index int, ok bool) {
	longest, start := 0, p.from
	for i := p.from + 1; i <= p.to; i++ {
		if i < p.to && !s.skipped[i] {
			continue
		}
		if untried := i - start - 1; untried > longest {
			longest, index = untried, (start+i)/2
		}
		start = i
	}
	return index, longest > 0
}
