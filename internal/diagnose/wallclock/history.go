package wallclock

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
)

const (
	mainID = 1 // the goroutine on which main.main runs

	// mostSpans bounds the memory for one trace at about 60 MB. The rest of a longer
	// trace is left out. It is twice what the agent puts in a segment.
	mostSpans = 1 << 20
)

// A history is what each goroutine did throughout one trace.
type history struct {
	scope      source.Scope
	goroutines map[uint64]*goroutine
	order      []*goroutine // of their first appearance, which makes results repeatable
	stacks     map[*timeline.Stack]*stack
	lockLines  map[string]int // the first line at which each function was seen to wait for a lock
	ownGroups  map[*timeline.Group]bool

	spans int
	end   time.Duration
}

type goroutine struct {
	id      uint64
	parent  uint64 // 0 if it is older than the trace, or a timer started it
	group   *timeline.Group
	spans   []span // with no gaps
	samples []sample
	ended   bool
	accepts bool // connections
}

type span struct {
	start, end time.Duration
	state      timeline.State
	stack      *stack
	waker      uint64 // the goroutine that ended a wait, or 0
	wakerStack *stack
}

type sample struct {
	at    time.Duration
	stack *stack
}

// A place is a line of source. The zero place is nowhere.
type place timeline.Frame

// A stack is a call stack and what it says.
type stack struct {
	frames []timeline.Frame
	own    place  // the innermost line of the user's
	caller place  // the next one out
	callee string // the library function that own calls
	direct bool   // own itself, and no library but sync or time, asked to wait

	io                     State // what a wait for the kernel here is for
	reads, writes, accepts bool  // on the network
	joins, sends, assists  bool

	calls, slowCalls int // system calls made here
}

func newHistory(scope source.Scope) *history {
	return &history{scope: scope, goroutines: map[uint64]*goroutine{}, stacks: map[*timeline.Stack]*stack{},
		lockLines: map[string]int{}, ownGroups: map[*timeline.Group]bool{}}
}

func (h *history) add(s timeline.Span) {
	if h.spans >= mostSpans || s.Kind != timeline.GoroutineSpan && s.Kind != timeline.SampleSpan {
		return
	}
	h.spans, h.end = h.spans+1, s.End
	g := h.goroutines[s.ID]
	if g == nil {
		g = &goroutine{id: s.ID}
		h.goroutines[s.ID], h.order = g, append(h.order, g)
	}
	at := h.stackOf(s.Stack)
	if s.Kind == timeline.SampleSpan {
		g.samples = append(g.samples, sample{s.End, at})
	} else {
		g.spans = append(g.spans, span{s.Start, s.End, s.State, at, s.WakerID, h.stackOf(s.Waker)})
		g.parent, g.group, g.ended, g.accepts = s.Parent, s.Group, s.Last, g.accepts || at.accepts
	}
	if s.State == timeline.Syscall {
		if at.calls++; s.End-s.Start >= slowCall {
			at.slowCalls++
		}
	}
	if at.own == (place{}) {
		return
	}
	if g.group != nil {
		h.ownGroups[g.group] = true
	}
	if first, known := h.lockLines[at.own.Function]; s.State == timeline.Lock && (!known || at.own.Line < first) {
		h.lockLines[at.own.Function] = at.own.Line
	}
}

func (h *history) stackOf(raw *timeline.Stack) *stack {
	if s := h.stacks[raw]; s != nil {
		return s
	}
	s := &stack{frames: raw.Frames, io: ioOf(raw), accepts: raw.Accepts(),
		reads:   raw.Calls("net.(*conn).Read"),
		writes:  raw.Calls("net.(*conn).Write", "net.(*netFD).writeBuffers", "net.(*TCPConn).ReadFrom"),
		joins:   raw.Calls("sync.(*WaitGroup).Wait"),
		sends:   raw.Calls("runtime.chansend"),
		assists: raw.Calls("runtime.gcAssistAlloc"),
	}
	h.stacks[raw] = s
	i := slices.IndexFunc(raw.Frames, h.owns)
	if i < 0 {
		return s
	}
	s.own, s.direct = place(raw.Frames[i]), true
	if j := slices.IndexFunc(raw.Frames[i+1:], h.owns); j >= 0 {
		s.caller = place(raw.Frames[i+1+j])
	}
	if i > 0 {
		if callee := source.Symbol(raw.Frames[i-1].Function); !callee.Runtime() {
			s.callee, s.direct = callee.Short(), callee.Package() == "sync" || callee.Package() == "time"
		}
	}
	return s
}

func (h *history) owns(f timeline.Frame) bool {
	// The wrapper of a go or defer statement repeats a line that is no longer running.
	return h.scope.Owns(f.Function, f.File) && !strings.Contains(f.Function, ".gowrap") && !strings.Contains(f.Function, ".deferwrap")
}

func ioOf(s *timeline.Stack) State {
	switch {
	case s.Calls("net."):
		return Network
	case s.InC():
		return Running
	case s.Calls("os/exec.", "os.(*Process).Wait", "os.StartProcess"):
		return Process
	case s.Calls("os.", "internal/poll.", "syscall.Fsync", "syscall.Fdatasync", "syscall.Flock", "syscall.Pread", "syscall.Pwrite"):
		return File
	}
	return Syscall
}

// quick reports whether the system calls at a stack are nearly all over at once.
// The few that are not have lost their core to another process, and waited for nothing.
func (s *stack) quick() bool {
	const rare = 200 // so that a stall in one request of a hundred is still a wait
	return s.slowCalls*rare < s.calls
}

// during returns the spans that overlap an interval.
func (g *goroutine) during(from, to time.Duration) []span {
	first := sort.Search(len(g.spans), func(i int) bool { return g.spans[i].end > from })
	last := sort.Search(len(g.spans), func(i int) bool { return g.spans[i].start >= to })
	return g.spans[first:max(first, last)]
}

// sampledDuring returns the CPU samples of an interval.
func (g *goroutine) sampledDuring(from, to time.Duration) []sample {
	at := func(t time.Duration) int {
		return sort.Search(len(g.samples), func(i int) bool { return g.samples[i].at >= t })
	}
	return g.samples[at(from):at(to)]
}

func (g *goroutine) system() bool { return g.group != nil && g.group.System }

// descends reports whether g was started by ancestor, or by one of its descendants.
func (h *history) descends(g, ancestor *goroutine) bool {
	const deepest = 16
	for range deepest {
		if g = h.goroutines[g.parent]; g == nil || g == ancestor {
			break
		}
	}
	return g == ancestor
}
