package fix

import (
	"cmp"
	"context"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/propose"
	"github.com/whet/whet/internal/search"
	"github.com/whet/whet/internal/workload"
)

// DefaultAttemptLimit lets a coding assistant read, edit and run a benchmark a few times.
const DefaultAttemptLimit = 10 * time.Minute

// A Brief is what the user's command is told before an attempt. Its lines are
// those of the code with all that has been kept.
type Brief struct {
	Attempt, Attempts int
	Limit             time.Duration

	Tool      gotool.Tool
	Target    gotool.Target
	Server    bool
	GoVersion string // of the module, or ""
	MaxLoss   float64
	Cases     []workload.Case

	Excerpts []propose.Excerpt
	Declined []propose.Declined
	Earlier  []*search.Outcome // of the rules' rewrites and of earlier attempts
}

// attempt lets the user's command propose changes, one after another.
func (j *job) attempt(ctx context.Context, rules *propose.Rules) error {
	if j.With == "" {
		return nil
	}
	command := &propose.Command{
		Line: j.With, Limit: cmp.Or(j.AttemptLimit, min(DefaultAttemptLimit, cmp.Or(j.Budget, DefaultAttemptLimit))),
		Tool: j.Tool, Workspace: j.prover.Workspace, Scratch: j.Scratch, Store: j.Store.Dir,
	}
	for n := 1; n <= j.Attempts; n++ {
		brief, err := j.brief(ctx, rules)
		if err != nil {
			return err
		}
		brief.Attempt, brief.Limit = n, command.Limit
		j.Progress.Note("attempt %d of %d", n, j.Attempts)
		j.Progress.Step("waiting for the command")
		proposal, err := command.Attempt(ctx, j.search.Patch, j.Describer.Brief(brief))
		if err != nil {
			return err
		}
		if err := j.search.Judge(ctx, proposal); err != nil {
			return err
		}
		j.search.Tried(j.search.Outcomes[len(j.search.Outcomes)-1])
	}
	return nil
}

// brief profiles the code again if something has been kept since the last one.
func (j *job) brief(ctx context.Context, rules *propose.Rules) (*Brief, error) {
	rest, err := rules.Remainder(ctx, j.search.Patch)
	if err != nil {
		return nil, err
	}
	b := &Brief{
		Attempts: j.Attempts, Tool: j.Tool, Target: j.Target, Server: j.Load != nil, Cases: j.prover.Workload.Cases(),
		Declined: rest.Declined, Earlier: j.search.Outcomes, MaxLoss: j.Criteria.MaxLoss,
	}
	if module := j.prover.Workload.Packages()[0].Module; module != nil {
		b.GoVersion = module.GoVersion
	}
	if _, err := setDiffs(b.Earlier, j.Tool.Dir); err != nil {
		return nil, err
	}
	b.Excerpts, err = rules.Excerpts(ctx, j.search.Patch)
	return b, err
}
