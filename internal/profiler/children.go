package profiler

import (
	"context"
	"slices"

	"github.com/whet/whet/internal/collect/perfevent"
	"github.com/whet/whet/internal/profiler/outside"
	"github.com/whet/whet/internal/read/execution"
)

// followChildren has the programs that a job starts sampled from outside, since
// the agent is in one process only. The function that it returns ends that, and
// adds their samples to the job's CPU profile.
//
// Where the system allows no sampling, the diagnosis finds their time unaccounted for, and says so.
func (r *recorder) followChildren(ctx context.Context, j *job, p pass) (finish func(profileSet)) {
	// A benchmark's profile holds only what its timer covered, which is not known of a child.
	if !j.binary.Forks || !p.plan.CPU || j.benchmark != "" || !r.Whole {
		return func(profileSet) {}
	}
	samples := outside.NewBuilder()
	var sampler *perfevent.Sampler
	j.binary.Around = func(start func() (int, error)) error {
		pid, err := start()
		if err == nil {
			sampler, _ = perfevent.Descendants(pid, samples.Add)
		}
		return err
	}
	return func(got profileSet) {
		if sampler == nil {
			return
		}
		result := sampler.Stop()
		profile, programs := samples.Finish()
		if len(programs) == 0 {
			return
		}
		// A tool that the program runs, such as the go command, is not the user's to change.
		for _, p := range programs {
			if p.GoVersion != "" && !slices.ContainsFunc(r.build.Layout.Own, p.SharesModuleWith) {
				p.Foreign = true
			}
		}
		r.adoptPrograms(context.WithoutCancel(ctx), profile, programs, result)
		profile.Duration = 0 // the parent's profile covers the same time
		got[execution.CPU] = append(got[execution.CPU], part{profile: profile})
	}
}
