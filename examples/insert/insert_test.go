package insert

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

func input(n int) (numbers, positions []int) {
	random := rand.New(rand.NewPCG(1, 2))
	for left := n; left > 0; left-- {
		positions = append(positions, random.IntN(left))
	}
	return random.Perm(n), positions
}

func TestFormsAgree(t *testing.T) {
	numbers, positions := input(200)
	list, slice := WithList(numbers, positions), WithSlice(numbers, positions)
	if !slices.Equal(list, slice) || list[0] != positions[0] {
		t.Errorf("the list gives %v and the slice %v", list, slice)
	}
}

func BenchmarkInsert(b *testing.B) {
	for _, form := range []struct {
		name string
		run  func(numbers, positions []int) []int
	}{{"list", WithList}, {"slice", WithSlice}} {
		for n := 64; n <= 4096; n *= 4 {
			numbers, positions := input(n)
			b.Run(fmt.Sprintf("%s/n=%d", form.name, n), func(b *testing.B) {
				for b.Loop() {
					form.run(numbers, positions)
				}
			})
		}
	}
}
