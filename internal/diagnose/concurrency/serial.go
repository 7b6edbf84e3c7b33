package concurrency

import (
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
	"github.com/whet/whet/internal/unit"
)

const (
	leastSerial      = 50 * time.Millisecond
	leastSerialShare = 0.25 // of the elapsed time

	// On a busy machine one of two equal workers may get half a core, and then
	// runs alone for half of the elapsed time. A straggler must do worse.
	leastStragglerShare = 0.55
)

// serial finds code that runs while no other goroutine wants to. Servers are
// left out, since their parallelism is up to their clients.
func (d *diagnosis) serial() {
	var alone, most time.Duration
	var chief *timeline.Group
	var groups []*timeline.Group
	for _, g := range d.program {
		t := d.serialTime(g)
		if t == 0 || g.Serving || g.Count > 1 && ratio(t, d.t.Duration) < leastStragglerShare && overlaps(g, t) {
			continue
		}
		alone += t
		groups = append(groups, g)
		if t > most {
			chief, most = g, t
		}
	}
	share := ratio(alone, d.t.Duration)
	if share < leastSerialShare || alone < leastSerial || alone < d.idle && !d.found(finding.IOBound) {
		return
	}

	lines, stacks := d.serialLines(groups)
	functions := byFunction(lines)
	at := functions.heaviest()
	f := finding.Finding{
		Kind: finding.Serial, Share: share,
		Cost:    unit.Percent(share) + " of elapsed time",
		Summary: fmt.Sprintf("%s of the time is serial, mostly in %s", unit.Percent(share), at.name()),
		Reason: fmt.Sprintf("For %s of %s, one goroutine ran and the rest of the %d cores had nothing to do. By Amdahl's law, the limit on any speed-up from more cores is %.2f times while that part stays serial.",
			unit.Duration(alone), unit.Duration(d.t.Duration), d.t.Procs, 1/share),
		Advice: "Split this work among goroutines, overlap it with the parallel part, or make it cheaper: a CPU profile shows where.",
		Sites:  functions.others("also serial at", at),
	}
	if s := stacks[at]; s != nil {
		i := slices.Index(s.Frames, timeline.Frame(at))
		if i > 0 && !source.Symbol(s.Frames[i-1].Function).Runtime() {
			f.Callee = source.Symbol(s.Frames[i-1].Function).Short()
			f.Summary += ", which calls " + f.Callee
			f.Notes = []string{fmt.Sprintf("%s of the serial time is in this call to %s.", unit.Percent(lines[at]/lines.total()), f.Callee)}
		}
		f.Sites = append(d.callers(s.Frames[i:]), f.Sites...)
	}
	if chief.Count > 1 && overlaps(chief, most) {
		f.Advice = "One of these goroutines is left working after the others have finished. Split the work into more, smaller pieces, and let each goroutine take the next when it is free."
	} else if ratio(alone, d.busy) > 0.9 {
		f.Advice = "Nothing runs in parallel. If the items of this work are independent, share them among goroutines in pieces of 100 µs or more. If not, only cheaper code will help: a CPU profile shows where."
	}
	d.add(f, at, chief)
}

// serialTime is how long a group ran alone, apart from what the tracer and
// earlier findings account for.
func (d *diagnosis) serialTime(g *timeline.Group) (alone time.Duration) {
	for _, s := range g.Sites {
		if !d.churning[s.Stack] && !s.Stack.Calls("runtime.StartTrace", "runtime.StopTrace", "runtime/trace.Start.", "runtime/trace.Stop") {
			alone += s.Alone
		}
	}
	return alone
}

// overlaps reports whether a group that ran alone for so long also did a fair
// part of its work in company.
func overlaps(g *timeline.Group, alone time.Duration) bool {
	return ratio(alone, g.Time[timeline.Running]) < 0.9
}

func (d *diagnosis) found(kind finding.Kind) bool {
	return slices.ContainsFunc(d.findings, func(f finding.Finding) bool { return f.Kind == kind })
}

// serialLines divides the serial time among the user's lines, and gives the
// heaviest stack through each. A function that also runs in parallel is not
// what makes the code serial, so the blame passes to its caller.
func (d *diagnosis) serialLines(groups []*timeline.Group) (weights, map[place]*timeline.Stack) {
	running, alone := map[string]time.Duration{}, map[string]time.Duration{}
	for _, g := range d.program {
		d.addByFunction(running, g.Running())
		d.addByFunction(alone, g.Alone())
	}
	chieflySerial := func(f timeline.Frame) bool {
		return d.owns(f) && ratio(alone[f.Function], running[f.Function]) >= 0.85
	}

	lines, stacks, heaviest := weights{}, map[place]*timeline.Stack{}, map[place]time.Duration{}
	for _, g := range groups {
		for s, t := range g.Alone() {
			at := d.place(s)
			if i := slices.IndexFunc(s.Frames, chieflySerial); i >= 0 {
				at = place(s.Frames[i])
			}
			lines[at] += float64(t)
			if at.File != "" && (t > heaviest[at] || stacks[at] == nil || t == heaviest[at] && s.Compare(stacks[at]) < 0) {
				stacks[at], heaviest[at] = s, t
			}
		}
	}
	return lines, stacks
}

// addByFunction adds the time at each stack to each of the user's functions on it.
func (d *diagnosis) addByFunction(sums map[string]time.Duration, byStack map[*timeline.Stack]time.Duration) {
	for s, t := range byStack {
		seen := map[string]bool{}
		for _, f := range s.Frames {
			if !seen[f.Function] && d.owns(f) {
				seen[f.Function] = true
				sums[f.Function] += t
			}
		}
	}
}

// byFunction moves the weight of each function's lines to its heaviest.
func byFunction(lines weights) weights {
	merged, heaviest := weights{}, map[string]place{}
	for _, p := range lines.ranked() {
		if _, ok := heaviest[p.Function]; !ok {
			heaviest[p.Function] = p
		}
		merged[heaviest[p.Function]] += lines[p]
	}
	return merged
}

// callers returns the nearest few of the user's functions that lead to the
// first frame, since the loop to split is usually in one of them.
func (d *diagnosis) callers(frames []timeline.Frame) []finding.Site {
	var sites []finding.Site
	for i, f := range frames[1:] {
		if len(sites) < 3 && d.owns(f) && f.Function != frames[i].Function {
			sites = append(sites, place(f).as("called from"))
		}
	}
	return sites
}
