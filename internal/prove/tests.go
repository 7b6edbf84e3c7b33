package prove

import (
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/tests"
	"github.com/whet/whet/internal/unit"
)

// tested returns the affected packages that go test can be asked for.
func (c *change) tested() []*gotool.Package {
	return slices.DeleteFunc(slices.Clone(c.affected), func(pkg *gotool.Package) bool {
		return pkg.NamedByFiles() || !slices.ContainsFunc(slices.Concat(pkg.Files(), pkg.TestFiles()), c.head.Has)
	})
}

// byNearness splits the tested packages into those that are edited or measured,
// which are likeliest to fail, and those that only depend on the change.
func (p *Prover) byNearness(c *change) (near, dependent []*gotool.Package) {
	for _, pkg := range c.tested() {
		if c.edits(pkg) || slices.Contains(p.Workload.Packages(), pkg) {
			near = append(near, pkg)
		} else {
			dependent = append(dependent, pkg)
		}
	}
	return near, dependent
}

func (p *Prover) checkNearTests(ctx context.Context, c *change) error {
	near, _ := p.byNearness(c)
	return p.checkTests(ctx, c, near)
}

func (p *Prover) checkDependentTests(ctx context.Context, c *change) error {
	_, dependent := p.byNearness(c)
	if len(dependent) == 0 {
		return nil
	}
	p.opts.Progress.Step("testing %s", unit.Plural(len(dependent), "dependent package"))
	reached, omitted, err := p.suite.Affordable(ctx, dependent)
	if err != nil {
		return err
	}
	if len(omitted) > 0 {
		c.addTests(check.Result{Kind: check.Tests, Status: check.Unknown, Cause: tests.OutOfTime, Package: omitted[0].ImportPath})
	}
	return p.checkTests(ctx, c, reached)
}

// checkTests runs the base's tests of some packages, and then the change's own
// where they differ.
func (p *Prover) checkTests(ctx context.Context, c *change, packages []*gotool.Package) error {
	p.opts.Progress.Step("testing %s", unit.Plural(len(packages), "package"))
	reminder := time.AfterFunc(time.Minute, func() {
		p.opts.Progress.Note("the tests have been running for a minute, and will run again; --short, --run and --skip choose fewer")
	})
	defer reminder.Stop()
	// A package of new tests alone has no files among the base's.
	result, err := p.suite.Check(ctx, c.judged.Version, slices.DeleteFunc(slices.Clone(packages), func(pkg *gotool.Package) bool {
		return len(pkg.Files()) == 0 && !slices.ContainsFunc(pkg.TestFiles(), c.judged.Has)
	}))
	if err == nil && result.Status == check.Passed && c.judged.Version != c.head {
		var own check.Result
		if own, err = p.suite.Check(ctx, c.head, packages); own.Status != check.Passed || own.Count > result.Count {
			result = own
		}
	}
	c.addTests(result)
	return err
}

// addTests joins the result of some packages' tests with that of those before.
func (c *change) addTests(result check.Result) {
	i := slices.IndexFunc(c.checks, func(r check.Result) bool { return r.Kind == check.Tests })
	if i >= 0 && result.Status != check.Failed {
		count := result.Count + c.checks[i].Count
		if result.Status == check.Passed {
			result = c.checks[i]
		}
		result.Count = count
	}
	c.record(result)
}
