//go:build go1.21 && !linux

package session

// dropProcessTimer does nothing, since here that timer takes all the samples.
// A hook in syscall.Exec stops it instead.
func dropProcessTimer() {}
