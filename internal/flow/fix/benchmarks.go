package fix

import (
	"context"
	"fmt"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
)

// benchmarks are those that a pattern selects in some packages.
type benchmarks struct {
	pkgs     []*gotool.Package
	pattern  string
	args     []string // for the test binaries
	warnings *warnings

	found []workload
}

func (b *benchmarks) build(tool gotool.Tool, scratch string) builds {
	all := make(builds)
	for _, pkg := range b.pkgs {
		all[pkg.ImportPath] = benchmark.Tests(tool, pkg, scratch)
	}
	return all
}

func (b *benchmarks) workloads() []workload { return b.found }

// prepare finds the benchmarks, and forgets the packages that have none.
func (b *benchmarks) prepare(ctx context.Context, original builds) error {
	var used []*gotool.Package
	for _, pkg := range b.pkgs {
		listing, err := original[pkg.ImportPath].List(ctx, b.pattern, experiment.DefaultTimeout, b.args...)
		if err != nil {
			return err
		}
		for _, name := range listing.Hung {
			b.warnings.add("failing-benchmark", "%s does not finish one iteration in %v, so it is left out.", name, experiment.DefaultTimeout)
		}
		for _, name := range listing.Names {
			b.found = append(b.found, workload{pkg.ImportPath, name})
		}
		if len(listing.Names) > 0 {
			used = append(used, pkg)
		}
	}
	if b.pkgs = used; len(used) == 0 {
		return fmt.Errorf("no benchmark matches %q; \"go test -list Benchmark\" shows those there are", b.pattern)
	}
	return nil
}

// verify has only to build: a benchmark that fails does so when it is measured.
func (b *benchmarks) verify(ctx context.Context, changed builds) error {
	for _, build := range changed {
		if _, err := build.Layout(ctx, 0); err != nil {
			return err
		}
	}
	return nil
}

func (b *benchmarks) runTime() time.Duration { return 0 }

func (b *benchmarks) compare(ctx context.Context, plan experiment.Plan, before, after builds, on []workload) ([]*experiment.Result, error) {
	var list []experiment.Benchmark
	for _, w := range on {
		list = append(list, experiment.Benchmark{Package: w.pkg, Name: w.name, Sides: []experiment.Side{
			{Label: labelBefore, Build: before[w.pkg], Args: b.args},
			{Label: labelAfter, Build: after[w.pkg], Args: b.args},
		}})
	}
	return experiment.Benchmarks(ctx, plan, list)
}
