// Package derive makes profiles from an execution trace, so that whatever
// works on a profile can show where goroutines waited.
package derive

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/read/timeline"
)

// Kinds returns the names of the profiles that a trace yields, the default first.
func Kinds() []string { return []string{"wall", "sched", "sync", "net", "syscall"} }

// Profile returns the profile of one of [Kinds]. Its samples carry the labels
// "state" and "goroutine", the function that the goroutine runs.
//
// The wall profile holds all the time of the program's own goroutines. The
// others are defined as in go tool trace: the waits that ended, of every
// goroutine. But sched also holds the wait before a goroutine's first run,
// with the state "first run", and charges each wait to the goroutine that waited
// rather than to the one that woke it.
func Profile(t *timeline.Timeline, kind string) (*stacks.Profile, error) {
	switch kind {
	case "wall":
		return wall(t), nil
	case "sched":
		return waits(t, func(s *timeline.Site) bool { return s.State == timeline.Runnable }), nil
	case "sync":
		return waits(t, func(s *timeline.Site) bool {
			return strings.HasPrefix(s.Reason, "chan") || strings.HasPrefix(s.Reason, "sync") || s.Reason == "select"
		}), nil
	case "net":
		return waits(t, func(s *timeline.Site) bool { return s.Reason == "network" }), nil
	case "syscall":
		return waits(t, func(s *timeline.Site) bool { return s.State == timeline.Syscall }), nil
	}
	return nil, fmt.Errorf("a trace has no %s profile: choose from %s", kind, strings.Join(Kinds(), ", "))
}

func waits(t *timeline.Timeline, wanted func(*timeline.Site) bool) *stacks.Profile {
	b := newBuilder(t, stacks.ValueType{Name: "contentions", Unit: "count"}, stacks.ValueType{Name: "delay", Unit: "nanoseconds"})
	for _, g := range t.Groups {
		for _, s := range g.Sites {
			if s.Count > 0 && wanted(s) {
				b.add(s, s.Count, int64(s.Time))
			}
		}
	}
	return b.Profile()
}

func wall(t *timeline.Timeline) *stacks.Profile {
	b := newBuilder(t, stacks.ValueType{Name: "wall", Unit: "nanoseconds"})
	for _, g := range t.Program() {
		running := g.Running()
		for _, stack := range slices.SortedFunc(maps.Keys(running), (*timeline.Stack).Compare) {
			b.add(&timeline.Site{Group: g, State: timeline.Running, Stack: stack}, int64(running[stack]))
		}
		for _, s := range g.Sites {
			if s.State != timeline.Running {
				b.add(s, int64(s.Time+t.Unfinished(s)))
			}
		}
	}
	return b.Profile()
}

type builder struct{ *stacks.Builder }

func newBuilder(t *timeline.Timeline, types ...stacks.ValueType) builder {
	return builder{stacks.NewBuilder(stacks.Header{
		Types: types, Duration: t.Duration, Period: 1, PeriodType: stacks.ValueType{Name: "trace", Unit: "count"},
	})}
}

func (b builder) add(s *timeline.Site, values ...int64) {
	frames, state := s.Stack.Frames, s.State.String()
	if s.First {
		// It has no stack of its own yet, so show it under its go statement.
		frames, state = slices.Concat(frames, s.Group.Created.Frames), "first run"
	}
	if len(frames) == 0 {
		frames = []timeline.Frame{{Function: s.Group.Entry}}
	}
	ids := make([]stacks.FrameID, len(frames))
	for i, f := range frames {
		ids[i] = b.Frame(stacks.Frame{Function: f.Function, File: f.File, Line: f.Line})
	}
	b.Add(ids, values, stacks.Label{Key: "goroutine", Text: s.Group.Entry}, stacks.Label{Key: "state", Text: state})
}
