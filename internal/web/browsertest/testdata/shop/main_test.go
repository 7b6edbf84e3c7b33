package main

import (
	"fmt"
	"testing"
)

func BenchmarkReceipt(b *testing.B) {
	for _, n := range []int{4, 16, 64, 256} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			for b.Loop() {
				receipt(n)
			}
		})
	}
}
