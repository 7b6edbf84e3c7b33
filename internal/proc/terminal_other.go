//go:build !linux

package proc

import "time"

// WatchTerminal sees nothing: only Linux says what a child is blocked on.
func WatchTerminal(int) (stop func() time.Duration) { return func() time.Duration { return 0 } }
