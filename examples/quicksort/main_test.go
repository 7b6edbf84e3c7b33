package main

import (
	"slices"
	"testing"
)

func TestBothFormsSort(t *testing.T) {
	want := slices.Sorted(slices.Values(random(20_000)))
	for _, cutoff := range []int{0, 4096} {
		got := random(len(want))
		if sort(got, cutoff); !slices.Equal(got, want) {
			t.Errorf("cutoff %d: not sorted", cutoff)
		}
	}
}
