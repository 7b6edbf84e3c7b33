package tune

import (
	"context"
	"os"
	"path/filepath"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/proc/scratch"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/workload"
)

// PGO is the outcome of building a program with its own CPU profile.
type PGO struct {
	// Time is against the program as it builds now, both under the recommended setting.
	Time    stats.Change `json:"time"`
	Gain    bool         `json:"gain"`
	Problem string       `json:"problem,omitempty"` // why it could not be measured
	Written string       `json:"written,omitempty"` // the path of default.pgo
}

func (p *process) tryPGO(ctx context.Context, under setting) (*PGO, error) {
	p.progress.Step("recording a profile for PGO")
	profile, err := p.cpuProfile(ctx)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(p.scratch, "default.pgo")
	if err := os.WriteFile(path, profile, 0o666); err != nil {
		return nil, err
	}
	p.plain = benchmark.Program(p.Tool, p.pkg, p.scratch)
	p.optimised = benchmark.Program(p.Tool.WithFlags("-pgo="+path), p.pkg, p.scratch)
	p.progress.Step("building with PGO, which compiles the standard library afresh")
	if _, err := p.optimised.Layout(ctx, 0); err != nil {
		return nil, err
	}
	return judgePGO(ctx, p, p.Request, under, profile, p.pkg.Dir)
}

// cpuProfile records one run.
func (p *process) cpuProfile(ctx context.Context) ([]byte, error) {
	opts := workload.Options{Target: p.Target, Load: p.Load, Scratch: p.scratch}
	run, err := opts.Record(ctx, p.Tool, p.Input, profiler.Request{})
	if err != nil {
		return nil, err
	}
	return run.ReadFile(execution.ProfileFile(execution.CPU))
}

// judgePGO measures the optimised build, and keeps the profile in dir if the
// gain is shown and the request allows.
func judgePGO(ctx context.Context, m meter, req Request, under setting, profile []byte, dir string) (*PGO, error) {
	optimised := under
	optimised.pgo = true
	// A gain of a few percent shows only over enough code layouts.
	plan := experiment.Plan{Budget: req.Budget / 2}
	r, err := m.measure(ctx, "measuring PGO", plan, under, optimised)
	if err != nil {
		return nil, err
	}
	result := &PGO{Time: r.Change(experiment.Time)}
	_, result.Problem = outcome(r, optimised)
	if result.Gain = result.Time.Verdict == stats.Better; result.Gain && req.Write {
		result.Written = filepath.Join(dir, "default.pgo")
		err = scratch.Replace(result.Written, scratch.Bytes(profile))
	}
	return result, err
}
