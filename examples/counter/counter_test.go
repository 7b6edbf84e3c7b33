package main

import "testing"

func TestBothFormsCountEveryIncrement(t *testing.T) {
	if slow, fast := count(4, 1000), countFast(4, 1000); slow != 4000 || fast != 4000 {
		t.Errorf("the slow form counted %d and the fast form %d; want 4000", slow, fast)
	}
}

func BenchmarkCounter(b *testing.B) {
	var c counter
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			c.add(1)
		}
	})
}
