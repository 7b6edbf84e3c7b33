package timeline

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"golang.org/x/exp/trace"
)

// newestFormat is the latest that the decoder knows. A format is named for the
// first release to write it, and Go 1.27 kept this one.
const newestFormat = 26

// HeaderSize is how many of a file's first bytes [Is] needs.
const HeaderSize = 16

// Is reports whether a file that begins with head is an execution trace.
func Is(head []byte) bool {
	_, ok := formatVersion(head)
	return ok
}

func formatVersion(head []byte) (version int, ok bool) {
	_, err := fmt.Fscanf(bytes.NewReader(head), "go 1.%d trace\x00", &version)
	return version, err == nil
}

// Read summarises a trace. One that is cut short or damaged yields its whole
// part, with Timeline.Damage set, and is an error only if no part is whole.
func Read(ctx context.Context, r io.Reader) (*Timeline, error) {
	return Walk(ctx, r, nil)
}

// Walk is like Read, and also calls visit for each span as it ends.
func Walk(ctx context.Context, r io.Reader, visit func(Span)) (*Timeline, error) {
	in := bufio.NewReaderSize(r, 256<<10)
	head, err := in.Peek(HeaderSize)
	if err != nil && err != io.EOF {
		return nil, err
	}
	version, ok := formatVersion(head)
	if !ok {
		return nil, errors.New("not a Go execution trace: record one with whet run --trace, go test -trace or runtime/trace")
	}
	if version > newestFormat {
		return nil, fmt.Errorf("the trace is from Go 1.%d, and this whet reads trace formats up to that of Go 1.%d: update whet, or record with an older Go", version, newestFormat)
	}

	b := newBuilder(version, visit)
	damage := pump(ctx, in, b.event)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if damage != nil {
		// The decoder follows some errors with a dump of its state.
		b.Damage, _, _ = strings.Cut(damage.Error(), "\n")
	}
	switch {
	case len(b.goroutines.pages) > 0 || len(b.Groups) > 0:
		return b.finish(), nil
	case errors.Is(damage, errLargeGeneration):
		return nil, fmt.Errorf("%w; record a shorter trace, with Go 1.22 or later", damage)
	case damage != nil:
		return nil, fmt.Errorf("no part of this Go 1.%d trace is whole (%s): a trace is written about once a second, so record it again and let the program call trace.Stop", version, b.Damage)
	}
	return nil, errors.New("the trace has no events: the program probably exited without calling trace.Stop")
}

// Decoding is most of the work and cannot be split, so it gets a core to
// itself and hands events over in batches that are few enough to stay in cache.
const (
	batchSize = 2048
	batches   = 4
)

// largeGeneration is a number of events that takes megabytes to hold.
const largeGeneration = 500_000

// maxGeneration bounds the bytes that the decoder holds at once: about a second
// of the trace or, before Go 1.22, all of it.
const maxGeneration = 256 << 20

var errLargeGeneration = fmt.Errorf("the part of the trace that must be read at once is over the limit of %d MiB", maxGeneration>>20)

type generationReader struct {
	r       io.Reader
	unused  int // bytes read since the last generation began
	refused bool
}

func (g *generationReader) Read(p []byte) (int, error) {
	n, err := g.r.Read(p)
	if g.unused += n; g.unused > maxGeneration {
		g.refused = true
		return 0, errLargeGeneration
	}
	return n, err
}

// pump passes each event to consume, and returns what stopped the decoder
// short of the end.
func pump(ctx context.Context, r io.Reader, consume func(*trace.Event)) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	full, free := make(chan []trace.Event, batches), make(chan []trace.Event, batches)
	for range batches {
		free <- make([]trace.Event, 0, batchSize)
	}
	var decodeErr error
	go func() {
		defer close(full)
		decodeErr = decode(ctx, r, free, full)
	}()
	defer func() {
		cancel()
		for range full { // The decoder must be done with r before we return.
		}
	}()
	defer recoverDamage(&err)
	for batch := range full {
		for i := range batch {
			consume(&batch[i])
		}
		free <- batch[:0]
	}
	return decodeErr
}

func decode(ctx context.Context, r io.Reader, free <-chan []trace.Event, full chan<- []trace.Event) (err error) {
	defer recoverDamage(&err)
	in := &generationReader{r: r}
	defer func() {
		if in.refused { // the decoder does not pass every error on
			err = errLargeGeneration
		}
	}()
	events, err := trace.NewReader(in)
	inGeneration := 0
	for err == nil {
		var batch []trace.Event
		select {
		case batch = <-free:
		case <-ctx.Done():
			return ctx.Err()
		}
		for err == nil && len(batch) < batchSize {
			var ev trace.Event
			if ev, err = events.ReadEvent(); err == nil {
				batch = append(batch, ev)
			}
			// The decoder has just dropped the last generation, which can be most
			// of the heap. Left to itself, the collector would let two more pile up.
			if inGeneration++; ev.Kind() == trace.EventSync {
				if inGeneration >= largeGeneration {
					runtime.GC()
				}
				inGeneration, in.unused = 0, 0
			}
		}
		full <- batch
	}
	if err == io.EOF { //nolint:errorlint // A wrapped EOF is a file cut short.
		return nil
	}
	return err
}

// recoverDamage turns a panic into an error. The decoder and its events'
// methods panic on some kinds of corruption that they do not check for.
func recoverDamage(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("corrupt event: %v", p)
	}
}
