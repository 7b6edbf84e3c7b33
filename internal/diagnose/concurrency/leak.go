package concurrency

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

// Without the runtime's word for it, a leak needs numbers.
const (
	leastAbandoned   = 10
	leastIdle        = 20 // started together, they may be waiting for work or for shutdown
	leastAccumulated = 50
)

// The remains of a group are its goroutines that were blocked at the end.
type remains struct {
	goroutines []timeline.Stranded
	waits      weights // where
	stuck      time.Duration

	proven    int  // are in the runtime's leak profile
	abandoned int  // had waited far longer than any wait there that ended
	receiving bool // all wait as an idle worker would
}

// leaks finds go statements whose goroutines never end. Goroutines that are
// merely alive at the end are not leaked, and neither is a fixed pool of workers
// that nobody troubled to stop.
func (d *diagnosis) leaks() {
	proofs := d.leakProofs()
	var lifetimes time.Duration
	for state := range timeline.NumStates {
		lifetimes += d.t.Time(state)
	}
	for _, g := range d.program {
		r := d.remains(g, proofs)
		if len(r.goroutines) == 0 || g.Entry == "main.main" {
			continue
		}
		count, evidence := d.leakEvidence(g, r)
		if count == 0 {
			continue
		}
		at, wait := d.home(g), r.waits.heaviest()
		d.add(finding.Finding{
			Kind: finding.GoroutineLeak, Share: ratio(r.stuck, lifetimes),
			Cost:    unit.Plural(count, "goroutine") + " leaked",
			Summary: fmt.Sprintf("%s leaks %s", at.name(), unit.Plural(count, "goroutine")),
			Reason: fmt.Sprintf("Of %s started by this go statement, %s They wait in %s, and keep their stacks and all that they refer to.",
				unit.Plural(int(g.Count), "goroutine"), evidence, wait),
			Advice: leakAdvice(g, r),
			Sites:  r.waits.others("blocked at"),
		}, at)
	}
}

// leakEvidence returns how many of a group have leaked, and how that is known.
func (d *diagnosis) leakEvidence(g *timeline.Group, r remains) (int, string) {
	worked := d.worked(g, r)
	steady := d.startedSteadily(r.goroutines) || worked && replaced(r.goroutines)
	switch {
	case r.receiving && worked && !steady && g.Ended == 0:
		// A pool.
	case r.proven > 0:
		return r.proven, fmt.Sprintf("%d can never run again: the runtime found that nothing else can reach what they wait for.", r.proven)
	case len(g.Created.Frames) == 0:
		// Older than the trace, so there is no telling how they came about.
	case r.abandoned >= leastAbandoned && (steady || !r.receiving || d.Leaks == nil && r.abandoned >= leastIdle) && d.mayLeak(g, r):
		return r.abandoned, fmt.Sprintf("%d were still blocked at the end, long after anything last woke one.", r.abandoned)
	case len(r.goroutines) >= leastAccumulated && steady && g.Ended*10 <= g.Count && !g.Serving && d.own(g.Created) >= 0:
		return len(r.goroutines), fmt.Sprintf("%d were still there at the end, and their number grew throughout.", len(r.goroutines))
	}
	return 0, ""
}

// mayLeak rules out the goroutines that keep an idle connection, which a
// server, or a library's pool, holds for as long as the other end likes.
func (d *diagnosis) mayLeak(g *timeline.Group, r remains) bool {
	if !r.receiving {
		return true
	}
	return d.own(g.Created) >= 0 && (!g.Serving || d.outlivesConnections(r)) || isUnreadBody(r)
}

// outlivesConnections reports whether there are too many goroutines for each to
// belong to a connection that is still open.
func (d *diagnosis) outlivesConnections(r remains) bool {
	open := 0
	for _, s := range d.sites(timeline.Network) {
		open += len(s.Stranded)
	}
	return len(r.goroutines) > 2*open
}

func isUnreadBody(r remains) bool {
	return r.waits.heaviest().Function == "net/http.(*persistConn).readLoop"
}

func (d *diagnosis) remains(g *timeline.Group, proofs map[place]int) remains {
	r := remains{waits: weights{}, receiving: true}
	for _, s := range g.Sites {
		forever := s.Reason == "forever"
		waiting := s.State == timeline.Channel || s.State == timeline.Lock || s.State == timeline.Join || forever
		// One that was about to run when the trace ended can be leaked by the time of the profile.
		if len(s.Stranded) == 0 || !waiting && s.State != timeline.Sleep && s.State != timeline.Runnable {
			continue
		}
		at := d.place(s.Stack)
		if s.State == timeline.Runnable && (s.First || len(s.Stranded) > d.t.Procs && proofs[at] == 0) {
			continue
		}
		r.goroutines = append(r.goroutines, s.Stranded...)
		r.waits[at] += float64(len(s.Stranded))
		r.stuck += d.t.Unfinished(s)
		proven := min(proofs[at], len(s.Stranded))
		r.proven += proven
		proofs[at] -= proven
		if !waiting {
			continue
		}
		r.receiving = r.receiving && !sends(s.Stack) && s.State != timeline.Lock && !forever
		for _, left := range s.Stranded {
			if d.t.Duration-left.Since > 2*s.Longest+d.stretched(5*time.Millisecond) {
				r.abandoned++
			}
		}
	}
	return r
}

// leakProofs counts the goroutines in the runtime's leak profile by where they wait.
func (d *diagnosis) leakProofs() map[place]int {
	proofs := map[place]int{}
	if d.Leaks == nil {
		return proofs
	}
	for s := range d.Leaks.Samples() {
		var stack timeline.Stack
		for _, id := range s.Stack {
			f := d.Leaks.Frame(id)
			stack.Frames = append(stack.Frames, timeline.Frame{Function: f.Function, File: f.File, Line: f.Line})
		}
		proofs[d.place(&stack)] += int(s.Values[0])
	}
	return proofs
}

// startedSteadily reports whether goroutines began all through the trace, as
// leaks do, and not together, as a pool does.
func (d *diagnosis) startedSteadily(goroutines []timeline.Stranded) bool {
	births := make([]time.Duration, len(goroutines))
	for i, g := range goroutines {
		births[i] = g.Born
	}
	slices.Sort(births)
	n := len(births)
	// The middle half must be spread out, and not by a single gap.
	var widest time.Duration
	for i := n/4 + 1; i <= n*3/4; i++ {
		widest = max(widest, births[i]-births[i-1])
	}
	spread := births[n*3/4] - births[n/4]
	return n >= 8 && spread-widest >= d.t.Duration/8
}

// replaced reports whether most of the goroutines had already stopped for good
// when the last was started. A pool is complete before it does its work.
func replaced(goroutines []timeline.Stranded) bool {
	last := slices.MaxFunc(goroutines, func(a, b timeline.Stranded) int { return cmp.Compare(a.Born, b.Born) })
	stopped := 0
	for _, g := range goroutines {
		if g.Since < last.Born {
			stopped++
		}
	}
	return len(goroutines) >= 8 && stopped*4 >= len(goroutines)*3
}

// worked reports whether a group's goroutines did more than start and block.
func (d *diagnosis) worked(g *timeline.Group, r remains) bool {
	var woken int64
	for _, s := range g.Sites {
		if len(s.Stranded) > 0 && s.State != timeline.Runnable {
			woken += s.Count
		}
	}
	var ran []time.Duration
	for _, left := range r.goroutines {
		ran = append(ran, left.Ran)
	}
	slices.Sort(ran)
	outside := g.Time[timeline.Network] + g.Time[timeline.Sleep]
	return woken*2 >= int64(len(ran)) || woken > 0 && len(ran) < leastAccumulated || ran[len(ran)/2] >= time.Millisecond || outside > 0
}

func leakAdvice(g *timeline.Group, r remains) string {
	switch {
	case isUnreadBody(r):
		return "Close the body of every HTTP response."
	case slices.ContainsFunc(g.Sites, func(s *timeline.Site) bool { return len(s.Stranded) > 0 && s.State == timeline.Lock }):
		return "Some path returns without unlocking: unlock with defer."
	case !r.receiving:
		return "Give the goroutine a way out: select on a context's Done channel beside each send and receive. If it sends one result that nobody may want, a buffer of one is enough."
	}
	return "Give the goroutine a way out: close the channel when there is no more to send, or select on a context's Done channel, and cancel it."
}
