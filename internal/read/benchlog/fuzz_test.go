package benchlog

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf8"
)

// FuzzRead checks that every series has finite values, and that output gives
// the same results plain as in the events of go test -json.
func FuzzRead(f *testing.F) {
	f.Add(clean)
	f.Add("Unit B/s better=higher\nBenchmarkA\nBenchmarkA-2 \thello\n   10\t 5 ns/op\t2 B/s\n--- FAIL: BenchmarkB\n")
	f.Add("2026-01-02T15:04:05Z " + first + `{"Action":"output","Package":"a","Output":"BenchmarkB 1 2 ns/op\n"}`)
	f.Add("BenchmarkA 1 NaN ns/op\n")
	f.Fuzz(func(t *testing.T, text string) {
		text = "pkg: a\n" + text
		log, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		var plain string
		for _, s := range log.Series {
			plain += fmt.Sprintln(s.Config, s.Name, s.Metrics)
			if !strings.HasPrefix(s.Name, namePrefix) || len(s.Metrics) == 0 {
				t.Fatalf("not a result: %+v", s)
			}
			for _, m := range s.Metrics {
				for _, v := range m.Values {
					if math.IsNaN(v) || math.IsInf(v, 0) {
						t.Fatalf("%s has the value %v", s.Name, v)
					}
				}
			}
		}
		// Events hold no prefixes, marks or other records.
		if !utf8.ValidString(text) || strings.ContainsAny(text, "{\"T\ufeff\r") || strings.Contains(text, "go") {
			return
		}
		if strings.Count(text, "\n"+namePrefix) != strings.Count(text, namePrefix) {
			return
		}
		if _, got := read(t, events(text)); got != plain {
			t.Fatalf("as events it gives\n%s\nand plain\n%s", got, plain)
		}
	})
}
