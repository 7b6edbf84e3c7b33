package differential

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
	"github.com/whet/whet/internal/prove/check/differential/inputs"
)

// Limits on concurrent calls, for one entry and one kind of sharing.
const (
	raceProcesses = 3 // a lazy initialisation can race only once in each
	raceRequests  = 15
	raceTimeout   = 2 * time.Second
	// baseRaceRuns is how often the base must run a racing input without racing.
	baseRaceRuns = 5
)

// A raceCheck calls the functions that have new shared state concurrently.
type raceCheck struct {
	*comparison
	binaries map[string][2]string // the base's and the head's, by package directory
}

// checkRaces returns a result for each changed function with new shared state.
func (c *comparison) checkRaces(ctx context.Context) (results []check.Result, err error) {
	r := raceCheck{c, map[string][2]string{}}
	calls := map[*explorer]int{} // an entry that reaches several functions is tried once
	for _, name := range c.plan.Changed {
		if !c.change.AddsSharedState(name) || c.change.Sequential(name) {
			continue
		}
		result := c.result(check.Race, name)
		result.Calls = new(check.Calls)
		for _, e := range r.explorers(name) {
			if _, tried := calls[e]; !tried {
				c.Progress.Step("calling %s concurrently under the race detector", e.entry.Func.Name)
				calls[e], err = r.try(ctx, e, &result)
			}
			if broken, ok := errors.AsType[*harnessError](err); ok {
				result.Output, err = broken.Error(), nil // as without cgo
			}
			if err != nil {
				return nil, err
			}
			result.Calls.Generated += calls[e]
		}
		switch {
		case result.Status != "":
		case result.Calls.Generated > 0:
			result.Status = check.Passed
		case c.change.WritesUnguarded(name):
			result.Status, result.Cause = check.Unknown, NotConcurrent
		default:
			continue
		}
		results = append(results, result)
	}
	return results, nil
}

// explorers returns the entries through which to call a function concurrently.
// An unexported function may rely on a lock that its callers hold, so it is
// called directly only if there is no other way.
func (r raceCheck) explorers(name catalog.Name) []*explorer {
	const most = 4
	for _, internal := range []bool{false, true} {
		found := slices.DeleteFunc(slices.Clone(r.explored), func(e *explorer) bool {
			return e.reached == 0 || e.entry.Catalog.Internal() != internal || !slices.Contains(e.entry.Reaches, name)
		})
		if len(found) > 0 {
			return found[:min(len(found), most)]
		}
	}
	return nil
}

// servers builds both versions of a package with the race detector.
func (r raceCheck) servers(ctx context.Context, dir string) (base, head *server, err error) {
	binaries, built := r.binaries[dir]
	if !built {
		group, ctx := errgroup.WithContext(ctx)
		for i, s := range []*side{r.base, r.head} {
			group.Go(func() (err error) { binaries[i], err = r.buildServer(ctx, s, s.plain, dir, "-race"); return err })
		}
		if err := group.Wait(); err != nil {
			return nil, nil, err
		}
		r.binaries[dir] = binaries
	}
	return r.newServer(r.base, binaries[0], harness.ModeServeRace), r.newServer(r.head, binaries[1], harness.ModeServeRace), nil
}

// try calls one entry concurrently, and returns how many inputs it ran.
func (r raceCheck) try(ctx context.Context, e *explorer, result *check.Result) (ran int, err error) {
	base, head, err := r.servers(ctx, e.entry.Catalog.Dir)
	if err != nil {
		return 0, err
	}
	for _, sharing := range []inputs.Sharing{inputs.SharePackage, inputs.ShareReceiver, inputs.ShareMethods} {
		var requests []harness.Request
		for range raceProcesses * raceRequests {
			if first, concurrent := e.generator.Concurrent(sharing); concurrent != nil {
				requests = append(requests, harness.Request{Input: first, Concurrent: concurrent, Timeout: raceTimeout})
			}
		}
		racing, report, err := firstRace(ctx, head, requests)
		if err != nil {
			return ran, err
		}
		if racing == nil {
			ran += len(requests)
			continue
		}
		// If the base races on any of them, it never allowed this kind of sharing.
		if old, _, err := firstRace(ctx, base, append(slices.Repeat([]harness.Request{*racing}, baseRaceRuns), requests...)); err != nil || old != nil {
			return max(ran, 1), err
		}
		smaller := shrinkRace(ctx, e, head, *racing)
		result.Cause, result.Output = Races, gotool.WithoutOverlayPaths(report)
		result.Counterexample = inputs.PrintConcurrent(e.entry, smaller.Input, smaller.Concurrent)
		result.Counterexample.Before, result.Counterexample.After = "no data race", "a data race"
		if result.Status = check.Unknown; e.entry.Catalog.Internal() {
			return ran, nil
		}
		result.Status, result.Calls = check.Failed, nil
		return ran, &difference{*result}
	}
	return ran, nil
}

// firstRace returns the first request on which a version races, with the report.
func firstRace(ctx context.Context, s *server, requests []harness.Request) (*harness.Request, string, error) {
	for chunk := range slices.Chunk(requests, raceRequests) {
		outcomes, err := s.run(ctx, chunk...)
		if s.stop(); err != nil {
			return nil, "", err
		}
		last := len(outcomes) - 1
		if crash := outcomes[last].crash; strings.Contains(crash, "WARNING: DATA RACE") || strings.Contains(crash, "fatal error: concurrent map") {
			return &chunk[last], withoutHarnessFrames(crash), nil
		}
	}
	return nil, "", nil
}

// withoutHarnessFrames keeps the two accesses of a race report, in the user's code.
func withoutHarnessFrames(report string) string {
	report, _, _ = strings.Cut(strings.Trim(report, "=\n"), "\nGoroutine ")
	var kept []string
	for stack := range strings.SplitSeq(report, "\n\n") {
		stack, _, _ = strings.Cut(stack, "\n  runtime.call")
		stack, _, _ = strings.Cut(stack, "\n  reflect.Value.Call")
		kept = append(kept, strings.TrimSpace(stack))
	}
	return strings.Join(kept, "\n\n")
}

// shrinkRace returns two goroutines that make the same few calls, if those race too.
func shrinkRace(ctx context.Context, e *explorer, head *server, racing harness.Request) harness.Request {
	deadline := time.Now().Add(shrinkTime)
	races := func(first, each harness.Input) bool {
		if time.Now().After(deadline) {
			return false
		}
		request := harness.Request{Input: first, Concurrent: []harness.Input{each, each}, Timeout: raceTimeout}
		found, _, _ := firstRace(ctx, head, []harness.Request{request})
		if found != nil {
			racing = harness.Request{Input: first.Clone(), Concurrent: []harness.Input{each.Clone(), each.Clone()}}
		}
		return found != nil
	}
	first := racing.Input
	for _, each := range racing.Concurrent {
		if !races(first, each) {
			continue
		}
		// As one input, so that a call goes together with those that need its result.
		inputs.Shrink(e.entry.Catalog, slices.Concat(first, each), func(in harness.Input) bool {
			shared := 0
			for shared < len(in) && slices.ContainsFunc(first, func(call harness.Call) bool { return call.ID == in[shared].ID }) {
				shared++
			}
			return shared < len(in) && races(in[:shared], in[shared:])
		})
		break
	}
	return racing
}
