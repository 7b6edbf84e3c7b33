package profiler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/collect/benchmark"
	"github.com/whet/whet/internal/collect/program"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/unit"
)

// A job is one process to run in each pass: the program, one package's tests,
// or one benchmark. Benchmarks run apart so that each sample's owner is known.
type job struct {
	label     string
	pkg       *gotool.Package
	binary    program.Binary
	args      []string
	limit     time.Duration // 0 for none
	benchmark string
}

const (
	// Benchmarks share benchBudget, within these bounds on each.
	benchBudget   = 20 * time.Second
	longestBench  = 2 * time.Second
	shortestBench = 100 * time.Millisecond

	// benchLimit stops a benchmark that hangs, or spends nearly all its time
	// with the timer off. What it ran until then is kept.
	benchLimit = time.Minute
)

func (r *recorder) planJobs(ctx context.Context) ([]job, error) {
	if r.Target.IsProgram() {
		pkg := r.build.Packages[0]
		r.summary.Title = pkg.ProgramName()
		binary, err := r.build.Link(ctx, 0)
		return []job{{label: pkg.ProgramName(), pkg: pkg, binary: binary, args: r.Target.Args}}, err
	}
	var jobs []job
	for i, pkg := range r.build.Packages {
		if r.Target.Bench != "" && !r.mentionsBenchmark(pkg) {
			continue // not worth linking
		}
		if len(r.build.Packages) > 1 {
			r.Progress.Step("building the tests of %s", pkg.ImportPath)
		}
		binary, err := r.build.Link(ctx, i)
		if err != nil {
			return nil, err
		}
		found, err := r.testJobs(ctx, job{label: "the tests of " + pkg.ImportPath, pkg: pkg, binary: binary})
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, found...)
	}
	return jobs, r.finishTestJobs(jobs)
}

func (r *recorder) mentionsBenchmark(pkg *gotool.Package) bool {
	return slices.ContainsFunc(pkg.TestFiles(), func(file string) bool {
		return strings.Contains(string(r.sources[file]), "func Benchmark")
	})
}

// testJobs returns the jobs that the target's pattern selects in one binary.
func (r *recorder) testJobs(ctx context.Context, j job) ([]job, error) {
	binary := gotool.TestBinary{Path: j.binary.Path, Dir: j.binary.Dir}
	if r.Target.Test != "" {
		if selects, err := binary.SelectsTests(ctx, r.Target.Test); err != nil {
			return nil, fmt.Errorf("cannot list %s: %w", j.label, err)
		} else if !selects {
			return nil, nil
		}
		j.args = []string{"-test.run=" + r.Target.Test}
		return []job{j}, nil
	}
	r.Progress.Step("finding the benchmarks of %s, which runs each once", j.pkg.ImportPath)
	listing, err := benchmark.List(ctx, binary, r.Target.Bench, benchLimit, slices.Concat(r.Tool.TestArgs(), r.testArgs())...)
	// One that is too slow to finish can still be profiled.
	names := slices.Concat(listing.Names, listing.Hung)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	if r.Trace {
		j.label, j.args = "the benchmarks of "+j.pkg.ImportPath, []string{"-test.run=^$", "-test.bench=" + r.Target.Bench}
		return []job{j}, nil
	}
	j.limit = benchLimit
	var jobs []job
	for _, name := range names {
		j.label, j.benchmark = name, name
		j.args = []string{"-test.run=^$", "-test.bench=" + gotool.ExactPattern(name)}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// finishTestJobs does what needs all the jobs: the title, each benchmark's share
// of the budget, and names that differ across packages.
func (r *recorder) finishTestJobs(jobs []job) error {
	patterns := strings.Join(r.Target.Patterns, " ")
	switch {
	case len(jobs) == 0 && r.Target.Bench != "":
		return fmt.Errorf("no benchmark in %s matches %q; \"go test -list Benchmark %[1]s\" lists them", patterns, r.Target.Bench)
	case len(jobs) == 0:
		return fmt.Errorf("no test in %s matches %q; \"go test -list . %[1]s\" lists them", patterns, r.Target.Test)
	case len(jobs) > 1 && r.Trace:
		return errors.New("a trace covers one process, so --trace needs the tests or benchmarks of one package; name that package")
	}
	onePackage := jobs[0].pkg == jobs[len(jobs)-1].pkg
	each := min(max(benchBudget/time.Duration(len(jobs)), shortestBench), longestBench).Round(time.Millisecond)
	for i := range jobs {
		j := &jobs[i]
		if j.benchmark != "" && !onePackage {
			j.benchmark = j.pkg.ImportPath + "." + j.benchmark
			j.label = j.benchmark
		}
		if r.Target.Bench != "" {
			j.args = append(j.args, "-test.benchmem", "-test.benchtime="+each.String())
		}
		// The last value of a flag is the one that counts.
		j.args = append(j.args, r.Tool.TestArgs()...)
		if r.Target.Bench != "" && r.BenchTime != "" {
			j.args, j.limit = append(j.args, "-test.benchtime="+r.BenchTime), 0
		}
		j.args = append(j.args, r.testArgs()...)
	}
	switch r.summary.Title = jobs[0].label; {
	case len(jobs) > 1 && r.Target.Bench != "":
		r.summary.Title = unit.Plural(len(jobs), "benchmark")
	case len(jobs) > 1:
		r.summary.Title = "the tests of " + unit.Plural(len(jobs), "package")
	}
	return nil
}

// testArgs returns the target's arguments, with go test's own flags spelled as
// the binary needs them.
func (r *recorder) testArgs() []string {
	args := slices.Clone(r.Target.Args)
	for i, arg := range args {
		flag := strings.TrimLeft(arg, "-")
		name, _, _ := strings.Cut(flag, "=")
		if flag != arg && slices.Contains(strings.Fields("benchtime count cpu cpuprofile failfast parallel short shuffle skip timeout v"), name) {
			args[i] = "-test." + flag
		}
	}
	return args
}
