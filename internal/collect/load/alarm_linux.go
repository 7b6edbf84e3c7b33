package load

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An alarm sleeps precisely. On Linux an idle Go program wakes for its timers
// only at whole milliseconds, which would be added to every latency.
type alarm struct {
	ctx  context.Context
	fd   int
	file *os.File // nil if the kernel has no timer to give
}

func newAlarm(ctx context.Context) *alarm {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return &alarm{ctx: ctx}
	}
	return &alarm{ctx, fd, os.NewFile(uintptr(fd), "timer")}
}

func (a *alarm) sleep(d time.Duration) {
	const precise = 5 * time.Millisecond // the last stretch, which an interrupt waits out
	wake := time.Now().Add(d)
	if d > precise {
		sleep(a.ctx, d-precise)
		d = time.Until(wake)
	}
	if d <= 0 || a.ctx.Err() != nil {
		return
	}
	if a.file != nil && unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(d))}, nil) == nil {
		var expirations [8]byte
		_, _ = a.file.Read(expirations[:])
	}
	sleep(a.ctx, time.Until(wake))
}

func (a *alarm) close() { _ = a.file.Close() }
