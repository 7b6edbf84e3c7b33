// Package proc runs child processes, reports what they used, and sees that
// none outlives whet.
package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// A Command describes a child process. Nil streams are the null device.
type Command struct {
	Path string   // a file, or a name to look up in PATH
	Args []string // without the program's name
	Dir  string
	Env  []string // KEY=VALUE settings laid over whet's own environment

	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// Foreground keeps the child in whet's process group, where it can read
	// the terminal and receives Ctrl-C. Otherwise it leads a group of its own,
	// and what is left of the group is killed when it ends.
	Foreground bool
}

// An Exit says how a process ended and what it used.
type Exit struct {
	Status int            `json:"status"`           // 128 + Signal if a signal killed it
	Signal syscall.Signal `json:"signal,omitempty"` // 0 if it exited
	Usage
}

// Usage is what a process and the children that it waited for consumed.
// Figures that the platform does not report are zero.
type Usage struct {
	Wall                time.Duration `json:"wall_ns"`
	User                time.Duration `json:"user_ns"`
	System              time.Duration `json:"system_ns"`
	PeakMemory          int64         `json:"peak_memory_bytes"` // resident
	VoluntarySwitches   int64         `json:"voluntary_switches"`
	InvoluntarySwitches int64         `json:"involuntary_switches"`
	MinorFaults         int64         `json:"minor_faults"`
	MajorFaults         int64         `json:"major_faults"`
}

// CPU is the time spent on any processor.
func (u Usage) CPU() time.Duration { return u.User + u.System }

func (e Exit) String() string {
	if e.Signal != 0 {
		return fmt.Sprintf("signal %d (%v)", int(e.Signal), e.Signal)
	}
	return fmt.Sprintf("exit status %d", e.Status)
}

// A Process is a started Command. Wait must be called once.
type Process struct {
	cmd     *exec.Cmd
	ctx     context.Context
	leader  bool
	started time.Time
	untie   func()
	killed  atomic.Bool
}

// pipeGrace bounds the wait for output from descendants that still hold a
// finished child's pipes.
const pipeGrace = time.Second

// Start starts the command. The process is killed when ctx ends.
func (c Command) Start(ctx context.Context) (*Process, error) {
	cmd := exec.CommandContext(ctx, c.Path, c.Args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Dir, c.Stdin, c.Stdout, c.Stderr
	cmd.Env = append(cmd.Environ(), c.Env...)
	cmd.SysProcAttr = attributes(c)
	cmd.WaitDelay = pipeGrace
	p := &Process{cmd: cmd, ctx: ctx, leader: !c.Foreground, started: time.Now()}
	cmd.Cancel = p.Kill
	if err := cmd.Start(); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return nil, err
	}
	if p.leader {
		p.untie = tieGroup(p.Pid())
	}
	return p, nil
}

// Pid returns the process's id.
func (p *Process) Pid() int { return p.cmd.Process.Pid }

// Signal sends sig to the process alone.
func (p *Process) Signal(sig os.Signal) error { return p.cmd.Process.Signal(sig) }

// Kill ends the process, with its group if it leads one.
func (p *Process) Kill() error {
	p.killed.Store(true)
	if p.leader {
		killGroup(p.Pid())
	}
	return p.cmd.Process.Kill()
}

// Wait waits for the process to end. A failing status is reported in Exit and
// is not an error; being killed by the context is, and gives its cause.
func (p *Process) Wait() (Exit, error) {
	err := p.cmd.Wait()
	exit := Exit{Usage: Usage{Wall: time.Since(p.started)}}
	if p.leader {
		killGroup(p.Pid())
		p.untie()
	}
	state := p.cmd.ProcessState
	if state == nil {
		return exit, err
	}
	exit.Status, exit.User, exit.System = state.ExitCode(), state.UserTime(), state.SystemTime()
	addPlatformDetails(&exit, state, p.killed.Load())
	if _, failed := errors.AsType[*exec.ExitError](err); failed || errors.Is(err, exec.ErrWaitDelay) {
		err = nil
	}
	if p.ctx.Err() != nil && (err != nil || exit.Status != 0) {
		err = context.Cause(p.ctx)
	}
	return exit, err
}

// Run starts the command and waits for it.
func (c Command) Run(ctx context.Context) (Exit, error) {
	p, err := c.Start(ctx)
	if err != nil {
		return Exit{}, err
	}
	return p.Wait()
}

// Output runs the command and returns its standard output. If it fails, the
// error is a [*Failure].
func (c Command) Output(ctx context.Context) ([]byte, error) {
	var stdout, stderr bytes.Buffer
	c.Stdout, c.Stderr = &stdout, &stderr
	exit, err := c.Run(ctx)
	if err == nil && exit.Status != 0 {
		err = &Failure{Exit: exit, Stderr: strings.TrimSpace(stderr.String())}
	}
	return stdout.Bytes(), err
}

// A Failure is a command that ran and ended badly.
type Failure struct {
	Exit   Exit
	Stderr string
}

func (f *Failure) Error() string {
	if f.Stderr == "" {
		return f.Exit.String()
	}
	return f.Stderr
}
