// Package popcnt counts bits. Its benchmarks show the classic ways to measure
// the wrong thing, beside a sound one:
//
//	whet bench ./examples/popcnt
package popcnt

// Count returns how many bits of x are set. It is pure and small enough to inline.
func Count(x uint64) int {
	x -= x >> 1 & 0x5555555555555555
	x = x&0x3333333333333333 + x>>2&0x3333333333333333
	return int((x + x>>4) & 0x0f0f0f0f0f0f0f0f * 0x0101010101010101 >> 56)
}

// Below returns how many bits are set in all the numbers below n.
func Below(n int) (total int) {
	for x := range uint64(n) {
		total += Count(x)
	}
	return total
}
