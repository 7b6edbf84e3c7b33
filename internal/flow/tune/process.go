package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/read/gclog"
	"github.com/whet/whet/internal/unit"
)

// A process is a target as a command that does the same work on every run.
// The settings belong to a process, so a benchmark is measured as one too.
type process struct {
	Request
	progress Progress
	scratch  string
	pkg      *gotool.Package
	path     string // the executable
	dir      string
	args     []string
	typical  time.Duration // of a run with the defaults
	peakLive float64       // bytes of heap, likewise
	warnings []finding.Warning

	// For PGO, which changes the code and so needs many layouts of each side.
	plain, optimised *benchmark.Build
}

func newProcess(ctx context.Context, req Request, scratch string, progress Progress) (*process, error) {
	pkgs, err := req.Tool.Resolve(ctx, req.Target)
	if err != nil {
		return nil, err
	}
	if len(pkgs) > 1 {
		return nil, fmt.Errorf("%s is %d packages, and settings are found for one process: name one package", req.Target, len(pkgs))
	}
	p := &process{Request: req, progress: progress, scratch: scratch, pkg: pkgs[0], args: req.Target.Args}
	for _, name := range tunedVariables() {
		if value := os.Getenv(name); value != "" {
			p.warnings = append(p.warnings, finding.Warningf("environment", "%s=%s is set here. It was ignored: the defaults are the runtime's own.", name, value))
		}
	}

	progress.Step("building %s", req.Target)
	p.path = filepath.Join(scratch, gotool.Executable(p.pkg.ProgramName()))
	if req.Target.IsProgram() {
		return p, req.Tool.Build(ctx, p.path, p.pkg.BuildArgs()...)
	}
	binary, err := req.Tool.BuildTest(ctx, p.path, p.pkg)
	if err != nil {
		return nil, err
	}
	p.dir = binary.Dir
	if req.Target.Test != "" {
		return p, p.selectTests(ctx, binary)
	}
	return p, p.selectBenchmarks(ctx, binary)
}

func (p *process) selectTests(ctx context.Context, binary gotool.TestBinary) error {
	top, _, _ := strings.Cut(p.Target.Test, "/")
	names, err := binary.Names(ctx, top)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(names, func(name string) bool { return !strings.HasPrefix(name, "Benchmark") }) {
		return fmt.Errorf("no test in %s matches %q", p.pkg.ImportPath, p.Target.Test)
	}
	p.args = append([]string{"-test.run=" + p.Target.Test}, p.args...)
	return nil
}

// selectBenchmarks fixes the number of iterations, at enough for the heap to
// reach its steady state and for set-up to be the smaller part.
func (p *process) selectBenchmarks(ctx context.Context, binary gotool.TestBinary) error {
	const enough, mostIterations = 400 * time.Millisecond, 1e9
	names, err := binary.Benchmarks(ctx, p.Target.Bench, p.Target.Args...)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		return fmt.Errorf("no benchmark in %s matches %q", p.pkg.ImportPath, p.Target.Bench)
	}
	if len(names) > 1 {
		p.warnings = append(p.warnings, finding.Warningf("several-benchmarks",
			"%d benchmarks match. They run equally many iterations in one process, so the slowest counts for most.", len(names)))
	}
	var setUp time.Duration
	for n := 1.0; ; {
		p.args = append([]string{"-test.run=^$", "-test.bench=" + p.Target.Bench, fmt.Sprintf("-test.benchtime=%.0fx", n)}, p.Target.Args...)
		usage, err := p.once(ctx, p.command(setting{}))
		if err != nil {
			return err
		}
		if n == 1 {
			setUp = usage.Wall
		}
		work, wanted := max(usage.Wall-setUp, time.Millisecond), max(enough, 2*setUp)
		if work >= wanted || n >= mostIterations {
			return nil
		}
		n = min(n*min(max(1.3*float64(wanted)/float64(work), 2), 30, max(4*float64(wanted)/float64(usage.Wall), 2)), mostIterations)
	}
}

func (p *process) command(s setting) experiment.Command {
	c := experiment.Command{
		Label: s.String(), Input: p.Input, Load: p.Load,
		Command: proc.Command{Path: p.path, Args: p.args, Dir: p.dir, Env: s.environ()},
		Build:   p.plain,
	}
	if s.pgo {
		c.Build = p.optimised
	}
	return c
}

// once makes a single run, which must succeed.
func (p *process) once(ctx context.Context, c experiment.Command) (proc.Usage, error) {
	c.Timeout = max(p.Budget, DefaultBudget)
	r, err := experiment.Commands(ctx, experiment.Plan{Rounds: 1}, p.Target.String(), []experiment.Command{c})
	if err != nil {
		return proc.Usage{}, err
	}
	if len(r.Failures) > 0 {
		if _, hung := errors.AsType[*benchmark.Hang](r.Failures[0].Err); hung {
			return proc.Usage{}, fmt.Errorf("%s was still running after %s: tuning needs a run that ends, so give it less work, or raise --budget", p.Target, unit.Duration(c.Timeout))
		}
		return proc.Usage{}, fmt.Errorf("%s must succeed to be tuned, but %s", p.Target, withoutGCLog(r.Failures[0].Message))
	}
	wall, cpu := experiment.Time, experiment.CPUTime
	if c.Load != nil {
		wall, cpu = experiment.RunTime, experiment.RunCPU
	}
	return proc.Usage{
		Wall: time.Duration(median(r, wall, c.Label)), User: time.Duration(median(r, cpu, c.Label)),
		PeakMemory: int64(median(r, experiment.PeakMemory, c.Label)),
	}, nil
}

func withoutGCLog(message string) string {
	lines := slices.DeleteFunc(strings.Split(message, "\n"), func(line string) bool { return strings.Contains(line, " MB goal, ") })
	return strings.TrimSuffix(strings.Join(lines, "\n"), ":")
}

// probe runs with the defaults and the collector's log, and fits the model.
func (p *process) probe(ctx context.Context) (model, proc.Usage, error) {
	file, err := os.Create(filepath.Join(p.scratch, "gctrace.log"))
	if err != nil {
		return model{}, proc.Usage{}, err
	}
	defer file.Close()
	c := p.command(setting{})
	c.Env, c.Stderr = append(c.Env, "GODEBUG="+strings.TrimPrefix(os.Getenv("GODEBUG")+",gctrace=1", ",")), file
	usage, err := p.once(ctx, c)
	if err != nil {
		return model{}, usage, err
	}
	p.typical = usage.Wall
	if _, err := file.Seek(0, 0); err != nil {
		return model{}, usage, err
	}

	var cycles []gclog.Cycle
	if log, err := gclog.Read(file); err == nil {
		// Go programs that it starts write to the same log.
		cycles = slices.MaxFunc(log.Processes, func(a, b *gclog.Process) int { return len(a.Cycles) - len(b.Cycles) }).Cycles
	} else if !errors.Is(err, gclog.ErrNotLog) {
		p.warnings = append(p.warnings, finding.Warningf("unread-lines", "The program's own output hid the collector's log, so few GC settings were tried."))
	}
	m := newModel(cycles, usage.PeakMemory)
	p.peakLive = m.peakLive()
	m.procs = cmp.Or(m.procs, runtime.GOMAXPROCS(0))
	return m, usage, nil
}

// patience is how many times as long as the defaults a trial may run.
const patience = 4

// timeout is shorter for a limit that the live heap passes. The runtime then
// thrashes, but holds the collector to half of the CPU, so the run would end.
func (p *process) timeout(s setting) time.Duration {
	if s.limit > 0 && float64(s.limit) < p.peakLive {
		return p.typical*3/2 + time.Second/4
	}
	return patience*p.typical + time.Second
}

func (p *process) measure(ctx context.Context, doing string, plan experiment.Plan, settings ...setting) (*experiment.Result, error) {
	var commands []experiment.Command
	for i, s := range settings {
		c := p.command(s)
		if i > 0 && !s.pgo {
			c.Timeout = p.timeout(s)
		}
		commands = append(commands, c)
	}
	plan.Timeout = 10 * max(p.typical, p.Budget)
	show := p.progress.Meter()
	plan.Progress = func(s experiment.Status) { show(doing, s.Done, s.Left) }
	r, err := experiment.Commands(ctx, plan, p.Target.String(), commands)
	if err != nil {
		return nil, err
	}
	for _, f := range r.Failures {
		if f.Label == commands[0].Label {
			return nil, fmt.Errorf("%s cannot be run again and again: with %s, %s", p.Target, f.Label, f.Message)
		}
	}
	return r, nil
}

func median(r *experiment.Result, metric, label string) float64 {
	if s := r.Sample(metric, label); s != nil {
		return s.Median
	}
	return 0
}
