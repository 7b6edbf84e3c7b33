package timeline

import (
	"time"

	"golang.org/x/exp/trace"
)

// A trigger is the outside event that a goroutine is answering, if at is not 0.
type trigger struct {
	at      time.Duration
	network bool // and not a timer
}

// answerWindow is how long after an outside event the goroutines that it sets
// off, directly or through others, are taken to be answering it.
const answerWindow = 50 * time.Millisecond

// noteWake records whether g is being readied on behalf of an outside event.
func (b *builder) noteWake(g *goroutine, by trace.GoID) {
	g.trigger = trigger{}
	// A timer sends on its channel, or starts its function, from no goroutine.
	if g.state == Network || g.state == Sleep || by == trace.NoGoroutine && (g.state == Channel || g.fresh && !g.old) {
		g.trigger = trigger{at: b.now, network: g.state == Network}
	} else if waker := b.goroutines.get(by); waker != nil && b.now-waker.trigger.at < answerWindow {
		g.trigger = waker.trigger
	}
}

// A lockWake is when a goroutine last stopped waiting for a lock, and who had held it.
type lockWake struct {
	at     time.Duration
	holder *Stack
}

// holder returns the stack to blame for the wait for a lock that g is ending.
//
// A mutex wakes one waiter at a time. After one long hold, each of the queue
// wakes the next, and they would share the blame. So if the waker was itself
// still waiting for most of g's wait, the blame passes to whoever kept it.
func (b *builder) holder(g *goroutine, by trace.GoID, unlock *Stack) *Stack {
	if waker := b.goroutines.get(by); waker != nil && waker.lockWake.at-g.since > b.now-waker.lockWake.at {
		unlock = waker.lockWake.holder
	}
	g.lockWake = lockWake{at: b.now, holder: unlock}
	return unlock
}
