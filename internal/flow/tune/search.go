package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/collect/machine"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// A meter measures settings against the first of them.
type meter interface {
	measure(ctx context.Context, doing string, plan experiment.Plan, settings ...setting) (*experiment.Result, error)
}

// A search is the state of one tuning.
type search struct {
	*Result
	meter  meter
	model  model
	probe  proc.Usage // of the run that the model came from
	budget time.Duration
	limits machine.Limits
	chosen setting
}

// Shares of the memory cap. The peak of a few runs understates the peak of
// many, and GOMEMLIMIT is a goal that the runtime can overshoot.
const (
	usableShare = 0.9  // what a measured peak may reach
	limitShare  = 0.85 // what GOMEMLIMIT aims at
)

// Shares of the budget.
const (
	screenShare  = 0.45
	refineShare  = 0.15
	confirmShare = 0.4
)

func (s *search) run(ctx context.Context) error {
	if err := s.screen(ctx, s.firstCandidates(), screenShare); err != nil {
		return err
	}
	if more := s.refinements(); len(more) > 0 {
		if err := s.screen(ctx, more, refineShare); err != nil {
			return err
		}
	}
	return s.recommend(ctx)
}

func (s *search) usable() int64 { return int64(usableShare * float64(s.MaxMemory)) }

// limitFor returns the GOMEMLIMIT that keeps resident memory to so many bytes.
// The limit does not count the pages of the executable.
func limitFor(resident float64) int64 {
	const executable = 2 * mebibyte
	return max(int64(resident-executable)/mebibyte, 1) * mebibyte
}

// spareMemory returns how many bytes a trial may be expected to take without
// harming the machine or being killed: half of what is free.
func (s *search) spareMemory() float64 {
	const assumedFree = 2 << 30 // where the system does not say
	if math.IsInf(s.limits.FreeMemory, 1) {
		return assumedFree / 2
	}
	return s.limits.FreeMemory / 2
}

func (s *search) firstCandidates() []setting {
	peak := float64(s.probe.PeakMemory)
	ceiling := min(max(16*peak, 512*mebibyte), peak+s.spareMemory())
	var limit int64
	if s.MaxMemory > 0 {
		ceiling, limit = min(float64(s.MaxMemory), peak+s.spareMemory()), limitFor(limitShare*float64(s.MaxMemory))
	}

	var settings []setting
	if s.MaxMemory > 0 && peak > limitShare*float64(s.MaxMemory) {
		settings = []setting{{limit: limit}, {gogc: gcOff, limit: limit}, {gogc: 50, limit: limit}}
	} else {
		settings = s.model.roomier(s.probe.CPU(), ceiling, limit)
		if s.MaxMemory == 0 && len(s.model.curve) > 1 {
			settings = slices.Insert(settings, 0, setting{gogc: 50}) // the other side of the trade
		}
	}
	for _, procs := range s.fewerProcs() {
		settings = append(settings, setting{procs: procs, limit: limit})
	}
	return settings
}

// fewerProcs returns the first values of GOMAXPROCS to try.
func (s *search) fewerProcs() (values []int) {
	// Fewer processors help where goroutines get in each other's way.
	if half := s.model.procs / 2; half > 0 {
		values = append(values, half)
	}
	// A program that overruns a CPU quota is paused, and the runtime ignores the
	// quota if go.mod has a version under 1.25. Only the collector's log says
	// what the program chose, so with no cycle in it the quota is tried anyway.
	quota := int(math.Ceil(s.limits.CPUQuota))
	if quota > 0 && (quota < s.model.procs || len(s.model.curve) == 0) {
		values = append(values, quota)
	}
	return slices.Compact(values)
}

// refinements follows up what the first trials showed.
func (s *search) refinements() []setting {
	var settings []setting
	best := s.fastest(func(t *Trial) bool { return t.Fits })

	// A limit that was overshot is lowered by as much.
	over := s.fastest(func(t *Trial) bool { return !t.Fits && t.setting.limit > 0 })
	if over != nil && (best == nil || over.TimeChange < best.TimeChange-leastGain) && s.model.peakLive() < float64(s.usable()) {
		tighter := over.setting
		tighter.limit = limitFor(float64(tighter.limit) * limitShare * float64(s.MaxMemory) / float64(over.PeakMemory))
		settings = append(settings, tighter)
	}

	// If fewer processors helped, try fewer still, and with the best GC setting.
	fewer := s.fastest(func(t *Trial) bool { return t.setting.procs > 0 && t.TimeChange <= -leastGain })
	if fewer != nil {
		gc := fewer.setting
		if t, _ := s.choose(func(t *Trial) bool { return t.setting.procs == 0 }); t != nil && t.setting != (setting{}) {
			gc = t.setting
		}
		for _, procs := range []int{fewer.setting.procs, max(fewer.setting.procs/2, 1), 1} {
			settings = append(settings, setting{gogc: gc.gogc, limit: gc.limit, procs: procs})
		}
	}
	return slices.DeleteFunc(slices.Compact(settings), func(c setting) bool {
		return slices.ContainsFunc(s.Trials, func(t *Trial) bool { return t.setting == c })
	})
}

// fastest returns the fastest of the measured trials that pass a test, or nil.
func (s *search) fastest(pass func(*Trial) bool) *Trial {
	trials := s.measured(pass)
	if len(trials) == 0 {
		return nil
	}
	return slices.MinFunc(trials, func(a, b *Trial) int { return cmp.Compare(a.TimeChange, b.TimeChange) })
}

func (s *search) measured(pass func(*Trial) bool) []*Trial {
	return slices.DeleteFunc(slices.Clone(s.Trials), func(t *Trial) bool { return t.Status != Measured || !pass(t) })
}

// screen measures settings beside the defaults, in a few shuffled rounds.
func (s *search) screen(ctx context.Context, candidates []setting, share float64) error {
	const fewestRounds, mostRounds = 2, 9
	settings := append([]setting{{}}, candidates...)
	round := float64(max(s.probe.Wall, time.Millisecond)) * float64(len(settings))
	rounds := min(max(int(share*float64(s.budget)/round), fewestRounds), mostRounds)
	r, err := s.meter.measure(ctx, fmt.Sprintf("trying %d settings", len(settings)), experiment.Plan{Rounds: rounds}, settings...)
	if err != nil {
		return err
	}
	if len(s.Trials) > 0 {
		settings = candidates
	}
	for _, c := range settings {
		s.Trials = append(s.Trials, s.trial(r, c))
	}
	return nil
}

func (s *search) trial(r *experiment.Result, c setting) *Trial {
	predicted := s.model.predict(c)
	t := &Trial{
		Label: c.String(), Env: c.env(), Status: Measured, setting: c,
		PredictedCycles: predicted.cycles, PredictedMemory: int64(predicted.memory),
	}
	if t.Status, t.Problem = outcome(r, c); t.Status != Measured {
		return t
	}
	// Each screening has its own runs of the defaults, and is scaled to the first.
	base := Trial{Time: time.Duration(median(r, experiment.Time, t.Label)), CPU: time.Duration(median(r, experiment.CPUTime, t.Label))}
	if len(s.Trials) > 0 {
		base = *s.Trials[0]
	}
	timeRatio, cpuRatio := pairedRatio(r, experiment.Time, t.Label), pairedRatio(r, experiment.CPUTime, t.Label)
	t.Time, t.TimeChange = time.Duration(float64(base.Time)*timeRatio), 100*(timeRatio-1)
	t.CPU, t.CPUChange = time.Duration(float64(base.CPU)*cpuRatio), 100*(cpuRatio-1)
	t.Runs = r.Sample(experiment.Time, t.Label).N
	s.notePeak(t, r)
	return t
}

func outcome(r *experiment.Result, c setting) (Status, string) {
	i := slices.IndexFunc(r.Failures, func(f experiment.Failure) bool { return f.Label == c.String() })
	if i < 0 {
		return Measured, ""
	}
	hang, ok := errors.AsType[*benchmark.Hang](r.Failures[i].Err)
	switch {
	case !ok:
		return Failed, r.Failures[i].Message
	case c.limit > 0 && c.procs == 0:
		return Stopped, "still thrashing after " + unit.Duration(hang.Limit)
	}
	return Stopped, "still running after " + unit.Duration(hang.Limit)
}

func (s *search) notePeak(t *Trial, r *experiment.Result) {
	if peak := r.Sample(experiment.PeakMemory, t.Label); peak != nil {
		t.PeakMemory = max(t.PeakMemory, int64(peak.Peak))
	}
	t.Fits = s.MaxMemory == 0 || t.PeakMemory <= s.usable()
}

func pairedRatio(r *experiment.Result, metric, label string) float64 {
	base, own := r.Metric(metric).Samples[0].Values, r.Sample(metric, label).Values
	if !stats.Positive(base) || !stats.Positive(own) {
		return 1
	}
	return stats.TypicalRatio(base, own)
}
