package main

import (
	"fmt"
	"testing"
	"time"
)

func TestClosingTime(*testing.T) { time.Sleep(1200 * time.Millisecond) }

func BenchmarkReceipt(b *testing.B) {
	for _, n := range []int{4, 16, 64, 256} {
		b.Run(fmt.Sprint("n=", n), func(b *testing.B) {
			for b.Loop() {
				receipt(n)
			}
		})
	}
}
