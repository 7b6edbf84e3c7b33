package benchmark

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

// AnyCPU leaves the choice of processor to the system.
const AnyCPU = -1

// These match the turns package, which whet embeds and does not import. Rename the
// variable if the requests change: a saved build then runs as if it had no hook.
const (
	turnsVariable = "WHET_TURNS"
	turnsMarker   = "\x00whet"
)

// A Hang is a run that was killed for taking too long.
type Hang struct{ Limit time.Duration }

func (h *Hang) Error() string { return fmt.Sprintf("did not finish within %v", h.Limit) }

// A Job is one benchmark in one test binary.
type Job struct {
	Binary    gotool.TestBinary
	Name      string // without the GOMAXPROCS suffix
	Procs     int    // GOMAXPROCS; 0 for the default
	Args, Env []string
	CPU       int           // where each turn starts
	Timeout   time.Duration // for one sample
	Fresh     bool          // start a process for each sample, even if the binary can take turns
}

// A Worker calls a job's benchmark: in one process where the binary has the
// hook, and otherwise in a fresh process each time.
type Worker struct {
	Job
	// Loop says which of a call's loops over b.N runs in turns, from 1. Each
	// call sets it to its last, since an earlier one is likely to be set-up.
	Loop int

	child *child // nil if Fresh
	turns []Turn // of the call that is under way
}

// Start returns a worker whose Fresh says how it really runs.
func (j Job) Start(ctx context.Context) (*Worker, error) {
	w := &Worker{Job: j}
	if j.Fresh {
		return w, nil
	}
	c, err := j.launch(ctx, 1, turnsVariable+"="+j.Name)
	if err != nil {
		return nil, err
	}
	hello, ok := c.readUntil(isAnswer)
	if !ok { // there is no hook, so the benchmark ran as usual
		w.Fresh = true
		return w, c.wait()
	}
	w.child = c
	w.Procs, err = strconv.Atoi(strings.TrimSpace(hello[len(turnsMarker):]))
	return w, err
}

// Run makes a call of n iterations, with no pause.
func (w *Worker) Run(ctx context.Context, n int) (Sample, error) {
	if !w.Fresh {
		return w.whole(n)
	}
	started := time.Now()
	c, err := w.launch(ctx, n)
	if err != nil {
		return Sample{}, err
	}
	var sample Sample
	_, found := c.readUntil(func(line string) (ok bool) {
		sample, ok = parseRow(line, w.Name)
		return ok
	})
	if err := c.wait(); err != nil || !found {
		return Sample{}, c.failure(err)
	}
	sample.Wall = time.Since(started)
	return sample, nil
}

// RunEmpty runs n iterations of an empty loop of the benchmark's own style. It
// needs a worker that is not Fresh.
func (w *Worker) RunEmpty(n int) (Sample, error) { return w.whole(-n) }

func (w *Worker) whole(n int) (Sample, error) {
	at, err := w.Begin(n, 0)
	if err != nil {
		return Sample{}, err
	}
	return *at.Sample, nil
}

// A Position says how far a call has come.
type Position struct {
	Turns  int     // that have ended
	Sample *Sample // nil while the call is only paused
}

// Begin starts a call of n iterations, which pauses after its first iteration
// and then after every step. It needs a worker that is not Fresh.
func (w *Worker) Begin(n, step int) (Position, error) {
	w.turns = nil
	return w.request(fmt.Sprintln(n, step, w.Loop, w.CPU))
}

// Resume runs a paused call until it pauses again, or ends.
func (w *Worker) Resume() (Position, error) { return w.request("\n") }

func (w *Worker) request(line string) (Position, error) {
	c := w.child
	_, _ = io.WriteString(c.input, line) // a dead child shows as the end of its output
	for {
		answer, ok := c.readUntil(isAnswer)
		if !ok {
			w.child = nil
			return Position{}, c.failure(c.wait())
		}
		answer = strings.TrimSpace(answer[len(turnsMarker):])
		if answer == "paused" {
			return Position{Turns: len(w.turns)}, nil
		}
		if turn, ok := parseTurn(answer); ok {
			w.turns = append(w.turns, turn)
			continue
		}
		sample, err := parseCall(answer, w.turns)
		sample.Procs, w.Loop = w.Procs, cmp.Or(sample.Loops, w.Loop)
		return Position{Turns: len(w.turns), Sample: &sample}, err
	}
}

// Close lets the process finish, so that TestMain can clean up.
func (w *Worker) Close() {
	if w.child != nil {
		_ = w.child.wait() // the samples stand, however it ends
		w.child = nil
	}
}

func isAnswer(line string) bool { return strings.HasPrefix(line, turnsMarker) }

// A child is a running test binary, with both of its outputs in one pipe.
type child struct {
	process       *proc.Process
	input, output *os.File
	lines         *bufio.Reader
	said          proc.Transcript
	timeout       time.Duration
	watchdog      *time.Timer
	cancel        context.CancelCauseFunc
}

func (j Job) launch(ctx context.Context, n int, env ...string) (*child, error) {
	cmd := j.Binary.Command(slices.Concat(j.Args, []string{
		"-test.run=^$", "-test.bench=" + gotool.ExactPattern(j.Name), "-test.benchmem", "-test.v",
		fmt.Sprintf("-test.benchtime=%dx", n), "-test.count=1",
	})...)
	if j.Procs > 0 {
		cmd.Args = append(cmd.Args, fmt.Sprint("-test.cpu=", j.Procs))
	}
	cmd.Env = slices.Concat(j.Env, env)
	if j.Procs > 0 {
		cmd.Env = append(cmd.Env, fmt.Sprintf("GOMAXPROCS=%d", j.Procs))
	}
	stdin, input, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer stdin.Close()
	output, stdout, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, input.Close())
	}
	defer stdout.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = stdin, stdout, stdout

	ctx, cancel := context.WithCancelCause(ctx)
	c := &child{input: input, output: output, lines: bufio.NewReader(output), timeout: j.Timeout, cancel: cancel}
	if c.process, err = cmd.Start(ctx); err != nil {
		cancel(nil)
		return nil, errors.Join(err, input.Close(), output.Close())
	}
	c.watchdog = time.AfterFunc(j.Timeout, func() { cancel(&Hang{j.Timeout}) })
	context.AfterFunc(ctx, func() { _ = output.Close() }) // a descendant may hold the pipe open
	return c, nil
}

// readUntil returns the first line that is wanted, or false at the end of the
// output. Lines longer than the buffer are seen in pieces.
func (c *child) readUntil(wanted func(string) bool) (string, bool) {
	c.watchdog.Reset(c.timeout)
	defer c.watchdog.Stop()
	for {
		data, err := c.lines.ReadSlice('\n')
		line := string(data)
		if wanted(line) {
			c.said.Reset()
			return line, true
		}
		if !isChatter(line) {
			_, _ = io.WriteString(&c.said, line)
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return "", false
		}
	}
}

// isChatter reports whether a line says nothing about why a benchmark failed.
func isChatter(line string) bool {
	word, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
	return slices.Contains([]string{"", "goos:", "goarch:", "pkg:", "cpu:", "---", "FAIL", "PASS"}, word) ||
		rest == "" && strings.HasPrefix(word, "Benchmark")
}

// wait ends the child's input, and reports how it ended.
func (c *child) wait() error {
	defer c.cancel(nil)
	_ = c.input.Close()
	c.readUntil(func(string) bool { return false })
	c.watchdog.Reset(c.timeout)
	defer c.watchdog.Stop()
	exit, err := c.process.Wait()
	if err == nil && exit.Status != 0 {
		err = &proc.Failure{Exit: exit, Stderr: c.said.String()}
	}
	return err
}

// failure explains a missing result, given what wait returned.
func (c *child) failure(err error) error {
	if err != nil {
		return err
	}
	return errors.New(strings.TrimSpace("it was skipped, or ended without a result\n" + c.said.String()))
}
