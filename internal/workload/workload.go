// Package workload builds, runs, times and profiles the thing that is to be made
// faster: a [Program], some [Benchmarks], or a [Server] under load.
package workload

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/collect/load"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/profiler"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/version"
)

// The labels of the two sides of every comparison.
const (
	Base = "base"
	Head = "head"
)

// Options describes a workload.
type Options struct {
	Tool   gotool.Tool
	Target gotool.Target
	Load   *load.Plan // if the target is a server
	Stdin  io.Reader  // for a program; it is replayed to every run

	// OwnData lets each side of a benchmark read its own version's files, and not the head's.
	OwnData bool

	Scratch  string // a directory that the caller removes
	Warnings *finding.Warnings
}

// A Workload is a target that can be run again and again, in any version.
type Workload interface {
	// Packages returns the main package, or those in which benchmarks are sought.
	Packages() []*gotool.Package
	// Build links a version. If that does not compile, the error is a [*gotool.BuildError].
	Build(ctx context.Context, v *version.Version) (*Build, error)
	// Prepare runs the original, which the methods below need.
	Prepare(ctx context.Context, original *Build) error
	// Cases returns what can be timed in the original.
	Cases() []Case
	// RunTime returns how long one sample takes, or 0 if it can be short.
	RunTime() time.Duration
	// Time returns a result for each pair, in order.
	Time(ctx context.Context, plan experiment.Plan, pairs []Pair) ([]*experiment.Result, error)
	// Profile records a version, in a store under the scratch directory that the
	// next call replaces. Each benchmark runs for benchTime.
	Profile(ctx context.Context, v *version.Version, benchTime time.Duration) (*store.Run, error)
	// Close leaves the user's files as one run of the original leaves them.
	Close() error
}

// A Case is one thing that is timed: a benchmark, or the program itself.
type Case struct {
	Package, Name string
}

// A Pair is a case with the two builds to compare on it.
type Pair struct {
	Case
	Base, Head *Build
}

// Pairs returns a pair of the same two builds for each case.
func Pairs(cases []Case, base, head *Build) []Pair {
	pairs := make([]Pair, len(cases))
	for i, c := range cases {
		pairs[i] = Pair{c, base, head}
	}
	return pairs
}

// New returns the workload that the options describe.
func New(ctx context.Context, opts Options) (Workload, error) {
	if !opts.Target.IsProgram() {
		return newBenchmarks(ctx, opts)
	}
	packages, err := opts.Tool.Resolve(ctx, opts.Target)
	switch {
	case err != nil:
		return nil, err
	case opts.Load != nil:
		return &Server{mainPackage: mainPackage{opts, packages[0]}}, nil
	}
	return newProgram(opts, packages[0]), nil
}

// A Build is a workload's executables in one version.
type Build struct {
	Version *version.Version

	packages map[string]*benchmark.Build // by import path
	dir      string
}

func newBuild(v *version.Version, scratch string) (*Build, error) {
	dir, err := os.MkdirTemp(scratch, "build")
	return &Build{Version: v, packages: map[string]*benchmark.Build{}, dir: dir}, err
}

// Of returns the build of one of the workload's packages, or nil if the version has none.
func (b *Build) Of(importPath string) *benchmark.Build { return b.packages[importPath] }

// Remove deletes the executables, of which a measurement links many.
func (b *Build) Remove() { _ = os.RemoveAll(b.dir) } // else they go with the scratch directory

// Find returns a package of the working tree as a version has it, or nil if the
// version lacks it.
func Find(ctx context.Context, v *version.Version, pkg *gotool.Package) (*gotool.Package, error) {
	patterns := []string{pkg.ImportPath}
	switch {
	case pkg.NamedByFiles():
		patterns = nil
		for _, name := range pkg.Files() {
			if v.Has(name) {
				patterns = append(patterns, v.Place(name))
			}
		}
	case pkg.Module != nil && pkg.Module.Main:
		// The module may have had another path, as before a major version.
		patterns = []string{v.Place(pkg.Dir)}
	}
	found, err := v.Tool.List(ctx, patterns...)
	switch {
	case len(patterns) == 0, err != nil && !slices.ContainsFunc(slices.Concat(pkg.Files(), pkg.TestFiles()), v.Has):
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	}
	return found[0], nil
}

// Patience returns how long to wait for something that took d before a change,
// until it is taken to hang.
func Patience(d time.Duration) time.Duration { return 10*d + 10*time.Second }

// A mainPackage is what a program and a server have in common.
type mainPackage struct {
	opts Options
	pkg  *gotool.Package
}

// Name returns the name of the executable.
func (m mainPackage) Name() string { return m.pkg.ProgramName() }

// Args returns the arguments of every run.
func (m mainPackage) Args() []string { return m.opts.Target.Args }

func (m mainPackage) Packages() []*gotool.Package { return []*gotool.Package{m.pkg} }

func (m mainPackage) Cases() []Case { return []Case{{m.pkg.ImportPath, m.Name()}} }

func (m mainPackage) Build(ctx context.Context, v *version.Version) (*Build, error) {
	b, err := newBuild(v, m.opts.Scratch)
	if err != nil {
		return nil, err
	}
	pkg, err := Find(ctx, v, m.pkg)
	if err != nil {
		return nil, err
	} else if pkg == nil {
		return nil, fmt.Errorf("%s does not have %s, so there is nothing to compare it with", v.Name, m.pkg.ImportPath)
	}
	b.packages[m.pkg.ImportPath] = benchmark.Program(v.Tool, pkg, b.dir)
	_, err = m.executable(ctx, b)
	return b, err
}

func (m mainPackage) executable(ctx context.Context, b *Build) (string, error) {
	return b.packages[m.pkg.ImportPath].Layout(ctx, 0)
}

// time compares the two sides of the only pair, each run as command says.
func (m mainPackage) time(ctx context.Context, plan experiment.Plan, pair Pair, command experiment.Command) ([]*experiment.Result, error) {
	command.Args = m.opts.Target.Args
	sides := slices.Repeat([]experiment.Command{command}, 2)
	sides[0].Label, sides[0].Build = Base, pair.Base.packages[m.pkg.ImportPath]
	sides[1].Label, sides[1].Build = Head, pair.Head.packages[m.pkg.ImportPath]
	result, err := experiment.Commands(ctx, plan, m.Name(), sides)
	result.Package = m.pkg.ImportPath
	return []*experiment.Result{result}, err
}

// Record completes a request and records it, in a store under the scratch directory
// that the next call replaces. input names a file for standard input, or is empty.
func (opts Options) Record(ctx context.Context, tool gotool.Tool, input string, req profiler.Request) (*store.Run, error) {
	if input != "" {
		f, err := os.Open(input)
		if err != nil {
			return nil, err
		}
		defer f.Close()
		req.Stdin = f
	}
	scratch := store.Store{Dir: filepath.Join(opts.Scratch, "profile")}
	if err := os.RemoveAll(scratch.Dir); err != nil {
		return nil, err
	}
	req.Tool, req.Target, req.Load, req.Progress = tool, opts.Target, opts.Load, silence{}
	run, err := profiler.Record(ctx, scratch, req)
	if ctx.Err() != nil { // the profiler keeps what an interrupt leaves
		return nil, context.Cause(ctx)
	}
	return run, err
}

// silence hides the profiler's progress, which would be many lines each time.
type silence struct{ progress.Discard }

func (silence) Clear() {}
