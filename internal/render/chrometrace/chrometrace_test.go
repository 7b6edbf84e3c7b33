package chrometrace

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"runtime"
	"runtime/trace"
	"testing"
	"time"

	"github.com/whet/whet/internal/read/timeline"
)

const awkwardName = "say \"hi\"\n</script>"

func record(t *testing.T) Walk {
	var buf bytes.Buffer
	if err := trace.Start(&buf); err != nil {
		t.Skip(err)
	}
	ctx, task := trace.NewTask(context.Background(), "order")
	trace.WithRegion(ctx, awkwardName, func() { time.Sleep(time.Millisecond) })
	task.End()
	runtime.GC()
	trace.Stop()
	return func(ctx context.Context, visit func(timeline.Span)) (*timeline.Timeline, error) {
		return timeline.Walk(ctx, bytes.NewReader(buf.Bytes()), visit)
	}
}

func TestExportHoldsTheWholeTrace(t *testing.T) {
	var out bytes.Buffer
	walk := record(t)
	tl, err := walk(t.Context(), nil)
	if err := errors.Join(err, Write(t.Context(), &out, walk)); err != nil {
		t.Fatal(err)
	}
	var doc struct{ TraceEvents []event }
	if err := json.Unmarshal(out.Bytes(), &doc); err != nil {
		t.Fatal(err)
	}

	seen := map[string]bool{}
	free := map[uint64]float64{} // when each processor's last slice ended
	var running float64
	for _, e := range doc.TraceEvents {
		seen[e.Phase+" "+e.Name] = true
		if e.Phase == "X" && e.Section == processors {
			if e.Time < free[e.Track]-1e-3 {
				t.Errorf("slices overlap on a processor at %v µs", e.Time)
			}
			free[e.Track] = e.Time + e.Length
			running += e.Length
		}
	}
	for _, want := range []string{"b order", "e order", "X " + awkwardName, "X sleep", "X GC mark termination", "C Heap", "M thread_name"} {
		if !seen[want] {
			t.Errorf("no event %q", want)
		}
	}
	var want float64
	for _, g := range tl.Groups {
		want += microseconds(g.Time[timeline.Running])
	}
	if math.Abs(running-want) > 1 {
		t.Errorf("the processors ran for %v µs, want %v", running, want)
	}
}

func TestWriteErrorIsReturned(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	if err := Write(t.Context(), w, record(t)); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v", err)
	}
}
