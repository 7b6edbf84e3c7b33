package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/collect/pyroscope"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
)

func (r *recorder) recordFleet(ctx context.Context) error {
	q, err := pyroscope.Parse(r.URLs[0], r.Access, time.Now())
	if err != nil {
		return err
	}
	r.summary.Title, r.wall = q.Name(), q.Until.Sub(q.From)
	kinds := q.Kinds
	if kinds == nil {
		kinds = []string{execution.CPU, execution.Allocs}
	}
	for _, kind := range slices.Concat(kinds, r.Profiles) {
		if pyroscope.Types(kind) == nil {
			return fmt.Errorf("whet reads cpu, allocs, heap, block and mutex from Pyroscope, not %q", kind)
		}
		if r.profiles[kind] != nil {
			continue
		}
		r.Progress.Step("querying Pyroscope for %s", kind)
		switch p, err := fetchKind(ctx, q, kind); {
		case err != nil && (len(r.profiles) == 0 || ctx.Err() != nil):
			return err
		case err != nil:
			r.warn("missing-profile", "There is no %s profile: %v.", kind, err)
		case p.Len() > 0:
			r.add(kind, withoutProfiler(p))
		}
	}
	if len(r.profiles) == 0 {
		return fmt.Errorf("no profile matches %s; check the service's name, the tenant and the range", q.Name())
	}
	if r.profiles[execution.Heap] != nil {
		r.warn("summed-heap", "Pyroscope adds up all the heap snapshots in the range, so only their shares have meaning, not their sizes.")
	}
	return nil
}

// fetchKind puts the sample types of one kind together again.
func fetchKind(ctx context.Context, q *pyroscope.Query, kind string) (*stacks.Profile, error) {
	header := stacks.Header{Time: q.From, Duration: q.Until.Sub(q.From)}
	var columns []*stacks.Profile
	for _, profileType := range pyroscope.Types(kind) {
		data, err := q.Fetch(ctx, profileType)
		if err != nil {
			return nil, err
		}
		p, err := stacks.Read(bytes.NewReader(data))
		// An empty result may be no more than a few strings.
		const leastProfile = 32
		if err != nil && len(data) < leastProfile || err == nil && p.Len() == 0 {
			continue
		} else if err != nil || len(p.Types) != 1 {
			return nil, errors.New("the answer is not a profile from Pyroscope; check its address")
		}
		columns, header.Types, header.PeriodType = append(columns, p), append(header.Types, p.Types[0]), p.PeriodType
	}
	if kind == execution.CPU && columns != nil {
		header.Period = samplingPeriod(columns[0])
		header.Types = slices.Insert(header.Types, 0, stacks.ValueType{Name: "samples", Unit: "count"})
	}
	b := stacks.NewBuilder(header)
	for column, p := range columns {
		frames := make([]stacks.FrameID, len(p.Frames()))
		for id, f := range p.Frames() {
			f.Mapping, f.Address = nil, 0 // they are of many executables
			frames[id] = b.Frame(f)
		}
		for s := range p.Samples() {
			stack, values := make([]stacks.FrameID, len(s.Stack)), make([]int64, len(header.Types))
			for i, id := range s.Stack {
				stack[i] = frames[id]
			}
			if values[column] = s.Values[0]; kind == execution.CPU {
				values[0], values[1] = max(s.Values[0]/header.Period, 1), s.Values[0]
			}
			b.Add(stack, values, s.Labels...)
		}
	}
	return b.Profile(), nil
}

// samplingPeriod returns the nanoseconds of CPU time that one sample stands for.
func samplingPeriod(p *stacks.Profile) int64 {
	plausible := func(period int64) bool { return period >= int64(100*time.Microsecond) && period < int64(time.Second) }
	if plausible(p.Period) {
		return p.Period
	}
	// Pyroscope writes one second, whatever the period was. But each value is a
	// whole number of periods, so their greatest common divisor gives it away.
	var divisor int64
	for s := range p.Samples() {
		for value := s.Values[0]; value > 0; {
			divisor, value = value, divisor%value
		}
	}
	if plausible(divisor) {
		return divisor
	}
	return int64(10 * time.Millisecond) // Go's usual, for a mixture of rates or too few values
}
