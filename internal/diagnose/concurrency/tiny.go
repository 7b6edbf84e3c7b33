package concurrency

import (
	"fmt"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

// The scheduler's work falls between a trace's events, so it is estimated from
// counts. These are round figures for goroutines that move between cores; those
// that stay on one cost about half as much.
const (
	goroutineCost = 1500 * time.Nanosecond // to start, schedule and end one
	handoffCost   = 1000 * time.Nanosecond // to park one and wake it
)

// An overhead is a finding if it comes from many operations and is more than
// a trifle.
const (
	manyOperations = 1000
	leastOverhead  = 0.05
	mostOverhead   = 0.9 // an estimate must leave room for the work
)

// tinyWork is the running time under which a goroutine hardly repays its cost.
const tinyWork = 20 * time.Microsecond

// overhead returns the share of the program's effort that n operations cost.
func (d *diagnosis) overhead(n int64, each time.Duration) (share float64, matters bool) {
	share = min(ratio(time.Duration(n)*each, d.effort()), mostOverhead)
	return share, n >= manyOperations && share >= leastOverhead
}

// effort is the whole of which an overhead is a share: the time spent
// computing, as it would be on a quiet machine, and the time spent idle.
func (d *diagnosis) effort() time.Duration {
	stretch := d.stretch
	if d.CPU == 0 {
		// Where nearly all of thousands of runs are short, the rest were most
		// likely interrupted. They may have been long, hence the limit.
		const limit = 3
		var all, short time.Duration
		for _, s := range d.sites(timeline.Running) {
			if s.Count >= manyOperations && s.Slow.Count*50 < s.Count {
				all, short = all+s.Time, short+s.Time-s.Slow.Time
			}
		}
		stretch = max(stretch, min(ratio(all, short), limit))
	}
	return time.Duration(float64(max(d.busy, d.t.Duration-d.idle))/stretch) + d.idle
}

// tinyGoroutines finds go statements whose goroutines do less than they cost.
// Those that exist in order to wait, for I/O or a timer, are not counted.
func (d *diagnosis) tinyGoroutines() {
	starts := weights{}
	var started int64
	var work timeline.Histogram
	var groups []*timeline.Group
	for _, g := range d.program {
		tiny := g.Work.Count - g.Work.AtLeast(tinyWork).Count
		if tiny*2 > g.Work.Count && d.own(g.Created) >= 0 {
			// Those yet to finish are presumably like the rest, if the rest are a fair sample.
			starts[d.home(g)] += float64(tiny) * min(ratio(g.Count, g.Ended), 10)
			started += g.Count
			work.Merge(g.Work)
			groups = append(groups, g)
		}
	}
	share, matters := d.overhead(int64(starts.total()), goroutineCost)
	if !matters {
		return
	}
	for _, g := range groups {
		for _, s := range g.Sites {
			d.churning[s.Stack] = true
		}
	}
	at := starts.heaviest()
	// The crowd slows everything: it fills the run queues and feeds the collector.
	d.addCause(finding.Finding{
		Kind: finding.TinyGoroutines, Share: share,
		Cost:    "up to " + unit.Percent(share) + " of time",
		Summary: fmt.Sprintf("%s starts %s goroutines that are too small to repay their cost", at.name(), unit.Count(started)),
		Reason: fmt.Sprintf("%s goroutines started here, and the typical one ran for %s. Starting, scheduling and ending one costs up to %s.",
			unit.Count(started), unit.Duration(work.Quantile(0.5)), unit.Duration(goroutineCost)),
		Advice: "Give each goroutine 100 µs of work or more: a range of items rather than one, or in a recursion, a size below which it calls itself directly.",
		Sites:  starts.others("also started at", at),
	}, at, d.program...)
}
