package tests

// This file tells a failure that the change causes from one that chance or a
// busy machine does.

import (
	"context"
	"slices"
	"time"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/version"
)

// slowerNow reports whether the base's tests take much longer than they did, as
// when the machine has got busy. If so, the time limit grows with them.
func (s *Suite) slowerNow(ctx context.Context, _ *version.Version, pkg *gotool.Package, _ *check.Result) (bool, error) {
	b := s.baselines[pkg.ImportPath]
	again, err := s.run(ctx, s.Base, []*gotool.Package{pkg}, "-count=1")
	if err != nil || again[pkg.ImportPath].elapsed < 2*b.elapsed+time.Second {
		return false, err
	}
	b.elapsed = again[pkg.ImportPath].elapsed
	return true, nil
}

// flaky reports whether a failed test fails by chance, and if so has it skipped
// from now on.
func (s *Suite) flaky(ctx context.Context, head *version.Version, pkg *gotool.Package, failure *check.Result) (bool, error) {
	b := s.baselines[pkg.ImportPath]
	if failure.Cause != TestFailed || failure.Name == "" || len(b.skipped) >= maxSkipped {
		return false, nil
	}
	test := topLevel(failure.Name)[0]
	if !slices.Contains(b.passed, test) {
		return false, nil // it is new
	}
	var err error
	fails := func(v *version.Version) func(alone bool) bool {
		return func(alone bool) bool {
			flags := []string{"-count=1", "-timeout=" + b.patience().String()}
			if alone {
				flags = append(flags, "-run="+gotool.ExactPattern(test))
			}
			var outcomes map[string]*outcome
			if err == nil {
				outcomes, err = s.run(ctx, v, []*gotool.Package{pkg}, flags...)
			}
			return err == nil && slices.Contains(outcomes[pkg.ImportPath].failed, test)
		}
	}
	switch found := blame(fails(s.Base), fails(head)); {
	case err != nil || found == theChange:
		return false, err
	case found == theBase:
		s.Warnings.Add("flaky-test", "%s in %s fails at random without any change, so it is skipped.", test, pkg.ImportPath)
	default:
		s.Warnings.Add("flaky-test", "%s in %s failed with the change, and passed when it was run again, so it is skipped. See that it fails at random without the change too.", test, pkg.ImportPath)
	}
	b.skipped = append(b.skipped, test)
	return true, nil
}

// A culprit is what reruns show to be the cause of a test's failure.
type culprit int

const (
	theChange culprit = iota
	theBase           // the test fails without the change too
	neither           // it does not fail again
)

// repeatedFailures is how often a test must fail again with the change, and pass
// without it. Even one that fails half of the time seldom does so by chance.
const repeatedFailures = 3

// blame reruns a test on both sides by turns, so that both meet the same load.
func blame(baseFails, headFails func(alone bool) bool) culprit {
	failures := 0
	for round := 0; round < repeatedFailures || failures > 0 && round < 3*repeatedFailures; round++ {
		if baseFails(true) {
			// Unless it cannot run alone, that settles it.
			if round > 0 || !baseFails(true) {
				return theBase
			}
			break
		}
		if headFails(true) {
			failures++
		}
		if failures == repeatedFailures {
			return theChange
		}
	}
	// A test may rely on those before it, and so fail only with them, or only without.
	switch {
	case !headFails(false):
		return neither
	case baseFails(false):
		return theBase
	}
	return theChange
}
