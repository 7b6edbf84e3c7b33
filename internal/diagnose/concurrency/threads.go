package concurrency

import (
	"fmt"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

// spareThreads is how many threads beyond two for each processor are unremarkable.
const spareThreads = 24

// threadGrowth finds what makes the runtime start threads: goroutines that block
// in system calls or C at once, or that are locked to a thread.
func (d *diagnosis) threadGrowth() {
	if d.t.Threads < 2*d.t.Procs+spareThreads {
		return
	}
	extra := float64(d.t.Threads - d.t.Procs)
	calls, starters := weights{}, weights{}
	sites := map[place]*timeline.Site{}
	var blocked time.Duration
	var groups []*timeline.Group
	for _, s := range d.sites(timeline.Syscall) {
		// Quick calls pile up only when the kernel is short of cores.
		if at := d.place(s.Stack); s.Peak > d.t.Procs && !quick(s) {
			calls[at] += float64(s.Peak)
			sites[at], groups = s, append(groups, s.Group)
			blocked += s.Time + d.t.Unfinished(s)
		}
	}
	inCalls := 0
	for _, p := range d.t.Series.Points {
		inCalls = max(inCalls, p.InSyscall)
	}
	for _, g := range d.program {
		starters[d.home(g)] += float64(g.Threads)
	}

	f := finding.Finding{Kind: finding.ThreadGrowth, Cost: fmt.Sprintf("%s threads", unit.Count(d.t.Threads))}
	var at place
	switch {
	case calls.total() >= extra/2:
		at = calls.heaviest()
		what := "a system call"
		if sites[at].Stack.InC() {
			what = "a call to C"
		}
		f.Share, f.Callee = ratio(blocked, blocked+max(d.busy, d.t.Duration)), d.callee(sites[at].Stack)
		f.Reason = fmt.Sprintf("Up to %d goroutines were in %s here at once, and each needs an operating system thread. The runtime keeps those threads for good, and aborts at 10,000.", int(calls[at]), what)
		f.Advice = "Limit how many goroutines make this call at once, with a semaphore or a pool of workers. Sockets, pipes from os.Pipe and time.Sleep wait without a thread."
		f.Sites = calls.others("also at", at)
	case float64(inCalls) < extra/4 && starters[starters.heaviest()] >= extra/2:
		at = starters.heaviest()
		f.Share = extra / float64(d.t.Threads)
		f.Reason = fmt.Sprintf("The runtime started %d threads to run these goroutines, though few were in system calls. That happens when they call runtime.LockOSThread and then block, or end without unlocking.", int(starters[at]))
		f.Advice = "Unlock the thread before blocking or returning, or send the work that needs a thread to a few long-lived goroutines."
	default:
		return
	}
	f.Summary = fmt.Sprintf("%s makes the runtime use %s threads for %s", at.name(), unit.Count(d.t.Threads), unit.Plural(d.t.Procs, "core"))
	d.addCause(f, at, groups...)
}
