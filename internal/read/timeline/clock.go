package timeline

import "time"

// A census counts what the goroutines are doing now. Except where it says
// otherwise, it counts only the program's own.
type census struct {
	procs     int
	alive     int
	in        [NumStates]int
	inC       int // in a call to C, which is taken to be computing
	holding   int // in a system call, and not yet relieved of their processor
	marking   int // the runtime's workers, other than those on idle processors
	relocking int // woken to try a lock again, and not yet running
	assisting int // running a mark assist
}

// demand is how many processors the program could use.
func (c *census) demand() int { return c.in[Running] + c.in[Runnable] + c.inC + c.holding }

// held is how many more it could use but for locks and the collector.
func (c *census) held() int { return c.in[Lock] + c.in[Collector] }

// alone reports whether one goroutine has the machine to itself for want of
// other work.
func (b *builder) alone() bool {
	c := &b.census
	return c.demand() == 1 && c.held() == 0 && c.procs > 1 && b.pause.Pause == nil
}

// clocks each run only while a condition holds. A goroutine notes them on
// entering a state, and the difference on leaving is how much of its interval
// met each condition. That makes attribution cost the same however many
// goroutines are waiting.
type clocks struct {
	alone     time.Duration
	quiet     time.Duration
	saturated time.Duration
	stall     float64 // nanoseconds of idle processor for each held goroutine
}

// advance moves time forward with the census unchanged.
func (b *builder) advance(now time.Duration) {
	for now > b.Series.end() {
		b.tick(b.Series.end())
		b.Series.extend()
	}
	b.tick(now)
}

// tick is advance within one point of the series.
func (b *builder) tick(now time.Duration) {
	dt := now - b.now
	if dt <= 0 {
		return
	}
	b.now = now
	c := &b.census

	if b.alone() {
		b.clocks.alone += dt
	}
	if c.in[Running]+c.in[Runnable]+c.inC == 0 && b.pause.Pause == nil && c.in[Collector] == 0 {
		b.clocks.quiet += dt
	}
	if c.demand()+c.marking > c.procs {
		b.clocks.saturated += dt
	}
	// The time that it takes to wake a waiter is part of a lock's cost.
	if held := c.held() + c.relocking; held > 0 {
		spare := max(c.procs-c.marking-(c.demand()-c.relocking), 0)
		b.clocks.stall += float64(dt) * min(float64(spare)/float64(held), 1)
	}
	b.cycles.working += dt * time.Duration(c.in[Running]+c.inC+c.holding+c.marking)
	b.cycles.marking += dt * time.Duration(c.marking+c.assisting)
	b.Capacity += dt * time.Duration(c.procs)

	b.Series.last().merge(&Point{
		Length:     dt,
		Running:    dt * time.Duration(c.in[Running]+c.inC-c.assisting),
		Runnable:   dt * time.Duration(c.in[Runnable]),
		Collecting: dt * time.Duration(c.marking+c.assisting),
		Heap:       b.heap, Live: b.GC.Live, Goal: b.GC.Goal,
		Goroutines: c.alive, InSyscall: c.in[Syscall],
	})
}
