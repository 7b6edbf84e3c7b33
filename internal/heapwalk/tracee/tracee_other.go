//go:build !linux || !(amd64 || arm64)

package tracee

import (
	"errors"
	"os"
	"time"
)

var errUnsupported = errors.New("holders can be found only on Linux, on amd64 and arm64; here, the heap profile of \"whet run\" shows where the memory was allocated")

// Executable opens the file that the process is running.
func (Process) Executable() (*os.File, error) { return nil, errUnsupported }

// Entry returns the address at which the executable's entry point was loaded.
func (Process) Entry() (uint64, error) { return 0, errUnsupported }

// Read fills each range.
func (Process) Read(...Range) error { return errUnsupported }

// Pause calls f while every thread is stopped.
func (Process) Pause(func([]Thread) error) (time.Duration, error) { return 0, errUnsupported }

// Allocate returns memory for copies.
func Allocate(uint64) (data []byte, free func(), err error) { return nil, nil, errUnsupported }

// End returns a function that blocks until the process has ended.
func (Process) End() (await func(), err error) { return nil, errUnsupported }
