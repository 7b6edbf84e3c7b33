//go:build !linux

package benchmark

// FreeCPU leaves the choice of processor to the system.
func FreeCPU() int { return AnyCPU }
