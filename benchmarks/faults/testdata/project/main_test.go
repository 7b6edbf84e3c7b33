package main

import "testing"

func TestJoin(t *testing.T) {
	if got := join([]string{"a", "b"}); got != "ab" {
		t.Errorf("got %q", got)
	}
}

func BenchmarkMatches(b *testing.B) {
	for b.Loop() {
		matches("a-b c")
	}
}
