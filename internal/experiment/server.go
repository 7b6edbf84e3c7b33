package experiment

import (
	"context"
	"fmt"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/latency"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/unit"
)

// Under a load an op is one request, so [Time] is the mean latency and
// [CPUTime] the server's CPU time for each. These units are added.
const (
	TailLatency = "p99-ns"
	RunTime     = "run-ns" // of the whole process, as is RunCPU
	RunCPU      = "run-cpu-ns"
)

// serve starts a server, loads it and stops it.
func serve(ctx context.Context, c Command) (reading, error) {
	var (
		result *latency.Result
		cpu    time.Duration
	)
	exit, err := c.Load.Serve(ctx, c.Command, func(ctx context.Context, pid int) (err error) {
		before := proc.CPUSoFar(pid)
		result, err = load.Run(ctx, *c.Load)
		cpu = proc.CPUSoFar(pid) - before
		return err
	})
	if err != nil {
		return nil, err
	}
	// Failing is cheap, and must not pass for speed.
	failed := result.Errors + result.Unsent
	for _, s := range result.Statuses {
		if s.Status >= 500 {
			failed += s.Count
		}
	}
	if failed > result.Requests/100 || result.Failed >= result.Requests {
		return nil, fmt.Errorf("%s of its requests failed; \"whet run --load\" shows how", unit.Percent(result.ErrorRate))
	}
	if cpu <= 0 { // the system does not say, so start-up is counted too
		cpu = exit.CPU()
	}
	r := reading{Time: float64(result.Latency.Mean), TailLatency: float64(result.Latency.P99),
		CPUTime: float64(cpu) / float64(result.Requests), RunTime: float64(exit.Wall), RunCPU: float64(exit.CPU())}
	if exit.PeakMemory > 0 {
		r[PeakMemory] = float64(exit.PeakMemory)
	}
	return r, nil
}
