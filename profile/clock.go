package profile

import (
	"io"
	"runtime"
	"slices"
	"time"
)

// clockPeriod is not a round number, so that sampling does not fall into step
// with a program's own timers.
const clockPeriod = time.Second / 99

// A clockStack is a stack as [runtime.GoroutineProfile] gives it: the
// innermost 32 frames.
type clockStack = runtime.StackRecord

// A clockProfile samples every goroutine, running or waiting, by the wall clock.
type clockProfile struct {
	start   time.Time
	counts  map[clockStack]*clockCount
	records []runtime.StackRecord
}

type clockCount struct {
	samples int64
	time    time.Duration
}

// startClock samples until it is stopped, and then writes the profile.
func startClock(w io.Writer) (stop func(), err error) {
	c := &clockProfile{start: time.Now(), counts: map[clockStack]*clockCount{}}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		c.run(stopping)
	}()
	return func() {
		close(stopping)
		<-stopped
		_ = c.write(w) // as with the runtime's profiles, w's owner sees its errors
	}, nil
}

func (c *clockProfile) run(stop <-chan struct{}) {
	ticker := time.NewTicker(clockPeriod)
	defer ticker.Stop()
	for last := c.start; ; {
		select {
		case <-stop:
			return
		case <-ticker.C:
			// A busy program makes ticks late, so each stands for the time that really passed.
			now := time.Now()
			c.sample(now.Sub(last))
			last = now
		}
	}
}

func (c *clockProfile) sample(elapsed time.Duration) {
	n, ok := runtime.GoroutineProfile(c.records)
	for !ok {
		c.records = make([]runtime.StackRecord, n+n/8+1)
		n, ok = runtime.GoroutineProfile(c.records)
	}
	for _, stack := range c.records[:n] {
		if c.counts[stack] == nil {
			c.counts[stack] = &clockCount{}
		}
		c.counts[stack].samples++
		c.counts[stack].time += elapsed
	}
}

func (c *clockProfile) write(w io.Writer) error {
	e := newEncoder()
	e.valueType(profileSampleType, "samples", "count")
	e.valueType(profileSampleType, "time", "nanoseconds")
	e.valueType(profilePeriodType, "wallclock", "nanoseconds")
	e.out = e.out.integer(profilePeriod, int64(clockPeriod)).
		integer(profileTime, c.start.UnixNano()).
		integer(profileDuration, int64(time.Since(c.start)))
	for stack, count := range c.counts {
		if frames := framesOf(stack.Stack()); !slices.ContainsFunc(frames, isOurs) {
			e.sample(frames, count.samples, int64(count.time))
		}
	}
	return e.finish(w)
}

func framesOf(stack []uintptr) (frames []runtime.Frame) {
	for callers, more := runtime.CallersFrames(stack), len(stack) > 0; more; {
		var frame runtime.Frame
		if frame, more = callers.Next(); frame.Function != "runtime.goexit" {
			frames = append(frames, frame)
		}
	}
	return frames
}

// isOurs recognises the goroutines that the profile itself keeps.
func isOurs(frame runtime.Frame) bool {
	const here = "github.com/whet/whet/profile."
	return frame.Function == here+"(*clockProfile).run" || frame.Function == here+"(*Profile).awaitSignal" || frame.Function == "os/signal.loop"
}
