//go:build go1.24 && !linux

package turns

// moveTo does nothing: only Linux is asked to place threads.
func moveTo(int) {}
