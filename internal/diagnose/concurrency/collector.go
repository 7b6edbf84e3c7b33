package concurrency

import (
	"fmt"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

const (
	leastCycles    = 3    // fewer may be only a heap on its way up
	leastCollector = 0.15 // of the program's effort
	leastAssist    = 0.05
)

// forcedCollections finds calls to runtime.GC and debug.FreeOSMemory that the
// program spends its time waiting for.
func (d *diagnosis) forcedCollections() {
	lines := weights{}
	var calls int64
	var groups []*timeline.Group
	for _, s := range d.sites(timeline.Collector) {
		if s.Stack.Calls("runtime.GC") && d.own(s.Stack) >= 0 && !s.Stack.Calls("testing.(*M).") {
			lines[d.place(s.Stack)] += float64(s.Time)
			calls += s.Count
			groups = append(groups, s.Group)
		}
	}
	share := lines.total() / float64(d.t.Duration)
	if calls < leastCycles || d.t.GC.Cycles < leastCycles || share < leastCollector {
		return
	}
	at := lines.heaviest()
	d.addCause(finding.Finding{
		Kind: finding.GCPressure, Share: share,
		Cost:    unit.Percent(min(share, 1)) + " of elapsed time",
		Summary: fmt.Sprintf("%s forces garbage collections", at.name()),
		Reason:  fmt.Sprintf("This call waits for a whole collection, and did so for %s in all.", unit.Duration(time.Duration(lines.total()))),
		Advice:  "Remove the call and let the runtime pace itself. To bound memory, set GOMEMLIMIT.",
		Sites:   lines.others("also at", at),
	}, at, groups...)
}

// collectorLoad finds allocation that keeps the collector busy. It is reported
// as gc-assist where the program's own goroutines are made to mark.
func (d *diagnosis) collectorLoad() {
	assists, allocations := weights{}, weights{}
	var groups []*timeline.Group
	for _, g := range d.program {
		before := assists.total() + allocations.total()
		for s, t := range g.Assists {
			assists[d.place(s)] += float64(t.Time)
		}
		for s, t := range g.Running() {
			if s.Calls("runtime.mallocgc") {
				allocations[d.place(s)] += float64(t)
			}
		}
		if assists.total()+allocations.total() > before {
			groups = append(groups, g)
		}
	}
	gc := d.t.GC
	whole := max(d.busy+gc.Background, d.t.Duration)
	assisting := min(assists.total()/float64(whole), 1)
	share := min(assisting+ratio(gc.Background, whole), 1)
	if gc.Cycles < leastCycles || share < leastCollector || !d.reallyMarking() ||
		gc.Background+gc.Assist < 20*time.Millisecond || d.found(finding.GCPressure) {
		return
	}

	f := finding.Finding{
		Kind: finding.GCPressure, Share: share, Cost: unit.Percent(share) + " of time",
		Reason: fmt.Sprintf("The program allocates %s a second over a live heap of up to %s, so the collector ran %s times.",
			unit.Bytes(float64(gc.Allocated)/d.t.Duration.Seconds()), unit.Bytes(gc.PeakLive), unit.Count(gc.Cycles)),
		Advice: "Allocate less here: reuse buffers, and size slices and maps in advance. If there is memory to spare, whet tune finds a GOGC that collects less often.",
	}
	lines, claim := allocations, "keeps the garbage collector busy"
	if assisting >= leastAssist {
		f.Kind, lines, claim = finding.GCAssist, assists, "allocates so fast that it is made to help the collector"
		f.Reason += fmt.Sprintf(" Goroutines that outran it had to mark for it, or wait, for %s: %s of the time, and %s of that on this line.",
			unit.Duration(time.Duration(assists.total())), unit.Percent(assisting), unit.Percent(assists[assists.heaviest()]/assists.total()))
	} else if len(allocations) == 0 {
		lines = assists
	}
	at := lines.heaviest()
	f.Summary = "the program " + claim
	if at.File != "" {
		f.Summary = at.name() + " " + claim
	}
	f.Sites = lines.others("also at", at)
	d.addCause(f, at, groups...)
}

// reallyMarking checks the collector's elapsed time against better evidence. On
// a busy machine, a short cycle lasts as long as its slowest thread is set aside.
func (d *diagnosis) reallyMarking() bool {
	if d.t.Samples < enoughSamples {
		return d.t.GC.SteadyShare >= leastCollector
	}
	var marking int64
	for _, g := range d.t.Groups {
		for s, n := range g.Samples {
			if s.Calls("runtime.gcBgMarkWorker", "runtime.gcAssistAlloc") {
				marking += n.All
			}
		}
	}
	return ratio(marking, d.t.Samples) >= leastCollector*2/3
}
