package wallclock

import (
	"slices"
	"strings"
	"time"

	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
)

const (
	// slowCall is the length from which a system call is taken to have waited
	// rather than computed.
	slowCall = 200 * time.Microsecond

	// Each of a thousand goroutines in the queue for a lock is followed through all
	// those before it. Past these limits, a wait is charged without asking what
	// was behind it. The steps take about a second.
	mostSteps = 10_000_000
	deepest   = 2000
)

// A walker follows critical paths through one trace, and charges their time to a ledger.
type walker struct {
	*history
	charges charges
	ledger  ledger
	steps   int
}

func (a *Analysis) newWalker(h *history, l ledger) *walker {
	return &walker{history: h, charges: a.charges, ledger: l}
}

// A trail is what a walker remembers of the waits that led it to a goroutine.
type trail struct {
	// line is the last of the user's lines on the way. A library's goroutine, such
	// as the one that reads an HTTP client's replies, works on its behalf.
	line *stack
	via  via

	// front is the wait for a lock or a channel that the time is charged to, if
	// there was one on the way. What is found further on is then behind it.
	front position
	// unlock is where the goroutine let go of the lock that was waited for.
	unlock *stack

	throughAll bool // every goroutine works for the first, as all do for main
	depth      int
}

// follow charges what a goroutine did during an interval.
func (w *walker) follow(g *goroutine, from, to time.Duration, t trail) {
	if len(g.spans) == 0 {
		return
	}
	// Before it began, the wait was for whoever started it.
	if born := min(g.spans[0].start, to); born > from {
		switch parent := w.goroutines[g.parent]; {
		case t.unlock != nil || t.depth >= deepest:
			w.charge(t, position{}, born-from)
		case parent == nil:
			w.charge(t, t.at(Sleep, nil), born-from)
		default:
			inner := t
			inner.depth++
			w.follow(parent, from, born, inner)
		}
	}
	for _, s := range g.during(from, to) {
		s.start, s.end = max(s.start, from), min(s.end, to)
		w.step(g, s, t)
	}
}

func (w *walker) step(g *goroutine, s span, t trail) {
	w.steps++
	length := s.end - s.start
	switch {
	case s.state == timeline.Running, s.state == timeline.Syscall && (length < slowCall || s.stack.io == Running):
		w.run(g, s, t)
	case s.state == timeline.Runnable, s.state == timeline.Syscall && s.stack.quick():
		w.charge(t, position{state: Core}, length)
	case s.state == timeline.Collector:
		w.charge(t, position{state: Collector}, length)
	case s.stack.accepts: // there is no work
	case t.unlock != nil && s.state != timeline.Lock && !w.holds(s.stack, t.unlock):
		w.charge(t, position{}, length)
	case s.state == timeline.Syscall, s.state == timeline.Network:
		w.wait(t, s.stack.io, s)
	case s.state == timeline.Sleep:
		w.wait(t, Sleep, s)
	default:
		w.waitForAnother(g, s, t)
	}
}

// run charges running time. The trace does not say which lines ran, so its CPU
// samples are noted, and later divide the time.
func (w *walker) run(g *goroutine, s span, t trail) {
	t.via = via{}
	w.charge(t, position{state: Running}, s.end-s.start)
	for _, sampled := range g.sampledDuring(s.start, s.end) {
		at := t.at(Running, sampled.stack)
		if at.callee = ""; sampled.stack.assists {
			at = position{state: Collector}
		}
		w.entry(t, at).samples++
	}
}

// wait charges a wait that is for no other goroutine.
func (w *walker) wait(t trail, state State, s span) {
	if t.front == (position{}) && t.via == (via{}) {
		t.via = via{place: s.stack.caller}
	}
	e := w.entry(t, t.at(state, s.stack))
	e.time, e.waits = e.time+s.end-s.start, e.waits+1
}

func (w *walker) waitForAnother(g *goroutine, s span, t trail) {
	state := Channel
	if s.state == timeline.Lock {
		state = Lock
	}
	waker := w.goroutines[s.waker]
	unfinished := s.end == w.end
	switch {
	case waker != nil && waker.system(), waker == nil && s.state == timeline.Other: // as for a signal
		return
	case waker == nil && unfinished && state == Channel && t.throughAll: // for the end of the program
		return
	case waker == nil && !unfinished && state == Channel: // only a timer sends from no goroutine
		w.wait(t, Sleep, s)
		return
	case waker == nil || w.steps > mostSteps || t.depth >= deepest:
		w.wait(t, state, s)
		return
	}

	// A goroutine that does part of this one's work is followed as if it were a call.
	// One that serves others too is a queue, and the wait for it is a cost in itself.
	helps := t.throughAll || s.stack.joins || s.state == timeline.Other || !w.ownGroups[waker.group] || w.descends(waker, g)
	switch {
	case t.front != (position{}):
	case state == Lock || !helps:
		t.front, t.via = t.at(state, s.stack), via{place: s.stack.caller}
		w.entry(t, position{}).waits++
	case t.via == (via{}) && s.stack.own != (place{}):
		t.via = via{place: s.stack.own, awaits: true}
		if !w.ownGroups[waker.group] { // the time stays at this line
			t.via = via{place: s.stack.caller}
		}
	}
	if s.stack.own != (place{}) {
		t.line = s.stack
	}
	if t.unlock = nil; state == Lock {
		t.unlock = s.wakerStack
	}
	t.depth++
	w.follow(waker, s.start, s.end, t)
}

// holds reports whether a goroutine that blocks at a stack has the lock that it
// later lets go of at another. It may have come to the lock only after the wait began.
func (w *walker) holds(blocked, unlock *stack) bool {
	// A lock is often wrapped in methods of the same names.
	i := slices.IndexFunc(unlock.frames, func(f timeline.Frame) bool {
		name := strings.ToLower(f.Function)
		return !source.Symbol(f.Function).Runtime() && !strings.Contains(name, "unlock") && !strings.Contains(name, "deferwrap")
	})
	if i < 0 {
		return false
	}
	end := unlock.frames[i]
	start := w.lockLines[end.Function]
	return slices.ContainsFunc(blocked.frames, func(f timeline.Frame) bool {
		return f.Function == end.Function && f.Line <= end.Line && (f.Line > start || start > end.Line)
	})
}

// at returns a state at a stack's own line or, if it has none, at the trail's.
func (t trail) at(state State, s *stack) position {
	if s == nil || s.own == (place{}) {
		s = t.line
	}
	if s == nil {
		return position{state: state}
	}
	return position{state, s.own, s.callee}
}

func (w *walker) charge(t trail, at position, d time.Duration) {
	if at.place == (place{}) && t.front == (position{}) {
		t.via = via{}
	}
	w.entry(t, at).time += d
}

func (w *walker) entry(t trail, at position) *entry {
	c := charge{position: at, via: t.via}
	if t.front != (position{}) {
		c.position, c.behind = t.front, at
	}
	return w.ledger.entry(w.charges.intern(c))
}

// addGoroutines charges the time of every goroutine that runs the user's code,
// except where it waits to be given work.
func (a *Analysis) addGoroutines(h *history) {
	w := a.newWalker(h, a.all)
	for _, g := range h.order {
		if !h.ownGroups[g.group] || g.system() {
			continue
		}
		// One that waits for nothing but the clock has a chore to do from time to time.
		paced := !slices.ContainsFunc(g.spans, func(s span) bool {
			return s.state > timeline.Runnable && s.state != timeline.Sleep && s.state != timeline.Syscall && s.state != timeline.Collector
		})
		for _, s := range g.spans {
			switch {
			case s.state <= timeline.Runnable:
			case s.stack.own == place{}:
				continue
			case s.end == h.end && s.state != timeline.Lock: // nothing came of it
				continue
			case s.state == timeline.Sleep && (paced && !g.ended || g.id == mainID):
				continue
			case (s.state == timeline.Channel || s.state == timeline.Join) && s.stack.direct && !s.stack.sends, s.stack.joins:
				continue
			}
			w.step(g, s, trail{})
		}
	}
}
