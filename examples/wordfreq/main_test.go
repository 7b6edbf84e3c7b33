package main

import "testing"

func TestCount(t *testing.T) {
	if got := count(" the stone\tthe\u00a0edge then\nthe", "the"); got != 3 {
		t.Errorf("count = %d, want 3", got)
	}
}

func TestFormsAgree(t *testing.T) {
	const words = 5000
	text, total := generate(words), 0
	for _, word := range vocabulary() {
		slow, fast := count(text, word), countFast(text, word)
		if slow != fast {
			t.Errorf("%q: count = %d, countFast = %d", word, slow, fast)
		}
		total += slow
	}
	if total != words {
		t.Errorf("counted %d words of %d", total, words)
	}
}

func BenchmarkCount(b *testing.B) {
	text := generate(200_000)
	for b.Loop() {
		count(text, "stone")
	}
}

func BenchmarkCountFast(b *testing.B) {
	text := generate(200_000)
	for b.Loop() {
		countFast(text, "stone")
	}
}
