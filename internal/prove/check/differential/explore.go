package differential

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
	"github.com/whet/whet/internal/prove/check/differential/inputs"
)

// Limits on generated inputs.
const (
	inputTimeout = 300 * time.Millisecond
	slowInput    = 15 * time.Millisecond // slower inputs would use up the budget
	batchSize    = 32
	// leastInputs are tried however busy the machine, in up to mostStretch times
	// the time. They are shared among the entries.
	leastInputs = 6000
	mostStretch = 4
	leastTurn   = 250 * time.Millisecond
	// hopeless is how many inputs may miss the change before an entry is given up.
	hopeless = 1500
	// maxFalseSuspects ends the search of an entry whose suspects never hold up.
	maxFalseSuspects = 12
)

// An explorer compares the versions through one entry.
type explorer struct {
	*comparison
	entry      *catalog.Entry
	generator  *inputs.Generator
	words      *inputs.Dictionary
	base, head *server

	tried, reached int
	falseSuspects  int
	done           bool // more inputs would add nothing
}

// generate compares the versions on generated inputs, through each entry in turn.
func (c *comparison) generate(ctx context.Context, recorded *recording) error {
	names := slices.Clone(c.plan.Changed)
	for _, entry := range c.plan.Entries {
		names = append(names, entry.Func.Targets...)
	}
	words, seeds := inputs.NewDictionary(c.change.Constants(c.plan.Changed, names)), c.seeds(recorded)
	for _, name := range c.hooks {
		for _, args := range seeds[name] {
			words.Add(args)
		}
	}
	// Unexported functions go first, since what they differ on is a lead for the others.
	for _, internal := range []bool{true, false} {
		for i, entry := range c.plan.Entries {
			if entry.Catalog.Internal() == internal {
				c.explored = append(c.explored, c.newExplorer(entry, inputs.NewGenerator(entry, words, seeds, uint64(i)), words))
			}
		}
	}
	if len(c.explored) > 0 {
		c.Progress.Step("comparing the versions on generated inputs")
	}
	// The first round finds which entries reach the change, and the second is theirs.
	for _, share := range []time.Duration{c.Budget / 6, c.Budget / 3} {
		if err := c.round(ctx, share); err != nil {
			return err
		}
	}
	// A difference inside the package is worth a longer look for a way to reach it.
	for _, e := range c.evidence {
		if e.inside != nil {
			return c.round(ctx, c.Budget/2)
		}
	}
	return nil
}

func (c *comparison) newExplorer(entry *catalog.Entry, generator *inputs.Generator, words *inputs.Dictionary) *explorer {
	return &explorer{
		comparison: c, entry: entry, generator: generator, words: words,
		base: c.newServer(c.base, c.base.servers[entry.Catalog.Dir], harness.ModeServe),
		head: c.newServer(c.head, c.head.servers[entry.Catalog.Dir], harness.ModeServe),
	}
}

func (c *comparison) round(ctx context.Context, budget time.Duration) error {
	open := slices.DeleteFunc(slices.Clone(c.explored), func(e *explorer) bool { return e.done })
	for _, e := range open {
		turn := max(leastTurn, budget/time.Duration(len(open)))
		if err := e.explore(ctx, turn, leastInputs/len(open)); err != nil {
			return err
		}
	}
	return nil
}

// explore tries inputs for some time, or if that is 0, just the least number.
func (e *explorer) explore(ctx context.Context, turn time.Duration, least int) error {
	defer e.stop()
	start, first := time.Now(), e.tried
	for !e.done {
		if spent := time.Since(start); spent > turn && e.tried-first >= least || turn > 0 && spent > mostStretch*turn {
			break
		}
		batch := make([]harness.Input, batchSize)
		for i := range batch {
			batch[i] = e.generator.Next()
		}
		if err := e.try(ctx, batch); err != nil {
			return err
		}
		e.done = e.done || e.tried >= hopeless && e.reached == 0 || e.falseSuspects >= maxFalseSuspects
	}
	return nil
}

func (e *explorer) stop() {
	e.base.stop()
	e.head.stop()
}

func (e *explorer) request(in harness.Input, timeout time.Duration) harness.Request {
	return harness.Request{Input: in, Timeout: timeout, Facts: true, Internal: e.entry.Catalog.Internal()}
}

// runBoth runs the same inputs on both versions at once, and returns as many
// outcomes as both gave.
func (e *explorer) runBoth(ctx context.Context, batch []harness.Input, timeout time.Duration) (before, after []outcome, err error) {
	var requests []harness.Request
	for _, in := range batch {
		requests = append(requests, e.request(in, timeout))
	}
	var group errgroup.Group
	group.Go(func() (err error) { before, err = e.base.run(ctx, requests...); return err })
	group.Go(func() (err error) { after, err = e.head.run(ctx, requests...); return err })
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	// Both must have run the same inputs, or a function with state would differ.
	if e.base.process == nil || e.head.process == nil {
		e.stop()
	}
	n := min(len(before), len(after))
	return before[:n], after[:n], nil
}

// try compares the versions on some inputs.
func (e *explorer) try(ctx context.Context, batch []harness.Input) error {
	var earlier []harness.Input
	if e.head.process != nil {
		earlier = e.head.history
	}
	before, after, err := e.runBoth(ctx, batch, inputTimeout)
	if err != nil {
		return err
	}
	for i, in := range batch[:len(before)] {
		e.tried++
		// One side alone may have been held up by the machine.
		if before[i].Capped || min(before[i].Elapsed, after[i].Elapsed) > slowInput {
			e.generator.Costly(in)
		} else {
			e.generator.Learn(in, after[i].Reply, len(e.changedAmong(after[i].Entered)) > 0 && !e.outsideContract(in, before[i]))
		}
		if e.outsideContract(in, before[i]) {
			continue
		}
		varied := newVariation(before[i].Facts)
		suspect := after[i].Capped
		if !suspect {
			if suspect, err = e.repeatBase(ctx, in, varied, after[i].Facts, baseRepeats); err != nil {
				return err
			}
		}
		if suspect {
			// Confirming restarts the processes, so the rest of the batch is void.
			return e.investigate(ctx, in, slices.Concat(earlier, batch[:i]))
		}
		e.count(after[i].Entered, varied.hidesResults())
	}
	return nil
}

// outsideContract reports whether an input says nothing of the change, because
// the base cannot handle it either.
func (e *explorer) outsideContract(in harness.Input, base outcome) bool {
	if base.Capped || base.Misused {
		return true
	}
	if !slices.ContainsFunc(base.Facts, func(f harness.Fact) bool { return f.Form == harness.Ending && f.Text != harness.Returned }) {
		return false
	}
	// An unexported function's callers never make it panic.
	if e.entry.Catalog.Internal() {
		return true
	}
	// s[:n] panics or not by the capacity, which is not behaviour.
	spare := false
	in.Walk(func(v *harness.Value) {
		spare = spare || (v.Kind == harness.List || v.Kind == harness.Text) && v.Bits > 0
	})
	return spare
}

// changedAmong returns the changed functions among some hooks.
func (c *comparison) changedAmong(hooks []int) (names []catalog.Name) {
	for _, hook := range hooks {
		if c.evidence[c.hooks[hook]] != nil {
			names = append(names, c.hooks[hook])
		}
	}
	return names
}

// count credits an input to the changed functions that it ran.
func (e *explorer) count(hooks []int, varied bool) {
	changed := e.changedAmong(hooks)
	if len(changed) > 0 {
		e.reached++
	}
	for _, name := range changed {
		known := e.evidence[name]
		if varied {
			known.varied++
			continue
		}
		known.calls.Generated++
		switch {
		case slices.Contains(e.entry.Func.Targets, name):
			known.direct = known.direct || !e.entry.Catalog.Internal()
		case !slices.Contains(known.calls.Through, e.entry.Func.Name):
			known.calls.Through = append(known.calls.Through, e.entry.Func.Name)
		}
	}
}
