package program

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"time"

	"github.com/whet/whet/internal/agent/protocol"
	"github.com/whet/whet/internal/proc"
)

// An Outcome is how one run ended.
type Outcome struct {
	Exit        proc.Exit
	Stopped     bool           // whet stopped it at the time limit
	Interrupted syscall.Signal // the first signal that whet received meanwhile, or 0
	Terminal    time.Duration  // about how long it was blocked on a terminal
}

const (
	// deliveryGrace is how long the agent has to say that a signal reached the
	// program directly, as Ctrl-C does, before whet passes it on.
	deliveryGrace = 300 * time.Millisecond

	// stopGrace is how long a program has to end after each request.
	stopGrace = 3 * time.Second
)

// Run runs the binary under a plan, with cmd's arguments and streams, and stops
// it after limit unless that is 0.
//
// An interrupt does not end the run: it is the program's to act on. The
// program gets each one once, whether it was sent to whet or to both.
func (b Binary) Run(ctx context.Context, plan protocol.Plan, cmd proc.Command, limit time.Duration) (Outcome, error) {
	signals, stop := proc.Interrupts()
	defer stop()
	if ctx.Err() != nil {
		return Outcome{}, context.Cause(ctx)
	}
	if !b.Plain {
		if err := b.writePlan(plan); err != nil {
			return Outcome{}, err
		}
		defer os.Remove(b.Path + protocol.PlanSuffix)
	}
	if b.Watch != nil {
		// A pause may end the thread that it uses, and a program dies with the thread that started it.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
	}
	cmd.Path, cmd.Dir, cmd.Foreground = b.Path, b.Dir, true
	process, err := b.start(context.WithoutCancel(ctx), cmd)
	if err != nil {
		return Outcome{}, err
	}
	s := supervisor{process: process, log: filepath.Join(plan.Dir, protocol.SignalsFile), done: make(chan struct{}), stop: b.Stop, plain: b.Plain}
	supervised := make(chan Outcome)
	go func() { supervised <- s.watch(signals, limit) }()
	terminal := proc.WatchTerminal(process.Pid())
	if b.Watch != nil {
		b.Watch(process.Pid())
	}
	exit, err := process.Wait()
	close(s.done)
	outcome := <-supervised
	outcome.Exit, outcome.Terminal = exit, terminal()
	return outcome, err
}

func (b Binary) writePlan(plan protocol.Plan) error {
	plan.Execs = b.execs
	data, err := json.Marshal(plan)
	if err == nil {
		err = os.MkdirAll(plan.Dir, 0o777)
	}
	if err == nil {
		err = os.WriteFile(b.Path+protocol.PlanSuffix, data, 0o666)
	}
	return err
}

func (b Binary) start(ctx context.Context, cmd proc.Command) (process *proc.Process, err error) {
	if b.Around == nil {
		return cmd.Start(ctx)
	}
	err = b.Around(func() (int, error) {
		if process, err = cmd.Start(ctx); err != nil {
			return 0, err
		}
		return process.Pid(), nil
	})
	return process, err
}

type supervisor struct {
	process *proc.Process
	log     string // of the signals that the program received
	plain   bool   // there is no agent to write the log
	done    chan struct{}
	stop    <-chan struct{}
}

func (s supervisor) watch(signals <-chan os.Signal, limit time.Duration) (outcome Outcome) {
	requests := []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL}
	if signal.Ignored(syscall.SIGINT) { // and so by the program too
		requests = requests[1:]
	}
	var deadline <-chan time.Time
	if limit > 0 {
		deadline = time.After(limit)
	}
	due := map[syscall.Signal]int{} // how many of each the program should have had
	for {
		select {
		case <-s.done:
			return outcome
		case received := <-signals:
			sig := received.(syscall.Signal)
			if outcome.Interrupted == 0 {
				outcome.Interrupted = sig
			}
			if due[sig]++; !s.arrives(sig, due[sig]) {
				_ = s.process.Signal(sig)
			}
		case <-s.stop:
			s.stop, deadline = nil, time.After(0)
		case <-deadline:
			outcome.Stopped, deadline = true, nil
			due[requests[0]]++
			if s.process.Signal(requests[0]) != nil { // Windows can only kill
				_ = s.process.Kill()
			} else if requests = requests[1:]; len(requests) > 0 {
				deadline = time.After(stopGrace)
			}
		}
	}
}

// arrives reports whether the program ends or gets its nth sig by itself.
func (s supervisor) arrives(sig syscall.Signal, n int) bool {
	if s.plain {
		return sig == syscall.SIGINT && proc.InForeground()
	}
	for start := time.Now(); ; {
		late := time.Since(start) > deliveryGrace
		log, _ := os.ReadFile(s.log)
		if arrived := bytes.Count(log, []byte{byte(sig)}) >= n; arrived || late {
			return arrived
		}
		select {
		case <-s.done:
			return true
		case <-time.After(5 * time.Millisecond):
		}
	}
}
