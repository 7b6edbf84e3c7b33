package tests

// This file chooses which tests run when there is no time for all of them. In a
// large module, those that depend on one package can take an hour.

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
)

// Affordable runs the base's tests of packages, in order, until the allowance is
// spent. It returns the packages that it got to, and those that it did not.
func (s *Suite) Affordable(ctx context.Context, packages []*gotool.Package) (reached, omitted []*gotool.Package, err error) {
	if s.Allowance == 0 {
		return packages, nil, nil
	}
	for batch := range slices.Chunk(packages, 2*runtime.GOMAXPROCS(0)) {
		if left := s.Allowance - s.spent; left > 0 {
			if _, err := s.learn(ctx, batch, max(left, s.Allowance/4)); err != nil {
				return nil, nil, err
			}
		}
	}
	for _, pkg := range packages {
		if s.baselines[pkg.ImportPath] != nil {
			reached = append(reached, pkg)
		} else if pkg.HasTests() {
			omitted = append(omitted, pkg)
		}
	}
	return reached, omitted, nil
}

// quickest returns as many of the test functions that ended as fit in some time.
func (o *outcome) quickest(within time.Duration) []string {
	tests := slices.SortedFunc(maps.Keys(o.took), func(a, b string) int { return cmp.Or(cmp.Compare(o.took[a], o.took[b]), cmp.Compare(a, b)) })
	for i, test := range tests {
		if within -= o.took[test]; within < 0 {
			return tests[:i]
		}
	}
	return tests
}

// anyOf returns a pattern for -run or -skip that matches just the tests.
func anyOf(tests []string) string {
	var patterns []string
	for _, test := range tests {
		patterns = append(patterns, gotool.ExactPattern(test))
	}
	return cmp.Or(strings.Join(patterns, "|"), "^$")
}
