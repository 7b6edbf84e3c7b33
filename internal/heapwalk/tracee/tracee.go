// Package tracee pauses another process and reads its memory. It never writes
// to the process and sends it no signal. It works on Linux only.
package tracee

import "errors"

// A Process is a running process, by its id.
type Process int

// A Range is some memory of the process, and the place to copy it to.
type Range struct {
	Address uint64
	Data    []byte
}

// A Thread is the state of a paused thread.
type Thread struct {
	PC, SP    uint64
	LR        uint64 // the link register, where there is one
	Registers []uint64
}

// ErrGone is the error for a process that does not exist, or has ended.
var ErrGone = errors.New("there is no such process, or it has ended")
