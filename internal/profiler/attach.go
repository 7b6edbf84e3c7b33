package profiler

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/collect/perfevent"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/profiler/outside"
	"github.com/whet/whet/internal/read/execution"
)

// attachTime gives a process that keeps one core busy 2,500 samples, and so
// shares that are right within two points.
const attachTime = 10 * time.Second

// recordPID samples a running process until the time is up, the load has been
// sent, the process ends or whet is interrupted.
func (r *recorder) recordPID(ctx context.Context) error {
	if err := r.checkOutside(); err != nil {
		return err
	}
	if r.PID == os.Getpid() {
		return fmt.Errorf("process %d is this whet itself", r.PID)
	}
	before, err := proc.Look(r.PID)
	if err != nil {
		return err
	}
	r.summary.Title = fmt.Sprintf("%s (process %d)", before.Name, r.PID)
	if r.Load != nil {
		if err := r.Load.Await(ctx); err != nil {
			return err
		}
	}
	samples := outside.NewBuilder()
	sampler, err := perfevent.Attach(r.PID, samples.Add)
	if err != nil {
		return err
	}
	started := time.Now()
	after, err := r.watch(ctx, before)
	process := execution.Process{Exit: proc.Exit{Usage: after.Since(before)}}
	process.Exit.Wall = time.Since(started)
	result := sampler.Stop()
	if err != nil {
		return err
	}
	process.Runtime.Reads.Calls, process.Runtime.Reads.Bytes = after.ReadCalls-before.ReadCalls, after.ReadBytes-before.ReadBytes
	process.Runtime.Writes.Calls, process.Runtime.Writes.Bytes = after.WriteCalls-before.WriteCalls, after.WriteBytes-before.WriteBytes
	return r.saveOutside(context.WithoutCancel(ctx), samples, result, process)
}

// watch waits for the end of the recording, and returns the last that was seen of the process.
func (r *recorder) watch(ctx context.Context, last proc.Snapshot) (proc.Snapshot, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	if r.Load != nil {
		r.Progress.Step("sampling %s under load", r.summary.Title)
		go func() {
			result, err := load.Run(ctx, *r.Load)
			if err == nil {
				err = result.Save(r.draft)
			}
			done <- err
		}()
	} else {
		length := cmp.Or(r.Duration, attachTime)
		r.Progress.Step("sampling %s for %v; Ctrl-C ends that sooner", r.summary.Title, length)
		go func() {
			select {
			case <-time.After(length):
			case <-ctx.Done():
			}
			done <- nil
		}()
	}
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		var err error
		finished := false
		select {
		case err = <-done:
			finished = true
		case <-ticker.C:
		}
		if now, gone := proc.Look(r.PID); gone == nil && now.Started == last.Started {
			last = now
		} else if ctx.Err() == nil {
			r.warn("process-ended", "Process %d ended while it was being sampled.", r.PID)
			cancel()
		}
		if finished {
			return last, err
		}
	}
}
