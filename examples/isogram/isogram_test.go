package isogram

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

var ways = []struct {
	name    string
	isogram func([]rune) bool
}{{"map", ByMap}, {"sort", BySort}, {"search", BySearch}, {"array", ByArray}}

// word returns n different letters, which is the most work for every way.
func word(n int) (letters []rune) {
	for _, letter := range rand.New(rand.NewPCG(1, 2)).Perm(Alphabet)[:n] {
		letters = append(letters, rune(letter))
	}
	return letters
}

func TestWaysAgree(t *testing.T) {
	for _, way := range ways {
		for n := 1; n < 100; n++ {
			if w := word(n); !way.isogram(w) || way.isogram(append(w, w[n/2])) {
				t.Errorf("%s is wrong for %d letters", way.name, n)
			}
		}
	}
}

func BenchmarkIsogram(b *testing.B) {
	for _, way := range ways {
		for n := 4; n <= 4096; n *= 4 {
			w := word(n)
			b.Run(fmt.Sprintf("%s/n=%d", way.name, n), func(b *testing.B) {
				for b.Loop() {
					way.isogram(w)
				}
			})
		}
	}
}
