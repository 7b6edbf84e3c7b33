package profiler

import (
	"os"
	"path/filepath"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/profiler/recorded"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

// A profileSet holds profiles by kind, in parts that are yet to be merged.
type profileSet map[string][]part

// A part is one process's profile.
type part struct {
	profile    *stacks.Profile
	benchmark  string
	iterations int64 // that it covers, or 0 if that is not known
}

// fill adds the kinds that s lacks.
func (s profileSet) fill(from profileSet) {
	for kind, parts := range from {
		if s[kind] == nil {
			s[kind] = parts
		}
	}
}

// gather reads what the agent wrote for one process into process and got.
func (r *recorder) gather(j job, p pass, process *execution.Process, got profileSet) error {
	defer os.RemoveAll(p.plan.Dir)
	rec, err := recorded.Read(p.plan, p.keeps)
	if err != nil {
		return err
	}
	process.Runtime, process.Untimed, process.Timing = rec.Report, rec.Untimed, rec.Timing
	process.Tests = recorded.Tests(p.plan.Dir, r.summary.Scope)
	if p.plan.Trace {
		if err := os.Rename(filepath.Join(p.plan.Dir, protocol.TraceFile), r.draft.Path(execution.TraceFile)); err != nil {
			r.warn("cut-short", "%s left no trace: it ended during initialisation, or traces itself.", j.label)
		}
	}
	for n := 1; p.plan.Waits; n++ {
		if name := execution.SegmentFile(n); os.Rename(filepath.Join(p.plan.Dir, name), r.draft.Path(name)) != nil {
			break
		}
	}
	if rec.Remaining != nil {
		got[execution.Remaining] = append(got[execution.Remaining], part{profile: rec.Remaining})
	}
	var iterations int64
	if t := rec.Timing; t != nil && t.Iterations > 0 {
		iterations, process.NsPerOp = t.Iterations, float64(t.Timer)/float64(t.Iterations)
	}
	for _, kind := range p.keeps {
		profile := rec.Profiles[kind]
		if profile == nil {
			if rec.Report.Complete && kind != execution.Leak {
				r.warn("cut-short", "%s could not write its %s profile; is the disk that holds %s full?", j.label, kind, r.work)
			}
			continue
		}
		if j.benchmark != "" {
			profile = profile.WithLabel(stacks.Label{Key: execution.BenchmarkLabel, Text: j.benchmark})
		}
		got[kind] = append(got[kind], part{profile, j.benchmark, iterations})
	}
	return nil
}
