package concurrency

import (
	"fmt"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

const (
	leastSaturation = 0.3                   // of the elapsed time
	lateStart       = 10 * time.Millisecond // one time slice
	leastLate       = 0.25                  // of a group's arrivals
	leastTriggers   = 4

	// So many goroutines for each core, taking turns, all finish late.
	crowd = 16
)

// schedulerDelay finds goroutines for which waiting for a core matters: those
// that answer a timer or the network, and long computations in such numbers
// that each gets a sliver of a core. A batch that queues behind itself finishes
// no later for it, however long its last member waits.
func (d *diagnosis) schedulerDelay() {
	if ratio(d.t.Saturated, d.t.Duration) < leastSaturation {
		return
	}
	slice := min(d.stretched(lateStart), 2*lateStart)
	var victim, crowded *timeline.Group
	var worst timeline.Tally
	hogs := weights{}
	for _, g := range d.program {
		hogs[d.home(g)] += float64(g.Time[timeline.Running])
		late := g.Arrivals.Queued.AtLeast(slice)
		if g.Arrivals.Triggers >= leastTriggers && late.Count >= leastTriggers && ratio(late.Count, g.Arrivals.Count) >= leastLate &&
			(victim == nil || d.outranks(g, late, victim, worst)) {
			victim, worst = g, late
		}
		if d.takesTurns(g) {
			crowded = g
		}
	}

	var f finding.Finding
	switch {
	case victim != nil:
		f.Reason = fmt.Sprintf("When a timer or the network had work for these goroutines, %s of %s times they queued behind others for %s or more, and for %s on average.",
			unit.Count(worst.Count), unit.Count(victim.Arrivals.Count), unit.Duration(slice), unit.Duration(mean(worst)))
		f.Advice = "The cores are overloaded, and Go has no priorities. Limit the CPU-bound work that runs at once to fewer goroutines than GOMAXPROCS, make it cheaper, shed load, or add cores."
	case crowded != nil:
		victim = crowded
		f.Reason = fmt.Sprintf("%s long-running goroutines take turns on %s, and each waits %s between turns. The total is no slower for it, but every one finishes late, and so does anything else that needs a core.",
			unit.Count(victim.Count), unit.Plural(d.t.Procs, "core"), unit.Duration(mean(victim.Requeued)))
		f.Advice = "Run about GOMAXPROCS of them at once, with a pool of workers or a semaphore."
	default:
		return
	}
	at := d.home(victim)
	delay := victim.Time[timeline.Runnable]
	f.Kind, f.Share = finding.SchedulerDelay, ratio(delay, delay+victim.Time[timeline.Running])*ratio(d.t.Saturated, d.t.Duration)
	f.Cost = unit.Duration(victim.Delay.Quantile(0.99)) + " wait for a core (p99)"
	f.Summary = fmt.Sprintf("goroutines of %s wait up to %s for a core", at.name(), unit.Duration(victim.Delay.Max))
	f.Notes = []string{fmt.Sprintf("They waited %s in all, %s of it before their first run. Every core was taken for %s of the trace.",
		unit.Duration(delay), unit.Duration(victim.FirstDelay), unit.Percent(ratio(d.t.Saturated, d.t.Duration)))}
	f.Sites = hogs.others("cores taken by", at)
	d.add(f, at, victim)
}

// takesTurns reports whether a group is a crowd of long computations. Turns last
// 10 to 20 ms by the clock, so a busy machine makes short computations need
// several, and gives itself away by overrunning them.
func (d *diagnosis) takesTurns(g *timeline.Group) bool {
	turn := mean(timeline.Tally{Count: g.Requeued.Count + g.Ended, Time: g.Time[timeline.Running]})
	return float64(g.Requeued.Count) >= 2*d.stretch*float64(g.Count) && turn <= d.stretched(25*time.Millisecond) &&
		ratio(g.Time[timeline.Runnable], d.t.Capacity) >= crowd && mean(g.Requeued) >= 10*lateStart
}

// outranks reports whether g makes a better example than other: the user's
// goroutines before a library's, and then the one that waited longer.
func (d *diagnosis) outranks(g *timeline.Group, late timeline.Tally, other *timeline.Group, otherLate timeline.Tally) bool {
	if own := d.owns(timeline.Frame(d.home(g))); own != d.owns(timeline.Frame(d.home(other))) {
		return own
	}
	return late.Time > otherLate.Time
}
