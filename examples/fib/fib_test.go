package fib

import "testing"

func TestFormsAgree(t *testing.T) {
	for n, want, next := 0, 0, 1; n <= 20; n, want, next = n+1, next, want+next {
		if Slow(n) != want || Fast(n) != want {
			t.Errorf("for %d, Slow gives %d and Fast %d, want %d", n, Slow(n), Fast(n), want)
		}
	}
}

func BenchmarkFib20(b *testing.B) {
	for b.Loop() {
		fib(20)
	}
}
