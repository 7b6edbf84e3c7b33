package fix

import (
	"context"
	"errors"
	"slices"

	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/stats"
)

// confirm measures the whole patch against the original, on every workload. The
// trials picked winners, which flatters them, so this is the figure to report.
// A rewrite that harms a workload which its trial left out is withdrawn here.
func (s *search) confirm(ctx context.Context) ([]Measurement, error) {
	for len(s.kept) > 0 {
		s.progress.Note("confirming the whole patch")
		// What remains of a batch, or after a withdrawal, is a new combination.
		if err := s.lab.check(ctx, s.current); err != nil {
			reason, ok := errors.AsType[rejection](err)
			if !ok {
				return nil, err
			}
			s.kept[len(s.kept)-1].reject("with the other rewrites, " + string(reason))
		} else if measured, err := s.confirmOnce(ctx); err != nil || measured != nil {
			return measured, err
		}
		s.kept = slices.DeleteFunc(s.kept, func(c *candidate) bool { return c.fixes[0].Status != Kept })
		var err error
		if s.current, err = s.lab.apply(ctx, rewrite.Patch{}, join(s.kept).sites); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// confirmOnce returns the measurements if they uphold the patch. Otherwise it
// rejects at least one of the kept candidates.
func (s *search) confirmOnce(ctx context.Context) ([]Measurement, error) {
	var expected []workload
	for _, c := range s.kept {
		for _, m := range c.fixes[0].Measured {
			if judge([]Measurement{m}, s.keepAllocs).keep {
				expected = append(expected, m.workload())
			}
		}
	}
	measured, err := measureAll(ctx, s.lab, s.current, expected)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(measured, Measurement.harmed); i >= 0 {
		return nil, s.blame(ctx, measured[i])
	}
	v := judge(measured, s.keepAllocs)
	upheld := true
	for _, c := range s.kept {
		refuted := !slices.ContainsFunc(measured, func(m Measurement) bool {
			return c.reaches(m.workload()) && (m.Time.Verdict != stats.Same || s.keepAllocs && m.fewerAllocations())
		})
		if !v.keep || refuted {
			own := c.witnessed(measured)
			c.record(verdict{reason: "a fresh measurement did not confirm its gain; " + own[0].Name + ": " + own[0].Effect}, own)
			upheld = false
		}
	}
	if !upheld {
		return nil, nil
	}
	return measured, nil
}

// measureAll compares p with the original on every workload. Among many, one
// may look slower by chance, so a loss is measured a second time, and stands
// unless that measurement shows less than half of it.
func measureAll(ctx context.Context, lab laboratory, p rewrite.Patch, expected []workload) ([]Measurement, error) {
	measured, err := lab.measureAfresh(ctx, p, expected)
	if err != nil || len(measured) == 1 {
		return measured, err
	}
	for i, m := range measured {
		if !m.harmed() {
			continue
		}
		again, err := lab.measure(ctx, rewrite.Patch{}, p, []workload{m.workload()})
		if err != nil {
			return nil, err
		}
		if again[0].harmed() || again[0].Time.Percent >= m.Time.Percent/2 && m.Failure == "" {
			break
		}
		measured[i] = again[0]
	}
	return measured, nil
}

// blame rejects the kept candidates that harm a workload on their own, or else
// the latest that reaches it.
func (s *search) blame(ctx context.Context, harm Measurement) error {
	suspects := slices.DeleteFunc(slices.Clone(s.kept), func(c *candidate) bool { return !c.reaches(harm.workload()) })
	if len(suspects) == 0 {
		suspects = s.kept
	}
	found := false
	for _, c := range suspects {
		if len(suspects) == 1 {
			break
		}
		alone, err := s.lab.apply(ctx, rewrite.Patch{}, c.sites)
		if errors.As(err, new(rejection)) {
			continue // it builds on another rewrite
		} else if err != nil {
			return err
		}
		measured, err := s.lab.measure(ctx, rewrite.Patch{}, alone, []workload{harm.workload()})
		if err != nil {
			return err
		}
		if measured[0].harmed() {
			c.record(judge(measured, false), measured)
			found = true
		}
	}
	if measured := []Measurement{harm}; !found {
		suspects[len(suspects)-1].record(judge(measured, false), measured)
	}
	return nil
}
