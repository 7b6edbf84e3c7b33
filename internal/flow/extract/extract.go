// Package extract writes a benchmark for a function from a real run.
package extract

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/unit"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
	"github.com/whet/whet/internal/workload/extract"
)

// Options describes a job. Run sets the scratch directory and the warnings.
type Options struct {
	workload.Options
	Function string
	Calls    int // the size of the sample; 0 for one that suits the function
	Write    bool

	Store    store.Store // for scratch files only: recorded arguments are never stored
	Progress progress.Reporter
}

// A Report is the outcome of a job.
type Report struct {
	*extract.Benchmark
	Source   string            `json:"source"`
	Data     []DataFile        `json:"data"`
	Written  bool              `json:"written"`
	Warnings []finding.Warning `json:"warnings"`
}

// A DataFile is one of a benchmark's files in testdata.
type DataFile struct {
	File  string `json:"file"`
	Bytes int    `json:"bytes"`
}

// Run does a job.
func Run(ctx context.Context, opts Options) (_ *Report, err error) {
	if !opts.Tool.Env.AtLeast("go1.24") {
		return nil, fmt.Errorf("an extracted benchmark uses b.Loop, which %s lacks; use Go 1.24 or later", opts.Tool.Env.GOVERSION)
	}
	if opts.Scratch, err = opts.Store.TempDir(); err != nil {
		return nil, err
	}
	defer os.RemoveAll(opts.Scratch)
	opts.Warnings = new(finding.Warnings)

	if opts.Target.IsProgram() && opts.Load == nil && !namesOneProgram(ctx, opts) {
		opts.Target.Test = "."
	}
	w, err := workload.New(ctx, opts.Options)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.Close()) }()
	space, err := workload.LoadWorkspace(ctx, opts.Tool, opts.Target, w.Packages())
	if err != nil {
		return nil, err
	}
	v := version.WorkingTree(opts.Tool)
	v.Scratch = opts.Scratch
	f, err := extract.Find(v, space.Linked(!opts.Target.IsProgram()), opts.Function)
	if err != nil {
		return nil, err
	}
	if opts.Write {
		if err := opts.checkAbsent(f.BenchmarkFile()); err != nil {
			return nil, err
		}
	}

	b, err := extract.Run(ctx, extract.Options{
		Workload: w, Target: opts.Target, Version: v, Calls: opts.Calls, Scratch: opts.Scratch, Progress: opts.Progress,
	}, f)
	if err != nil {
		return nil, err
	}
	report := &Report{Benchmark: b, Source: string(b.Files[b.File]), Written: opts.Write}
	for _, name := range slices.Sorted(maps.Keys(b.Files)) {
		if name != b.File {
			report.Data = append(report.Data, DataFile{name, len(b.Files[name])})
		}
	}
	// The warnings of a workload are about comparing versions, which is not done here.
	report.Warnings = warnings(b)
	if opts.Write {
		err = opts.write(b)
	}
	return report, err
}

// namesOneProgram reports false for packages that stand for their tests.
func namesOneProgram(ctx context.Context, opts Options) bool {
	packages, err := opts.Tool.List(ctx, opts.Target.Patterns...)
	programs := 0
	for _, pkg := range packages {
		if pkg.Name == "main" {
			programs++
		}
	}
	return err != nil || programs == 1 // loading the target explains an error
}

// checkAbsent refuses to replace a file, which somebody may have edited.
func (opts Options) checkAbsent(name string) error {
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s already exists; remove it to extract the benchmark again", source.Relative(opts.Tool.Dir, name))
	}
	return nil
}

func (opts Options) write(b *extract.Benchmark) error {
	var p patch.Patch
	for name, data := range b.Files {
		if name != b.File {
			if err := opts.checkAbsent(filepath.Dir(name)); err != nil {
				return err
			}
		}
		p = p.With(name, nil, data)
	}
	return p.Write()
}

func warnings(b *extract.Benchmark) (all finding.Warnings) {
	all.Add("private-data", "The benchmark holds real arguments, which may be private data. Read it and its testdata before you share them.")
	const mostLosses = 5
	for _, loss := range b.Losses[:min(len(b.Losses), mostLosses)] {
		standIn := "it is left zero"
		if loss.Replaced {
			standIn = "one that does nothing stands in for it"
		}
		all.Add("unrecorded", "%s, a %s, cannot be recorded, so %s.", loss.Name, loss.Type, standIn)
	}
	if more := len(b.Losses) - mostLosses; more > 0 {
		all.Add("unrecorded", "A comment in the benchmark names %d more that cannot be recorded.", more)
	}
	if b.Panicked > 0 {
		all.Add("calls-left-out", "The sample leaves out %s that panicked.", unit.Plural(b.Panicked, "call"))
	}
	if b.Skipped > 0 {
		all.Add("calls-left-out", "The sample leaves out %s whose arguments were too large, or were being changed by other goroutines.", unit.Plural(b.Skipped, "call"))
	}
	if b.Effect != "" {
		all.Add("side-effects", "%s may reach outside the process, through %s, and the benchmark repeats whatever it does there. See that this is safe before you run it.", b.Function, b.Effect)
	}
	// Calls that take less in all have hardly warmed the caches, and one preemption outweighs them.
	const leastTotal = float64(20 * time.Millisecond)
	if !b.Faithful() && b.RunTime*float64(b.Calls) >= leastTotal {
		all.Add("unfaithful", "A call takes %s in the benchmark and %s in the run. A busy machine, warm caches, or state outside the arguments can cause that; confirm a gain on the real target.",
			unit.Nanoseconds(b.ReplayTime), unit.Nanoseconds(b.RunTime))
	}
	size := 0
	for _, data := range b.Files {
		size += len(data)
	}
	// A function of the whole input needs it all. A small one that is handed all that
	// has been built so far needs a copy for every burst.
	const large = 16 << 20
	if size > large && int64(b.Recorded) < b.Calls {
		all.Add("large-arguments", "The arguments lead to so much that %s take %s. A function that calls %s may make a smaller and truer benchmark.",
			unit.Plural(b.Recorded, "call"), unit.Bytes(size), b.Function)
	}
	const slowReset = 30 // a second of calls then takes half a minute
	if b.ResetRatio > slowReset {
		all.Add("slow-reset", "Restoring the arguments takes about %.0f times as long as the calls, so run the benchmark with a short -benchtime.", b.ResetRatio)
	}
	return all
}
