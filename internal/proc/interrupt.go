package proc

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Interrupted is the cause of a context that a signal ended.
type Interrupted struct{ Signal syscall.Signal }

func (Interrupted) Error() string { return "interrupted" }

// Is lets callers treat an interrupt as any other cancellation.
func (Interrupted) Is(target error) bool { return target == context.Canceled }

// Interrupts delivers SIGINT, SIGTERM and SIGHUP until stop is called. A signal
// that whet was started ignoring, as under nohup, stays ignored, and so is
// ignored by its children too.
func Interrupts() (signals <-chan os.Signal, stop func()) {
	c := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(sig) {
			signal.Notify(c, sig)
		}
	}
	return c, func() { signal.Stop(c) }
}

// WithInterrupt returns a context that the first interrupt ends, with the cause
// [Interrupted]. A second one has its default effect, so it ends a whet that
// is slow to wind down.
func WithInterrupt(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	signals, stop := Interrupts()
	go func() {
		defer stop()
		select {
		case sig := <-signals:
			cancel(Interrupted{sig.(syscall.Signal)})
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
