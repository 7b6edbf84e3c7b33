// Package tune finds the runtime settings under which a program does best.
//
// One run with the collector's log feeds a model, which picks the few settings
// worth trying. They are screened in paired rounds, and the best is measured
// again from scratch, because the best of several noisy trials flatters itself.
package tune

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/collect/machine"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
)

// DefaultBudget is about how long the search measures.
const DefaultBudget = time.Minute

// A Request says what to tune.
type Request struct {
	Target    gotool.Target
	Tool      gotool.Tool
	Store     store.Store // for the result, and for scratch space
	Input     string      // a file for standard input, or ""
	Load      *load.Plan  // if the target is a server
	MaxMemory int64       // 0 for no cap
	Budget    time.Duration
	PGO       bool // try profile-guided optimisation
	Write     bool // and keep its profile as default.pgo, if it gains
}

// Progress is told what the search is doing.
type Progress interface {
	Step(format string, args ...any)
	Meter() func(doing string, done float64, left time.Duration)
}

// A Result is what was tried, and what came of it.
type Result struct {
	Target      string            `json:"target"`
	Run         string            `json:"run,omitempty"` // the stored run's directory
	MaxMemory   int64             `json:"max_memory_bytes,omitempty"`
	PerRequest  bool              `json:"per_request,omitempty"` // times are mean latencies, and CPU is for one request
	Trials      []*Trial          `json:"trials"`                // the defaults first
	Recommended Recommendation    `json:"recommended"`
	PGO         *PGO              `json:"pgo,omitempty"`
	Warnings    []finding.Warning `json:"warnings"`
}

// A Trial is one setting's figures. Its times are medians of paired rounds.
type Trial struct {
	Label   string            `json:"label"`
	Env     map[string]string `json:"env"`
	Status  Status            `json:"status"`
	Problem string            `json:"problem,omitempty"` // if it was not measured

	Runs       int           `json:"runs"`
	Time       time.Duration `json:"time_ns"`
	CPU        time.Duration `json:"cpu_ns"`
	PeakMemory int64         `json:"peak_memory_bytes"` // resident, the most in any run
	TimeChange float64       `json:"time_change_percent"`
	CPUChange  float64       `json:"cpu_change_percent"`

	PredictedCycles int   `json:"predicted_cycles"`
	PredictedMemory int64 `json:"predicted_memory_bytes"`

	Fits   bool `json:"fits"` // under the cap, with headroom
	Chosen bool `json:"chosen"`

	setting setting
}

// A Status is how a trial ended.
type Status string

// The statuses.
const (
	Measured Status = "measured"
	Stopped  Status = "stopped" // it ran for much longer than the defaults
	Failed   Status = "failed"
)

// A Recommendation is the setting to use.
type Recommendation struct {
	Env    map[string]string `json:"env"` // empty where the defaults are best
	Label  string            `json:"label"`
	Reason string            `json:"reason"`

	// Fits is false if no setting was found that stays under the cap.
	Fits bool `json:"fits"`

	// These are from the fresh measurement against the defaults.
	Time       *stats.Change `json:"time,omitempty"`
	CPU        *stats.Change `json:"cpu,omitempty"`
	PeakMemory int64         `json:"peak_memory_bytes,omitempty"`
}

// Run searches for the best setting.
func Run(ctx context.Context, req Request, progress Progress) (*Result, error) {
	if req.Write && !req.PGO {
		return nil, errors.New("--write keeps the profile that --pgo makes: give both, or neither")
	}
	if req.PGO && !req.Target.IsProgram() {
		return nil, errors.New("--pgo needs a main package, since that is where go build looks for default.pgo")
	}
	scratch, err := req.Store.TempDir()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	ctx, release, err := experiment.TakeTurn(ctx, func() { progress.Step("waiting for another whet to finish measuring") })
	if err != nil {
		return nil, err
	}
	defer release()

	p, err := newProcess(ctx, req, scratch, progress)
	if err != nil {
		return nil, err
	}
	progress.Step("running once, to model the collector")
	m, usage, err := p.probe(ctx)
	if err != nil {
		return nil, err
	}
	if req.MaxMemory > 0 && usage.PeakMemory == 0 {
		return nil, errors.New("this system does not report peak memory, so --max-memory cannot be checked")
	}
	s := &search{
		Result: &Result{Target: req.Target.String(), MaxMemory: req.MaxMemory, PerRequest: req.Load != nil, Warnings: p.warnings},
		meter:  p, model: m, probe: usage, budget: req.Budget, limits: machine.ReadLimits(),
	}
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	if floor := proc.PeakMemoryFloor(); s.Trials[0].PeakMemory <= floor {
		s.Warnings = append(s.Warnings, finding.Warningf("memory-floor",
			"A peak memory of up to %s is only an upper bound: Linux counts whet's own against a program that it starts.", unit.Bytes(floor)))
	}
	if req.PGO && s.Recommended.Fits {
		if s.PGO, err = p.tryPGO(ctx, s.chosen); err != nil {
			return nil, fmt.Errorf("trying profile-guided optimisation: %w", err)
		}
	}
	return s.Result, save(ctx, req, s.Result)
}

// ResultFile is the file of a stored run that holds a [Result].
const ResultFile = "tune.json"

func save(ctx context.Context, req Request, r *Result) (err error) {
	r.Run, err = req.Store.SaveJSON(ctx, store.Manifest{
		Command: "tune", Target: r.Target, Dir: req.Tool.Dir, Toolchain: req.Tool.Env.GOVERSION, Flags: req.Tool.Flags,
	}, ResultFile, r)
	return err
}
