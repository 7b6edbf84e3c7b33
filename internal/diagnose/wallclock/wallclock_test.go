package wallclock

import (
	"compress/gzip"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/source"
)

func summarise(t *testing.T, name string) *Summary {
	t.Helper()
	f, err := os.Open("../concurrency/testdata/" + name + ".trace.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	z, err := gzip.NewReader(f)
	if err != nil {
		t.Fatal(err)
	}
	a := New(source.Scope{})
	if _, err := timeline.Walk(t.Context(), z, a.Visit); err != nil {
		t.Fatal(err)
	}
	a.EndTrace()
	return a.Summary(Run{})
}

func TestRecordedWaits(t *testing.T) {
	for name, want := range map[string]struct{ state, behind State }{
		"cases/fetch":                         {Network, ""},
		"quiet-machine/io-bound.tcp":          {Network, ""},
		"busy-machine/io-bound.tcp":           {Network, ""},
		"quiet-machine/io-bound.exec":         {Process, ""},
		"quiet-machine/lock-contention.sleep": {Lock, Sleep},
	} {
		s := summarise(t, name)
		first := s.Lines[0]
		if !s.Matters() || first.State != want.state || first.File == "" || first.Share < 0.5 {
			t.Errorf("%s: got %+v", name, first)
		}
		if want.behind != "" && (first.Behind[0].State != want.behind || first.Behind[0].Share < 0.8*first.Share) {
			t.Errorf("%s: behind it is %+v", name, first.Behind)
		}
		// A critical path has no gaps and no overlaps.
		if s.View != Main || math.Abs(ratio(s.Total, s.Traced)-1) > 0.01 {
			t.Errorf("%s: the %s view has %v of %v", name, s.View, s.Total, s.Traced)
		}
	}
}

func TestProgramsThatComputeHaveNoWaitsToShow(t *testing.T) {
	for _, name := range []string{"cases/mandelbrot-row", "cases/mandelbrot-buffered", "cases/blur-fast", "quiet-machine/healthy.pool", "busy-machine/healthy.pool"} {
		if s := summarise(t, name); s.Matters() {
			t.Errorf("%s: got %+v", name, s.Lines)
		}
	}
}

// A script writes spans whose times are chosen, so that shares can be worked out by hand.
type script struct {
	*Analysis
	clocks map[uint64]time.Duration
	stacks map[timeline.Frame]*timeline.Stack
}

var (
	connections = &timeline.Group{Entry: "net/http.(*conn).serve", Created: &timeline.Stack{}}
	workers     = &timeline.Group{Entry: "main.worker", Created: &timeline.Stack{}}
)

const firstWorker = 100 // the goroutines below it serve connections

// add has a goroutine spend some milliseconds in a function, called from a line of the user's unless that is 0.
func (s *script) add(id uint64, ms int, state timeline.State, function string, line int, waker uint64) {
	key := timeline.Frame{Function: function, Line: line}
	if s.stacks[key] == nil {
		s.stacks[key] = &timeline.Stack{Frames: []timeline.Frame{{Function: function, File: "/go/src/net/file.go", Line: 1}}}
		if line > 0 {
			s.stacks[key].Frames = append(s.stacks[key].Frames, timeline.Frame{Function: "main.f", File: "/app/main.go", Line: line})
		}
	}
	span := timeline.Span{ID: id, Start: s.clocks[id], End: s.clocks[id] + time.Duration(ms)*time.Millisecond,
		State: state, Stack: s.stacks[key], Waker: workers.Created, WakerID: waker, Group: connections}
	if id >= firstWorker {
		span.Group = workers
	}
	s.clocks[id] = span.End
	s.Visit(span)
}

func (s *script) request(id uint64, handle func()) {
	s.add(id, 5, timeline.Network, "net.(*conn).Read", 0, 0)
	handle()
	s.add(id, 0, timeline.Syscall, "net.(*conn).Write", 0, 0)
}

func newScript() *script {
	return &script{New(source.Scope{}), map[uint64]time.Duration{}, map[timeline.Frame]*timeline.Stack{}}
}

func (s *script) finish(id uint64) *Summary {
	s.add(id, 1000, timeline.Network, "net.(*conn).Read", 0, 0)
	s.EndTrace()
	return s.Summary(Run{Loaded: true})
}

func TestTheSlowestRequestsAreSetAgainstTheMedian(t *testing.T) {
	s := newScript()
	s.add(firstWorker, 9000, timeline.Channel, "runtime.chanrecv2", 90, 0) // idle throughout
	for i := range 200 {
		s.request(2, func() {
			s.add(2, 40, timeline.Network, "net.(*conn).Read", 10, 0)
			if i%100 == 50 {
				s.add(2, 200, timeline.Sleep, "time.Sleep", 20, 0)
			}
		})
	}
	got := s.finish(2)
	if got.View != Requests || got.Requests != 200 || got.Total != 8400*time.Millisecond || len(got.Lines) != 2 || got.Lines[0].Line != 10 {
		t.Fatalf("got %+v", got)
	}
	tail := got.Tail
	if tail.Requests != 2 || tail.Slow != 240*time.Millisecond || tail.Median != 40*time.Millisecond || tail.Lines[0].Line != 20 || tail.Lines[0].Median != 0 {
		t.Errorf("the tail is %+v", tail)
	}
	// The sleep is under a twentieth of all the time, and is reported for the tail's sake.
	var kinds []finding.Kind
	for _, f := range got.Findings() {
		kinds = append(kinds, f.Kind)
	}
	if !slices.Equal(kinds, []finding.Kind{finding.IOBound, finding.Sleep}) {
		t.Errorf("the findings are %v", kinds)
	}
}

func TestAWaitForASharedWorkerSaysWhatThatDid(t *testing.T) {
	s := newScript()
	s.add(firstWorker, 5, timeline.Channel, "runtime.chanrecv2", 90, 2)
	s.add(firstWorker, 30, timeline.Syscall, "os.(*File).Sync", 91, 0)
	s.add(firstWorker, 10, timeline.Running, "runtime.chansend1", 92, 0)
	s.request(2, func() { s.add(2, 40, timeline.Channel, "runtime.chanrecv1", 10, firstWorker) })
	got := s.finish(2)
	line := got.Lines[0]
	if line.State != Channel || line.Line != 10 || line.Share != 1 || got.Computing != 0.25 {
		t.Fatalf("got %+v", got)
	}
	if behind := line.Behind[0]; behind.State != File || behind.Line != 91 || behind.Share != 0.75 {
		t.Errorf("behind it is %+v", line.Behind)
	}
}

// Tracing begins only when a program first waits.
func TestComputingBeforeTheTraceCounts(t *testing.T) {
	s := newScript()
	s.add(mainID, 1000, timeline.Sleep, "time.Sleep", 10, 0)
	s.EndTrace()
	got := s.Summary(Run{Wall: 10 * time.Second, CPU: time.Second}) // on a busy machine
	if got.Total != 10*time.Second || got.Computing != 0.9 || got.Matters() {
		t.Errorf("got %+v", got)
	}
}

func TestAServerThatAnotherCallsIsNotCountedTwice(t *testing.T) {
	s := newScript()
	s.listeners[2], s.listeners[3] = 50, 51
	s.request(2, func() { s.add(2, 41, timeline.Network, "net.(*conn).Read", 10, 0) })
	for range 3 {
		s.request(3, func() { s.add(3, 40, timeline.Sleep, "time.Sleep", 20, 0) })
	}
	if got := s.finish(2); got.Requests != 1 || got.Lines[0].Line != 10 || got.Lines[0].Share != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestACallThatLostItsCoreIsNoWait(t *testing.T) {
	s := newScript()
	for range 1000 {
		s.add(mainID, 0, timeline.Syscall, "os.(*File).Read", 10, 0)
	}
	s.add(mainID, 500, timeline.Syscall, "os.(*File).Read", 10, 0)
	s.EndTrace()
	if got := s.Summary(Run{}); got.Computing != 1 {
		t.Errorf("got %+v", got)
	}
}
