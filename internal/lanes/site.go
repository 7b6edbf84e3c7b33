package lanes

import (
	"fmt"
	"slices"
	"time"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/read/timeline"
)

// A Site is what is known of a span besides its times.
type Site struct {
	Style
	Stack   []Frame `json:"stack,omitempty"`   // for a run, where it ended
	Created []Frame `json:"created,omitempty"` // the goroutine's go statement
	Last    bool    `json:"last,omitempty"`    // the goroutine ended with this run

	// Wait is the state in which the goroutine waited, in this span or just
	// before it, and Waker is what ended that.
	Wait     string  `json:"wait,omitempty"`
	WaitedAt []Frame `json:"waited_at,omitempty"`
	Waker    []Frame `json:"waker,omitempty"`
}

// A Frame is a call in a stack.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Own      bool   `json:"own,omitempty"`
}

// Sites returns how many sites there are. They are numbered from 0.
func (x *Index) Sites() int { return len(x.sites) }

// Site describes the site of a span.
func (x *Index) Site(id int) (Site, error) {
	if id < 0 || id >= len(x.sites) {
		return Site{}, fmt.Errorf("the trace has no site %d", id)
	}
	s := &x.sites[id]
	described := Site{Style: x.style(id), Stack: x.frames(s.stack), Last: s.last, Waker: x.frames(s.wait.waker)}
	if s.group != nil {
		described.Created = x.frames(s.group.Created)
	}
	if s.wait.stack != nil {
		described.Wait = s.wait.state.String()
	}
	if s.state == timeline.Running {
		described.WaitedAt = x.frames(s.wait.stack)
	}
	return described, nil
}

func (x *Index) frames(stack *timeline.Stack) (frames []Frame) {
	if stack != nil {
		for _, f := range stack.Frames {
			frames = append(frames, Frame{f.Function, f.File, f.Line, x.scope.Owns(f.Function, f.File)})
		}
	}
	return frames
}

// Moment returns the span that best shows a finding: the longest of the kind
// that it is about, at its line if there is one there. It may return nil.
func (x *Index) Moment(f finding.Finding, sameFile func(recorded string) bool) *Moment {
	passes := func(stack *timeline.Stack) bool {
		return stack != nil && slices.ContainsFunc(stack.Frames, func(frame timeline.Frame) bool {
			return frame.Line == f.Line && sameFile(frame.File)
		})
	}
	var best *site
	var bestScore int
	for i := range x.sites {
		s := &x.sites[i]
		score := 0
		if passes(s.stack) || s.group != nil && passes(s.group.Created) {
			score++
		}
		if shows(s, f.Kind) && (s.group == nil || !s.group.System) {
			score += 2
		}
		if score > bestScore || score == bestScore && best != nil && s.longest.length() > best.longest.length() {
			best, bestScore = s, score
		}
	}
	if best == nil {
		return nil
	}
	return &Moment{x.laneOf[best.in].ID, best.longest}
}

// Goroutine returns the span that a goroutine was in at a time, or else its
// nearest. It returns nil if the trace has no such goroutine.
func (x *Index) Goroutine(id uint64, at time.Duration) (found *Moment) {
	// Where one span ends as the next begins, the later one counts.
	distance := func(s Span) time.Duration { return max(s.Start-at, at-s.End+1, 0) }
	for _, t := range x.goroutines {
		for _, b := range t.blocks {
			if id < b.lowestID || id > b.highestID {
				continue
			}
			if found != nil && distance(Span{Start: b.start, End: b.end}) >= distance(found.Span) {
				continue
			}
			for s := range b.spans {
				if s.ID == id && (found == nil || distance(s) < distance(found.Span)) {
					found = &Moment{x.laneOf[t].ID, s}
				}
			}
		}
	}
	return found
}

// shows reports whether a site's spans are what a kind of finding is about.
func shows(s *site, kind finding.Kind) bool {
	in := func(states ...timeline.State) bool {
		return s.kind == timeline.GoroutineSpan && slices.Contains(states, s.state)
	}
	switch kind {
	case finding.LongPause:
		return s.kind == timeline.PauseSpan
	case finding.GCAssist:
		return s.kind == timeline.AssistSpan
	case finding.GCPressure:
		return s.kind == timeline.MarkSpan
	case finding.SchedulerDelay:
		return in(timeline.Runnable)
	case finding.LockContention:
		return in(timeline.Lock)
	case finding.ChannelHandoff, finding.ChannelWait:
		return in(timeline.Channel)
	case finding.GoroutineLeak:
		return in(timeline.Channel, timeline.Lock, timeline.Join)
	case finding.IOBound, finding.SmallIO, finding.Syscall, finding.ThreadGrowth:
		return in(timeline.Network, timeline.Syscall)
	}
	return in(timeline.Running)
}
