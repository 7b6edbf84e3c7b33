// Package stat measures whet stat beside benchstat on a million lines:
//
//	go test ./benchmarks/stat -bench . -benchtime 3x
package stat

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

const linesPerFile = 500_000

func BenchmarkMillionLines(b *testing.B) {
	dir := b.TempDir()
	whet, benchstat := filepath.Join(dir, gotool.Executable("whet")), filepath.Join(dir, gotool.Executable("benchstat"))
	tool, err := gotool.Find(b.Context(), ".", nil)
	if err == nil {
		err = errors.Join(tool.Build(b.Context(), whet, "../../cmd/whet"), tool.Build(b.Context(), benchstat, "golang.org/x/perf/cmd/benchstat"))
	}
	if err != nil {
		b.Fatal(err)
	}
	for _, names := range []int{10, 1000, 50_000} {
		b.Run(fmt.Sprint("names=", names), func(b *testing.B) {
			files := []string{write(b, dir, names, 1), write(b, dir, names, 2)}
			var wall, peak [2]float64
			for b.Loop() {
				for i, c := range []proc.Command{{Path: whet, Args: append([]string{"stat"}, files...)}, {Path: benchstat, Args: files}} {
					exit, err := c.Run(b.Context())
					if err != nil || exit.Status != 0 {
						b.Fatal(c.Path, exit, err)
					}
					wall[i], peak[i] = wall[i]+exit.Wall.Seconds(), max(peak[i], float64(exit.PeakMemory))
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(wall[0]/float64(b.N), "whet-s")
			b.ReportMetric(peak[0]/(1<<20), "whet-MiB")
			b.ReportMetric(wall[0]/wall[1], "time/benchstat")
			b.ReportMetric(peak[0]/peak[1], "memory/benchstat")
		})
	}
}

func write(b *testing.B, dir string, names int, seed uint64) string {
	file, err := os.Create(filepath.Join(dir, fmt.Sprint(seed, ".txt")))
	if err != nil {
		b.Fatal(err)
	}
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(seed, 0))
	fmt.Fprint(out, "goos: linux\ngoarch: amd64\npkg: example.com/codec\n")
	for line := range linesPerFile {
		name := line / (linesPerFile / names)
		fmt.Fprintf(out, "BenchmarkEncode/case=%d-8\t%8d\t%12.1f ns/op\t%8d B/op\t%8d allocs/op\n",
			name, 100_000, 500+float64(name%100)+20*random.NormFloat64(), 64+name%7, 1+name%3)
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		b.Fatal(err)
	}
	return file.Name()
}
