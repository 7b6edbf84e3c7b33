package timeline

import (
	"time"

	"golang.org/x/exp/trace"
)

// count adds a goroutine to the census, or with n = -1 takes it out. Whatever
// changes a field that it reads does so between the two.
func (b *builder) count(g *goroutine, n int) {
	c := &b.census
	g.counted = n > 0
	if g.worker == markWorker {
		c.marking += n
	}
	if g.group != nil && g.group.System {
		return
	}
	c.alive += n
	c.in[g.state] += n
	switch {
	case g.inC:
		c.inC += n
	case g.holding:
		c.holding += n
	case g.state == Running && g.assist.stack != nil:
		c.assisting += n
	case g.relocking != nil:
		c.relocking += n
	}
	b.PeakGoroutines = max(b.PeakGoroutines, c.alive)
}

// enter begins an interval in a state.
func (b *builder) enter(g *goroutine, state State) {
	g.state, g.since, g.clocks, g.starts = state, b.now, b.clocks, b.starts
	switch state {
	case Running:
		b.starts++
	case Syscall:
		g.inC = g.stack.inC
		if g.holding = g.proc != trace.NoProc; g.holding {
			b.inSyscall[g.proc] = g
		}
	}
	if state > Runnable && len(g.stack.Frames) > 0 {
		b.block(g)
	}
	b.count(g, +1)
}

// block puts a goroutine among those blocked at its site.
func (b *builder) block(g *goroutine) {
	g.accepted = g.accepted || g.stack.accepts
	g.site = siteOf(g.group, g.state, g.stack, false)
	if g.site.blocked++; g.site.blocked == 1 {
		g.site.quietMark = b.clocks.quiet
	}
	g.site.Peak = max(g.site.Peak, g.site.blocked)
}

// leave ends a goroutine's interval, and charges it to its group and site.
func (b *builder) leave(g *goroutine, waker *Stack) {
	d := b.now - g.since
	blamed := waker
	if g.state == Lock {
		blamed = b.holder(g, trace.GoID(g.wakerID), waker)
	}
	site := b.charge(g, waker)
	if site == nil {
		return
	}
	site.Tally = site.plus(d)
	site.Longest = max(site.Longest, d)
	if d >= slowCall {
		site.Slow = site.Slow.plus(d)
	}
	switch g.state {
	case Runnable:
		b.noteDelay(g, d)
	case Lock:
		site.woken(blamed, d)
		g.relocking = site
	case Channel, Join:
		site.woken(waker, d)
		if g.trigger.network {
			site.Answered++
		}
	}
}

// strand ends the interval that the end of the trace cut short.
func (b *builder) strand(g *goroutine) {
	b.settle(g)
	d := b.now - g.since
	site := b.charge(g, b.stacks.empty)
	switch g.state {
	case Running:
		site.Tally = site.plus(d)
		return
	case Runnable:
		b.noteDelay(g, d)
	}
	site.Stranded = append(site.Stranded, Stranded{Born: g.born, Since: g.since, Ran: g.ran})
}

// charge does the accounting common to finished and unfinished intervals, and
// returns their site, which is nil while the goroutine's group is unknown.
func (b *builder) charge(g *goroutine, waker *Stack) *Site {
	d := b.now - g.since
	stall := time.Duration(b.clocks.stall - g.clocks.stall)
	computing := g.state == Running || g.inC || g.state == Syscall && d < slowCall
	if computing {
		g.ran += d
		if g.state == Syscall && !g.inC {
			b.Series.last().Running += d
		}
	} else if g.state == Syscall || g.state == Network || g.state == Sleep {
		g.waitedOut = true
	}
	if b.visit != nil {
		b.emit(Span{Kind: GoroutineSpan, Start: g.since, Name: g.name(), ID: uint64(g.id),
			State: g.state, Proc: int(g.proc), Stack: g.stack, Waker: waker, Group: g.group, WakerID: g.wakerID, Parent: g.parent, Last: g.ending})
		g.wakerID = 0
	}
	b.count(g, -1)
	b.chargeCollector(g, stall)
	if g.holding {
		delete(b.inSyscall, g.proc)
	}
	if g.relocking != nil {
		g.relocking.Stall += stall
	}
	g.holding, g.inC, g.relocking = false, false, nil

	if g.group == nil {
		g.early[g.state] += d
		return nil
	}
	g.group.Time[g.state] += d
	site := g.site
	if site == nil {
		site = siteOf(g.group, g.state, g.stack, g.fresh && g.state == Runnable)
	} else {
		g.site = nil
		site.QuietSum += b.clocks.quiet - g.clocks.quiet
		if site.blocked--; site.blocked == 0 {
			site.Quiet += b.clocks.quiet - site.quietMark
		}
	}
	if computing {
		site.Alone += b.clocks.alone - g.clocks.alone
	} else if g.state == Lock || g.state == Collector {
		site.Stall += stall
	}
	return site
}

// noteDelay records a wait for a processor.
func (b *builder) noteDelay(g *goroutine, d time.Duration) {
	group := g.group
	group.Delay.Add(d)
	switch {
	case g.fresh:
		group.FirstDelay += d
	case g.requeued:
		group.Requeued = group.Requeued.plus(d)
	}
	if g.trigger.at == 0 {
		return
	}
	a := &group.Arrivals
	a.Count++
	if g.trigger.at > a.lastTrigger {
		a.Triggers++
		a.lastTrigger = g.trigger.at
	}
	// A wait in which a processor was free, or in which nobody else got a
	// turn, is the doing of the operating system.
	if saturated := b.clocks.saturated - g.clocks.saturated; saturated >= d/10*9 && b.starts > g.starts {
		a.Queued.Add(d)
	}
}

// siteOf finds or makes a site. A stack has one for each state and group that
// use it, which is seldom more than three.
func siteOf(group *Group, state State, stack *Stack, first bool) *Site {
	for _, s := range stack.sites {
		if s.State == state && s.Group == group && s.First == first {
			return s
		}
	}
	s := &Site{Group: group, State: state, Stack: stack, First: first}
	stack.sites = append(stack.sites, s)
	group.Sites = append(group.Sites, s)
	return s
}

// maxWakers bounds a site's wakers, which would otherwise grow with the square
// of the number of stacks. The usual ones come first.
const maxWakers = 64

func (s *Site) woken(by *Stack, d time.Duration) {
	t := s.Wakers[by]
	if t == nil {
		if len(s.Wakers) == maxWakers {
			return
		}
		if s.Wakers == nil {
			s.Wakers = map[*Stack]*Tally{}
		}
		t = new(Tally)
		s.Wakers[by] = t
	}
	*t = t.plus(d)
}
