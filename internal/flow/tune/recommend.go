package tune

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

const (
	// leastGain, in percent of the time, is what makes a setting worth keeping up.
	leastGain = 3.0

	// Under a cap, settings within this many percent of the fastest count as equal.
	asFast = 2.0
)

// choose returns the best of the trials that pass a test, which may be the
// defaults, and why. It returns nil if none fits.
func (s *search) choose(pass func(*Trial) bool) (*Trial, string) {
	eligible := func(t *Trial) bool { return t.Fits && pass(t) }
	defaults, fastest := s.Trials[0], s.fastest(eligible)
	if fastest == nil {
		return nil, ""
	}
	if defaults.Fits && fastest.TimeChange > -leastGain {
		return defaults, s.whyDefaults()
	}
	if s.MaxMemory == 0 {
		return s.knee(fastest, eligible), "This is the knee of the curve: past it, more memory buys little time. Give --max-memory to find the fastest setting under a cap."
	}

	enough := fastest.TimeChange + asFast*(1+fastest.TimeChange/100)
	reason := fmt.Sprintf("No setting was clearly faster with its peak a tenth or more under the cap of %s.", unit.Bytes(s.MaxMemory))
	if defaults.Fits {
		enough = min(enough, -leastGain)
	} else {
		reason = fmt.Sprintf("The defaults peak at %s. %s", unit.Bytes(defaults.PeakMemory), reason)
	}
	good := s.measured(func(t *Trial) bool { return eligible(t) && t.TimeChange <= enough })
	return slices.MinFunc(good, func(a, b *Trial) int { return cmp.Compare(a.PeakMemory, b.PeakMemory) }), reason
}

// knee returns the trial that lies furthest beyond the straight line from the
// defaults to the fastest, on the plot of time against memory.
func (s *search) knee(fastest *Trial, eligible func(*Trial) bool) *Trial {
	const trifle = 32 * mebibyte // so little memory is not worth saving
	base := s.Trials[0].PeakMemory
	span := float64(max(fastest.PeakMemory-base, trifle))
	beyond := func(t *Trial) float64 {
		return t.TimeChange/fastest.TimeChange - float64(max(t.PeakMemory-base, 0))/span
	}
	good := s.measured(func(t *Trial) bool { return eligible(t) && t.TimeChange <= min(fastest.TimeChange/2, -leastGain) })
	return slices.MaxFunc(good, func(a, b *Trial) int { return cmp.Compare(beyond(a), beyond(b)) })
}

func (s *search) whyDefaults() string {
	reason := fmt.Sprintf("No setting was %.0f%% faster", leastGain)
	if s.MaxMemory > 0 {
		reason += " within the cap"
	}
	if gc := s.model.predict(setting{}); gc.cycles == 0 {
		reason += ", and the collector never runs"
	} else if cpu := s.probe.CPU(); gc.cpu < cpu/20 {
		reason += fmt.Sprintf(", and the collector takes only %s of the CPU time", unit.Percent(float64(gc.cpu)/float64(cpu)))
	}
	return reason + "."
}

// recommend confirms the best trial in a fresh measurement. One that fails
// there, or passes the cap, gives way to the next best.
func (s *search) recommend(ctx context.Context) error {
	const attempts = 3
	defaults := s.Trials[0]
	for range attempts {
		best, reason := s.choose(func(*Trial) bool { return true })
		if best == nil {
			break
		}
		if best == defaults {
			s.settle(defaults, Recommendation{Reason: reason})
			return nil
		}
		plan := experiment.Plan{Budget: time.Duration(confirmShare * float64(s.budget))}
		if !defaults.Fits {
			plan.Budget /= 4 // It need not be faster, only stay under the cap.
		}
		r, err := s.meter.measure(ctx, "confirming "+best.Label, plan, setting{}, best.setting)
		if err != nil {
			return err
		}
		if best.Status, best.Problem = outcome(r, best.setting); best.Status != Measured {
			continue
		}
		if s.notePeak(best, r); !best.Fits {
			continue
		}
		elapsed, cpu := r.Change(experiment.Time), r.Change(experiment.CPUTime)
		if defaults.Fits && (elapsed.Verdict != stats.Better || elapsed.Percent > -leastGain) {
			s.settle(defaults, Recommendation{Reason: unconfirmed(best, elapsed)})
		} else {
			s.settle(best, Recommendation{Reason: reason, Time: &elapsed, CPU: &cpu})
			s.warnOfLimit(best)
		}
		return nil
	}
	if defaults.Fits {
		s.settle(defaults, Recommendation{Reason: "The faster settings did not hold up when they were measured again."})
		return nil
	}
	s.Recommended = Recommendation{Reason: s.whyNoneFits()}
	return nil
}

func (s *search) settle(t *Trial, r Recommendation) {
	r.Env, r.Label, r.Fits, r.PeakMemory = t.Env, t.Label, true, t.PeakMemory
	t.Chosen, s.chosen, s.Recommended = true, t.setting, r
}

func unconfirmed(t *Trial, c stats.Change) string {
	reason := fmt.Sprintf("%s looked %.0f%% faster, but a fresh measurement gave %+.1f%%", t.Label, -t.TimeChange, c.Percent)
	if c.Verdict == stats.Inconclusive {
		return reason + " and was inconclusive. A larger --budget or a quieter machine may settle it."
	}
	return reason + "."
}

func (s *search) warnOfLimit(t *Trial) {
	if live := s.model.peakLive(); t.setting.limit > 0 && live > 0.6*float64(t.setting.limit) {
		s.Warnings = append(s.Warnings, finding.Warningf("near-limit",
			"The live heap reaches about %s of the limit of %s. On a larger input the collector would thrash.", unit.Bytes(live), unit.Bytes(t.setting.limit)))
	}
}

func (s *search) whyNoneFits() string {
	least := slices.MinFunc(s.measured(func(*Trial) bool { return true }), func(a, b *Trial) int { return cmp.Compare(a.PeakMemory, b.PeakMemory) })
	return fmt.Sprintf("No setting keeps the peak a tenth under %s. The least measured was %s (%s), and about %s is live, which no setting can free. Raise --max-memory, or keep less in memory.",
		unit.Bytes(s.MaxMemory), unit.Bytes(least.PeakMemory), least.Label, unit.Bytes(s.model.peakLive()))
}
