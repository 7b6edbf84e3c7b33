package profiler

import (
	"context"
	"fmt"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/collect/program"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/proc"
)

// runLoaded runs a server until it has taken the load. The latencies of the
// main pass are stored.
func (r *recorder) runLoaded(ctx context.Context, j job, p pass, cmd proc.Command, main bool) (program.Outcome, error) {
	if err := r.Load.CheckVacant(); err != nil {
		return program.Outcome{}, err
	}
	var (
		result  *latency.Result
		loadErr error
	)
	running, ended := context.WithCancel(ctx)
	loaded := make(chan struct{})
	go func() {
		defer close(loaded)
		if loadErr = r.Load.Await(running); loadErr == nil {
			result, loadErr = load.Run(running, *r.Load)
		}
	}()
	j.binary.Stop = loaded
	outcome, err := j.binary.Run(ctx, p.plan, cmd, 0)
	ended()
	<-loaded
	switch {
	case err != nil:
		return outcome, err
	case loadErr != nil && !outcome.Stopped && ctx.Err() == nil:
		return outcome, fmt.Errorf("%s ended with %v before it answered %s; its arguments go after --", j.label, outcome.Exit, r.Load.Name())
	case loadErr != nil || !main:
		return outcome, loadErr
	}
	return outcome, result.Save(r.draft)
}
