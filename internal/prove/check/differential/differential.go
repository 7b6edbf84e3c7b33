// Package differential runs the old and the new version of each changed function
// on the same inputs, and compares what a caller can see.
//
// Each version is built into a binary of its own, with package harness linked
// in, so the two may differ in types, globals and dependencies. The inputs are:
//
//   - recorded: the calls that the tests and the workload make, compared where
//     they happen. This is all that code with outside effects gets.
//   - generated: those calls again, boundary values, the code's constants, and
//     mutations and sequences of them, from package inputs.
//   - fuzzed: mutations that Go's fuzzer steers by coverage.
//
// An entry is a function through which a changed one is called with generated
// inputs; package catalog finds them. A suspect is an input on which the versions
// seemed to differ. It counts only once it is confirmed in new processes, against
// many runs of the base.
package differential

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/version"
)

// The causes of a failed or unknown result.
const (
	// Differs is for a difference that an exported function shows.
	Differs check.Cause = "differs"
	// DiffersOnFailedWrite is for one that shows when writes to files fail.
	DiffersOnFailedWrite check.Cause = "differs-on-failed-write"
	// DiffersInside is for a difference that only the package's own code can bring
	// about. The function may rely on its callers never to pass that input.
	DiffersInside check.Cause = "differs-inside"
	// DiffersOnMadeUp is for a difference that is tolerated: see [Tolerance].
	DiffersOnMadeUp check.Cause = "differs-on-made-up-input"
	// NotCalled is for a function of which no call was compared.
	NotCalled check.Cause = "not-called"
	// Varies is for a function whose results change from run to run in the base.
	Varies check.Cause = "varies"
	// NoHarness is for code that could not be read, or built with the harness.
	NoHarness check.Cause = "no-harness"
	// Races is for concurrent calls that race, and did not in the base.
	Races check.Cause = "races"
	// NotConcurrent is for new shared state that could not be tried concurrently.
	NotConcurrent check.Cause = "not-concurrent"
)

// DefaultBudget is the time to spend on generated and fuzzed inputs.
const DefaultBudget = 8 * time.Second

// Options describes a comparison.
type Options struct {
	Base, Head *version.Version
	// Affected holds the packages that the change can affect, and Tested the import
	// paths of those whose tests can be run, with TestFlags.
	Affected  []*gotool.Package
	Tested    []string
	TestFlags []string

	// Exercise builds a version and runs the workload once, with more environment
	// settings. It may be nil.
	Exercise func(ctx context.Context, v *version.Version, env []string) error
	// OutputCompared is set if another check has compared the workload's output, so
	// that all it runs is checked.
	OutputCompared bool
	Tolerance

	Budget   time.Duration // 0 for the default
	Scratch  string
	Progress progress.Reporter
}

// A Tolerance says what the assumptions behind a change excuse.
type Tolerance struct {
	// Sharing is set if it is no difference that results share memory with other values.
	Sharing bool
	// RestrictedInputs is set if some inputs are assumed never to occur. A difference on a
	// made-up input is then reported, and only one on a real input fails.
	RestrictedInputs bool
}

// A comparison is one call of [Run].
type comparison struct {
	Options
	change *catalog.Change
	plan   *catalog.Plan
	hooks  []catalog.Name // the functions with a hook, by its number

	probe      *coverage.Probe
	log        *coverage.Log // the changed lines that ran in a comparison
	base, head *side

	evidence map[catalog.Name]*evidence // for each changed function
	explored []*explorer
}

// evidence is what is known of one changed function.
type evidence struct {
	calls  check.Calls
	varied int  // generated inputs of which nothing could be compared
	direct bool // it was called as another package would call it
	// inside is a difference that no exported function has shown.
	inside *check.Counterexample
	// tolerated is one on an input that is assumed not to occur.
	tolerated *check.Counterexample
}

// A difference is an error that ends the comparison with a failed check.
type difference struct{ check.Result }

func (d *difference) Error() string { return "the versions differ in " + d.Function }

// Run returns the differential, race and coverage results of a change. If the
// versions differ, that is the only result.
func Run(ctx context.Context, opts Options) (results []check.Result, err error) {
	c := &comparison{Options: opts, evidence: map[catalog.Name]*evidence{}}
	if c.Budget == 0 {
		c.Budget = DefaultBudget
	}
	if c.Scratch, err = os.MkdirTemp(opts.Scratch, "differential"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(c.Scratch)
	if c.probe, err = coverage.Instrument(ctx, c.Base, c.Head); err != nil {
		return nil, err
	}
	if c.log, err = c.probe.NewLog(c.Scratch); err != nil {
		return nil, err
	}

	results, err = c.compare(ctx)
	if found, ok := errors.AsType[*difference](err); ok {
		return []check.Result{found.Result}, nil
	}
	if broken, ok := errors.AsType[*harnessError](err); ok && ctx.Err() == nil {
		results, err = nil, nil
		// A program that is named by its files has no package to put the harness in.
		if !c.OutputCompared || !slices.ContainsFunc(c.Affected, (*gotool.Package).NamedByFiles) {
			results = []check.Result{{Kind: check.Differential, Status: check.Unknown, Cause: NoHarness, Output: broken.Error()}}
		}
	}
	if err == nil {
		err = c.coverTheRest(ctx)
	}
	if err != nil {
		return nil, err
	}
	return append(results, c.probe.Check(c.log)), context.Cause(ctx)
}

// A harnessError is a failure to read the code, or to build or start it with the harness.
type harnessError struct{ error }

// compare returns the differential and race results. The stages come in order
// of how soon they find a difference.
func (c *comparison) compare(ctx context.Context) ([]check.Result, error) {
	c.Progress.Step("finding the changed functions")
	if err := c.prepare(ctx); err != nil || len(c.plan.Changed) == 0 {
		return nil, err
	}
	c.Progress.Step("recording the calls that the tests and the workload make")
	var before *recording
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { before, err = c.record(groupCtx, c.base, ordinarily); return err })
	group.Go(func() error { return c.buildServers(groupCtx) })
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if err := c.generate(ctx, before); err != nil {
		return nil, err
	}
	c.Progress.Step("comparing the calls that the tests and the workload make")
	if err := c.compareRecorded(ctx, before); err != nil {
		return nil, err
	}
	races, err := c.checkRaces(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.fuzz(ctx); err != nil {
		return nil, err
	}
	if err := c.searchOn(ctx); err != nil {
		return nil, err
	}
	return append(c.results(), races...), nil
}

// searchOn spends the budget again if some changed line has not run, since that
// would leave the change unproved.
func (c *comparison) searchOn(ctx context.Context) error {
	if len(c.log.Unrun()) == 0 {
		return nil
	}
	if err := c.round(ctx, c.Budget/2); err != nil || len(c.log.Unrun()) == 0 {
		return err
	}
	return c.fuzz(ctx)
}

// prepare reads both versions, plans the calls, and adds the hooks.
func (c *comparison) prepare(ctx context.Context) error {
	if slices.ContainsFunc(c.Affected, (*gotool.Package).NamedByFiles) {
		return &harnessError{errors.New("the program is named by its files; name its directory instead")}
	}
	var dirs []string
	for _, file := range version.Changed(c.Base, c.Head) {
		isCode := filepath.Ext(file) == ".go" && !strings.HasSuffix(file, "_test.go")
		if dir := filepath.Dir(file); isCode && !slices.Contains(dirs, dir) && slices.ContainsFunc(c.Affected, func(pkg *gotool.Package) bool { return pkg.Dir == dir }) {
			dirs = append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		c.plan = new(catalog.Plan)
		return nil
	}
	if err := c.load(ctx, dirs); err != nil {
		return err
	}
	if importers := c.importersToCall(); len(importers) > 0 {
		if err := c.load(ctx, append(dirs, importers...)); err != nil {
			return err
		}
	}
	c.plan = c.change.Plan()
	for _, name := range c.plan.Changed {
		c.evidence[name] = new(evidence)
	}
	return c.instrument()
}

func (c *comparison) load(ctx context.Context, dirs []string) error {
	c.change = &catalog.Change{Dirs: dirs}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) { c.change.Base, err = catalog.Load(ctx, c.Base, dirs); return err })
	group.Go(func() (err error) { c.change.Head, err = catalog.Load(ctx, c.Head, dirs); return err })
	if err := group.Wait(); err != nil {
		return &harnessError{err}
	}
	return nil
}

// importersToCall returns the directories of the packages that import an exported
// function whose signature has changed, since only they can compare it.
func (c *comparison) importersToCall() (dirs []string) {
	for _, name := range c.change.Changed() {
		fn := c.change.Head.Func(name)
		if fn == nil || !fn.Exported() || c.change.Base.Func(name) == nil || c.change.SameSignature(name) {
			continue
		}
		for _, pkg := range c.Affected {
			if slices.Contains(pkg.Imports, fn.Pkg().Path()) && !slices.Contains(c.change.Dirs, pkg.Dir) && !slices.Contains(dirs, pkg.Dir) {
				dirs = append(dirs, pkg.Dir)
			}
		}
	}
	return dirs
}

// result starts a result about a changed function.
func (c *comparison) result(kind check.Kind, name catalog.Name) check.Result {
	pkg := c.change.Head.Package(name.Dir)
	return check.Result{Kind: kind, Package: pkg.PkgPath, Function: fmt.Sprint(pkg.Name, ".", name.Func)}
}

// differs records a difference in a changed function. It ends the comparison if
// a caller outside the package can see it.
func (c *comparison) differs(name catalog.Name, inside bool, cause check.Cause, example *check.Counterexample) error {
	if inside {
		if c.evidence[name].inside == nil {
			c.evidence[name].inside = example
		}
		return nil
	}
	r := c.result(check.Differential, name)
	r.Status, r.Cause, r.Counterexample = check.Failed, cause, example
	return &difference{r}
}

// results returns a result for each changed function that both versions have. A
// new one is compared as part of its callers.
func (c *comparison) results() (results []check.Result) {
	for _, name := range c.plan.Changed {
		e, r := c.evidence[name], c.result(check.Differential, name)
		if c.change.Base.Func(name) == nil && e.inside == nil && e.tolerated == nil {
			continue
		}
		if r.Calls = &e.calls; e.direct {
			e.calls.Through = nil
		}
		if e.calls.Generated == 0 {
			e.calls.Effect, e.calls.Argument = c.plan.Obstacles[name].Effect, c.plan.Obstacles[name].Argument
		}
		switch compared := e.calls.Recorded + e.calls.Generated; {
		case e.inside != nil:
			r.Status, r.Cause, r.Counterexample = check.Unknown, DiffersInside, e.inside
		case e.tolerated != nil:
			r.Status, r.Cause, r.Counterexample = check.Unknown, DiffersOnMadeUp, e.tolerated
		case e.varied > compared && !c.OutputCompared:
			r.Status, r.Cause = check.Unknown, Varies
		case compared > 0:
			r.Status = check.Passed
		case c.OutputCompared:
			continue // the output stands for it, and coverage says whether it ran
		default:
			r.Status, r.Cause = check.Unknown, NotCalled
		}
		results = append(results, r)
	}
	return results
}

// coverTheRest runs whatever else may reach the changed lines that have not run:
// the workload and the tests in full, which other checks have judged.
func (c *comparison) coverTheRest(ctx context.Context) error {
	if len(c.log.Unrun()) == 0 {
		return nil
	}
	c.Progress.Step("finding which changed lines the checks run")
	if c.OutputCompared && (c.head == nil || !c.head.exercised) {
		if err := c.Exercise(ctx, c.probe.Version, c.log.Env()); err != nil {
			return err
		}
	}
	rest := c.Tested
	if c.head != nil {
		rest = slices.DeleteFunc(slices.Clone(rest), func(path string) bool { return slices.Contains(c.head.tested, path) })
	}
	if len(rest) > 0 && len(c.log.Unrun()) > 0 {
		_, _ = c.probe.Version.Tool.WithEnv(c.log.Env()...).Output(ctx, "test", slices.Concat(rest, c.TestFlags, []string{"-count=1", "-vet=off"})...)
	}
	return context.Cause(ctx)
}
