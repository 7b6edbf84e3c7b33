package concurrency

import (
	"fmt"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/unit"
)

const (
	longPause   = 10 * time.Millisecond
	leastPaused = 0.1 // of the elapsed time, for pauses that are short but many

	// The kernel keeps a thread waiting for a few time slices, not for this long.
	beyondDoubt = 100 * time.Millisecond
)

// longPauses finds what stops the world for long, or very often. A pause waits
// for every running thread, so on a busy machine any pause can be long. One is
// the program's fault if its work grows with the program's size, if it is asked
// for all the time, or if CPU samples show that it was spent computing.
func (d *diagnosis) longPauses() {
	for _, p := range d.t.Pauses {
		if !p.System && !d.requestedPause(p) {
			d.heldUpPause(p)
		}
	}
}

// requestedPause reports whether the call that asks for a pause is to blame for it.
func (d *diagnosis) requestedPause(p *timeline.Pause) bool {
	h := p.Durations
	var heldUp time.Duration
	for _, t := range p.Holdups {
		heldUp += t.Time
	}
	var advice string
	switch p.Reason {
	case timeline.PauseGC:
		return false
	case "all goroutines stack trace", "write heap dump", "goroutine profile":
		if h.Max < d.stretched(longPause) || heldUp > h.Time/2 {
			return false
		}
		advice = "The pause grows with the number of goroutines or the size of the heap. Call this less often, and never on a request's path. For stacks, pprof.Lookup(\"goroutine\") with debug=0 or 1 stops the world only briefly."
	default:
		const often = 200 // a second
		if float64(h.Count) < max(often*d.t.Duration.Seconds()/d.stretch, 50) || ratio(h.Time, d.t.Duration) < leastPaused {
			return false
		}
		advice = "Call this less often."
		if p.Reason == "read mem stats" {
			advice = "Read runtime/metrics instead, which has the same figures and does not stop the world."
		}
	}
	at := d.place(p.Stack)
	f := d.pauseFinding(p)
	f.Summary = fmt.Sprintf("%s stops the world for up to %s", at.name(), unit.Duration(h.Max))
	f.Reason = fmt.Sprintf("This call stops every goroutine (%s). %s", p.Reason, f.Reason)
	f.Advice = advice
	d.addCause(f, at, d.program...)
	return true
}

// heldUpPause finds code that cannot be preempted, for which pauses have to wait.
func (d *diagnosis) heldUpPause(p *timeline.Pause) {
	long := p.Durations.AtLeast(d.stretched(longPause))
	lines := weights{}
	for s, n := range p.Samples {
		if d.own(s) >= 0 && d.place(s) != d.place(p.Stack) {
			lines[d.place(s)] += float64(n)
		}
	}
	// A thread that is waiting for the kernel draws no samples.
	expected := float64(d.t.Samples) * ratio(p.Durations.Time, d.busy+d.t.GC.Background+d.t.GC.Idle)
	computing := lines.total() >= 3 && lines.total() >= expected/2 && long.Time > p.Durations.Time/2
	if !computing {
		undoubted := p.Durations.AtLeast(d.stretched(beyondDoubt)).Count > 0 ||
			long.Count >= leastCycles && p.Durations.Quantile(0.75) >= d.stretched(beyondDoubt/3)
		clear(lines)
		for s, t := range p.Holdups {
			lines[d.place(s)] += float64(t.Time)
		}
		if !undoubted || expected >= 6 || lines[lines.heaviest()] < float64(p.Durations.Time)/2 {
			return
		}
	}
	at := lines.heaviest()
	f := d.pauseFinding(p)
	f.Summary = fmt.Sprintf("the world is stopped for up to %s, waiting for one goroutine", unit.Duration(p.Durations.Max))
	f.Reason = fmt.Sprintf("A pause (%s) cannot end until every goroutine has stopped, and the code at or just before this line was the last to do so. %s", p.Reason, f.Reason)
	f.Advice = "Copying or clearing a very large slice cannot be interrupted: do it in pieces of a megabyte or so, or size the slice in advance. Also check that GODEBUG=asyncpreemptoff=1 is not set, and that no CPU quota is throttling the process."
	f.Sites = lines.others("also at", at)
	d.addCause(f, at, d.program...)
}

func (d *diagnosis) pauseFinding(p *timeline.Pause) finding.Finding {
	h, share := p.Durations, ratio(p.Durations.Time, d.t.Duration)
	return finding.Finding{
		Kind: finding.LongPause, Share: share, Cost: unit.Percent(share) + " of elapsed time",
		Reason: fmt.Sprintf("%s took %s in all: typically %s, and at most %s.",
			unit.Plural(int(h.Count), "pause"), unit.Duration(h.Time), unit.Duration(h.Quantile(0.5)), unit.Duration(h.Max)),
	}
}
