package ten

import (
	"fmt"
	"strings"
	"testing"
)

var words, numbers = inputs(500)

var text = strings.Join(words, ",")

func inputs(n int) (words []string, numbers []int) {
	for i := range n {
		words, numbers = append(words, fmt.Sprint("w", i)), append(numbers, i*19%n)
	}
	return words, numbers
}

func TestResults(t *testing.T) {
	for want, got := range map[string]any{
		"ann:1234":     Key("ann", 1234),
		"w0,w1,":       Join(words[:2]),
		"true":         Valid("abc12"),
		"[0 361 1444]": Squares(numbers[:3]),
		"example.com":  Host("example.com:80"),
		"3":            Longest("a,bbb,cc"),
		"19":           Median(numbers[:3]),
		"&lt;b&gt;":    Escape("<b>"),
		"57":           Sum(numbers[:3]),
		"55":           Fib(10),
	} {
		if fmt.Sprint(got) != want {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func BenchmarkKey(b *testing.B) {
	for b.Loop() {
		Key("ann", 1234)
	}
}

func BenchmarkJoin(b *testing.B) {
	for b.Loop() {
		Join(words)
	}
}

func BenchmarkValid(b *testing.B) {
	for b.Loop() {
		Valid("abc12")
	}
}

func BenchmarkSquares(b *testing.B) {
	for b.Loop() {
		Squares(numbers)
	}
}

func BenchmarkHost(b *testing.B) {
	for b.Loop() {
		Host("example.com:80")
	}
}

func BenchmarkLongest(b *testing.B) {
	for b.Loop() {
		Longest(text)
	}
}

func BenchmarkMedian(b *testing.B) {
	for b.Loop() {
		Median(numbers)
	}
}

func BenchmarkEscape(b *testing.B) {
	for b.Loop() {
		Escape("<b>")
	}
}

func BenchmarkSum(b *testing.B) {
	for b.Loop() {
		Sum(numbers)
	}
}

func BenchmarkFib(b *testing.B) {
	for b.Loop() {
		Fib(15)
	}
}
