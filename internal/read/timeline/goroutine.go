package timeline

import (
	"time"

	"golang.org/x/exp/trace"
)

// A goroutine is the reader's record of a live goroutine.
type goroutine struct {
	id    trace.GoID
	group *Group                    // nil until a goroutine older than the trace shows a stack
	early *[NumStates]time.Duration // its time until then

	state  State
	since  time.Duration
	clocks clocks // as they were then
	starts int64  // builder.starts, likewise
	stack  *Stack // where it last stopped, or its entry point
	site   *Site  // where it is blocked, if that is known
	proc   trace.ProcID

	relocking *Site // the lock that it has been woken to try again

	born, ran time.Duration
	trigger   trigger
	lockWake  lockWake
	parent    uint64
	wakerID   uint64 // who ended the wait that is being charged
	ending    bool
	old       bool // began before the trace
	fresh     bool // has yet to run in this trace
	requeued  bool // runnable because it was preempted or yielded
	waitedOut bool // has slept or waited for I/O
	accepted  bool // has accepted a connection
	counted   bool // is in the census
	inC       bool
	holding   bool // see census.holding

	worker  workerMode
	assist  assist
	regions []time.Duration // when each open region began
}

func (b *builder) transition(ev *trace.Event, st *trace.StateTransition) {
	from, to := st.Goroutine()
	id := st.Resource.Goroutine()
	stack := b.stacks.lookup(st.Stack)
	g := b.goroutines.get(id)
	switch {
	case g == nil && from == trace.GoNotExist:
		b.create(id, ev, stateOf(to), stack)
		return
	case g == nil:
		b.discover(id, ev, stateOf(to), stack)
		return
	}
	b.identify(g, stack)
	if from == to { // Each generation restates every goroutine.
		if g.site == nil && g.state > Runnable && len(stack.Frames) > 0 {
			b.locate(g, stack)
		}
		return
	}

	next := stateOf(to)
	waker := b.stacks.empty
	switch from {
	case trace.GoRunning:
		if len(stack.Frames) > 0 {
			g.stack = stack
		}
		g.requeued = to == trace.GoRunnable
		if g.requeued {
			g.trigger = trigger{}
		}
		if to == trace.GoWaiting {
			next = blockedState(st.Reason, stack)
		}
		b.noteStop(g)
	case trace.GoWaiting:
		waker = b.stacks.lookup(ev.Stack())
		b.noteWake(g, ev.Goroutine())
		g.wakerID = uint64(max(ev.Goroutine(), 0))
	}
	g.ending = to == trace.GoNotExist
	b.leave(g, waker)
	if g.ending {
		b.destroy(g)
		return
	}
	g.proc = ev.Proc()
	b.enter(g, next)
	if g.site != nil && st.Reason != "" {
		g.site.Reason = st.Reason
	}
	if next == Running {
		g.fresh = false
		b.noteThread(ev.Thread(), g)
	}
}

func stateOf(s trace.GoState) State {
	switch s {
	case trace.GoRunning:
		return Running
	case trace.GoRunnable:
		return Runnable
	case trace.GoSyscall:
		return Syscall
	}
	return Other
}

func (b *builder) create(id trace.GoID, ev *trace.Event, state State, entry *Stack) {
	g := b.goroutines.add(id, entry)
	g.born, g.fresh, g.parent = b.now, true, uint64(max(ev.Goroutine(), 0))
	g.group = b.groupOf(entry, b.stacks.lookup(ev.Stack()))
	g.group.Count++
	if parent := b.goroutines.get(ev.Goroutine()); parent != nil {
		g.group.Serving = g.group.Serving || parent.accepted || parent.group != nil && parent.group.Serving
	}
	b.noteWake(g, ev.Goroutine())
	b.enter(g, state)
}

// discover records a goroutine that is older than the trace. The tracer
// announces it when it first matters, and its state held from the start.
func (b *builder) discover(id trace.GoID, ev *trace.Event, state State, stack *Stack) {
	g := b.goroutines.add(id, b.stacks.empty)
	g.old, g.fresh, g.early = true, state != Running, new([NumStates]time.Duration)
	if state == Running {
		g.proc = ev.Proc()
		b.noteThread(ev.Thread(), g)
	}
	b.identify(g, stack)
	b.enter(g, state)
	g.since, g.clocks = 0, clocks{}
	if state > Runnable && len(stack.Frames) > 0 {
		b.locate(g, stack)
	}
}

// locate gives a site to a wait that began before the trace.
func (b *builder) locate(g *goroutine, stack *Stack) {
	b.count(g, -1)
	g.stack = stack
	if g.state != Syscall {
		g.state = inferredState(stack)
	}
	b.count(g, +1)
	b.block(g)
}

func (b *builder) destroy(g *goroutine) {
	b.settle(g)
	g.group.Ended++
	if !g.old && !g.waitedOut {
		g.group.Work.Add(g.ran)
	}
	b.goroutines.remove(g)
}

func (b *builder) noteThread(thread trace.ThreadID, g *goroutine) {
	if thread == b.lastThread {
		return
	}
	b.lastThread = thread
	if _, known := b.threads[thread]; !known {
		b.threads[thread] = struct{}{}
		if g.group != nil {
			g.group.Threads++
		}
	}
}

// releaseProc notes that a processor has stopped or been taken away.
func (b *builder) releaseProc(proc trace.ProcID) {
	if g := b.inSyscall[proc]; g != nil {
		delete(b.inSyscall, proc)
		b.count(g, -1)
		g.holding = false
		b.count(g, +1)
	}
}
