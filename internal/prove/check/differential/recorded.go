package differential

// This file compares the calls that the tests and the workload make, where they
// happen. Unlike a generated input, such a call cannot be repeated by itself, so
// it takes more care to tell a difference from chance.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
)

// A suspect call must differ in the same way in this many more runs of each
// version, or in leastReruns if those take longer than the budget.
const (
	mostReruns  = 5
	leastReruns = 2
)

// A recordedSuspect is the nth call with a key, and how it differed.
type recordedSuspect struct {
	key callKey
	n   int
	mismatch
}

func (c *comparison) compareRecorded(ctx context.Context, before *recording) error {
	after, err := c.record(ctx, c.head, ordinarily)
	if err != nil {
		return err
	}
	c.countRecorded(before, after)
	if err := c.settle(ctx, before, after, ordinarily); err != nil {
		return err
	}
	// A buffer that is flushed unchecked shows only when a write fails.
	if !slices.ContainsFunc(c.plan.Changed, c.change.UsesFiles) {
		return nil
	}
	c.Progress.Step("comparing the tests' calls with writes failing")
	if before, err = c.record(ctx, c.base, withFailingWrites); err != nil {
		return err
	}
	if after, err = c.record(ctx, c.head, withFailingWrites); err != nil {
		return err
	}
	return c.settle(ctx, before, after, withFailingWrites)
}

// reachedThrough returns the changed functions that a hook's calls stand for.
func (c *comparison) reachedThrough(hook int) (changed []catalog.Name) {
	for _, name := range c.plan.Changed {
		if slices.Contains(c.plan.Callers[name], c.hooks[hook]) {
			changed = append(changed, name)
		}
	}
	// The function itself comes before those that it calls.
	if i := slices.Index(changed, c.hooks[hook]); i > 0 {
		changed[0], changed[i] = changed[i], changed[0]
	}
	return changed
}

// countRecorded credits each changed function that ran with the calls that both
// versions made of it, or else of its callers.
func (c *comparison) countRecorded(before, after *recording) {
	ran, matched := map[catalog.Name]bool{}, map[catalog.Name]int{}
	for k, calls := range after.calls {
		ran[c.hooks[k.hook]] = true
		matched[c.hooks[k.hook]] += min(len(calls), len(before.calls[k]))
	}
	for _, name := range c.plan.Changed {
		calls := &c.evidence[name].calls
		for _, caller := range c.plan.Callers[name] {
			if !ran[name] || calls.Recorded > 0 || matched[caller] == 0 {
				continue
			}
			if calls.Recorded = matched[caller]; caller != name && len(calls.Through) == 0 {
				calls.Through = []string{caller.Func}
			}
		}
	}
}

// suspects returns the calls whose outcomes differ by more than their order.
func (c *comparison) suspects(before, after *recording, how manner) (found []recordedSuspect) {
	for _, k := range before.order {
		old, changed := before.calls[k], after.calls[k]
		// With hidden state, the nth call is the same call only if the caller is.
		if len(c.reachedThrough(k.hook)) == 0 || old[0].Opaque && (!k.external || c.base.ownTests || len(old) != len(changed)) {
			continue
		}
		for n := range min(len(old), len(changed)) {
			all := mismatches(old[n].After, changed[n].After)
			if len(all) == 0 {
				continue
			}
			was, now := contents(old[n].After), contents(changed[n].After)
			for _, m := range all {
				group := groupOf(m.before)
				reordered := was[group] != nil && now[group] != nil && *was[group] == *now[group] && !isFlag(m.before)
				// When writes fail, which of them fails first is up to the callee.
				lostFailure := m.after.Text == `"<nil>"`
				if !reordered && (how == ordinarily || lostFailure) {
					found = append(found, recordedSuspect{k, n, m})
				}
			}
		}
	}
	return found
}

// settle reruns both versions while any suspect keeps differing, and reports one that does.
func (c *comparison) settle(ctx context.Context, before, after *recording, how manner) error {
	suspects, start := c.suspects(before, after, how), time.Now()
	for run := 0; len(suspects) > 0 && run < mostReruns && (run < leastReruns || time.Since(start) < c.Budget); run++ {
		c.Progress.Step("confirming a difference in %s", c.hooks[suspects[0].key.hook].Func)
		for _, s := range []*side{c.head, c.base} {
			first := map[*side]*recording{c.head: after, c.base: before}[s]
			again, err := c.record(ctx, s, how)
			if err != nil {
				return err
			}
			if suspects = steady(suspects, first, again); len(suspects) == 0 {
				return nil
			}
		}
	}
	// What an exported function shows comes first, since it ends the comparison.
	for _, inside := range []bool{false, true} {
		for _, s := range suspects {
			fn := c.change.Head.Func(c.hooks[s.key.hook])
			if isInside := !fn.Exported() || !s.key.external || c.base.ownTests; isInside != inside {
				continue
			}
			cause := map[manner]check.Cause{ordinarily: Differs, withFailingWrites: DiffersOnFailedWrite}[how]
			if err := c.differs(c.reachedThrough(s.key.hook)[0], inside, cause, c.describe(s, before.calls[s.key][s.n])); err != nil {
				return err
			}
		}
	}
	return nil
}

// steady returns the suspects that a second run of one version repeats. A fact
// that varied in any call of a function is taken to vary in all, since a few
// runs of one call can agree by chance.
func steady(suspects []recordedSuspect, first, again *recording) []recordedSuspect {
	type fact struct {
		hook  int
		group key
	}
	varied := map[fact]bool{}
	for k, calls := range first.calls {
		for n := range min(len(calls), len(again.calls[k])) {
			for _, m := range mismatches(calls[n].After, again.calls[k][n].After) {
				varied[fact{k.hook, groupOf(m.before)}] = true
			}
		}
	}
	return slices.DeleteFunc(suspects, func(s recordedSuspect) bool {
		return s.n >= len(again.calls[s.key]) || varied[fact{s.key.hook, groupOf(s.before)}]
	})
}

// describe returns a recorded call as a counter-example. It has no test, since
// the call may depend on what the program did before.
func (c *comparison) describe(s recordedSuspect, call harness.Record) *check.Counterexample {
	const mostFacts = 12
	name := c.hooks[s.key.hook]
	params, results := c.change.Variables(name)
	rename := func(subject string) string {
		return strings.ReplaceAll(variableName.ReplaceAllStringFunc(subject, func(variable string) string {
			for i, param := range params {
				if variable == harness.ArgName(0, i) {
					return param
				}
			}
			for i, result := range results {
				if variable == harness.ResultName(0, i) {
					return result
				}
			}
			return variable
		}), harness.NoExpression, "")
	}
	origin := "the workload"
	if s.key.origin != "" {
		origin = s.key.origin
	}
	lines := []string{fmt.Sprintf("%s, as %s calls it", name.Func, origin)}
	for _, f := range call.Before {
		obvious := strings.HasSuffix(f.Subject, " == nil") && f.Text == "false"
		if !isFlag(f) && !obvious && len(lines) <= mostFacts {
			lines = append(lines, fmt.Sprintf("%s = %.200s", rename(f.Subject), f.Text))
		}
	}
	return &check.Counterexample{Input: strings.Join(lines, "\n"), Observed: rename(s.before.Subject), Before: s.before.Text, After: s.after.Text}
}
