package benchmark

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
)

// ListTarget is like [Build.List], for a target's benchmarks or its tests. Tests are
// timed together, since they may run in parallel, and so have one name.
func (b *Build) ListTarget(ctx context.Context, target gotool.Target, timeout time.Duration) (Listing, error) {
	pattern := target.Test
	if pattern == "" {
		return b.List(ctx, target.Bench, timeout, target.Args...)
	}
	path, err := b.Layout(ctx, 0)
	if err != nil {
		return Listing{}, err
	}
	if selects, err := (gotool.TestBinary{Path: path, Dir: b.Dir}).SelectsTests(ctx, pattern); err != nil {
		return Listing{}, fmt.Errorf("the test binary fails before any test runs: %w", err)
	} else if !selects {
		return Listing{}, nil
	}
	// The name depends on the pattern alone, so that it is the same in every version.
	name := strings.Join(strings.Fields(strings.Trim(pattern, "^$")), "_")
	switch {
	case slices.Contains([]string{"", ".", ".*", "Test"}, name):
		name = "Tests"
	case !strings.HasPrefix(name, "Test"):
		name = "Tests/" + name
	}
	return Listing{Names: []string{name}}, nil
}
