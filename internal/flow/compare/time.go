package compare

import (
	"context"
	"fmt"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/stats"
	"github.com/whet/whet/internal/unit"
)

// Time is a request to measure whole commands.
type Time struct {
	Lines   []string // command lines, base first
	Words   []string // or one command, as its arguments
	Prepare []string // none, one for all, or one for each
	Input   string   // a file for standard input
	Warmup  int
	Plan    experiment.Plan
	Gate    *Gate
}

// Run measures the commands. One that fails is an error.
func (t Time) Run(ctx context.Context) (*Report, error) {
	commands, err := t.commands()
	if err != nil {
		return nil, err
	}
	var labels []string
	for _, c := range commands {
		labels = append(labels, c.Label)
	}
	t.Plan.FailFast, t.Plan.LeastBlocks = true, stats.EnoughLayouts // for the noisier figures beside the time
	if t.Plan.Budget == 0 {
		if t.Plan.Budget = 10 * time.Second; len(commands) == 1 {
			t.Plan.Budget = 3 * time.Second
		}
	}
	if t.Gate != nil && len(t.Gate.Units) == 0 {
		t.Gate.Units = []string{experiment.Time}
	}
	t.Gate.steer(&t.Plan)
	result, err := experiment.Commands(ctx, t.Plan, strings.Join(labels, " vs "), commands)
	if len(result.Failures) > 0 {
		f := result.Failures[0]
		return nil, fmt.Errorf("cannot time %q: %w%s", f.Label, f.Err, t.quotingHint())
	}
	if err != nil && result.Rounds == 0 {
		return nil, err
	}
	report := pairedReport([]*experiment.Result{result}, labels)
	if report.Incomplete = err != nil; err != nil {
		report.warn("interrupted", "The run was interrupted. These are the figures so far.")
	}
	doubtSmallPeaks(report, float64(proc.PeakMemoryFloor()))
	report.conclude(t.Gate)
	return report, nil
}

// doubtSmallPeaks withdraws the comparison of two peaks that are both whet's own.
func doubtSmallPeaks(r *Report, floor float64) {
	m := r.Benchmarks[0].Metric(experiment.PeakMemory)
	if m == nil || !slices.ContainsFunc(m.Samples, func(s experiment.Sample) bool { return s.Median <= floor }) {
		return
	}
	r.warn("memory-floor", "A peak memory of up to %s is only an upper bound: Linux counts whet's own against a command that it starts.", unit.Bytes(floor))
	for _, s := range m.Samples[1:] {
		if max(s.Median, m.Samples[0].Median) <= floor {
			*s.Change = stats.Change{Percent: s.Change.Percent, Low: -100, High: math.Inf(1), Verdict: stats.Inconclusive}
		}
	}
}

// quotingHint helps someone who typed one command as several arguments.
func (t Time) quotingHint() string {
	if len(t.Lines) < 2 || slices.ContainsFunc(t.Lines, func(line string) bool { return strings.Contains(line, " ") }) {
		return ""
	}
	return fmt.Sprintf("\nEach argument is a whole command. If these are one, quote them: whet time '%s'", strings.Join(t.Lines, " "))
}

func (t Time) commands() ([]experiment.Command, error) {
	var commands []experiment.Command
	if len(t.Words) > 0 {
		commands = append(commands, experiment.Command{Label: strings.Join(t.Words, " "), Command: proc.Command{Path: t.Words[0], Args: t.Words[1:]}})
	}
	// A shell takes a millisecond to start, so all commands get one or none does.
	shell := slices.ContainsFunc(t.Lines, needsShell)
	for i, line := range t.Lines {
		words := strings.Fields(line)
		if len(words) == 0 {
			return nil, fmt.Errorf("command %d is empty", i+1)
		}
		c := experiment.Command{Label: line, Command: proc.Command{Path: words[0], Args: words[1:]}}
		if shell {
			c.Command = proc.Shell(line)
		}
		if earlier := count(t.Lines[:i], line); earlier > 0 {
			c.Label = fmt.Sprintf("%s #%d", line, earlier+1)
		}
		commands = append(commands, c)
	}
	if len(t.Prepare) > 1 && len(t.Prepare) != len(commands) {
		return nil, fmt.Errorf("give --prepare once for all commands or once for each, not %d times for %d", len(t.Prepare), len(commands))
	}
	for i := range commands {
		c := &commands[i]
		if c.Input, c.Warmup, c.Counters = t.Input, t.Warmup, true; len(t.Prepare) > 0 {
			c.Prepare = new(proc.Shell(t.Prepare[i%len(t.Prepare)]))
		}
	}
	return commands, nil
}

// needsShell reports whether a line is more than a program and plain words.
func needsShell(line string) bool {
	words := strings.Fields(line)
	if len(words) == 0 || strings.ContainsAny(line, "|&;<>()$`\\\"'*?[]{}#~%\n") {
		return true
	}
	_, err := exec.LookPath(words[0]) // else a built-in, or a setting such as GOGC=off
	return err != nil
}
