package fix

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
)

// A suite judges changes by the tests. Real code has tests that fail already,
// so it first learns how each package fares unchanged.
type suite struct {
	tool      gotool.Tool
	flags     []string // the user's, for go test
	skip      string   // the user's -skip
	warnings  *warnings
	baselines map[string]*baseline
}

// A baseline is a package's outcome without any change, and how to get it.
type baseline struct {
	*outcome
	noVet   bool
	skipped []string // tests that crash the binary, or fail at random
}

// maxSkipped bounds the reruns for a package in which test after test crashes.
const maxSkipped = 5

// run runs tests with the flags that each package's baseline calls for.
func (s *suite) run(ctx context.Context, tool gotool.Tool, packages []string, extra ...string) (map[string]*outcome, error) {
	outcomes := make(map[string]*outcome)
	for _, group := range s.groups(packages) {
		some, err := goTest(ctx, tool, slices.Concat(extra, s.flagsFor(group[0])), group)
		if err != nil {
			return nil, err
		}
		maps.Copy(outcomes, some)
	}
	return outcomes, nil
}

// groups divides packages into those that can share one call to go test.
func (s *suite) groups(packages []string) map[string][]string {
	groups := make(map[string][]string)
	for _, pkg := range packages {
		key := strings.Join(s.flagsFor(pkg), "\x00")
		groups[key] = append(groups[key], pkg)
	}
	return groups
}

// passed counts the test functions that pass in the packages' baselines.
func (s *suite) passed(packages []string) int {
	n := 0
	for _, pkg := range packages {
		n += len(topLevel(s.baselines[pkg].passed))
	}
	return n
}

func (s *suite) flagsFor(pkg string) []string {
	var flags, skip []string
	if s.skip != "" {
		skip = append(skip, s.skip)
	}
	if b := s.baselines[pkg]; b != nil {
		if b.noVet {
			flags = append(flags, "-vet=off")
		}
		for _, test := range b.skipped {
			skip = append(skip, gotool.ExactPattern(test))
		}
	}
	if len(skip) > 0 {
		flags = append(flags, "-skip="+strings.Join(skip, "|"))
	}
	return append(flags, s.flags...)
}

// learn runs the unchanged tests of the packages that it has not met, and
// returns those of all the packages whose tests can be run.
func (s *suite) learn(ctx context.Context, packages []string) ([]string, error) {
	pending := slices.DeleteFunc(slices.Clone(packages), func(pkg string) bool { return s.baselines[pkg] != nil })
	for _, pkg := range pending {
		s.baselines[pkg] = new(baseline)
	}
	for len(pending) > 0 {
		outcomes, err := s.run(ctx, s.tool, pending)
		if err != nil {
			return nil, err
		}
		pending = slices.DeleteFunc(pending, func(pkg string) bool { return s.settle(pkg, outcomes[pkg]) })
	}
	return slices.DeleteFunc(slices.Clone(packages), func(pkg string) bool { return s.baselines[pkg].unbuilt }), nil
}

// settle records an unchanged package's outcome. It reports false if another
// run, with the baseline's new flags, would show more.
func (s *suite) settle(pkg string, o *outcome) bool {
	b := s.baselines[pkg]
	previous := b.outcome
	b.outcome = o
	if o.unbuilt && !b.noVet {
		b.noVet = true
		return false
	}
	if previous != nil && previous.unbuilt && !o.unbuilt {
		s.warnings.add("vet-failure", "go vet fails on %s before any change (%s), so its tests run with -vet=off.", pkg, previous.output[""])
	}
	failing := topLevel(o.failed)
	switch {
	case o.unbuilt:
		s.warnings.add("failing-test", "The tests of %s do not build before any change (%s), so they check nothing.", pkg, o.output[""])
	case len(failing) > 0:
		s.warnings.add("failing-test", "Already failing in %s, and not held against any change: %s.", pkg, strings.Join(failing, ", "))
	case !o.ok:
		s.warnings.add("failing-test", "The test binary of %s fails before any change, though no test in it does.", pkg)
	}
	if o.panicked && len(failing) > 0 && len(b.skipped) < maxSkipped {
		b.skipped = append(b.skipped, failing[len(failing)-1])
		return false
	}
	return true
}

// check runs the packages' tests with a changed tool, and returns a [rejection]
// if they fare worse than unchanged.
func (s *suite) check(ctx context.Context, changed gotool.Tool, packages []string) error {
	packages, err := s.learn(ctx, packages)
	if err != nil {
		return err
	}
	// A change can make a test loop for ever.
	var slowest time.Duration
	for _, pkg := range packages {
		slowest = max(slowest, s.baselines[pkg].elapsed)
	}
	outcomes, err := s.run(ctx, changed, packages, "-timeout="+patience(slowest).String())
	if err != nil {
		return err
	}
	for _, pkg := range packages {
		b := s.baselines[pkg]
		test, reason := b.worse(outcomes[pkg])
		if reason == "" {
			continue
		}
		if test == "" || len(b.skipped) >= maxSkipped {
			return rejection(reason)
		}
		// The whole package runs again, since a test may rely on those before it.
		again, err := s.run(ctx, s.tool, []string{pkg}, "-count=1")
		if err != nil {
			return err
		}
		if culprit, _ := b.worse(again[pkg]); culprit != test {
			return rejection(reason)
		}
		s.warnings.add("flaky-test", "%s in %s fails at random without any change, so it is skipped.", test, pkg)
		b.skipped = append(b.skipped, test)
		return s.check(ctx, changed, packages)
	}
	return nil
}

// patience is how long to wait for something that took d before the change.
func patience(d time.Duration) time.Duration { return 10*d + 20*time.Second }

// worse says how an outcome falls short of the baseline, and names the test
// function to blame if there is one.
func (b *baseline) worse(o *outcome) (test, reason string) {
	if o.ok {
		return "", ""
	}
	if o.unbuilt {
		return "", reasonTestsUnbuilt + abridge(o.output[""])
	}
	for _, name := range o.failed {
		if !slices.Contains(b.failed, name) {
			return topLevel([]string{name})[0], o.describe(name)
		}
	}
	for _, name := range b.passed {
		if !strings.Contains(name, "/") && !slices.Contains(o.passed, name) {
			return "", fmt.Sprintf("the tests end before %s has passed", name)
		}
	}
	if b.ok {
		return "", "the test binary fails, though no test in it does"
	}
	return "", ""
}
