// Package fib computes Fibonacci numbers by plain recursion, and with one more
// base case. The two forms are chosen by the build tag "fast", so that the
// same benchmark can be compared before and after:
//
//	whet bench --save slow ./examples/fib
//	whet bench --base slow --tags fast ./examples/fib
package fib

// Slow recurses all the way down to 0 and 1.
func Slow(n int) int {
	if n < 2 {
		return n
	}
	return Slow(n-1) + Slow(n-2)
}

// Fast also knows the answer for 2, which saves over a third of the calls.
func Fast(n int) int {
	if n <= 2 {
		return min(n, 1)
	}
	return Fast(n-1) + Fast(n-2)
}
