package output

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/workload"
)

// The ways in which a run is disturbed. They are where buffering goes wrong.
const (
	InputEnds  check.Condition = "input-ends"  // standard input stops half-way
	ReaderGone check.Condition = "reader-gone" // standard output is a pipe that nothing reads
	DeviceFull check.Condition = "device-full" // every write to standard output fails
	SizeLimit  check.Condition = "size-limit"  // the last write to a file fails
	Signal     check.Condition = "signal"      // SIGINT or SIGTERM comes part-way
	Concurrent check.Condition = "concurrent"  // a server has several requests at once
)

// A scenario is a way to run a program, with what is compared when it is run so.
// The zero scenario is the ordinary run.
type scenario struct {
	condition      check.Condition
	prefix, suffix string // around a command line, to do the same in a shell

	disturb func(*proc.Command) (done func(), err error)
	signal  os.Signal
	delay   func(isBase bool) time.Duration // before the signal

	// expect returns what the original promises by a run, and observe what any
	// version did. Either is nil if the run shows nothing.
	expect, observe func(*workload.Run) observation
	partial         bool // only what is promised is compared
}

// faults returns the scenarios in which input or output fails.
func (p *program) faults() []scenario {
	var all []scenario
	if half := p.inputSize() / 2; half > 0 {
		all = append(all, scenario{
			condition: InputEnds, prefix: fmt.Sprintf("head -c %d INPUT | ", half),
			disturb: p.feed(half, false), expect: p.observe, observe: p.observe,
		})
	}
	if runtime.GOOS == "windows" {
		return all
	}
	failing := func(s scenario) {
		s.expect, s.observe, s.partial = p.expectReport, p.report, true
		all = append(all, s)
	}
	if p.Original.Stdout.Size > 0 {
		failing(scenario{condition: ReaderGone, suffix: " | true", disturb: closeReader})
		if runtime.GOOS == "linux" {
			failing(scenario{condition: DeviceFull, suffix: " > /dev/full", disturb: fillDevice})
		}
	}
	for _, blocks := range p.sizeLimits() {
		failing(scenario{condition: SizeLimit, prefix: fmt.Sprintf("ulimit -f %d; ", blocks), suffix: " > OUTPUT", disturb: limitSize(blocks)})
	}
	return all
}

func (p *program) inputSize() int64 {
	info, err := os.Stat(p.Input)
	if err != nil {
		return 0 // there is no input
	}
	return info.Size()
}

// feed gives the program the start of its input, which then ends or stalls.
func (p *program) feed(size int64, stall bool) func(*proc.Command) (func(), error) {
	return func(cmd *proc.Command) (func(), error) {
		input, err := os.Open(p.Input)
		if err != nil {
			return nil, err
		}
		r, w, err := os.Pipe()
		if err != nil {
			input.Close()
			return nil, err
		}
		go func() {
			defer input.Close()
			_, _ = io.CopyN(w, input, size) // the program need not read it all
			if !stall {
				w.Close()
			}
		}()
		cmd.Stdin = r
		return func() { _, _ = r.Close(), w.Close() }, nil
	}
}

func closeReader(cmd *proc.Command) (func(), error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	cmd.Stdout = w
	return func() { w.Close() }, r.Close()
}

func fillDevice(cmd *proc.Command) (func(), error) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	cmd.Stdout = full
	return func() { full.Close() }, err
}

// sizeLimits returns limits that stop standard output, the smallest file and the
// largest within their last block. An error from the last flush is the one that
// a deferred call drops.
func (p *program) sizeLimits() []int64 {
	const block = 512 // the unit of ulimit -f in POSIX
	var sizes []int64
	for _, f := range p.Original.Files {
		if f.Content != nil && f.Mode.IsRegular() && f.Content.Size > 0 {
			sizes = append(sizes, f.Content.Size)
		}
	}
	if len(sizes) > 0 {
		sizes = []int64{slices.Min(sizes), slices.Max(sizes)}
	}
	limits := map[int64]bool{}
	for _, size := range append(sizes, p.Original.Stdout.Size) {
		if size > 0 {
			limits[(size-1)/block] = true
		}
	}
	return slices.Sorted(maps.Keys(limits))
}

func limitSize(blocks int64) func(*proc.Command) (func(), error) {
	return func(cmd *proc.Command) (func(), error) {
		cmd.Args = append([]string{"-c", `ulimit -f "$0" && exec "$@"`, strconv.FormatInt(blocks, 10), cmd.Path}, cmd.Args...)
		cmd.Path = "/bin/sh"
		return func() {}, nil
	}
}

// report returns how a run tells of a failed write. How far it got, and in what
// words it complains, depend on the size of its writes.
func (p *program) report(run *workload.Run) observation {
	said := "no complaint"
	if p.complains(run) {
		said = "a complaint"
	}
	return observation{{cause: ExitStatus}: status(run), {cause: Stderr}: workload.ContentOf(said)}
}

// expectReport holds a change to what the original reports. A change may report
// a failure that the original ignores.
func (p *program) expectReport(run *workload.Run) observation {
	expected := p.report(run)
	if !p.complains(run) {
		delete(expected, part{cause: Stderr})
	}
	if run.Exit.Status == p.Original.Exit.Status {
		delete(expected, part{cause: ExitStatus})
	}
	if len(expected) == 0 {
		return nil
	}
	return expected
}

// complains reports whether standard error has a line that it ordinarily lacks.
func (p *program) complains(run *workload.Run) bool {
	usual := map[string]bool{}
	shape := func(line []byte) string { return string(randomPart().ReplaceAllLiteral(line, nil)) }
	v := variation{diagnostics: true}
	for _, line := range v.lines(p.Original.Stderr) {
		usual[shape(line)] = true
	}
	return slices.ContainsFunc(v.lines(run.Stderr), func(line []byte) bool { return !usual[shape(line)] })
}

// signals returns the scenarios in which a signal comes. The changed version
// takes headTime for an ordinary run.
//
// A program that a signal kills outright promises nothing of its output, so only
// one that handles the signal is compared.
func (p *program) signals(ctx context.Context, headTime time.Duration) ([]scenario, error) {
	const (
		// By then a program has started, even on a busy machine, and set its handlers.
		started = 100 * time.Millisecond
		// A run that is shorter than this has no middle to aim at.
		shortestRun = 10 * time.Millisecond
	)
	cmd, err := p.Command(ctx, p.base)
	if err != nil || runtime.GOOS == "windows" {
		return nil, err
	}
	executable, err := os.ReadFile(cmd.Path)
	if err != nil || !bytes.Contains(executable, []byte("os/signal.Notify")) {
		return nil, err
	}
	handled := func(view func(*workload.Run) observation) func(*workload.Run) observation {
		return func(run *workload.Run) observation {
			if run == nil || run.Exit.Signal != 0 {
				return nil
			}
			return view(run)
		}
	}
	var all []scenario
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		timeout := func(d time.Duration) string { return fmt.Sprintf("timeout -s %d %.3f ", signal, d.Seconds()) }

		// Waiting for more input, both versions have done exactly the same work.
		if half := p.inputSize() / 2; half > 0 {
			idle := max(p.RunTime(), headTime) + started
			all = append(all, scenario{
				condition: Signal, prefix: fmt.Sprintf("(head -c %d INPUT; sleep %.0f) | %s", half, idle.Seconds()+2, timeout(idle)),
				disturb: p.feed(half, true), signal: signal, delay: func(bool) time.Duration { return idle },
				expect: handled(p.observe), observe: handled(p.observe),
			})
		}
		// In mid-run they have not. The changed version is given time to be at least as far on.
		if quicker := min(p.RunTime(), headTime); quicker >= shortestRun {
			delays := map[bool]time.Duration{true: quicker / 2, false: headTime / 2}
			all = append(all, scenario{
				condition: Signal, prefix: timeout(delays[false]),
				signal: signal, delay: func(isBase bool) time.Duration { return delays[isBase] },
				expect: handled(p.expectWholeLines), observe: handled(p.endings), partial: true,
			})
		}
	}
	return all, nil
}

const wholeLines = "whole lines"

// endings says of each output of an interrupted run whether it ends with a line.
func (p *program) endings(run *workload.Run) observation {
	o := observation{}
	for part, content := range p.observe(run) {
		switch {
		case part.cause == ExitStatus:
			o[part] = content
		case part.cause != Stdout && part.cause != File:
		case content.Size == 0:
			o[part] = workload.ContentOf("nothing")
		case content.Last == '\n':
			o[part] = workload.ContentOf(wholeLines)
		default:
			o[part] = workload.ContentOf("part of a line")
		}
	}
	return o
}

// expectWholeLines holds a change to whole lines wherever the original leaves them.
func (p *program) expectWholeLines(run *workload.Run) observation {
	o := p.endings(run)
	maps.DeleteFunc(o, func(p part, c *workload.Content) bool { return p.cause != ExitStatus && string(c.Start) != wholeLines })
	return o
}
