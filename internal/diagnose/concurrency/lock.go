package concurrency

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

const (
	// The share of the program's effort lost in idle cores. It takes more on a
	// crowded machine, which sets aside threads that hold locks.
	leastStall        = 0.15
	leastCrowdedStall = 0.25

	// A lock is hot if goroutines block on it once in every hotInterval of their running.
	hotInterval = 300 * time.Microsecond
	leastHot    = 0.12
)

// A contention is the waits that one line is chiefly to blame for.
type contention struct {
	timeline.Tally
	stall   time.Duration
	waiters weights
	holders weights
	unlock  *timeline.Stack
	groups  []*timeline.Group
}

// lockContention finds locks that cost time, in either of two ways: cores stand
// idle while goroutines wait, or the lock changes hands so often that they spin
// and park instead of working. A long wait alone is no evidence. With more
// goroutines than cores, they would otherwise have waited in the run queue.
func (d *diagnosis) lockContention() {
	byHolder := d.contentions()
	for _, unlock := range slices.SortedFunc(maps.Keys(byHolder), place.compare) {
		c := byHolder[unlock]
		share := ratio(c.stall, max(d.busy+c.stall, d.t.Duration))
		reason := fmt.Sprintf("Goroutines blocked on this lock %s times, for %s in all", unit.Count(c.Count), unit.Duration(c.Time))
		least := leastStall
		if d.crowded() {
			least = leastCrowdedStall
		}
		switch hot := d.hotShare(c, share); {
		case hot >= leastHot && hot > 2*share:
			share, reason = hot, reason+": it changes hands so often that they spin and park instead of working."
		case hot >= leastHot || share >= least && c.stall >= 20*time.Millisecond:
			share, reason = max(share, hot), fmt.Sprintf("%s, and cores stood idle for %s meanwhile.", reason, unit.Duration(c.stall))
		default:
			continue
		}
		d.addLock(c, unlock, share, reason)
	}
}

// hotShare estimates what a hot lock costs, stalls included, and is 0 for any other.
func (d *diagnosis) hotShare(c *contention, stalled float64) float64 {
	var running, runnable, retrying time.Duration
	var samples int64
	for _, g := range c.groups {
		running += g.Time[timeline.Running]
		runnable += g.Time[timeline.Runnable]
		for _, s := range g.Sites {
			if s.State == timeline.Runnable && c.waiters[d.place(s.Stack)] > 0 {
				retrying += s.Time
			}
		}
		for s, n := range g.Samples {
			if at := d.place(s); s.Locks() && c.waiters[at]+c.holders[at] > 0 {
				samples += n.All
			}
		}
	}
	interval := running / time.Duration(max(c.Count, 1))
	// Samples measure the cost, so with them the lock need only be shown to be shared.
	if d.t.Samples >= enoughSamples && c.Count >= manyOperations/10 && interval <= d.stretched(3*hotInterval) {
		parking, _ := d.overhead(c.Count, handoffCost)
		return min(stalled+max(parking, ratio(samples, d.t.Samples)*ratio(d.busy, max(d.busy, d.t.Duration))), mostOverhead)
	}
	// Without them, the goroutines must queue for it, or block very often indeed.
	if c.Count < manyOperations/4 || interval > d.stretched(hotInterval) || c.Time < running/2 && interval > d.stretched(hotInterval/10) {
		return 0
	}
	// Spinning leaves no events, so take the share of their lives spent on the lock.
	return ratio(c.Time+retrying, c.Time+running+runnable) * ratio(running, max(d.busy, d.t.Duration))
}

func (d *diagnosis) contentions() map[place]*contention {
	byHolder := map[place]*contention{}
	for _, s := range d.sites(timeline.Lock) {
		holders, stacks := weights{}, map[place]*timeline.Stack{}
		for _, waker := range slices.SortedFunc(maps.Keys(s.Wakers), (*timeline.Stack).Compare) {
			holders[d.place(waker)] += float64(s.Wakers[waker].Time)
			stacks[d.place(waker)] = waker
		}
		holder := holders.heaviest()
		if holder.File == "" { // Nobody let go: that is for the leak rule.
			continue
		}
		c := byHolder[holder]
		if c == nil {
			c = &contention{waiters: weights{}, holders: weights{}, unlock: stacks[holder]}
			byHolder[holder] = c
		}
		c.Count += s.Count
		c.Time += s.Time
		c.stall += s.Stall
		c.waiters[d.place(s.Stack)] += float64(s.Time)
		for p, weight := range holders {
			c.holders[p] += weight
		}
		if !slices.Contains(c.groups, s.Group) {
			c.groups = append(c.groups, s.Group)
		}
	}
	return byHolder
}

func (d *diagnosis) addLock(c *contention, unlock place, share float64, reason string) {
	// The holder's own Lock is the better line to show, if it was seen to wait there.
	lock := unlock
	for p := range c.waiters {
		if p.Function == unlock.Function && p.Line <= unlock.Line && (lock == unlock || p.Line > lock.Line) {
			lock = p
		}
	}
	f := finding.Finding{
		Kind: finding.LockContention, Share: share,
		Cost:    unit.Percent(share) + " of time",
		Summary: fmt.Sprintf("%s holds a lock that keeps other goroutines waiting", unlock.name()),
		Reason:  fmt.Sprintf("%s The holder is %s.", reason, unlock),
		Advice:  "Hold the lock for less: move work out of the critical section, or let each goroutine gather its own results and merge them once. Otherwise shard the data, or use sync/atomic for a counter.",
		Sites:   slices.Concat(c.waiters.others("waits at", lock), c.holders.others("also held until", unlock)),
	}
	if lock != unlock {
		f.Sites = slices.Insert(f.Sites, 0, unlock.as("held until"))
	}
	if f.Callee = d.callee(c.unlock); d.inLibrary(c.unlock) && f.Callee != "" {
		f.Advice = fmt.Sprintf("The lock is inside %s. Call it less often, or give each goroutine its own instance of what it guards.", f.Callee)
	} else if s := d.blockedWithin(lock, unlock, c.stall); s != nil {
		f.Notes = []string{fmt.Sprintf("It blocks (%s) while it holds the lock.", s.State)}
		f.Sites = append(f.Sites, d.place(s.Stack).as("blocks at"))
		f.Advice = "Do not sleep or do I/O with the lock held: copy what you need, unlock, and lock again to store the result."
	}
	d.addCause(f, lock, c.groups...)
}

// blockedWithin returns a site between a Lock and its Unlock that accounts for
// much of the stall, or nil. Under a lock, only one goroutine is there at a time.
func (d *diagnosis) blockedWithin(lock, unlock place, stall time.Duration) *timeline.Site {
	within := func(f timeline.Frame) bool {
		return f.Function == lock.Function && (lock == unlock || lock.Line < f.Line) && f.Line <= unlock.Line
	}
	for _, s := range slices.Concat(d.sites(timeline.Sleep), d.sites(timeline.Network), d.sites(timeline.Syscall)) {
		if s.Peak == 1 && s.Time*time.Duration(2*d.t.Procs) >= stall && slices.ContainsFunc(s.Stack.Frames, within) {
			return s
		}
	}
	return nil
}
