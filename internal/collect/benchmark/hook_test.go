package benchmark

import (
	"go/parser"
	"go/token"
	"strings"
	"testing"
)

func TestALoopRunsInTurnsOnlyIfThatKeepsItsMeaning(t *testing.T) {
	for body, inTurns := range map[string]bool{
		"for i := 0; i < b.N; i++ { use(i) }":                     true,
		"for range b.N { if done { continue } }":                  true,
		"for i := range b.N { switch i { case 0: break } }":       true,
		"for b.Loop() { if done { break } }":                      true,
		"func() { for range b.N {} }()":                           true,
		"for range b.N { if done { break } }":                     false,
		"L: for range b.N { for { continue L } }":                 false,
		"for i := 0; i < b.N; i++ { i += 7 }":                     false,
		"for i := 0; i < b.N; i++ { step(&i) }":                   false,
		"for i := 1; i < b.N; i++ {}":                             false,
		"for i := 0; i < b.N; i += 2 {}":                          false,
		"var i int; for i = range b.N {}; use(i)":                 false,
		"for range other.N {}":                                    false,
		"for i := 0; i <\nb.N; i++ {}":                            false,
		"{ b := matrix(); for i := 0; i < b.N; i++ { use(i) } }":  false,
		"func(b matrix) { for range b.N {} }(m)":                  false,
		"for _, b := range matrices { for range b.N { use(b) } }": false,
	} {
		text := "package p\nimport \"testing\"\nfunc BenchmarkX(b *testing.B) {\n" + body + "\n}\n"
		hooked, _ := addHooks([]byte(text), "p/whetturns")
		if _, err := parser.ParseFile(token.NewFileSet(), "", hooked, 0); err != nil || strings.Count(string(hooked), "\n") != strings.Count(text, "\n") {
			t.Errorf("%s: lines have moved, or error %v:\n%s", body, err, hooked)
		}
		if got := strings.Count(string(hooked), hookPackage+".") > 1; got != inTurns {
			t.Errorf("%s: in turns is %v", body, got)
		}
	}
}

func TestAFileThatMayReportTheClockSaysSo(t *testing.T) {
	for metric, want := range map[string]bool{"time.Since(start).Seconds()": true, "b.Elapsed().Seconds()": false} {
		hooked, _ := addHooks([]byte("package p\nimport \"testing\"\nfunc report(b *testing.B, n int) { b.ReportMetric("+metric+", \"s\") } // end\n"), "p/whetturns")
		if _, err := parser.ParseFile(token.NewFileSet(), "", hooked, 0); want && err != nil || strings.Contains(string(hooked), ".Clocked()") != want {
			t.Errorf("%s: error %v:\n%s", metric, err, hooked)
		}
	}
}
