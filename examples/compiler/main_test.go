package main

import "testing"

func TestFormsAgree(t *testing.T) {
	slow, fast := checksum(1000, decodeSlow, labelSlow), checksum(1000, decodeFast, labelFast)
	if slow != fast {
		t.Errorf("the slow form gives %d and the fast form %d", slow, fast)
	}
}

// The compiler's word is checked against what really allocates.
func TestAllocations(t *testing.T) {
	buf, id := make([]byte, 0, 32), 1000
	if n := testing.AllocsPerRun(100, func() { id += sumTo(); labelFast(buf, id) }); n != 0 {
		t.Errorf("sumTo and labelFast allocate %v times, want 0", n)
	}
	if n := testing.AllocsPerRun(100, func() { id++; labelSlow(buf, id) }); n < 1 {
		t.Errorf("labelSlow allocates %v times, want at least 1", n)
	}
}

func BenchmarkSlow(b *testing.B) {
	for b.Loop() {
		checksum(1000, decodeSlow, labelSlow)
	}
}

func BenchmarkFast(b *testing.B) {
	for b.Loop() {
		checksum(1000, decodeFast, labelFast)
	}
}
