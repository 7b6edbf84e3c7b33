package recording

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/logtext"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/gclog"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/read/timeline"
	"github.com/whet/whet/internal/recording/derive"
	"github.com/whet/whet/internal/unit"
)

// events is the part of a recording that is not profiles.
type events struct {
	trace    *input // nil if there is none
	timeline *timeline.Timeline
	gcLog    *gclog.Log
}

// An input is a file that can be read more than once, even if it is a pipe.
type input struct {
	name  string
	piped [][]byte // nil for a regular file
}

func newInput(name string) (*input, error) {
	if info, err := os.Stat(name); err != nil || info.Mode().IsRegular() {
		return &input{name: name}, err
	}
	pipe, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer pipe.Close()
	// One slice would need twice the memory, as it grew.
	const chunkSize = 1 << 20
	in := &input{name: name}
	for len(in.piped)*chunkSize <= stacks.MaxBytes {
		chunk := make([]byte, chunkSize)
		n, err := io.ReadFull(pipe, chunk)
		if in.piped = append(in.piped, chunk[:n]); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return in, nil
		} else if err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("%s: more than %s came through the pipe: save it to a file first", name, unit.Bytes(stacks.MaxBytes))
}

// readInput reads an input from its start, and names it in any error.
func readInput[T any](in *input, read func(io.Reader) (T, error)) (result T, err error) {
	var chunks []io.Reader
	for _, chunk := range in.piped {
		chunks = append(chunks, bytes.NewReader(chunk))
	}
	r := io.MultiReader(chunks...)
	if in.piped == nil {
		file, err := os.Open(in.name)
		if err != nil {
			return result, err
		}
		defer file.Close()
		r = file
	}
	if result, err = read(r); err != nil {
		err = fmt.Errorf("%s: %w", in.name, err)
	}
	return result, err
}

// isTrace reports whether a file is an execution trace.
func isTrace(r io.Reader) (bool, error) {
	r, err := logtext.Decompress(r)
	if err != nil {
		return false, err
	}
	head, err := io.ReadAll(io.LimitReader(r, timeline.HeaderSize))
	return timeline.Is(head), err
}

// readSampled reads an input that is not a trace. A program's log may hold a
// goroutine dump, gctrace lines or both, after any amount of other output.
func readSampled(in *input) (*stacks.Profile, *gclog.Log, error) {
	readLog := sync.OnceValues(func() (*gclog.Log, error) { return readInput(in, gclog.Read) })
	// Whichever kind is past a limit must be read first, to be refused soon.
	if begins, _ := readInput(in, beginsWithGCLog); begins {
		if _, err := readLog(); errors.Is(err, gclog.ErrTooLarge) {
			return nil, nil, err
		}
	}
	p, profileErr := readInput(in, stacks.Read)
	if profileErr == nil && !p.IsDump() || errors.Is(profileErr, stacks.ErrTooMany) {
		return p, nil, profileErr
	}
	log, logErr := readLog()
	switch {
	case errors.Is(logErr, gclog.ErrTooLarge):
		return nil, nil, logErr
	case profileErr == nil || logErr == nil:
		return p, log, nil
	case errors.Is(profileErr, stacks.ErrNotProfile) && !errors.Is(logErr, gclog.ErrNotLog):
		return nil, nil, logErr // it has gctrace lines, and none can be read
	}
	return nil, nil, profileErr
}

func beginsWithGCLog(r io.Reader) (bool, error) {
	const beginning = 64 << 10
	r, err := logtext.Decompress(r)
	if err == nil {
		_, err = gclog.Read(io.LimitReader(r, beginning))
	}
	return err == nil, err
}

func (r *Recording) traceInput() *input {
	if r.Run != nil && r.Run.Has(execution.TraceFile) {
		return &input{name: r.Run.Path(execution.TraceFile)}
	}
	return r.trace
}

// HasTrace reports whether the recording is, or holds, an execution trace.
func (r *Recording) HasTrace() bool { return r.traceInput() != nil }

// Timeline returns the summary of the recording's trace, or nil if it has none.
func (r *Recording) Timeline(ctx context.Context) (*timeline.Timeline, error) {
	if r.timeline != nil || !r.HasTrace() {
		return r.timeline, nil
	}
	return r.Walk(ctx, nil)
}

// Walk reads the trace again, and calls visit for each of its spans.
func (r *Recording) Walk(ctx context.Context, visit func(timeline.Span)) (*timeline.Timeline, error) {
	if !r.HasTrace() {
		return nil, fmt.Errorf("%s holds no execution trace; record one with \"whet run --trace\"", r.Name())
	}
	t, err := readInput(r.traceInput(), func(in io.Reader) (*timeline.Timeline, error) {
		in, err := logtext.Decompress(in)
		if err != nil {
			return nil, err
		}
		return timeline.Walk(ctx, in, visit)
	})
	if err == nil && r.timeline == nil {
		if r.timeline = t; t.Damage != "" {
			r.Warnings = append(r.Warnings, finding.Warningf("truncated",
				"The trace is truncated or damaged (%s). Only its first %s, which are whole, were read.", t.Damage, unit.Duration(t.Duration)))
		}
	}
	return t, err
}

// WalkSegments reads the stretches of trace that were recorded beside a run's
// profiles. It calls visit for each span, and ended after each stretch.
func (r *Recording) WalkSegments(ctx context.Context, visit func(timeline.Span), ended func()) error {
	for n := 1; r.Run != nil && r.Run.Has(execution.SegmentFile(n)); n++ {
		// A sudden death spoils the end of the last, and has been warned of.
		_, _ = readInput(&input{name: r.Run.Path(execution.SegmentFile(n))}, func(in io.Reader) (*timeline.Timeline, error) {
			return timeline.Walk(ctx, in, visit)
		})
		ended()
	}
	return ctx.Err()
}

func (r *Recording) derivedKinds() []string {
	if !r.HasTrace() {
		return nil
	}
	return derive.Kinds()
}

func (r *Recording) derived(kind string) (*stacks.Profile, error) {
	if r.profiles[kind] == nil {
		t, err := r.Timeline(context.Background())
		if err != nil {
			return nil, err
		}
		if r.profiles[kind], err = derive.Profile(t, kind); err != nil {
			return nil, err
		}
	}
	return r.profiles[kind], nil
}

// GCLog returns the gctrace log that the recording holds, or nil.
func (r *Recording) GCLog() *gclog.Log { return r.gcLog }
