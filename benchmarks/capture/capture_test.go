// Package capture measures what whet run costs, beside the program alone.
package capture

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/read/execution"
)

const module = "github.com/whet/whet/"

func build(b *testing.B, pkg string, flags ...string) string {
	binary := filepath.Join(b.TempDir(), "program.exe")
	timed(b, "go", slices.Concat([]string{"build", "-o", binary}, flags, []string{module + pkg})...)
	return binary
}

func timed(b *testing.B, name string, args ...string) (seconds float64, stdout []byte) {
	start := time.Now()
	stdout, err := exec.Command(name, args...).Output()
	if err != nil {
		b.Fatal(name, args, err)
	}
	return time.Since(start).Seconds(), stdout
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}

// BenchmarkRun reports the program's wall time under the agent, final flush
// included, as a ratio to its time alone; and what the whole command adds.
func BenchmarkRun(b *testing.B) {
	b.Setenv("WHET_HOME", b.TempDir())
	whet := build(b, "cmd/whet")
	for _, command := range []string{"words -size 2000000", "havlak -rounds 4", "retained -count 300000", "havlak -fast -rounds 100"} {
		b.Run(command, func(b *testing.B) {
			words := strings.Fields(command)
			pkg, args := "examples/"+words[0], words[1:]
			alone := build(b, pkg)
			var ratios, added []float64
			for b.Loop() {
				var plain, program, whole float64
				inEitherOrder(len(ratios),
					func() { plain, _ = timed(b, alone, args...) },
					func() {
						start := time.Now()
						program = record(b, whet, slices.Concat([]string{module + pkg, "--"}, args)...).Totals.Wall.Seconds()
						whole = time.Since(start).Seconds()
					})
				ratios, added = append(ratios, program/plain), append(added, whole-plain)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ratios), "x-alone")
			b.ReportMetric(median(added), "s-added")
		})
	}
}

// BenchmarkTimer reports the CPU time that a profile keeps, less the runtime's
// background work, as a ratio to the benchmark's own timer. The standard library's
// benchmarks here have set-up, or stop the timer in every iteration.
func BenchmarkTimer(b *testing.B) {
	b.Setenv("WHET_HOME", b.TempDir())
	whet := build(b, "cmd/whet")
	for _, target := range []string{"sort SortInt1K", "sort StableString1K", "compress/lzw Decoder/1e6"} {
		b.Run(target, func(b *testing.B) {
			pkg, pattern, _ := strings.Cut(target, " ")
			var ratios []float64
			for b.Loop() {
				_, out := timed(b, whet, "run", "--json", "--bench", pattern+"$", pkg)
				var report struct {
					Totals execution.Totals
				}
				if err := json.Unmarshal(out, &report); err != nil {
					b.Fatal(err)
				}
				for _, t := range report.Totals.Benchmarks {
					ratios = append(ratios, float64(t.CPU-t.Background)/float64(t.Timer))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(ratios), "x-timer")
		})
	}
}

// BenchmarkHelp reports whet's start-up beside that of the go command.
func BenchmarkHelp(b *testing.B) {
	whet := build(b, "cmd/whet")
	var ours, theirs []float64
	for b.Loop() {
		help, _ := timed(b, whet, "--help")
		peer, _ := timed(b, "go", "help")
		ours, theirs = append(ours, help), append(theirs, peer)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ours)*1000, "ms")
	b.ReportMetric(median(ours)/median(theirs), "x-go-help")
}
