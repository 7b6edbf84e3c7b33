//go:build !linux

package proc

// CountChildren counts nothing: the processor's counters are read on Linux only.
func CountChildren() (stop func() map[string]float64) {
	return func() map[string]float64 { return nil }
}

// PeakMemoryFloor returns the least peak memory that a child can be seen to have.
func PeakMemoryFloor() int64 { return 0 }
