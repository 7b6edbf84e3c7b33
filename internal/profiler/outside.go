package profiler

import (
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/perfevent"
	"github.com/whet/whet/internal/collect/program"
	"github.com/whet/whet/internal/proc"
	"github.com/whet/whet/internal/profiler/outside"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/recording/locate"
	"github.com/whet/whet/internal/unit"
)

// checkOutside refuses what only the agent can record.
func (r *recorder) checkOutside() error {
	const instead = "give \"whet run\" the main package, or the URL of the program's net/http/pprof"
	if r.Trace {
		return errors.New("a trace can be recorded only from inside a program; " + instead)
	}
	for _, kind := range r.Profiles {
		if kind != execution.CPU && kind != execution.Holders {
			return fmt.Errorf("the %s profile can be recorded only from inside a program; %s", kind, instead)
		}
	}
	return nil
}

// recordBinary runs an executable that is already built, and samples it from its start.
func (r *recorder) recordBinary(ctx context.Context) error {
	if err := r.checkOutside(); err != nil {
		return err
	}
	file, err := filepath.Abs(r.Binary)
	if err != nil {
		return err
	}
	args, err := r.binaryArgs(file)
	if err != nil {
		return err
	}
	r.summary.Title = filepath.Base(file)
	samples := outside.NewBuilder()
	var sampler *perfevent.Sampler
	j := job{label: r.summary.Title, binary: program.Binary{Path: file, Plain: true, Around: func(start func() (int, error)) (err error) {
		sampler, err = perfevent.Launch(func() error { _, err := start(); return err }, samples.Add)
		return err
	}}}
	r.Progress.Note("running %s", j.label)
	outcome, err := r.execute(ctx, j, pass{}, proc.Command{Args: args, Stdin: r.Stdin, Stdout: r.Stdout, Stderr: r.Stderr}, true)
	var result perfevent.Result
	if sampler != nil {
		result = sampler.Stop()
	}
	if err != nil {
		return err
	}
	process := execution.Process{Exit: outcome.Exit, Stopped: outcome.Stopped, Terminal: outcome.Terminal}
	// Until its exec a child shares whet's memory, which then counts as its own.
	if process.Exit.PeakMemory <= proc.PeakMemoryFloor() {
		process.Exit.PeakMemory = 0
	}
	r.judgeStatus(j, process)
	return r.saveOutside(context.WithoutCancel(ctx), samples, result, process)
}

// binaryArgs turns --bench and --test into the flags of a test binary.
func (r *recorder) binaryArgs(file string) ([]string, error) {
	if r.Target.IsProgram() {
		return r.Target.Args, nil
	}
	if info, err := buildinfo.ReadFile(file); err == nil && info.Path != "" && !strings.HasSuffix(info.Path, ".test") {
		return nil, fmt.Errorf("%s is not a test binary; leave out --bench and --test, or make one with \"go test -c\"", r.Binary)
	}
	args := []string{"-test.run=" + r.Target.Test}
	if r.Target.Bench != "" {
		args = []string{"-test.run=^$", "-test.bench=" + r.Target.Bench, "-test.benchmem"}
	}
	if r.BenchTime != "" {
		args = append(args, "-test.benchtime="+r.BenchTime)
	}
	return append(args, r.testArgs()...), nil
}

// saveOutside writes a run that has no agent's data in it.
func (r *recorder) saveOutside(ctx context.Context, samples *outside.Builder, result perfevent.Result, process execution.Process) error {
	if result.UserOnly {
		samples.AddKernel(process.Exit.System)
		if share := process.Exit.System.Seconds() / process.Exit.CPU().Seconds(); share >= noticeable {
			r.warn("kernel-unsampled", "%s of the CPU time was spent in the kernel, as in system calls, and is not charged to any line. "+
				"To have it charged, run \"sudo sysctl kernel.perf_event_paranoid=1\", or run whet with sudo.", unit.Percent(share))
		}
	}
	kernel := samples.Kernel()
	profile, programs := samples.Finish()
	r.adoptPrograms(ctx, profile, programs, result)
	// The kernel's count for a process lacks the children that it has not waited for.
	if sampled := time.Duration(profile.Total(profile.DefaultIndex())); sampled > process.Exit.CPU() {
		process.Exit.User, process.Exit.System = max(sampled-kernel, 0), kernel
	}
	if i := slices.IndexFunc(programs, func(p *outside.Program) bool { return p.GoVersion != "" }); i >= 0 {
		process.Package, r.draft.Toolchain = programs[i].Image.Build.Path, programs[i].GoVersion
	} else if len(programs) > 0 {
		r.warn("not-go", "%s is not a Go program, or its executable could not be read, so its samples have no lines.", programs[0].Name)
	}
	r.summary.Outside, r.summary.Processes = true, []execution.Process{process}
	if err := r.writeProfile(execution.CPU, profile); err != nil {
		return err
	}
	if err := r.saveFoundSources(); err != nil {
		return err
	}
	return r.draft.WriteJSON(execution.SummaryFile, r.summary)
}

// noticeable is the share of the time from which a gap in the samples is worth a warning.
const noticeable = 0.02

// adoptPrograms notes the programs that were sampled from outside, counts their
// own code as the user's, and looks for its source.
func (r *recorder) adoptPrograms(ctx context.Context, profile *stacks.Profile, programs []*outside.Program, result perfevent.Result) {
	if float64(result.Lost) > noticeable*float64(profile.Total(0)) {
		r.warn("lost-samples", "%s were lost, because whet was kept from the cores or the program started very many processes.", unit.Plural(result.Lost, "sample"))
	}
	for _, p := range programs {
		own := p.OwnFrames(profile)
		p.Own = len(own) > 0
		r.summary.Programs = append(r.summary.Programs, p.Program)
		if !p.Own {
			continue
		}
		if !p.Image.HasInlining() {
			r.warn("no-inlining", "whet cannot read the inlined calls of %s, which %s built, so their time is shown under their callers' names.", p.Name, p.GoVersion)
		}
		for _, f := range own {
			if dir := path.Dir(f.File); !slices.Contains(r.summary.Scope.Dirs, dir) {
				r.summary.Scope.Dirs = append(r.summary.Scope.Dirs, dir)
			}
		}
		r.findSources(ctx, p, own)
	}
}

// findSources looks for the files of some frames. A file is taken only if the
// binary could have been built from it.
func (r *recorder) findSources(ctx context.Context, p *outside.Program, frames []stacks.Frame) {
	finder := locate.NewFinder(nil)
	finder.Prefer(p.SourceRoots(ctx))
	found := map[string]*locate.File{}
	for _, f := range frames {
		if file := finder.Find(f.Function, f.File); file != nil {
			found[f.File] = file
		}
	}
	if main := p.Image.Build.Main; len(found) == 0 && main.Path != "" {
		r.warn("no-source", "The source of %s was not found, so its lines are not shown. Run \"whet report\" in a checkout of %s.", p.Name, strings.TrimSuffix(main.Path+" at "+p.Revision(), " at "))
	}
	for _, f := range frames {
		if file := found[f.File]; file != nil && !file.Fits(f.Function, f.StartLine, []int{f.Line}) {
			delete(found, f.File) // the report will say that it has changed
		}
	}
	maps.Copy(r.found, found)
}

func (r *recorder) saveFoundSources() error {
	for name, file := range r.found {
		if err := r.draft.AddSource(name, file.Path, file.Text); err != nil {
			return err
		}
	}
	return nil
}
