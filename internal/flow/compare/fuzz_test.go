package compare

import (
	"encoding/json"
	"strings"
	"testing"
)

// FuzzStat checks that any saved output that is taken gives a report of finite
// figures, which JSON can hold.
func FuzzStat(f *testing.F) {
	rows := strings.Repeat("BenchmarkA/n=1-2 10 5 ns/op 0 B/op\nBenchmarkA/n=1-2 10 6 ns/op 0 B/op\n", 2)
	f.Add("pkg: a\n" + rows + "BenchmarkA/n=10-2 1 50 ns/op\nBenchmarkA/n=100-2 1 500 ns/op\n")
	f.Add("paired: x shard=0/0 incomplete=false alpha=0.05 family=1 margin=1 gate=0 layouts=4\nside: base\n" + rows + "side: head\n" + rows)
	f.Add("paired: x shard=0/0 incomplete=false alpha=0 family=0 margin=NaN gate=0 layouts=4\nside: base\n" + rows + "side: head\n" + rows)
	f.Fuzz(func(t *testing.T, text string) {
		report, err := Stat{
			Inputs: []string{"-"}, Stdin: strings.NewReader(text), Table: DefaultTable, Row: DefaultRow, Column: DefaultColumn,
			Filter: "*", Alpha: 0.05, Confidence: 0.95,
		}.Run()
		if err != nil {
			return
		}
		if _, err := json.Marshal(report); err != nil {
			t.Fatal(err)
		}
	})
}
