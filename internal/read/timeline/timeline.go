// Package timeline reads a Go execution trace in one streaming pass.
//
// The result is a summary, not a list of events. Its size follows the number
// of distinct stacks and of goroutines alive at once, and is independent of
// the number of events and of finished goroutines. A caller that needs the
// individual spans, to export or draw them, passes a visitor to [Walk].
//
// All times are offsets from the start of the trace.
package timeline

import "time"

// A Timeline is the summary of one trace.
type Timeline struct {
	Version  int       // of the trace format: 26 for "go 1.26"
	Start    time.Time // by the traced machine's clock; zero before Go 1.25
	Duration time.Duration
	Events   int64

	// Damage is why reading stopped before the end of the file, or "". The
	// summary then covers the part that was whole.
	Damage string

	Procs    int           // GOMAXPROCS; the largest, if it changed
	Capacity time.Duration // GOMAXPROCS integrated over Duration

	// These two follow what goroutines asked for and not what they were
	// given, so they do not grow when other processes compete for the cores.
	Quiet     time.Duration // none of the program's goroutines could run
	Saturated time.Duration // more could run than there were processors

	Threads        int   // that appear in the trace
	PeakGoroutines int   // of the program's, alive at once
	Samples        int64 // CPU samples; none unless a CPU profile was running

	Groups  []*Group // in order of appearance
	GC      GC
	Pauses  []*Pause
	Tasks   []*Activity
	Regions []*Activity
	Series  Series
}

// Program returns the groups that are the program's own, without the
// goroutines of the runtime and the tracer.
func (t *Timeline) Program() []*Group {
	var groups []*Group
	for _, g := range t.Groups {
		if !g.System {
			groups = append(groups, g)
		}
	}
	return groups
}

// Time returns how long the program's goroutines spent in a state, together.
func (t *Timeline) Time(state State) time.Duration {
	var sum time.Duration
	for _, g := range t.Program() {
		sum += g.Time[state]
	}
	return sum
}

// Unfinished returns how long the goroutines stranded at a site had waited, together.
func (t *Timeline) Unfinished(s *Site) (sum time.Duration) {
	for _, g := range s.Stranded {
		sum += t.Duration - g.Since
	}
	return sum
}

// A State is what a goroutine is doing.
type State uint8

// The states of a goroutine. Every one after Runnable is a way to be blocked.
const (
	Running  State = iota
	Runnable       // ready, and waiting for a processor
	Channel        // send, receive or select
	Lock           // a mutex
	Join           // a WaitGroup or a Cond: for another goroutine's progress
	Network
	Syscall // a system call or a call to C
	Sleep
	Collector // for the garbage collector, or to stop the world
	Other
	NumStates
)

func (s State) String() string {
	return [...]string{"running", "runnable", "channel", "lock", "join", "network", "syscall", "sleep", "gc", "other"}[s]
}

// A Group is the goroutines that one go statement started on one function.
type Group struct {
	Entry string // the function that they run

	// Created is the stack of the go statement, or of the call to a launcher
	// such as WaitGroup.Go. It is empty for goroutines older than the trace.
	Created *Stack

	System  bool // belongs to the runtime or to the tracer
	Serving bool // descends from a goroutine that accepts connections

	Count, Ended int64
	Threads      int // that first appeared in order to run this group
	Time         [NumStates]time.Duration
	Sites        []*Site

	// Work is the running time of each goroutine that began and ended within
	// the trace without sleeping or waiting for I/O.
	Work Histogram

	Delay      Histogram     // each wait for a processor
	FirstDelay time.Duration // the part of Delay before first runs
	Requeued   Tally         // the part of Delay that followed a preemption
	Arrivals   Arrivals

	Samples map[*Stack]SampleCount // CPU samples
	Assists map[*Stack]Tally       // mark assists: time running, or blocked with a core idle
}

// Arrivals describes the waits for a processor of work that a timer or the
// network set off. Somebody is waiting for such work, which is not so for a
// batch that queues behind itself.
type Arrivals struct {
	Triggers int64     // distinct outside events
	Count    int64     // waits
	Queued   Histogram // those spent behind other goroutines, with no processor free

	lastTrigger time.Duration
}

// A SampleCount is the number of CPU samples at a stack.
type SampleCount struct {
	All   int64
	Alone int64 // taken while no other goroutine could run
}

// A Tally is a number of intervals and their total length.
type Tally struct {
	Count int64
	Time  time.Duration
}

func (t Tally) plus(d time.Duration) Tally { return Tally{t.Count + 1, t.Time + d} }

// slowCall is the length from which a system call is taken to have waited
// rather than computed.
const slowCall = 200 * time.Microsecond

// A Site is where the goroutines of a group spent time in one state. Running
// time belongs to the stack at which the goroutine next stopped, and runnable
// time to the stack at which it resumed.
type Site struct {
	Group *Group
	State State
	Stack *Stack
	First bool // the wait for a processor before a first run in the trace

	// Reason is the runtime's word for a wait, such as "chan send". It is empty
	// if every wait here began before the trace.
	Reason string

	Tally         // of the intervals that ended within the trace
	Slow    Tally // of those that lasted slowCall or more
	Longest time.Duration
	Peak    int // the most goroutines blocked here at once

	// Alone is the part of the time spent computing while the other processors
	// had nothing to do, and not because of a lock or the collector.
	Alone time.Duration

	// Stall is the processor time that stood idle for goroutines blocked here
	// on a lock or the collector.
	Stall time.Duration

	// Quiet is the part of Timeline.Quiet in which a goroutine was blocked
	// here. QuietSum counts it once for each such goroutine.
	Quiet, QuietSum time.Duration

	// Wakers has the stacks that ended the waits for a channel or a join, or
	// that held the lock. The empty stack stands for timers.
	Wakers map[*Stack]*Tally

	// Answered is how many of those waits were ended by a goroutine passing on
	// what it had read from the network.
	Answered int64

	Stranded []Stranded

	blocked   int           // goroutines here now
	quietMark time.Duration // the quiet clock when blocked left zero
}

// A Stranded goroutine was still blocked when the trace ended.
type Stranded struct {
	Born  time.Duration // 0 if it is older than the trace
	Since time.Duration
	Ran   time.Duration
}

// GC is what the garbage collector did.
type GC struct {
	Cycles     int64
	Background time.Duration // marking by dedicated and fractional workers
	Idle       time.Duration // marking on processors that had nothing else to do
	Assist     time.Duration // marking by the program's goroutines
	Pauses     Histogram

	// SteadyShare is the share of the processor time that marking took in at
	// least three cycles out of four, to the nearest percent. The cycles in
	// which a thread was kept waiting do not move it.
	SteadyShare float64

	Allocated      uint64 // bytes, to the granularity of spans
	PeakHeap       uint64
	Live, PeakLive uint64 // after the last cycle, and the most after any
	Goal           uint64 // the last; 0 if GOGC is off

	// Utilisation is the least share of the processors left to the program in
	// any window of each length, for the lengths that fit in the trace.
	Utilisation []Utilisation
}

// A Utilisation is one point on the minimum mutator utilisation curve.
type Utilisation struct {
	Window  time.Duration
	Minimum float64
}

// A Pause is all the times that the world was stopped for one reason from one
// place. The collector's pauses are a single Pause, with an empty stack.
type Pause struct {
	Reason    string // as the runtime gives it, or PauseGC
	Stack     *Stack
	System    bool // asked for by the runtime or the tracer
	Durations Histogram

	// Holdups has, by stack, how long the last goroutine to stop took to do so.
	// It leaves out those that a signal stopped: they were waiting for the kernel.
	Holdups map[*Stack]Tally

	// Samples has the CPU samples taken in the pauses. They tell a pause spent
	// working from one spent waiting for the operating system.
	Samples map[*Stack]int64
}

// PauseGC is the Reason of the collector's pauses.
const PauseGC = "garbage collection"

// An Activity is the tasks, or the regions, that the program gave one name.
type Activity struct {
	Name      string
	Durations Histogram // of those that began and ended within the trace
}
