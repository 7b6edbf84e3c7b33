// Package tests is the check that a change passes the tests. Real code has tests
// that fail already, so it first learns how each package fares unchanged.
package tests

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// The causes of a failed or unknown result.
const (
	Compile    check.Cause = "compile"     // a test, or a package that depends on the change, does not compile
	Vet        check.Cause = "vet"         // go test's own run of go vet objects
	TestFailed check.Cause = "test-failed" // the result names the test, unless the binary failed outside any
	EndedEarly check.Cause = "ended-early" // the binary ended before the named test had run
	Timeout    check.Cause = "timeout"
	OutOfTime  check.Cause = "out-of-time" // those that ran passed; the result names a package with more
)

// A Suite runs tests against changed versions.
type Suite struct {
	Base     *version.Version
	Flags    []string // the user's, for go test
	Skip     string   // the user's -skip
	Warnings *finding.Warnings
	// Allowance, unless it is 0, is about how long one run of all the tests may take.
	Allowance time.Duration

	baselines map[string]*baseline
	spent     time.Duration // on learning them
}

// A baseline is a package's outcome without any change, and how to get it.
type baseline struct {
	*outcome
	noVet   bool
	skipped []string // tests that crash the binary, or fail at random

	partial bool     // its tests overran the allowance,
	only    []string // so that just these run
}

func (b *baseline) patience() time.Duration { return workload.Patience(b.elapsed) }

// maxSkipped bounds the reruns for a package in which test after test crashes.
const maxSkipped = 5

// Check runs the packages' tests in a version. It fails if they fare worse than
// in the base; a test that the base lacks must pass.
func (s *Suite) Check(ctx context.Context, v *version.Version, packages []*gotool.Package) (check.Result, error) {
	packages, err := s.learn(ctx, packages, s.Allowance)
	if err != nil {
		return check.Result{}, err
	}
	// A change can make a test loop for ever.
	limit := workload.Patience(0)
	for _, pkg := range packages {
		limit = max(limit, s.baselines[pkg.ImportPath].patience())
	}
	if slices.ContainsFunc(version.Changed(s.Base, v), func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
		limit += newTestsTime
	}
	outcomes, err := s.run(ctx, v, packages, "-timeout="+limit.String())
	if unbuilt, ok := errors.AsType[*gotool.BuildError](err); ok {
		return check.Result{Kind: check.Tests, Status: check.Failed, Cause: Compile, Output: gotool.WithoutOverlayPaths(unbuilt.Output)}, nil
	} else if err != nil {
		return check.Result{}, err
	}

	passed := check.Result{Kind: check.Tests, Status: check.Passed}
	for _, pkg := range packages {
		b, o := s.baselines[pkg.ImportPath], outcomes[pkg.ImportPath]
		passed.Count += len(topLevel(o.passed...))
		if b.partial {
			passed.Status, passed.Cause, passed.Package = check.Unknown, OutOfTime, pkg.ImportPath
		}
		failure := b.worse(o)
		if failure == nil {
			continue
		}
		failure.Package = pkg.ImportPath
		if failure.Cause == Compile {
			return s.tellVetApart(ctx, v, pkg, *failure)
		}
		excuse := s.flaky
		if failure.Cause == Timeout {
			excuse = s.slowerNow
		}
		if excused, err := excuse(ctx, v, pkg, failure); err != nil || !excused {
			return *failure, err
		}
		return s.Check(ctx, v, packages)
	}
	return passed, nil
}

// newTestsTime is allowed for tests that the base does not have.
const newTestsTime = 2 * time.Minute

// tellVetApart looks into a failed build, which is how go test also reports go vet's complaints.
func (s *Suite) tellVetApart(ctx context.Context, v *version.Version, pkg *gotool.Package, failure check.Result) (check.Result, error) {
	outcomes, err := goTest(ctx, v.Tool, slices.Concat(s.Flags, []string{"-vet=off", "-run=^$", "-timeout=10s"}), []string{pkg.ImportPath})
	if err == nil && !outcomes[pkg.ImportPath].unbuilt {
		failure.Cause = Vet
	}
	return failure, err
}

// worse returns how an outcome falls short of the baseline, or nil.
func (b *baseline) worse(o *outcome) *check.Result {
	failure := func(cause check.Cause, test, output string) *check.Result {
		return &check.Result{Kind: check.Tests, Status: check.Failed, Cause: cause, Name: test, Output: output}
	}
	if o.ok {
		return nil
	}
	if o.unbuilt {
		return failure(Compile, "", o.said(""))
	}
	for _, name := range o.failed {
		switch {
		case slices.Contains(b.failed, name):
		// If the base crashes too, which tests get to end is a matter of chance.
		case b.crashed && (!slices.Contains(b.passed, name) || slices.Contains(o.running, name)):
		case o.timedOut && slices.Contains(o.running, name):
			return failure(Timeout, name, o.said(name))
		default:
			return failure(TestFailed, name, o.said(name))
		}
	}
	if b.ok && o.timedOut {
		return failure(Timeout, "", o.said(""))
	}
	if b.crashed {
		return nil
	}
	// A test that failed already may now take the rest down with it.
	for _, name := range topLevel(b.passed...) {
		if (o.crashed || len(o.failed) == 0) && !slices.Contains(o.passed, name) && !slices.Contains(o.failed, name) {
			return failure(EndedEarly, name, o.said(""))
		}
	}
	if b.ok {
		return failure(TestFailed, "", o.said(""))
	}
	return nil
}

// learn runs the base's tests of the packages that it has not met, each within a
// limit unless that is 0. It returns those of all the packages whose tests can be run.
func (s *Suite) learn(ctx context.Context, packages []*gotool.Package, limit time.Duration) ([]*gotool.Package, error) {
	defer func(start time.Time) { s.spent += time.Since(start) }(time.Now())
	var flags []string
	if limit > 0 {
		flags = []string{"-timeout=" + limit.String()}
	}
	if s.baselines == nil {
		s.baselines = map[string]*baseline{}
	}
	var pending []*gotool.Package
	for _, pkg := range packages {
		if s.baselines[pkg.ImportPath] != nil {
			continue
		}
		s.baselines[pkg.ImportPath] = &baseline{outcome: &outcome{ok: true}}
		if slices.ContainsFunc(slices.Concat(pkg.Files(), pkg.TestFiles()), s.Base.Has) {
			pending = append(pending, pkg)
		}
	}
	for len(pending) > 0 {
		outcomes, err := s.run(ctx, s.Base, pending, flags...)
		if err != nil {
			return nil, err
		}
		pending = slices.DeleteFunc(pending, func(pkg *gotool.Package) bool { return s.settle(pkg.ImportPath, outcomes[pkg.ImportPath]) })
	}
	return slices.DeleteFunc(slices.Clone(packages), func(pkg *gotool.Package) bool { return s.baselines[pkg.ImportPath].unbuilt }), nil
}

// settle records an unchanged package's outcome. It reports false if another
// run, with the baseline's new flags, would show more.
func (s *Suite) settle(pkg string, o *outcome) bool {
	b := s.baselines[pkg]
	previous := b.outcome
	b.outcome = o
	if o.unbuilt && !b.noVet {
		b.noVet = true
		return false
	}
	complaint := func(o *outcome) string {
		first, _, _ := strings.Cut(o.said(""), "\n")
		return first
	}
	if previous.unbuilt && !o.unbuilt {
		s.Warnings.Add("vet-failure", "go vet fails on %s before any change (%s), so its tests run with -vet=off.", pkg, complaint(previous))
	}
	if o.timedOut && s.Allowance > 0 && !b.partial {
		b.partial, b.only = true, o.quickest(s.Allowance/4)
		return false
	}
	failing := topLevel(o.failed...)
	if o.crashed && len(failing) > 0 && len(b.skipped) < maxSkipped {
		b.skipped = append(b.skipped, failing[len(failing)-1])
		return false
	}
	failing = topLevel(slices.Concat(b.skipped, failing)...)
	const named = 8
	if len(failing) > named {
		failing = append(failing[:named], fmt.Sprintf("and %d more", len(failing)-named))
	}
	switch {
	case o.unbuilt:
		s.Warnings.Add("failing-test", "The tests of %s do not build before any change (%s), so they check nothing.", pkg, complaint(o))
	case len(failing) > 0:
		s.Warnings.Add("failing-test", "Already failing in %s, and not held against any change: %s.", pkg, strings.Join(failing, ", "))
	case !o.ok:
		s.Warnings.Add("failing-test", "The test binary of %s fails before any change, though no test in it does.", pkg)
	}
	return true
}

// Comparable returns the import paths of those packages whose tests build in the
// base, with the flags that run only the tests that pass there. What a failing
// test executes is compared with nothing.
func (s *Suite) Comparable(packages []*gotool.Package) (paths, flags []string) {
	all := &baseline{noVet: true}
	for _, pkg := range packages {
		if b := s.baselines[pkg.ImportPath]; b != nil && !b.unbuilt {
			paths, all.skipped = append(paths, pkg.ImportPath), slices.Concat(all.skipped, b.skipped, topLevel(b.failed...))
			all.partial, all.only = all.partial || b.partial, append(all.only, topLevel(b.passed...)...)
		}
	}
	return paths, s.flags(all)
}

func (s *Suite) flags(b *baseline) []string {
	var flags, skip []string
	if b.noVet {
		flags = append(flags, "-vet=off")
	}
	if s.Skip != "" {
		skip = append(skip, s.Skip)
	}
	if len(b.skipped) > 0 {
		skip = append(skip, anyOf(b.skipped))
	}
	if len(skip) > 0 {
		flags = append(flags, "-skip="+strings.Join(skip, "|"))
	}
	if flags = append(flags, s.Flags...); b.partial {
		flags = append(flags, "-run="+anyOf(b.only)) // last, since it narrows the user's
	}
	return flags
}

// run runs tests with the flags that each package's baseline calls for.
func (s *Suite) run(ctx context.Context, v *version.Version, packages []*gotool.Package, extra ...string) (map[string]*outcome, error) {
	v, err := WithOwnData(ctx, v, packages)
	if err != nil {
		return nil, err
	}
	// Packages with the same flags share one call to go test.
	groups := map[string][]string{}
	for _, pkg := range packages {
		key := strings.Join(s.flags(s.baselines[pkg.ImportPath]), "\x00")
		groups[key] = append(groups[key], pkg.ImportPath)
	}
	outcomes := map[string]*outcome{}
	for _, group := range groups {
		some, err := goTest(ctx, v.Tool, slices.Concat(extra, s.flags(s.baselines[group[0]])), group)
		if err != nil {
			return nil, err
		}
		maps.Copy(outcomes, some)
	}
	return outcomes, nil
}

// WithOwnData returns a version whose tests read its own data files. go test
// starts them in the working tree, so where that differs they move as they start.
func WithOwnData(ctx context.Context, v *version.Version, packages []*gotool.Package) (*version.Version, error) {
	moves := gotool.Overlay{}
	for _, pkg := range packages {
		dir, err := v.RunDir(ctx, pkg.Dir)
		if err != nil {
			return nil, err
		}
		// A variable in the first file is set before those that read a file.
		if dir != v.Place(pkg.Dir) && !pkg.NamedByFiles() {
			moves[filepath.Join(pkg.Dir, "0whet_test.go")] = fmt.Appendf(nil, "package %s\n\nimport whet_os \"os\"\n\nvar _ = whet_os.Chdir(%q)\n", pkg.Name, dir)
		}
	}
	if len(moves) == 0 {
		return v, nil
	}
	return v.With(moves), nil
}
