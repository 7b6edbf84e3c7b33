// Package profiler records a target and stores the run. What whet builds runs
// under the agent. A binary, a running process and a program's children are
// sampled from outside.
package profiler

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/collect/program"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/store"
)

// A Request says what to record.
type Request struct {
	Tool   gotool.Tool // with the build flags, and any overlay
	Target gotool.Target

	// PID names a running process, and Binary an executable that is already built.
	// Either takes the place of Tool and of Target's packages.
	PID    int
	Binary string

	// Whole records all that the target's time goes to, and not only its own use of
	// the processor: the programs that it starts, what it waits for, and the
	// goroutines that it leaves behind.
	Whole bool

	// NameHolders has a large heap copied, unasked, so that findings can name its holders.
	NameHolders bool

	Profiles []string // from [Kinds], beyond CPU and sampled memory
	Trace    bool     // record a trace in place of those two

	// Duration stops a program, or each test binary, after this long.
	Duration time.Duration

	// Load, if set, is sent to the program, which is then stopped. It takes the
	// place of Duration.
	Load *load.Plan

	// BenchTime is each benchmark's -benchtime. By default the benchmarks share
	// a fixed budget.
	BenchTime string

	Name string // to save the run under

	// The target's streams; nil for the null device. Tests get no input.
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	Progress Progress
}

// Progress is told what the profiler is doing.
type Progress interface {
	Step(format string, args ...any)
	Note(format string, args ...any)
	Clear()
}

// A recorder is the state of one call to Record.
type recorder struct {
	Request
	build   *program.Build
	draft   *store.Draft
	work    string
	sources map[string][]byte       // the user's files as they were built
	found   map[string]*locate.File // the sources of programs that were sampled from outside
	summary execution.Summary
	parts   int // the processes started so far

	heapWatch *heapWatch // nil unless a target's heap was watched
}

// Record runs the target and returns the stored run. A target that fails or is
// interrupted still gives a run; its summary says how it ended.
func Record(ctx context.Context, s store.Store, req Request) (*store.Run, error) {
	r := &recorder{Request: req, found: map[string]*locate.File{}}
	record, target := func(ctx context.Context) error { return r.recordBuilt(ctx, s) }, req.Target.String()
	switch {
	case req.PID != 0:
		record, target = r.recordPID, "--pid "+strconv.Itoa(req.PID)
		if r.wantsHolders() {
			record = r.recordHolders
		}
	case req.Binary != "":
		record = r.recordBinary
	}
	var err error
	r.draft, err = s.Begin(ctx, store.Manifest{Name: req.Name, Command: "run", Target: target,
		Dir: req.Tool.Dir, Toolchain: req.Tool.Env.GOVERSION, Flags: req.Tool.Flags, GOFLAGS: req.Tool.Env.GOFLAGS})
	if err != nil {
		return nil, err
	}
	defer r.draft.Discard()
	if r.work, err = s.TempDir(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(r.work)
	defer func() { r.heapWatch.close() }()
	if err := record(ctx); err != nil {
		return nil, err
	}
	if err := r.saveWatchedHolders(context.WithoutCancel(ctx)); err != nil {
		return nil, err
	}
	return r.draft.Commit()
}

// recordBuilt builds the target with the agent, and runs it.
func (r *recorder) recordBuilt(ctx context.Context, s store.Store) error {
	passes, err := planPasses(r.Profiles, r.Trace)
	if err != nil {
		return err
	}
	r.Progress.Step("building %s", strings.Join(r.Target.Patterns, " "))
	if r.build, err = program.Prepare(ctx, r.Tool, r.Target, r.work, filepath.Join(s.Dir, "links")); err != nil {
		return err
	}
	r.summary.Scope.Dirs = slices.Clone(r.build.Layout.Scope.Dirs)
	r.readSources()
	jobs, err := r.planJobs(ctx)
	if err != nil {
		return err
	}
	profiles, err := r.runPasses(ctx, passes, jobs)
	if err != nil {
		return err
	}
	// What was recorded is kept even after an interrupt.
	return r.save(context.WithoutCancel(ctx), profiles, jobs)
}

func (r *recorder) runPasses(ctx context.Context, passes []pass, jobs []job) (profileSet, error) {
	stdin := func() (io.Reader, func(), error) { return r.Stdin, func() {}, nil }
	if !r.Target.IsProgram() {
		r.Stdin = nil
	}
	if len(passes) > 1 {
		var purposes []string
		for _, p := range passes {
			purposes = append(purposes, p.purpose)
		}
		r.Progress.Note("these profiles disturb each other, so %s will run %d times: for %s",
			r.summary.Title, len(passes), strings.Join(purposes, ", then for "))
		stdin = program.NewInput(r.Stdin, filepath.Join(r.work, "stdin")).Next
	}
	all := profileSet{}
	for i, p := range passes {
		got := profileSet{}
		for n, j := range jobs {
			r.announce(j, n, len(jobs), p, len(passes) > 1)
			input, done, err := stdin()
			if err != nil {
				return nil, err
			}
			outcome, err := r.runJob(ctx, j, p, input, i == 0, got)
			done()
			if err != nil && (ctx.Err() == nil || r.parts == 1) {
				return nil, err
			}
			if err != nil || outcome.Interrupted != 0 {
				if i+1 < len(passes) || n+1 < len(jobs) {
					r.warn("interrupted", "whet was interrupted, so the runs that were still to come are missing.")
				}
				all.fill(got)
				return all, nil
			}
		}
		r.summary.ExactAllocations = p.purpose == exactPurpose && got[execution.Allocs] != nil
		got.fill(all)
		all = got
	}
	return all, nil
}

func (r *recorder) announce(j job, n, jobs int, p pass, manyPasses bool) {
	text := "running " + j.label
	if jobs > 1 {
		text += fmt.Sprintf(" (%d of %d)", n+1, jobs)
	}
	if manyPasses {
		text += " for " + p.purpose
	}
	// The line stays, since the target may write to the same terminal.
	r.Progress.Note("%s", text)
}

// runJob runs one process and adds its profiles to got.
func (r *recorder) runJob(ctx context.Context, j job, p pass, stdin io.Reader, main bool, got profileSet) (program.Outcome, error) {
	r.parts++
	p.plan.Dir = filepath.Join(r.work, "part"+strconv.Itoa(r.parts))
	// A checkpoint would show in a trace, and in a benchmark's own figures. But
	// by the end there are few goroutines left to profile.
	p.plan.Checkpoints = !p.plan.Trace && j.benchmark == "" || slices.Contains(p.keeps, execution.Goroutine)
	p.plan.Timed = j.benchmark != ""
	// A trace has all this already, and a benchmark's harness would be in it.
	if main && r.Whole && !p.plan.Trace && !p.plan.Timed {
		p.plan.Census, p.plan.Serving = true, r.Load != nil
		p.plan.Waits = j.binary.Traceable && r.Target.IsProgram()
		p.plan.Tests = r.Target.Test != ""
	}
	cmd := proc.Command{Args: j.args, Env: p.env, Stdin: stdin, Stdout: r.Stdout, Stderr: r.Stderr}
	if j.benchmark != "" {
		output := &benchmarkOutput{w: cmp.Or(r.Stdout, io.Discard)}
		defer output.flush()
		cmd.Stdout = output
	}
	children := r.followChildren(ctx, &j, p)
	defer children(got)
	outcome, err := r.execute(ctx, j, p, cmd, main)
	if err != nil {
		return outcome, err
	}
	process := execution.Process{Package: j.pkg.ImportPath, Benchmark: j.benchmark, Exit: outcome.Exit, Stopped: outcome.Stopped,
		Interrupted: outcome.Interrupted != 0, Terminal: outcome.Terminal}
	if err := r.gather(j, p, &process, got); err != nil {
		return outcome, err
	}
	if main {
		r.summary.Processes = append(r.summary.Processes, process)
	}
	r.judgeEnding(j, p, process)
	return outcome, nil
}

// execute runs a job's process to its end.
func (r *recorder) execute(ctx context.Context, j job, p pass, cmd proc.Command, main bool) (outcome program.Outcome, err error) {
	delay := r.watchHeap(&j, &p)
	defer func() { outcome.Exit.Wall -= delay() }()
	if r.Load != nil {
		return r.runLoaded(ctx, j, p, cmd, main)
	}
	return j.binary.Run(ctx, p.plan, cmd, cmp.Or(r.Duration, j.limit))
}

// judgeStatus records a failure.
func (r *recorder) judgeStatus(j job, process execution.Process) {
	exit := process.Exit
	if byWhet := process.Stopped && exit.Signal != 0; exit.Status != 0 && !byWhet {
		r.summary.Status = cmp.Or(r.summary.Status, exit.Status)
		r.warn("target-failed", "%s ended with %v.", j.label, exit)
	}
}

// judgeEnding records a failure, and warns of anything lost.
func (r *recorder) judgeEnding(j job, p pass, process execution.Process) {
	r.judgeStatus(j, process)
	exit, report := process.Exit, process.Runtime
	how := "a panic outside the main goroutine, a fatal error, a kill or an exec gives no warning"
	if report.Limited {
		how = "with this Go release whet sees only the end of the tests, a return from main, or a panic in it"
	}
	switch {
	case report.Complete:
	case p.plan.Trace:
		r.warn("cut-short", "%s ended before the trace was closed (%s), so about its last second is missing.", j.label, how)
	case report.Elapsed == 0 && exit.Status == 0 && !report.Limited:
		r.warn("cut-short", "Nothing of %s was recorded for %s: it exited while packages were initialising, replaced itself, or could not write to %s.", j.label, p.purpose, filepath.Dir(r.work))
	case report.Elapsed == 0:
		r.warn("cut-short", "Nothing of %s was recorded for %s (%s).", j.label, p.purpose, how)
	default:
		r.warn("cut-short", "The profiles of %s cover the first %v of %v (%s).", j.label,
			report.Elapsed.Round(10*time.Millisecond), exit.Wall.Round(10*time.Millisecond), how)
	}
	if report.CPUTaken {
		r.warn("own-profiler", "%s calls runtime.SetCPUProfileRate(0), which cut whet's CPU profile short. Leave that to pprof.StopCPUProfile.", j.label)
	}
	if j.benchmark != "" && report.Complete && process.Timing == nil {
		r.warn("untimed-kept", "The profiles include the benchmarks' set-up, because whet could not follow their timers with this Go toolchain. On Windows, a downloaded toolchain needs Developer Mode; otherwise try a newer whet.")
	}
}

func (r *recorder) warn(kind, format string, args ...any) {
	if w := finding.Warningf(kind, format, args...); !slices.Contains(r.draft.Warnings, w) {
		r.draft.Warnings = append(r.draft.Warnings, w)
	}
}

// godebug returns the user's GODEBUG with one more setting.
func godebug(setting string) string {
	return "GODEBUG=" + strings.TrimPrefix(os.Getenv("GODEBUG")+","+setting, ",")
}
