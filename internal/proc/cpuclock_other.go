//go:build !linux

package proc

import "time"

// CPUSoFar returns the CPU time of a running process, or 0 if it is not known.
func CPUSoFar(int) time.Duration { return 0 }
