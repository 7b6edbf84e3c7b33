package benchmark

import (
	"math"
	"testing"
)

// FuzzParseRow checks that whatever a benchmark prints, a row that is taken
// from it can be computed with.
func FuzzParseRow(f *testing.F) {
	f.Add("BenchmarkA-8 \t 100\t 12.5 ns/op\t 3 MB/s\t NaN x/op\t 8 B/op\t 1 allocs/op")
	f.Add("10 500 timed 900 wall 2 allocs | 3 x/op")
	f.Fuzz(func(t *testing.T, line string) {
		row, isRow := parseRow(line, "BenchmarkA")
		if isRow && (row.N < 1 || row.Procs < 1) {
			t.Fatalf("%+v on %d processors", row, row.Procs)
		}
		turn, err := parseCall(line, nil)
		if err == nil && turn.N < 1 {
			t.Fatalf("%+v", turn)
		}
		for _, s := range []Sample{row, turn} {
			for unit, v := range s.Metrics {
				if math.IsNaN(v) || math.IsInf(v, 0) {
					t.Fatalf("%v %s", v, unit)
				}
			}
		}
	})
}
