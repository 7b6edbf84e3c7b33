package benchmark

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/gotool"
)

// A Listing holds the benchmarks of a build that have no sub-benchmarks.
type Listing struct {
	Names []string // without the GOMAXPROCS suffix
	Hung  []string // those that did not finish one iteration, and are not in Names
}

// List finds the benchmarks that a -bench pattern selects, by running one
// iteration of each. One that fails or panics is listed like any other, and
// does not hide those after it. args go to the test binary.
func (b *Build) List(ctx context.Context, pattern string, timeout time.Duration, args ...string) (Listing, error) {
	path, err := b.Layout(ctx, 0)
	if err != nil {
		return Listing{}, err
	}
	return List(ctx, gotool.TestBinary{Path: path, Dir: b.Dir}, pattern, timeout, slices.Concat(b.Args, args)...)
}

// List is [Build.List] for a binary that is already linked.
func List(ctx context.Context, binary gotool.TestBinary, pattern string, timeout time.Duration, args ...string) (Listing, error) {
	limited, cancel := context.WithTimeoutCause(ctx, timeout, &Hang{timeout})
	defer cancel()
	functions, err := binary.Names(limited, "^Benchmark")
	if err != nil {
		return Listing{}, fmt.Errorf("the test binary fails before any benchmark runs: %w", err)
	}
	var all Listing
	for _, function := range functions {
		if narrowed := narrow(pattern, function); narrowed != "" {
			if err := all.add(ctx, binary, narrowed, timeout, args); err != nil {
				return Listing{}, err
			}
		}
	}
	return all, nil
}

// narrow returns the part of pattern that applies to one top-level function.
func narrow(pattern, function string) string {
	var kept []string
	for _, elements := range gotool.SplitPattern(pattern) {
		if ok, _ := regexp.MatchString(elements[0], function); ok {
			elements[0] = gotool.ExactPattern(function)
			kept = append(kept, strings.Join(elements, "/"))
		}
	}
	return strings.Join(kept, "|")
}

// add lists one function's benchmarks. After each crash it starts again,
// skipping those that it has seen.
func (l *Listing) add(ctx context.Context, binary gotool.TestBinary, pattern string, timeout time.Duration, args []string) error {
	var seen, skips []string
	for _, arg := range args { // the last -test.skip wins, so whet's own must take in the user's
		if skip, ok := strings.CutPrefix(arg, "-test.skip="); ok && skip != "" {
			skips = []string{skip}
		}
	}
	for {
		limited, cancel := context.WithTimeoutCause(ctx, timeout, &Hang{timeout})
		names, err := binary.Benchmarks(limited, pattern, slices.Concat(args, []string{"-test.skip=" + strings.Join(skips, "|")})...)
		cancel()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		// A parent whose children are all skipped looks like a leaf.
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.ContainsFunc(seen, func(old string) bool { return strings.HasPrefix(old+"/", name+"/") })
		})
		_, hung := errors.AsType[*Hang](err)
		switch {
		case len(names) == 0 && len(seen) == 0 && err != nil:
			return fmt.Errorf("the test binary fails before any benchmark runs: %w", err)
		case hung && len(names) == 1:
			l.Hung = append(l.Hung, names[0])
		case hung && len(names) > 1:
			names = names[:len(names)-1] // it may only have been short of time
			fallthrough
		default:
			l.Names = append(l.Names, names...)
		}
		if err == nil || len(names) == 0 {
			return nil
		}
		for _, name := range names {
			seen, skips = append(seen, name), append(skips, gotool.ExactPattern(name))
		}
	}
}
