package differential

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/harness"
	"github.com/whet/whet/internal/prove/check/differential/inputs"
)

const (
	// baseRepeats is how often the base must give one answer for another to count
	// as different. A map of two entries keeps its order 7 times in 8, and so for
	// this many runs about 3 times in 10¹².
	baseRepeats = 200
	// A head that differs only at times must do so in headMismatches of headRepeats
	// runs, and the base then gets ten times the repeats to do the same.
	headRepeats    = 60
	headMismatches = 3

	// An input on which the head passes a cap differs only if the base needs a
	// small part of that.
	patientTimeout = 3 * time.Second
	quickBase      = patientTimeout / 100

	shrinkTime = 3 * time.Second
	// An input that is too slow for all its repeats gets leastRepeats in each process.
	repeatTime   = 3 * time.Second
	leastRepeats = 16
)

// repeatBase runs an input on the base until its variation explains how the head
// differs, or for n runs. It reports whether some mismatch is left.
func (e *explorer) repeatBase(ctx context.Context, in harness.Input, varied *variation, head []harness.Fact, n int) (bool, error) {
	var spent time.Duration // by the input itself, however busy the machine is otherwise
	for done := 0; len(varied.unexplained(head)) > 0; {
		if done >= n || done >= leastRepeats && spent > repeatTime {
			return true, nil
		}
		outcomes, err := e.base.run(ctx, slices.Repeat([]harness.Request{e.request(in, patientTimeout)}, min(n-done, max(2, done), batchSize))...)
		if err != nil {
			return false, err
		}
		for _, o := range outcomes {
			varied.add(o.Facts)
			spent += o.Elapsed
		}
		// A crash needs a new process for each run, and is not a matter of map order.
		if done += len(outcomes); e.base.process == nil {
			done += baseRepeats / 10
		}
	}
	return false, nil
}

// A finding is a confirmed difference.
type finding struct {
	mismatch
	head    []harness.Fact // all of them; nil if it passed a cap
	entered []int
	erratic bool // the head differs only at times
}

// confirm runs an input in new processes, and returns how the versions differ on
// it, or nil. The base runs both before and after the head, so that a clock
// which ticks between them shows as variation.
func (e *explorer) confirm(ctx context.Context, in harness.Input) (*finding, error) {
	e.stop()
	defer e.stop()
	before, err := e.base.runOne(ctx, e.request(in, patientTimeout))
	if err != nil || e.outsideContract(in, before) {
		return nil, err
	}
	var after [2]outcome
	for i := range after {
		e.head.stop()
		if after[i], err = e.head.runOne(ctx, e.request(in, patientTimeout)); err != nil {
			return nil, err
		}
		if after[i].Capped {
			return exhaustion(in, before), nil
		}
	}
	varied := newVariation(before.Facts)
	differing := slices.DeleteFunc(after[:], func(o outcome) bool { return len(varied.unexplained(o.Facts)) == 0 })
	repeats, erratic := baseRepeats, len(differing) < len(after)
	if erratic {
		more, err := e.head.run(ctx, slices.Repeat([]harness.Request{e.request(in, patientTimeout)}, headRepeats)...)
		differing = slices.DeleteFunc(more, func(o outcome) bool { return o.Capped || len(varied.unexplained(o.Facts)) == 0 })
		if err != nil || len(differing) < headMismatches {
			return nil, err
		}
		repeats *= 10
	}
	// An address or a process's id varies only between processes.
	const processes = 3
	for range processes {
		e.base.stop()
		if left, err := e.repeatBase(ctx, in, varied, differing[0].Facts, repeats/processes+1); err != nil || !left {
			return nil, err
		}
	}
	return &finding{clearest(varied.unexplained(differing[0].Facts)), differing[0].Facts, differing[0].Entered, erratic}, nil
}

// variesByProcess reports whether many runs of the base, each in a new process,
// explain a finding. Go starts the heap at a random address, so a printed pointer
// is a digit shorter in about one process of four, which a few can easily miss.
func (e *explorer) variesByProcess(ctx context.Context, in harness.Input, found *finding) (bool, error) {
	const processes = 32
	defer e.stop()
	var varied *variation
	for n, start := 0, time.Now(); found.head != nil && n < processes && time.Since(start) < repeatTime; n++ {
		e.base.stop()
		o, err := e.base.runOne(ctx, e.request(in, patientTimeout))
		if err != nil {
			return false, err
		}
		if varied == nil {
			varied = newVariation(o.Facts)
		}
		if varied.add(o.Facts); len(varied.unexplained(found.head)) == 0 {
			return true, nil
		}
	}
	return false, nil
}

// exhaustion returns the finding for a head that passes a cap, or nil if the
// base comes near it too.
func exhaustion(in harness.Input, base outcome) *finding {
	i := slices.IndexFunc(base.Facts, func(f harness.Fact) bool { return f.Form == harness.Ending && f.After == in[len(in)-1].ID })
	if base.Elapsed > quickBase || i < 0 {
		return nil
	}
	text := fmt.Sprintf("runs for over %v, or runs out of memory or stack", patientTimeout)
	return &finding{mismatch: mismatch{base.Facts[i], withText(base.Facts[i], text)}}
}

// investigate settles a suspect. Earlier holds the inputs that the same
// processes ran before it, which a cache or a pool may have remembered.
func (e *explorer) investigate(ctx context.Context, in harness.Input, earlier []harness.Input) error {
	e.Progress.Step("confirming a difference in %s", e.entry.Func.Name)
	found, err := e.confirm(ctx, in)
	if err == nil && found == nil && len(earlier) > 0 {
		if in, err = e.withHistory(ctx, in, earlier); in != nil && err == nil {
			found, err = e.confirm(ctx, in)
		}
	}
	if err != nil || found == nil {
		e.falseSuspects++
		return err
	}
	// Shrinking is far quicker in processes that live on, but what they remember
	// may be all that makes a smaller input differ.
	for _, fresh := range []bool{false, true} {
		smaller := e.shrink(ctx, in, found, fresh)
		again, err := e.confirm(ctx, smaller)
		if err != nil {
			return err
		}
		if again != nil {
			in, found = smaller, again
			break
		}
	}
	if varies, err := e.variesByProcess(ctx, in, found); err != nil || varies {
		e.falseSuspects++
		return err
	}
	e.done = true
	e.words.Stress(in)
	culprit, example := e.culprit(found.entered), inputs.Print(e.entry, in, found.before, found.after)
	if e.RestrictedInputs {
		e.evidence[culprit].tolerated = example
		return nil
	}
	return e.differs(culprit, e.entry.Catalog.Internal(), Differs, example)
}

// culprit returns the changed function to which a difference is charged: one
// that ran, that the base has too, and if possible the entry itself.
func (e *explorer) culprit(entered []int) catalog.Name {
	ran := slices.DeleteFunc(e.changedAmong(entered), func(name catalog.Name) bool { return e.change.Base.Func(name) == nil })
	if i := slices.IndexFunc(ran, func(name catalog.Name) bool { return slices.Contains(e.entry.Func.Targets, name) }); i >= 0 {
		return ran[i]
	}
	return append(ran, e.entry.Reaches...)[0]
}

// withHistory returns the suspect after as few of the earlier inputs as make it
// differ, or nil if they do not.
func (e *explorer) withHistory(ctx context.Context, in harness.Input, earlier []harness.Input) (joined harness.Input, err error) {
	defer e.stop()
	deadline := time.Now().Add(2 * shrinkTime)
	differs := func(history []harness.Input) bool {
		if err != nil || time.Now().After(deadline) {
			return false
		}
		e.stop()
		var before, after []outcome
		before, after, err = e.runBoth(ctx, append(slices.Clone(history), in), patientTimeout)
		last := len(history)
		return len(before) > last && len(mismatches(before[last].Facts, after[last].Facts)) > 0
	}
	// The cause is most often recent.
	for n := 1; ; n *= 4 {
		if recent := earlier[max(0, len(earlier)-n):]; differs(recent) {
			return inputs.Join(append(inputs.Reduce(recent, differs), in)), err
		} else if len(recent) == len(earlier) {
			return nil, err
		}
	}
}

// shrink returns a simpler input that seems to differ too.
func (e *explorer) shrink(ctx context.Context, in harness.Input, found *finding, fresh bool) harness.Input {
	defer e.stop()
	// The base runs several times, so that shrinking does not drift to an input
	// whose outcome is mere chance.
	runs := 3
	if found.erratic {
		runs = headRepeats / 2
	}
	deadline := time.Now().Add(shrinkTime)
	return inputs.Shrink(e.entry.Catalog, in, func(smaller harness.Input) bool {
		if time.Now().After(deadline) {
			return false
		}
		if fresh {
			e.stop()
		}
		before, after, err := e.runBoth(ctx, slices.Repeat([]harness.Input{smaller}, runs), inputTimeout)
		if err != nil || len(before) == 0 || e.outsideContract(smaller, before[0]) {
			return false
		}
		varied := newVariation(before[0].Facts)
		for _, o := range before[1:] {
			varied.add(o.Facts)
		}
		if !found.erratic {
			after = after[:1]
		}
		return slices.ContainsFunc(after, func(o outcome) bool { return o.Capped || len(varied.unexplained(o.Facts)) > 0 })
	})
}
