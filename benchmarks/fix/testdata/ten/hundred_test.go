//go:build hundred

package ten

import (
	"fmt"
	"strings"
	"testing"
)

// BenchmarkHundred runs each of the ten functions at ten sizes.
func BenchmarkHundred(b *testing.B) {
	for size := 1; size <= 10; size++ {
		words, numbers := inputs(50 * size)
		text, short := strings.Join(words, ","), strings.Repeat("a", size)
		for _, f := range []struct {
			name string
			call func()
		}{
			{"Key", func() { Key(short, 1234) }},
			{"Join", func() { Join(words) }},
			{"Valid", func() { Valid(short) }},
			{"Squares", func() { Squares(numbers) }},
			{"Host", func() { Host(short) }},
			{"Longest", func() { Longest(text) }},
			{"Median", func() { Median(numbers) }},
			{"Escape", func() { Escape(short) }},
			{"Sum", func() { Sum(numbers) }},
			{"Fib", func() { Fib(5 + size) }},
		} {
			b.Run(fmt.Sprint(f.name, "/", size), func(b *testing.B) {
				for b.Loop() {
					f.call()
				}
			})
		}
	}
}
