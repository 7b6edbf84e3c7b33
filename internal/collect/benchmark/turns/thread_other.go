//go:build go1.24 && !linux

package turns

import "time"

// moveTo does nothing: only Linux is asked to place threads.
func moveTo(int) {}

// A scheduler finds no waiting: only Linux says how long a thread was kept from running.
type scheduler struct{}

func (*scheduler) findThreads()                       {}
func (*scheduler) mark()                              {}
func (*scheduler) waited(time.Duration) time.Duration { return 0 }
