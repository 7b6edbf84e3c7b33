package prove

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/build"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/prove/check/speed"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// A Depth says how far to check a change's behaviour. Each includes those before it.
type Depth int

// The depths, from quick to slow.
const (
	Compiled Depth = iota + 1 // it builds
	Screened                  // the nearest tests pass, and an ordinary run puts out the same
	Thorough                  // so do all tests, disturbed runs and the changed functions, and every changed line ran
)

// Check returns the checks of a changed version's behaviour, as far as the first
// that fails. None is made twice.
func (p *Prover) Check(ctx context.Context, head *version.Version, depth Depth) ([]check.Result, error) {
	steps := map[Depth][]func(context.Context, *change) error{
		Compiled: {p.checkBuild},
		Screened: {p.checkNearTests},
		Thorough: {p.checkDependentTests, p.checkOutput(true), p.checkExecution},
	}
	if depth == Screened { // else the thorough comparison makes the ordinary run
		steps[Screened] = append(steps[Screened], p.checkOutput(false))
	}
	c := p.change(head)
	for ; c.depth < depth; c.depth++ {
		for _, step := range steps[c.depth+1] {
			if Failed(c.checks) {
				break
			}
			if err := step(ctx, c); err != nil {
				return nil, err
			}
		}
	}
	return slices.Clone(c.checks), nil
}

// record adds results, in place of any earlier ones of their kinds.
func (c *change) record(results ...check.Result) {
	c.checks = slices.DeleteFunc(c.checks, func(old check.Result) bool {
		return slices.ContainsFunc(results, func(r check.Result) bool { return r.Kind == old.Kind })
	})
	c.checks = append(c.checks, results...)
}

func (p *Prover) checkBuild(ctx context.Context, c *change) error {
	nothingToGain := func(cause check.Cause) {
		c.record(check.Result{Kind: check.Speed, Status: check.Failed, Cause: cause})
	}
	if len(c.code)+len(c.tests) == 0 {
		nothingToGain(speed.NoChange)
		return nil
	}
	p.opts.Progress.Step("building the change")
	result, err := build.Result(p.compile(ctx, c))
	if c.record(result); err != nil || Failed(c.checks) {
		return err
	}

	probe, err := coverage.Instrument(ctx, p.opts.Base, c.head)
	if err != nil {
		return err
	}
	if probe.Empty() && len(c.tests) == 0 {
		nothingToGain(speed.NoCode)
		return nil
	}
	if probe.Empty() {
		if err := p.checkTests(ctx, c, c.tested()); err != nil || Failed(c.checks) {
			return err
		}
		nothingToGain(speed.OnlyTests)
		return nil
	}

	if benchmarks, ok := p.Workload.(*workload.Benchmarks); ok && p.original == nil {
		benchmarks.Narrow(func(pkg *gotool.Package) bool { return slices.Contains(c.affected, pkg) })
	}
	if err := p.Prepare(ctx); err != nil {
		return err
	}
	if c.judged, err = p.withTestsOf(ctx, c, c.head, p.opts.Base); err != nil {
		return err
	}
	for _, pkg := range slices.Concat(c.judged.fewerTests, c.judged.ownTests) {
		p.opts.Warnings.Add("changed-tests", "Some of the base's tests in %s do not compile with the change, and are left out. See that the change's own check the same things.", pkg)
	}
	_, err = p.build(ctx, c.judged.Version)
	result, err = build.Result(err)
	c.record(result)
	return err
}

// compile compiles the changed packages. It comes before all else, so that a
// mistake in the code is found in a moment, and is not blamed on a test.
func (p *Prover) compile(ctx context.Context, c *change) error {
	var edited []*gotool.Package
	for _, pkg := range c.affected {
		if !c.edits(pkg) {
			continue
		}
		if pkg.NamedByFiles() {
			return c.head.Tool.Build(ctx, os.DevNull, pkg.BuildArgs()...) // go takes no package beside files
		}
		if slices.ContainsFunc(pkg.Files(), c.head.Has) {
			edited = append(edited, pkg)
		}
	}
	err := compilePackages(ctx, c.head, edited...)
	if !errors.As(err, new(*gotool.BuildError)) {
		return err
	}
	// Some never built from here, as when go.sum lacks what a replaced module needs.
	sound := slices.DeleteFunc(slices.Clone(edited), func(pkg *gotool.Package) bool {
		return slices.ContainsFunc(pkg.Files(), p.opts.Base.Has) && compilePackages(ctx, p.opts.Base, pkg) != nil
	})
	if len(sound) == len(edited) {
		return err
	}
	return compilePackages(ctx, c.head, sound...)
}

func compilePackages(ctx context.Context, v *version.Version, packages ...*gotool.Package) error {
	var paths []string
	for _, pkg := range packages {
		paths = append(paths, pkg.ImportPath)
	}
	if len(paths) == 0 {
		return nil
	}
	return v.Tool.Build(ctx, os.DevNull, paths...)
}

func (p *Prover) checkOutput(thorough bool) func(context.Context, *change) error {
	return func(ctx context.Context, c *change) error {
		if p.output == nil {
			return nil
		}
		p.opts.Progress.Step("comparing the output")
		head, err := p.build(ctx, c.judged.Version)
		if err != nil {
			return err
		}
		result, err := p.output.Compare(ctx, head, thorough)
		c.record(result)
		return err
	}
}
