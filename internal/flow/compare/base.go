package compare

import (
	"bytes"
	"context"
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/store"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// A base is the older side of a comparison.
type base interface {
	fmt.Stringer
	// tests returns its own build of a package's tests, or nil if it has none.
	tests(context.Context, *gotool.Package) (*benchmark.Build, error)
	// withNewTests returns a build of its code with as much of the working
	// tree's tests as compiles, or nil.
	withNewTests(context.Context, *gotool.Package) *benchmark.Build
}

// findBase takes --base as a file, else as a saved name, else as a revision.
func (r *benchRun) findBase(ctx context.Context, packages []*gotool.Package) (base, error) {
	info, err := os.Stat(r.Base)
	isFile := err == nil && !info.IsDir()
	if isFile {
		if built, err := buildinfo.ReadFile(r.Base); err == nil {
			return r.binaryBase(built, packages)
		}
	}
	// Hexadecimal digits could start both a run's id and a commit's.
	if run, err := r.Store.Find(r.Base, hasBuilds); err == nil && hasBuilds(run) && (run.Name == r.Base || run.ID == r.Base || info != nil) {
		return r.savedBase(run)
	}
	revision, err := version.Revision(ctx, r.Tool, r.Base, r.scratch, r.Target.Patterns...)
	switch _, unknown := errors.AsType[*version.UnknownError](err); {
	case unknown && isFile:
		return nil, fmt.Errorf("%s is not a test binary; make one with \"go test -c\", or compare saved output with \"whet stat\"", r.Base)
	case unknown:
		return nil, fmt.Errorf("--base %s is not a test binary or a build kept with --save, and %w\n"+
			"A base needs no git if you run \"whet bench --save before\" ahead of a change, and \"whet bench --base before\" after it", r.Base, err)
	case err != nil:
		return nil, err
	}
	head := revision.Head()
	r.Tool = head.Tool
	r.early.Warnings = append(r.early.Warnings, revision.Warnings...)
	return &revisionBase{Version: revision, target: r.Target, head: head, borrowers: map[*benchmark.Build]*version.Version{}}, nil
}

// testsToTime returns a build of pkg's tests, or nil if their text has none of a
// target's benchmarks, which spares most of the compiling in a large module.
func testsToTime(tool gotool.Tool, target gotool.Target, pkg *gotool.Package, scratch string) *benchmark.Build {
	if !slices.ContainsFunc(pkg.TestFiles(), func(name string) bool {
		text, err := tool.Overlay.ReadFile(name)
		return err != nil || target.Test != "" || bytes.Contains(text, []byte("Benchmark"))
	}) {
		return nil
	}
	return benchmark.Tests(tool, pkg, scratch)
}

type revisionBase struct {
	*version.Version
	target gotool.Target
	head   *version.Version
	// borrowers holds the version of each build that withNewTests has returned.
	borrowers map[*benchmark.Build]*version.Version
}

func (b *revisionBase) tests(ctx context.Context, pkg *gotool.Package) (*benchmark.Build, error) {
	old, err := workload.Find(ctx, b.Version, pkg)
	if err != nil {
		return nil, fmt.Errorf("at the base, %w", err)
	} else if old == nil {
		return nil, nil
	}
	build := testsToTime(b.Tool, b.target, old, b.Scratch)
	if build == nil {
		return nil, nil
	}
	build.Dir, err = b.RunDir(ctx, pkg.Dir)
	return build, err
}

func (b *revisionBase) withNewTests(ctx context.Context, pkg *gotool.Package) *benchmark.Build {
	v, build := workload.Borrow(ctx, b.Version, b.head, pkg)
	if build != nil {
		build.Dir, b.borrowers[build] = pkg.Dir, v
	}
	return build
}

// A builtBase is a base whose test binaries exist already.
type builtBase struct {
	name    string
	layouts map[string][]string // by import path
}

func (b *builtBase) String() string { return b.name }

func (b *builtBase) tests(_ context.Context, pkg *gotool.Package) (*benchmark.Build, error) {
	if layouts := b.layouts[pkg.ImportPath]; len(layouts) > 0 {
		return benchmark.Prebuilt(pkg.Dir, layouts...), nil
	}
	return nil, nil
}

func (*builtBase) withNewTests(context.Context, *gotool.Package) *benchmark.Build { return nil }

func (r *benchRun) binaryBase(built *buildinfo.BuildInfo, packages []*gotool.Package) (base, error) {
	importPath, isTest := strings.CutSuffix(built.Path, ".test")
	switch {
	case built.Path != "" && !isTest:
		return nil, fmt.Errorf("%s is a program, not a test binary; make one with \"go test -c\", or compare programs with \"whet time\"", r.Base)
	case len(packages) == 1: // perhaps a fork or a copy, under another path
		importPath = packages[0].ImportPath
	case !slices.ContainsFunc(packages, func(p *gotool.Package) bool { return p.ImportPath == importPath }):
		return nil, fmt.Errorf("a test binary holds one package; name the one that %s is to be compared with", r.Base)
	}
	path, err := filepath.Abs(r.Base)
	r.early.warn("one-layout", "%s has one code layout and runs in a new process for each sample, so intervals are wide. "+
		"A git revision, or a build kept with --save, can show smaller changes.", r.Base)
	return &builtBase{name: r.Base, layouts: map[string][]string{importPath: {path}}}, err
}

func (r *benchRun) savedBase(run *store.Run) (base, error) {
	b := &builtBase{name: fmt.Sprintf("%s (saved %s)", r.Base, run.Created.Local().Format("2006-01-02 15:04"))}
	if err := run.ReadJSON(buildsFile, &b.layouts); err != nil {
		return nil, err
	}
	for _, layouts := range b.layouts {
		for i, name := range layouts {
			if !filepath.IsLocal(name) || !run.Has(name) {
				return nil, fmt.Errorf("the saved run %s has lost %s; save it again", r.Base, name)
			}
			var err error
			if layouts[i], err = run.Executable(name, r.scratch, r.Tool.Env.GOFLAGS, r.Tool.Flags); err != nil {
				return nil, err
			}
		}
	}
	return b, nil
}
