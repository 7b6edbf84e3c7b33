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
	"github.com/whet/whet/internal/store"
)

// PGO is the outcome of building a program with its own CPU profile.
type PGO struct {
	// Time is against the program as it builds now, both under the recommended setting.
	Time    stats.Change `json:"time"`
	Gain    bool         `json:"gain"`
	Problem string       `json:"problem,omitempty"` // why it could not be measured
	Written string       `json:"written,omitempty"` // the path of default.pgo
}

func (w *workload) tryPGO(ctx context.Context, under setting) (*PGO, error) {
	w.progress.Step("recording a profile for PGO")
	profile, err := w.cpuProfile(ctx)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(w.scratch, "default.pgo")
	if err := os.WriteFile(path, profile, 0o666); err != nil {
		return nil, err
	}
	w.plain = benchmark.Program(w.Tool, w.pkg, w.scratch)
	w.optimised = benchmark.Program(w.Tool.WithFlags("-pgo="+path), w.pkg, w.scratch)
	w.progress.Step("building with PGO, which compiles the standard library afresh")
	if _, err := w.optimised.Layout(ctx, 0); err != nil {
		return nil, err
	}
	return judgePGO(ctx, w, w.Request, under, profile, w.pkg.Dir)
}

// cpuProfile records one run, in a store of its own so as not to displace the user's.
func (w *workload) cpuProfile(ctx context.Context) ([]byte, error) {
	req := profiler.Request{Tool: w.Tool, Target: w.Target, Load: w.Load, Progress: silence{}}
	if w.Input != "" {
		input, err := os.Open(w.Input)
		if err != nil {
			return nil, err
		}
		defer input.Close()
		req.Stdin = input
	}
	run, err := profiler.Record(ctx, store.Store{Dir: filepath.Join(w.scratch, "store")}, req)
	if err != nil {
		return nil, err
	}
	return run.ReadFile(execution.ProfileFile(execution.CPU))
}

type silence struct{}

func (silence) Step(string, ...any) {}
func (silence) Note(string, ...any) {}
func (silence) Clear()              {}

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
