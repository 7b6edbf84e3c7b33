package timeline

import "time"

// A Span is one interval of a trace.
type Span struct {
	Kind       SpanKind
	Start, End time.Duration
	Name       string // of the goroutine's function, task, region or pause
	ID         uint64 // of the goroutine; for a task, of the task

	// For GoroutineSpan only.
	State State
	Proc  int    // on which it ran, or -1
	Stack *Stack // as for a Site
	Waker *Stack // what ended a wait

	Group   *Group // nil until a goroutine older than the trace shows a stack
	WakerID uint64 // the goroutine that ended a wait, or 0
	Parent  uint64 // the goroutine that started it, or 0 if it is older than the trace
	Last    bool   // the goroutine ends with it

	Bytes uint64 // for HeapSpan and GoalSpan only
}

// A SpanKind says what a span is an interval of.
type SpanKind uint8

// The kinds of span.
const (
	GoroutineSpan SpanKind = iota // a goroutine in one state
	MarkSpan                      // the concurrent phase of a collection
	AssistSpan
	PauseSpan
	TaskSpan
	RegionSpan
	HeapSpan   // a change in the heap's size, at End
	GoalSpan   // and in its goal
	SampleSpan // a CPU sample of a goroutine, at End, with a Stack
)

// emit ends a span now.
func (b *builder) emit(s Span) {
	if b.visit != nil {
		s.End = b.now
		b.visit(s)
	}
}
