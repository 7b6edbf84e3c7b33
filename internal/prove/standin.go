package prove

// This file times a slow program's changed function as an extracted benchmark.

import (
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// estimate times a stand-in, and returns what that implies for the whole program.
// It returns nil if there is no stand-in.
func (p *Prover) estimate(ctx context.Context, from, to *version.Version, budget time.Duration) (*speed.Measurement, error) {
	standIn, err := p.standIns.For(ctx, from, to)
	if standIn == nil || err != nil {
		return nil, err
	}
	defer standIn.Remove()
	p.opts.Progress.Step("measuring %s, in place of the program", standIn.Function)
	plan := experiment.Plan{Budget: min(budget, experiment.DefaultBudget), Progress: p.opts.Measuring}
	measured, err := speed.Measure(ctx, standIn.Workload, plan, []workload.Pair{standIn.Pair})
	// Whether it is the change or the replay that fails is for the program to show.
	if err != nil || measured[0].Failure != "" {
		return nil, err
	}
	program, before := p.Workload.Cases()[0], float64(p.Workload.RunTime())
	change := scaled(measured[0].Time, standIn.Share)
	return &speed.Measurement{
		Package: program.Package, Name: program.Name, Unit: experiment.Time, Extracted: standIn.Function,
		Before: before, After: before * (1 + change.Percent/100), Time: change, Result: measured[0].Result,
	}, nil
}

// scaled returns the change in a whole, from that in a share of it.
func scaled(part stats.Change, share float64) stats.Change {
	whole := stats.Change{Percent: part.Percent * share, Low: part.Low * share, High: part.High * share, Verdict: part.Verdict}
	if max(-whole.Low, whole.High) < stats.DefaultMargin {
		whole.Verdict = stats.Same
	}
	return whole
}

// settleByStandIn adds a stand-in's gain to the measurement of a slow program, if
// noise hides that gain in the few runs that there was time for.
func (p *Prover) settleByStandIn(ctx context.Context, head *version.Version, measured []speed.Measurement) ([]speed.Measurement, error) {
	// A stand-in never outweighs what the program itself shows.
	if len(measured) != 1 || measured[0].Harmed() || measured[0].Time.Verdict != stats.Inconclusive || measured[0].Time.Percent >= 0 {
		return measured, nil
	}
	estimate, err := p.estimate(ctx, p.opts.Base, head, experiment.DefaultBudget)
	if estimate == nil || !confirms(measured[0].Time, estimate.Time) {
		return measured, err
	}
	return append(slices.Clip(measured), *estimate), nil
}

// confirms reports whether the program's own runs bear out an estimated gain:
// they are faster on the whole, and may be faster by that much.
func confirms(program, estimate stats.Change) bool {
	return estimate.Verdict == stats.Better && program.Percent < 0 && program.Low <= estimate.High
}

// withoutRefuted drops an estimate that a second look at the program does not confirm.
func withoutRefuted(measured []speed.Measurement) []speed.Measurement {
	return slices.DeleteFunc(measured, func(m speed.Measurement) bool { return m.Extracted != "" && !confirms(measured[0].Time, m.Time) })
}
