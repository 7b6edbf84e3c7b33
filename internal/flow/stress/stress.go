// Package stress loads a server, judges its answers and stores the result.
package stress

import (
	"context"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
)

// A Request describes a load test.
type Request struct {
	Plan   load.Plan
	Limits latency.Limits

	// Ramp searches for the highest rate, up to MaxRate, that keeps the limits.
	// The plan is then the first step.
	Ramp    bool
	MaxRate float64

	Name     string // to save the run under
	Progress Progress
}

// Progress is told how a ramp goes.
type Progress interface {
	Note(format string, args ...any)
}

// A Report is a result and where it is stored.
type Report struct {
	*latency.Result
	Run   string `json:"run,omitempty"`
	RunID string `json:"run_id,omitempty"`

	Warnings []finding.Warning `json:"warnings"`
}

// Run loads the server. After a ramp, the figures are those of its best step.
func Run(ctx context.Context, s store.Store, req Request) (Report, error) {
	draft, err := s.Begin(ctx, store.Manifest{Name: req.Name, Command: "load", Target: req.Plan.Name()})
	if err != nil {
		return Report{}, err
	}
	defer draft.Discard()
	measure := once
	if req.Ramp {
		measure = ramp
	}
	result, err := measure(ctx, req)
	if err != nil {
		return Report{}, err
	}
	var run *store.Run
	if err = draft.WriteJSON(latency.File, result); err == nil {
		run, err = draft.Commit()
	}
	if err != nil {
		result.Warnf("not-stored", "The result was not stored: %v.", err)
		run = &store.Run{}
	}
	report := Report{Result: result, Run: run.Dir, RunID: run.ID}
	report.Warnings = append(report.Warnings, result.Warnings...)
	return report, nil
}

func once(ctx context.Context, req Request) (*latency.Result, error) {
	result, err := load.Run(ctx, req.Plan)
	if err == nil {
		result.Checks = req.Limits.Check(result)
	}
	return result, err
}

func ramp(ctx context.Context, req Request) (*latency.Result, error) {
	var (
		search latency.Ramp
		best   *latency.Result // or the last, until one passes
		broken *latency.Result
	)
	for req.Plan.Rate > 0 {
		step, err := once(ctx, req)
		if err != nil {
			return nil, err
		}
		step.Checks = append(step.Checks, latency.Steady(step))
		passed := latency.Passed(step.Checks) && !step.Interrupted
		if passed || search.Rate == 0 {
			best = step
		}
		if step.Interrupted {
			break
		}
		if !passed {
			broken = step
		}
		search.Add(step)
		req.Progress.Note("at %s: p99 %s, %s failed", latency.PerSecond(step.Scheduled), unit.Duration(step.Latency.P99), unit.Percent(step.ErrorRate))
		if search.Rate == 0 && step.Failed == step.Requests+step.Unsent && step.Latency.Max < req.Limits.P99 {
			break // it is refusing, not overloaded, and a lower rate will fare no better
		}
		req.Plan.Rate = search.Next(req.MaxRate)
	}
	best.Ramp = &search
	if ctx.Err() != nil && !best.Interrupted {
		best.Interrupted = true
		best.Warnf("interrupted", "The ramp was stopped before it had finished, so the server may keep a higher rate.")
	}
	if broken != nil && broken.Generator.Limiting && !best.Generator.Limiting {
		best.Warnf("generator-limit", "At %s the load generator may have been the limit, so the server may keep a higher rate.", latency.PerSecond(broken.Scheduled))
	}
	return best, nil
}
