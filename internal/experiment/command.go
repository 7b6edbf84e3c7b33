package experiment

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/stats"
)

// A Command is one side of a comparison of whole programs.
type Command struct {
	Label string
	// Command is what runs. Its output is discarded, unless it says otherwise.
	proc.Command
	// Build, if set, supplies Path: another layout for each block.
	Build *benchmark.Build
	// Input names a file to read as standard input.
	Input string
	// Status is the exit status of a run that went well.
	Status int
	// FailsOnStdout is set if it says why it failed on standard output, as tests do.
	FailsOnStdout bool
	// Load, if set, makes the command a server, which is stopped once it has
	// taken the load. An op is then a request.
	Load *load.Plan
	// Warmup is a number of untimed runs before the first timed one.
	Warmup int
	// Prepare, if set, runs untimed before each run.
	Prepare *proc.Command
	// Reset, if set, is called untimed before each run, and before Prepare.
	Reset func() error
	// Timeout, if set, replaces the plan's.
	Timeout time.Duration
	// Counters adds the processor's own counts, where the machine has them.
	Counters bool
}

// Commands measures the commands, and compares each with the first. One that
// fails or times out is reported in the result. If ctx ends, the result so far
// is returned beside its cause; the result is never nil.
func Commands(ctx context.Context, plan Plan, name string, commands []Command) (*Result, error) {
	plan = plan.withDefaults(len(commands) - 1)
	var labels []string
	var builds []*benchmark.Build
	for _, c := range commands {
		labels, builds = append(labels, c.Label), append(builds, c.Build)
	}
	t := newTrial(plan, labels, builds)
	t.Name, t.subject = name, &commandSubject{trial: t, commands: slices.Clone(commands)}
	results, err := run(ctx, plan, []*trial{t})
	if len(results) == 0 {
		return &t.Result, err
	}
	return results[0], err
}

type commandSubject struct {
	trial    *trial
	commands []Command
}

func (s *commandSubject) open(ctx context.Context, block int) (spent time.Duration) {
	for _, side := range s.trial.live() {
		c := &s.commands[side]
		var err error
		if c.Build != nil {
			c.Path, err = c.Build.Layout(ctx, block)
		}
		for ; c.Warmup > 0 && err == nil; c.Warmup-- {
			_, err = s.sample(ctx, side)
		}
		if err != nil {
			s.trial.fail(ctx, side, err)
		}
	}
	return 0
}

func (s *commandSubject) round(ctx context.Context, _ time.Duration) []reading {
	return s.trial.inRandomOrder(ctx, func(side int) (reading, error) { return s.sample(ctx, side) })
}

// reduce scales the first side's median by the typical ratio to it within a
// round, so that the figures keep the pairing. A run is a whole program, with
// all of its own rare costs, so an odd one out is put down to the machine.
func (*commandSubject) reduce(_ string, base, own []float64) float64 {
	if slices.Min(own) == slices.Max(own) || !stats.Positive(base) || !stats.Positive(own) {
		return stats.Median(own)
	}
	return stats.Median(base) * stats.TypicalRatio(base, own)
}

func (s *commandSubject) sample(ctx context.Context, side int) (reading, error) {
	c := s.commands[side]
	if c.Reset != nil {
		if err := c.Reset(); err != nil {
			return nil, err
		}
	}
	if limit := cmp.Or(c.Timeout, s.trial.plan.Timeout); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, &benchmark.Hang{Limit: limit})
		defer cancel()
	}
	if c.Prepare != nil {
		if _, err := c.Prepare.Output(ctx); err != nil {
			return nil, fmt.Errorf("preparing it failed: %w", err)
		}
	}
	if c.Input != "" {
		input, err := os.Open(c.Input)
		if err != nil {
			return nil, err
		}
		defer input.Close()
		c.Stdin = input
	}
	var said proc.Transcript
	if c.Stderr == nil {
		c.Stderr = &said
	} else {
		c.Stderr = io.MultiWriter(&said, c.Stderr)
	}
	if c.FailsOnStdout {
		c.Stdout = c.Stderr
	}
	c.Env = append(slices.Clip(c.Env), nested+"=1")

	if c.Load != nil {
		r, err := serve(ctx, c)
		if text := said.String(); err != nil && text != "" {
			err = fmt.Errorf("%w:\n%s", err, text)
		}
		return r, err
	}
	counts := func() map[string]float64 { return nil }
	if c.Counters {
		counts = proc.CountChildren()
	}
	exit, err := c.Run(ctx)
	r := usageReading(exit.Usage)
	maps.Copy(r, counts())
	if text := said.String(); err == nil && exit.Status != c.Status {
		if err = fmt.Errorf("it ended with %v", exit); text != "" {
			err = fmt.Errorf("%w:\n%s", err, text)
		}
	}
	return r, err
}

func usageReading(u proc.Usage) reading {
	r := reading{Time: float64(u.Wall), CPUTime: float64(u.CPU()), UserTime: float64(u.User), SystemTime: float64(u.System)}
	if u.PeakMemory > 0 { // else the platform reports none of these
		r[PeakMemory] = float64(u.PeakMemory)
		r[Switches] = float64(u.VoluntarySwitches + u.InvoluntarySwitches)
		r[Faults] = float64(u.MinorFaults + u.MajorFaults)
	}
	return r
}

func (*commandSubject) close(context.Context) {}
func (*commandSubject) describe(*Result)      {}
