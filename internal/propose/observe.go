package propose

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/workload"
)

// observe runs the workload to see the lengths and types that rules ask about in
// costly functions. It reports whether it learnt
// anything. Rules can do without, so a run that fails is no error.
func (r *Rules) observe(ctx context.Context, profile *profiled, found rewrite.Found) (bool, error) {
	p := profile.patch
	probes := slices.DeleteFunc(slices.Clone(found.Probes), func(probe rewrite.Probe) bool {
		return r.probed[probe.Key] || !profile.lines.Beneath([]patch.Span{probe.Within}).Hot()
	})
	if len(probes) == 0 {
		return false, nil
	}
	if r.probed == nil {
		r.probed = map[string]bool{}
	}
	for _, probe := range probes {
		r.probed[probe.Key] = true
	}
	r.Progress.Step("observing lengths and types")
	dir, err := os.MkdirTemp(r.Base.Scratch, "observed")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(dir)
	log := filepath.Join(dir, "log")
	instrumented, err := rewrite.Instrument(p, probes, log)
	if err != nil {
		return false, err
	}
	limited, cancel := context.WithTimeout(ctx, workload.Patience(r.Workload.RunTime())+time.Minute) // with the build
	defer cancel()
	_ = workload.RunOnce(limited, r.Workload, r.Base.With(instrumented.Overlay()))
	seen, _ := rewrite.ReadObservations(probes, log)
	if len(seen) > 0 {
		maps.Copy(seen, r.observed)
		r.observed, r.found = seen, nil
	}
	return len(seen) > 0, context.Cause(ctx)
}
