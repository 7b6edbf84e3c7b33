package unit_test

import (
	"math"
	"testing"

	"github.com/whet/whet/internal/unit"
)

// FuzzParse checks that a size can be given back as whet prints it.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"512MiB", "1.5 gb", "1023", "3%", "1e3k", "8388607T"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if share, err := unit.ParsePercent(text); err == nil && !(share >= 0 && share <= math.MaxFloat64) {
			t.Fatalf("a share of %v", share)
		}
		size, err := unit.ParseBytes(text)
		if err != nil || size >= 1e15 { // past the largest unit
			return
		}
		again, err := unit.ParseBytes(unit.Bytes(size))
		if size < 0 || err != nil || math.Abs(float64(again-size)) > 0.01*float64(size) {
			t.Fatalf("%d is printed as %s, which is read as %d, %v", size, unit.Bytes(size), again, err)
		}
	})
}
