// Package query_test measures whet top beside go tool pprof -top.
package query_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

func output(b *testing.B, path string, args ...string) []byte {
	b.Helper()
	out, err := proc.Command{Path: path, Args: args}.Output(b.Context())
	if err != nil {
		b.Fatal(err)
	}
	return out
}

// median runs a command some times, and returns the run with the middle wall time.
func median(b *testing.B, runs int, path string, args ...string) proc.Usage {
	b.Helper()
	var usages []proc.Usage
	for range runs {
		exit, err := proc.Command{Path: path, Args: args}.Run(b.Context())
		if err != nil || exit.Status != 0 {
			b.Fatal(path, exit, err)
		}
		usages = append(usages, exit.Usage)
	}
	slices.SortFunc(usages, func(x, y proc.Usage) int { return int(x.Wall - y.Wall) })
	return usages[runs/2]
}

// BenchmarkTop times both whole commands. pprof is run without the go command
// in front of it, which would add to its time.
func BenchmarkTop(b *testing.B) {
	dir := b.TempDir()
	whet, profile := filepath.Join(dir, gotool.Executable("whet")), filepath.Join(dir, "cpu.pprof")
	output(b, "go", "build", "-o", whet, "../../cmd/whet")
	pprof := strings.TrimSpace(string(output(b, "go", "tool", "-n", "pprof")))
	// pprof slows down as the call graph grows, so a small one is its best case.
	for _, size := range []struct{ functions, samples, pprofRuns int }{
		{5000, 100_000, 3}, {5000, 1_000_000, 1}, {200, 100_000, 3}, {200, 1_000_000, 1},
	} {
		b.Run(fmt.Sprintf("functions=%d/samples=%d", size.functions, size.samples), func(b *testing.B) {
			// A child's peak memory counts its parent's, so this process must stay small.
			data := output(b, "go", "run", "./generate", fmt.Sprint("-functions=", size.functions), fmt.Sprint("-samples=", size.samples))
			if err := os.WriteFile(profile, data, 0o600); err != nil {
				b.Fatal(err)
			}
			var ours, theirs proc.Usage
			for b.Loop() {
				ours = median(b, 5, whet, "top", profile)
				theirs = median(b, size.pprofRuns, pprof, "-top", "-symbolize=none", profile)
			}
			b.ReportMetric(float64(ours.Wall), "ns/op")
			b.ReportMetric(float64(theirs.Wall), "pprof-ns")
			b.ReportMetric(float64(theirs.Wall)/float64(ours.Wall), "times-faster")
			b.ReportMetric(float64(ours.PeakMemory>>20), "MiB")
			b.ReportMetric(float64(theirs.PeakMemory>>20), "pprof-MiB")
		})
	}
}
