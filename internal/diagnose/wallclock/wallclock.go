// Package wallclock says where elapsed time goes, by the user's own line, from
// execution traces.
//
// Adding up what all goroutines do would mostly count idle workers. So it follows
// the critical path instead: it starts from a goroutine whose time somebody waits
// for, such as one that serves a request, and wherever that one waits for
// another, it asks what the other was doing meanwhile. The parts then add up to
// the request's latency, and a goroutine that nobody waits for never appears.
package wallclock

import (
	"time"

	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
)

// A State is a way to spend time. The values are part of the JSON output.
type State string

// The states.
const (
	Running   State = "running" // in the kernel too, if briefly
	Network   State = "network"
	File      State = "file" // or a pipe
	Lock      State = "lock"
	Channel   State = "channel" // or a condition variable
	Sleep     State = "sleep"   // or a timer
	Core      State = "core"    // ready to run, and waiting for a core
	Collector State = "gc"
	Process   State = "process" // waiting for a child process
	Syscall   State = "syscall" // any other system call that blocks
)

// computes reports whether the state would shrink if the program's code were cheaper.
func (s State) computes() bool { return s == Running || s == Core || s == Collector }

// A View says whose time a [Summary] divides.
type View string

// The views.
const (
	Requests   View = "requests"   // a server's, each from its arrival to its reply
	Main       View = "main"       // the main goroutine's, which is the program's
	Goroutines View = "goroutines" // of all that have work, when main only waits for the end
)

// A Summary divides some elapsed time among lines.
type Summary struct {
	View     View          `json:"view"`
	Traced   time.Duration `json:"traced_ns"`          // how much of the run the traces cover
	Requests int           `json:"requests,omitempty"` // in that time
	Total    time.Duration `json:"total_ns"`           // of Lines

	// Computing is the share of Total that cheaper code would shrink: running,
	// collecting and waiting for a core, and waiting for a goroutine that does.
	Computing float64 `json:"computing"`

	Lines []Line `json:"lines"` // the longest first
	Tail  *Tail  `json:"tail,omitempty"`

	childrenCompute float64 // the part of the waits for child processes that is in Computing
}

// A Position is a state at a line of the user's. Time that no such line accounts
// for has only a state.
type Position struct {
	State    State  `json:"state"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Function string `json:"function,omitempty"`
	Callee   string `json:"callee,omitempty"` // the library function that the line waits in
}

// A Line is the time spent at one position.
type Line struct {
	Position
	Time  time.Duration `json:"time_ns"`
	Share float64       `json:"share"`           // of the Summary's Total
	Waits int           `json:"waits,omitempty"` // how many make up Time

	// Behind says what the holder of the lock, or the goroutine at the other end
	// of the channel, was doing meanwhile.
	Behind []Line `json:"behind,omitempty"`

	via via // the commonest
}

// A Tail sets the slowest hundredth of the requests against those around the median.
type Tail struct {
	Requests int           `json:"requests"` // the slow ones
	Slow     time.Duration `json:"slow_ns"`  // their mean latency
	Median   time.Duration `json:"median_ns"`
	Lines    []TailLine    `json:"lines"` // the largest difference first
}

// A TailLine is the mean time that each kind of request spent at one position.
type TailLine struct {
	Position
	Slow   time.Duration `json:"slow_ns"`
	Median time.Duration `json:"median_ns"`
}

// An Analysis takes the traces of one process, in order.
type Analysis struct {
	scope   source.Scope
	history *history // of the trace that is being read

	// connections holds the entry functions of goroutines that serve a connection.
	// One trace may see them start, and a later one only run.
	connections map[string]bool
	listeners   map[uint64]uint64 // by connection, the goroutine that accepted it

	traced   time.Duration
	gaps     bool // the program may have waited while it was not traced
	main     ledger
	all      ledger
	requests []request
	charges  charges
}

// New returns an analysis for a program whose own code is in scope.
func New(scope source.Scope) *Analysis {
	return &Analysis{scope: scope, history: newHistory(scope), connections: map[string]bool{"net/http.(*conn).serve": true},
		listeners: map[uint64]uint64{}, main: ledger{}, all: ledger{}, charges: charges{}}
}

// Visit takes the next span of a trace.
func (a *Analysis) Visit(s timeline.Span) { a.history.add(s) }

// EndTrace is called after the last span of each trace.
func (a *Analysis) EndTrace() {
	h := a.history
	a.history = newHistory(a.scope)
	// The agent ends a trace early only when it is full, or to look for a deadlock.
	a.gaps = a.traced > 0 || h.spans > mostSpans/8
	a.traced += h.end
	a.addRequests(h)
	if main := h.goroutines[mainID]; main != nil {
		w := a.newWalker(h, a.main)
		w.follow(main, 0, h.end, trail{throughAll: true})
	}
	a.addGoroutines(h)
}

// A Run is what else is known of the process. All of it may be zero.
type Run struct {
	Loaded    bool          // requests were sent to it, so they are what matters
	Wall, CPU time.Duration // over its whole life

	// Children is the CPU time of its child processes that is charged to the user's own lines.
	Children time.Duration
}

// Summary returns nil if the traces show no work.
func (a *Analysis) Summary(run Run) *Summary {
	// A main goroutine that waits for a signal, or only sleeps while others work, is
	// not what anybody is waiting for.
	mainTime, mainSleep := a.main.total(), a.main.time(func(c *charge) bool { return c.state == Sleep && !c.via.awaits })
	mainIsIdle := mainTime < a.traced/2
	mainSleeps := mainSleep > mainTime/5*4

	s := &Summary{Traced: a.traced}
	var l ledger
	switch {
	case len(a.requests) > 0 && (run.Loaded || mainIsIdle || mainSleeps):
		requests := frontRequests(a.requests)
		s.View, s.Requests, s.Tail, l = Requests, len(requests), tailOf(requests), sum(requests)
	case mainIsIdle || mainSleeps && a.all.total() > a.traced/4:
		s.View, l = Goroutines, a.all
	default:
		s.View, l = Main, a.main
	}
	s.Lines = l.lines()
	if s.View == Main {
		s.Lines = a.withUntraced(s.Lines, run)
	}
	var computing, forChildren time.Duration
	for _, line := range s.Lines {
		s.Total, computing = s.Total+line.Time, computing+line.computing()
		if line.State == Process {
			forChildren += line.Time
		}
	}
	s.childrenCompute = min(ratio(run.Children, forChildren), 1)
	computing += min(run.Children, forChildren)
	if s.Total == 0 {
		return nil
	}
	s.Computing = ratio(computing, s.Total)
	setShares(s.Lines, s.Total)
	return s
}

// withUntraced stretches the main goroutine's time to that of the whole run.
// Tracing begins when a program waits, so the time before is running. Time between
// traces is too, as far as there is CPU time left to account for it.
func (a *Analysis) withUntraced(lines []Line, run Run) []Line {
	untraced := run.Wall - a.traced
	if untraced <= 0 {
		return lines
	}
	running := untraced
	if a.gaps {
		running = min(untraced, max(run.CPU-a.all.time(func(c *charge) bool { return c.state == Running }), 0))
	}
	scale(lines, ratio(run.Wall-running, a.traced))
	return addLine(lines, Line{Position: Position{State: Running}, Time: running})
}

func (l Line) computing() (d time.Duration) {
	if l.State.computes() {
		return l.Time
	}
	for _, behind := range l.Behind {
		d += behind.computing()
	}
	return d
}

func ratio(part, whole time.Duration) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}
