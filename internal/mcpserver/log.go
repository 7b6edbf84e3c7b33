package mcpserver

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	// heartbeat is how often the last step is repeated. Many clients give up
	// on a call after a minute without progress.
	heartbeat = 5 * time.Second
	// tailLimit is how much output is kept, in bytes: enough for the message
	// and first frames of a panic, or a failed test's report.
	tailLimit = 2000
)

// A log reads a command's standard error, which holds whet's steps among the
// output of the measured program. It is safe for concurrent use.
type log struct {
	mu      sync.Mutex
	line    []byte // the start of a line that has not ended
	output  []byte // the last of what is not a step
	current string // the latest step
	stepped chan struct{}
}

func newLog() *log { return &log{current: "starting", stepped: make(chan struct{}, 1)} }

func (l *log) Write(data []byte) (int, error) {
	for piece := range bytes.Lines(data) {
		l.line = append(l.line, piece...)
		if !bytes.HasSuffix(piece, []byte("\n")) && len(l.line) < tailLimit {
			break
		}
		if step, ok := bytes.CutPrefix(l.line, []byte("whet: ")); ok {
			l.step(string(bytes.TrimSpace(step)))
		} else {
			l.output = append(l.output, l.line...)
			l.output = l.output[max(0, len(l.output)-tailLimit):]
		}
		l.line = l.line[:0]
	}
	return len(data), nil
}

// tail returns the last of the output, once the command has ended.
func (l *log) tail() string {
	return strings.TrimSpace(strings.ToValidUTF8(string(l.output)+string(l.line), ""))
}

func (l *log) step(text string) {
	l.mu.Lock()
	l.current = text
	l.mu.Unlock()
	select {
	case l.stepped <- struct{}{}:
	default: // a slow client misses a step, and does not hold up the measurement
	}
}

// report sends steps to a client that asked for progress, until stop returns.
func (l *log) report(ctx context.Context, req *mcp.CallToolRequest) (stop func()) {
	token := req.Params.GetProgressToken()
	if token == nil {
		return func() {}
	}
	var sender sync.WaitGroup
	done := make(chan struct{})
	sender.Go(func() {
		for count := 1.0; ; count++ {
			select {
			case <-done:
				return
			case <-ctx.Done():
				return
			case <-l.stepped:
			case <-time.After(heartbeat):
			}
			l.mu.Lock()
			params := &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: l.current}
			l.mu.Unlock()
			_ = req.Session.NotifyProgress(ctx, params) // a broken connection ends the call by itself
		}
	})
	return func() {
		close(done)
		sender.Wait()
	}
}
