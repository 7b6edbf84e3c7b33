//go:build go1.21

// Package signals lets the agent act on a signal before the program sees it.
//
// signal.Notify alone will not do. The agent must know whether the program has
// a handler, and by the time that a channel delivers the signal, the program
// may have taken it and removed its handler, as signal.NotifyContext does.
package signals

import "syscall"

// An Observer is called before a signal is dispatched. If handled is false, the
// process dies from the signal when the observer returns.
type Observer func(sig syscall.Signal, handled bool)
