//go:build !fast

package fib

func fib(n int) int { return Slow(n) }
