// Package chrometrace writes an execution trace as Chrome's trace event JSON,
// which Perfetto opens.
package chrometrace

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/whet/whet/internal/read/timeline"
)

// The format has processes that hold threads. Here they are sections that hold tracks.
const (
	counters = iota + 1
	collector
	processors
	goroutines
	regions
	tasks
)

// The tracks of the collector's section.
const (
	markTrack = iota + 1
	pauseTrack
)

// maxGoroutineTracks is about as many as a viewer can scroll through. Later
// goroutines appear on the processors' tracks only.
const maxGoroutineTracks = 2000

type event struct {
	Phase    string         `json:"ph"`
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Section  int            `json:"pid"`
	Track    uint64         `json:"tid"`
	Time     float64        `json:"ts"` // microseconds
	Length   float64        `json:"dur,omitempty"`
	ID       uint64         `json:"id,omitempty"`
	Args     map[string]any `json:"args,omitempty"`
}

type track struct {
	section int
	id      uint64
}

type writer struct {
	out             *bufio.Writer
	json            *json.Encoder
	err             error
	stop            context.CancelFunc
	separator       string
	named           map[track]bool
	goroutineTracks int
}

// A Walk reads a trace, as [timeline.Walk] does.
type Walk func(ctx context.Context, visit func(timeline.Span)) (*timeline.Timeline, error)

// Write converts a trace as it is read.
func Write(ctx context.Context, out io.Writer, walk Walk) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	w := &writer{out: bufio.NewWriterSize(out, 256<<10), stop: stop, named: map[track]bool{}}
	w.json = json.NewEncoder(w.out)
	w.separator = `{"displayTimeUnit":"ns","traceEvents":[` + "\n"

	t, err := walk(ctx, w.span)
	if w.err != nil {
		return w.err
	} else if err != nil {
		return err
	}
	for section, name := range []string{"", "Counters", "Garbage collector", "Processors", "Goroutines", "Regions and assists", "Tasks"} {
		if name != "" {
			w.write(event{Phase: "M", Name: "process_name", Section: section, Args: map[string]any{"name": name}})
			w.write(event{Phase: "M", Name: "process_sort_index", Section: section, Args: map[string]any{"sort_index": section}})
		}
	}
	w.counters(t)
	_, _ = w.out.WriteString("]}\n") // Flush reports any error
	return w.out.Flush()
}

func (w *writer) span(s timeline.Span) {
	switch s.Kind {
	case timeline.GoroutineSpan:
		w.goroutine(s)
	case timeline.MarkSpan:
		w.slice(track{collector, markTrack}, "Marking", s.Name, s)
	case timeline.PauseSpan:
		w.slice(track{collector, pauseTrack}, "Stop the world", s.Name, s)
	case timeline.AssistSpan, timeline.RegionSpan:
		// These cross changes of state, and slices on one track must nest.
		w.slice(track{regions, s.ID}, fmt.Sprint("G", s.ID), s.Name, s)
	case timeline.TaskSpan:
		e := event{Phase: "b", Name: s.Name, Category: "task", Section: tasks, ID: s.ID, Time: microseconds(s.Start)}
		w.write(e)
		e.Phase, e.Time = "e", microseconds(s.End)
		w.write(e)
	}
}

func (w *writer) goroutine(s timeline.Span) {
	if s.State == timeline.Running && s.Proc >= 0 {
		w.slice(track{processors, uint64(s.Proc) + 1}, fmt.Sprint("P", s.Proc), s.Name, s)
	}
	own := track{goroutines, s.ID}
	if !w.named[own] {
		if w.goroutineTracks == maxGoroutineTracks {
			return
		}
		w.goroutineTracks++
	}
	w.slice(own, fmt.Sprintf("G%d %s", s.ID, s.Name), s.State.String(), s)
}

func (w *writer) slice(on track, trackName, name string, s timeline.Span) {
	if s.End == s.Start {
		return
	}
	// Viewers take a tid to be unique across processes.
	tid := on.id*(tasks+1) + uint64(on.section)
	if !w.named[on] {
		w.named[on] = true
		w.write(event{Phase: "M", Name: "thread_name", Section: on.section, Track: tid, Args: map[string]any{"name": trackName}})
	}
	args := map[string]any{}
	if on.section == processors {
		args["goroutine"] = s.ID
	} else {
		addStack(args, "stack", s.Stack)
		addStack(args, "woken by", s.Waker)
	}
	w.write(event{Phase: "X", Name: name, Section: on.section, Track: tid,
		Time: microseconds(s.Start), Length: microseconds(s.End - s.Start), Args: args})
}

// addStack keeps a few frames only, since a stack is repeated with each slice.
func addStack(args map[string]any, key string, s *timeline.Stack) {
	if s == nil || len(s.Frames) == 0 {
		return
	}
	var lines []string
	for _, f := range s.Frames[:min(len(s.Frames), 6)] {
		lines = append(lines, fmt.Sprintf("%s:%d", f.Function, f.Line))
	}
	args[key] = lines
}

func (w *writer) counters(t *timeline.Timeline) {
	for _, p := range t.Series.Points {
		running, runnable, collecting := p.Means()
		count := func(name string, values map[string]any) {
			w.write(event{Phase: "C", Name: name, Section: counters, Time: microseconds(p.Start), Args: values})
		}
		count("Goroutines", map[string]any{"alive": p.Goroutines, "running": running, "runnable": runnable, "collecting": collecting, "in system calls": p.InSyscall})
		count("Heap", map[string]any{"bytes": p.Heap, "goal": p.Goal})
	}
}

func (w *writer) write(e event) {
	_, _ = w.out.WriteString(w.separator) // Encode reports any error
	w.separator = ","
	if err := w.json.Encode(e); err != nil {
		w.err = err
		w.stop()
	}
}

func microseconds(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
