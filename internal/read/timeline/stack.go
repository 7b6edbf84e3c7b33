package timeline

import (
	"encoding/binary"
	"slices"
	"strings"

	"golang.org/x/exp/trace"
)

// A Frame is one call in a stack.
type Frame struct {
	Function string
	File     string
	Line     int
}

// A Stack is a call stack. Stacks are interned, so equal ones are the same
// pointer, and a missing one is empty rather than nil.
type Stack struct {
	Frames []Frame // innermost first

	id int

	// What the reader has worked out, so as not to do it for every event.
	inC, accepts, locks bool
	preemptible         bool // a signal has stopped a goroutine here
	sites               []*Site
	launches            []launch
}

// Compare orders stacks by their first appearance, so that results drawn from
// maps of them can be the same every time.
func (s *Stack) Compare(other *Stack) int { return s.id - other.id }

// Calls reports whether a function whose name begins with one of the prefixes
// is on the stack.
func (s *Stack) Calls(prefixes ...string) bool {
	return slices.ContainsFunc(s.Frames, func(f Frame) bool { return hasAnyPrefix(f.Function, prefixes...) })
}

// InC reports whether the stack ends in a call to C, which the tracer records
// as a system call.
func (s *Stack) InC() bool { return s.inC }

// Locks reports whether the stack is locking or unlocking a mutex.
func (s *Stack) Locks() bool { return s.locks }

// Accepts reports whether the stack is accepting a connection.
func (s *Stack) Accepts() bool { return s.accepts }

func hasAnyPrefix(s string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

// Recursion can make almost every stack distinct. Past maxStacks, new stacks
// keep only their innermost frames, of which a program has few.
const (
	maxStacks   = 100_000
	shortFrames = 6
)

// A stackTable interns stacks across the generations of a trace, each of which
// numbers them afresh.
type stackTable struct {
	empty      *Stack
	generation map[trace.Stack]*Stack
	recent     [8]translation // a busy loop has few stacks, and comparing beats hashing
	evict      int
	frameIDs   map[Frame]uint64
	byFrames   map[string]*Stack
	frames     []Frame // scratch
	key        []byte  // scratch
}

type translation struct {
	raw   trace.Stack
	stack *Stack
}

func newStackTable() *stackTable {
	empty := new(Stack)
	return &stackTable{
		empty:      empty,
		generation: map[trace.Stack]*Stack{},
		frameIDs:   map[Frame]uint64{},
		byFrames:   map[string]*Stack{"": empty},
	}
}

// endGeneration lets go of the decoder's tables.
func (t *stackTable) endGeneration() {
	clear(t.generation)
	clear(t.recent[:])
}

func (t *stackTable) lookup(raw trace.Stack) *Stack {
	if raw == trace.NoStack {
		return t.empty
	}
	for i := range t.recent {
		if t.recent[i].raw == raw {
			return t.recent[i].stack
		}
	}
	s, ok := t.generation[raw]
	if !ok {
		s = t.translate(raw)
	}
	t.evict = (t.evict + 1) % len(t.recent)
	t.recent[t.evict] = translation{raw, s}
	return s
}

func (t *stackTable) translate(raw trace.Stack) *Stack {
	t.frames = t.frames[:0]
	interrupted := false
	for f := range raw.Frames() {
		switch f.Func {
		case "runtime.asyncPreempt", "runtime.asyncPreempt2":
			interrupted = true
		case "", "runtime.goexit", "runtime.main":
			// These say nothing about what the goroutine was doing.
		default:
			t.frames = append(t.frames, Frame{Function: f.Func, File: f.File, Line: int(f.Line)})
		}
	}
	s := t.intern(t.frames)
	s.preemptible = s.preemptible || interrupted
	t.generation[raw] = s
	return s
}

func (t *stackTable) intern(frames []Frame) *Stack {
	t.key = t.key[:0]
	for _, f := range frames {
		id, ok := t.frameIDs[f]
		if !ok {
			id = uint64(len(t.frameIDs))
			t.frameIDs[f] = id
		}
		t.key = binary.AppendUvarint(t.key, id)
	}
	if s, ok := t.byFrames[string(t.key)]; ok {
		return s
	}
	if len(t.byFrames) >= maxStacks && len(frames) > shortFrames {
		return t.intern(frames[:shortFrames])
	}
	s := &Stack{Frames: slices.Clone(frames), id: len(t.byFrames)}
	s.inC = slices.ContainsFunc(frames[:min(len(frames), 2)], func(f Frame) bool {
		return strings.Contains(f.Function, "._Cfunc_") || strings.Contains(f.Function, "._C2func_")
	})
	s.accepts = s.Calls("internal/poll.(*FD).Accept")
	s.locks = s.Calls("sync.(*Mutex).", "sync.(*RWMutex).", "sync.(*rlocker).", "internal/sync.(*Mutex).", "internal/poll.(*fdMutex).")
	t.byFrames[string(t.key)] = s
	return s
}

// blockedState classifies a wait by the reason that the runtime gave.
func blockedState(reason string, s *Stack) State {
	switch reason {
	case "chan receive", "chan send", "select":
		return Channel
	case "sync":
		if s.locks {
			return Lock
		}
		if len(s.Frames) > 0 && strings.HasPrefix(s.Frames[0].Function, "runtime.") {
			return Collector // queueing to start a cycle, or to stop the world
		}
		return Join
	case "sync.(*Cond).Wait":
		return Join
	case "network":
		return Network
	case "sleep":
		return Sleep
	case "GC mark assist wait for work", "wait until GC ends", "GC weak to strong wait", "preempted":
		return Collector
	}
	return Other
}

// inferredState classifies a wait that began before the trace, and so has a
// stack but no reason.
func inferredState(s *Stack) State {
	switch {
	case s.Calls("internal/poll.runtime_pollWait"):
		return Network
	case s.Calls("runtime.chanrecv", "runtime.chansend", "runtime.selectgo"):
		return Channel
	case s.locks:
		return Lock
	case s.Calls("sync.(*WaitGroup).Wait", "sync.(*Cond).Wait"):
		return Join
	case s.Calls("time.Sleep"):
		return Sleep
	}
	return Other
}
