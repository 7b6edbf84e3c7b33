//go:build go1.21

// Package capture switches the runtime's profiles on and saves them, through
// public interfaces only. The agent and the profile package share it.
package capture

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"syscall"
	"time"
)

// Enable makes the runtime record every event for the named profile, if it is
// one that is off by default, and returns the function that switches it off.
func Enable(profile string) (disable func()) {
	switch profile {
	case "block":
		runtime.SetBlockProfileRate(1)
		return func() { runtime.SetBlockProfileRate(0) }
	case "mutex":
		old := runtime.SetMutexProfileFraction(1)
		return func() { runtime.SetMutexProfileFraction(old) }
	}
	return func() {}
}

// Snapshot returns the named profile in pprof's format.
func Snapshot(profile string) ([]byte, error) {
	p := pprof.Lookup(profile)
	if p == nil {
		return nil, fmt.Errorf("this runtime has no %s profile", profile)
	}
	var buf bytes.Buffer
	err := p.WriteTo(&buf, 0)
	return buf.Bytes(), err
}

// Save writes a file so that a sudden death leaves the old contents or the new.
func Save(name string, data []byte) error {
	if err := os.WriteFile(name+".tmp", data, 0o666); err != nil {
		return err
	}
	return os.Rename(name+".tmp", name)
}

// A Streamer starts something that writes to w until stop returns.
type Streamer func(w io.Writer) (stop func(), err error)

// Trace is the [Streamer] of an execution trace.
func Trace(w io.Writer) (stop func(), err error) { return trace.Stop, trace.Start(w) }

// StartTrace starts an execution trace into the named file.
func StartTrace(name string) (stop func() error, err error) { return Stream(name, Trace) }

// Stream starts a streamer into the named file, which is touched only if it
// does start. Stopping reports any failure to write, which the runtime ignores.
func Stream(name string, start Streamer) (stop func() error, err error) {
	out := &fileWriter{opened: make(chan struct{})}
	stopStream, err := start(out)
	if err != nil {
		return nil, err
	}
	out.file, err = os.Create(name)
	close(out.opened)
	if err != nil {
		stopStream()
		return nil, err
	}
	return func() error {
		stopStream()
		return errors.Join(out.err, out.file.Close())
	}, nil
}

type fileWriter struct {
	opened chan struct{}
	file   *os.File
	err    error // the first
}

func (w *fileWriter) Write(data []byte) (n int, err error) {
	if <-w.opened; w.err == nil {
		n, w.err = w.file.Write(data)
	}
	return n, w.err
}

// Raise ends the process with a signal for which it has no handler.
func Raise(sig syscall.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
		time.Sleep(time.Second) // another thread may take the signal
	}
	os.Exit(128 + int(sig)) // Windows cannot send one
}
