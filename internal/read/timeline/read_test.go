package timeline

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/trace"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// record traces f in this process. The tests that use it assert counts and
// identities, which do not depend on how fast it ran.
func record(t *testing.T, f func()) []byte {
	t.Helper()
	var buf bytes.Buffer
	if err := trace.Start(&buf); err != nil {
		t.Skip(err)
	}
	f()
	trace.Stop()
	return buf.Bytes()
}

// server returns a trace of two generations, of a TCP server and its clients.
func server(t *testing.T) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/server.trace")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func read(t *testing.T, data []byte) *Timeline {
	t.Helper()
	tl, err := Read(t.Context(), bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return tl
}

func startedBy(t *testing.T, tl *Timeline, function string) *Group {
	t.Helper()
	i := slices.IndexFunc(tl.Groups, func(g *Group) bool {
		return len(g.Created.Frames) > 0 && strings.HasSuffix(g.Created.Frames[0].Function, function)
	})
	if i < 0 {
		t.Fatalf("no goroutines were started by %s", function)
	}
	return tl.Groups[i]
}

func startMany(n int) {
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() {})
	}
	wg.Wait()
}

func startAnnotated(n int) {
	var wg sync.WaitGroup
	for range n {
		wg.Go(func() {
			ctx, task := trace.NewTask(context.Background(), "order")
			defer task.End()
			defer trace.StartRegion(ctx, "outer").End()
			trace.WithRegion(ctx, "inner", func() { time.Sleep(time.Millisecond) })
			time.Sleep(time.Millisecond)
		})
	}
	wg.Wait()
}

func TestGroupsTasksAndRegions(t *testing.T) {
	tl := read(t, record(t, func() {
		startMany(100)
		startAnnotated(7)
		runtime.GC()
	}))
	many, annotated := startedBy(t, tl, ".startMany"), startedBy(t, tl, ".startAnnotated")
	if many.Count != 100 || annotated.Count != 7 {
		t.Errorf("groups of %d and %d, want 100 and 7", many.Count, annotated.Count)
	}
	if many.Delay.Count < 100 || many.FirstDelay <= 0 {
		t.Errorf("%d waits for a processor, %v before first runs: each goroutine has one", many.Delay.Count, many.FirstDelay)
	}
	if annotated.Time[Sleep] <= 0 || annotated.Work.Count != 0 {
		t.Errorf("the sleepers slept %v, and %d count as pure work", annotated.Time[Sleep], annotated.Work.Count)
	}
	if len(tl.Tasks) != 1 || tl.Tasks[0].Name != "order" || tl.Tasks[0].Durations.Count != 7 {
		t.Errorf("tasks = %+v", tl.Tasks)
	}
	if len(tl.Regions) != 2 || tl.Regions[0].Name != "outer" || tl.Regions[1].Durations.Count != 7 {
		t.Errorf("regions = %+v", tl.Regions)
	}
	if tl.GC.Cycles < 1 || tl.GC.Pauses.Count < 2 || tl.GC.Live == 0 {
		t.Errorf("GC = %+v", tl.GC)
	}
}

func TestSpansSitesAndSeriesAgreeWithTheTotals(t *testing.T) {
	var spans, groups, sites [NumStates]time.Duration
	tl, err := Walk(t.Context(), bytes.NewReader(server(t)), func(s Span) {
		if s.Kind == GoroutineSpan {
			spans[s.State] += s.End - s.Start
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, g := range tl.Groups {
		for state, d := range g.Time {
			groups[state] += d
		}
		for _, s := range g.Sites {
			sites[s.State] += s.Time
			for _, left := range s.Stranded {
				sites[s.State] += tl.Duration - left.Since
			}
		}
	}
	if spans != groups || sites != groups {
		t.Errorf("time by state differs:\ngroups %v\nspans  %v\nsites  %v", groups, spans, sites)
	}
	var running time.Duration
	for _, p := range tl.Series.Points {
		running += p.Running
	}
	if want := tl.Time(Running); len(tl.Series.Points) > maxPoints || running < want || running > want+tl.Time(Syscall) {
		t.Errorf("%d points hold %v of running time, want %v", len(tl.Series.Points), running, want)
	}
}

func TestFlightRecorderSnapshot(t *testing.T) {
	recorder := trace.NewFlightRecorder(trace.FlightRecorderConfig{MinAge: time.Minute})
	release, waiting := make(chan int), make(chan int)
	defer close(release)
	go waitFor(release, waiting)
	<-waiting
	if err := recorder.Start(); err != nil {
		t.Skip(err)
	}
	defer recorder.Stop()
	startMany(10)
	var snapshot bytes.Buffer
	for range 2 { // Each call ends a generation.
		snapshot.Reset()
		if _, err := recorder.WriteTo(&snapshot); err != nil {
			t.Fatal(err)
		}
	}

	tl := read(t, snapshot.Bytes())
	if n := startedBy(t, tl, ".startMany").Count; n != 10 || tl.Damage != "" {
		t.Errorf("%d goroutines, damage %q", n, tl.Damage)
	}
	i := slices.IndexFunc(tl.Groups, func(g *Group) bool { return strings.HasSuffix(g.Entry, ".waitFor") })
	if i < 0 || tl.Groups[i].Time[Channel] == 0 {
		t.Error("a goroutine blocked since before the snapshot is not shown as waiting on its channel")
	}
}

func waitFor(release <-chan int, waiting chan<- int) {
	close(waiting)
	<-release
}

func TestTruncatedTraceYieldsItsWholePart(t *testing.T) {
	data := server(t)
	whole, cut := read(t, data), read(t, data[:len(data)-100])
	if whole.Damage != "" || cut.Damage == "" || cut.Duration < time.Second/2 || cut.Duration >= whole.Duration {
		t.Errorf("whole: %v, %q; cut: %v, %q", whole.Duration, whole.Damage, cut.Duration, cut.Damage)
	}
}

func TestUnreadableFilesSayWhy(t *testing.T) {
	for text, want := range map[string]string{
		"":                          "not a Go execution trace",
		"gc 1 @0.1s":                "not a Go execution trace",
		"go 1.26 trace\x00\x00\x00": "no events",
		"go 1.99 trace\x00\x00\x00": "from Go 1.99, and this whet reads trace formats up to that of Go 1.26",
		string(server(t)[:300]):     "no part of this Go 1.26 trace is whole",
	} {
		if _, err := Read(t.Context(), strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestCorruptionIsReportedNotFatal(t *testing.T) {
	data := server(t)
	rng := rand.New(rand.NewPCG(6, 6))
	noticed := 0
	for range 200 {
		bad := slices.Clone(data)
		for range 3 {
			bad[HeaderSize+rng.IntN(len(bad)-HeaderSize)] = byte(rng.Uint32())
		}
		if tl, err := Read(t.Context(), bytes.NewReader(bad)); err != nil || tl.Damage != "" {
			noticed++
		}
	}
	if noticed < 100 {
		t.Errorf("only %d of 200 corrupt traces were noticed", noticed)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, bytes.NewReader(server(t))); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestFinishedGoroutinesLeaveNothingBehind(t *testing.T) {
	b := newBuilder(26, nil)
	data := record(t, func() {
		for range 200 {
			startMany(100)
		}
	})
	if err := pump(t.Context(), bytes.NewReader(data), b.event); err != nil {
		t.Fatal(err)
	}
	group := startedBy(t, b.Timeline, ".startMany")
	if kept := len(b.goroutines.pages) + len(b.goroutines.recycled) + len(group.Sites); group.Count != 20_000 || kept > 1000 {
		t.Errorf("%d records kept for %d goroutines, of which 100 lived at once", kept, group.Count)
	}
}
