//go:build go1.21

// Package capture switches the runtime's profiles on and saves them, through
// public interfaces only. The agent and the profile package share it.
package capture

import (
	"bytes"
	"errors"
	"fmt"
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

// StartTrace starts an execution trace into the named file.
func StartTrace(name string) (stop func() error, err error) {
	f, err := os.Create(name)
	if err != nil {
		return nil, err
	}
	if err := trace.Start(f); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return func() error {
		trace.Stop()
		return f.Close()
	}, nil
}

// Raise ends the process with a signal for which it has no handler.
func Raise(sig syscall.Signal) {
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
		time.Sleep(time.Second) // another thread may take the signal
	}
	os.Exit(128 + int(sig)) // Windows cannot send one
}
