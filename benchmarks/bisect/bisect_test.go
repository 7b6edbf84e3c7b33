// Package bisect measures how often, and how soon, whet bisect finds one commit
// of 64 that adds 5% of work, beside a noisy neighbour. Each iteration is a trial
// on a new history, in which every commit changes the compiled code:
//
//	go test ./benchmarks/bisect -bench . -benchtime 20x -timeout 0 -v
package bisect

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/benchmarks/internal/neighbour"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

const commits = 64

var binary = flag.String("whet", "", "try this `executable`, and do not build one")

func TestMain(m *testing.M) { neighbour.Main(m) }

func BenchmarkBisect(b *testing.B) {
	whet := *binary
	if whet == "" {
		whet = filepath.Join(b.TempDir(), gotool.Executable("whet"))
		run(b, "", "go", "build", "-o", whet, "../../cmd/whet")
	}
	b.Setenv("WHET_HOME", b.TempDir())
	neighbour.Start(b)
	var trials, found, placed float64
	var total, longest time.Duration
	for b.Loop() {
		dir, planted := b.TempDir(), 1+rand.N(commits)
		writeHistory(b, dir, planted)

		started := time.Now()
		// A search that cannot tell has status 2, and counts as a miss.
		out, _ := proc.Command{Path: whet, Args: []string{"bisect", "--json", "--good", fmt.Sprint("HEAD~", commits), "--bench", "."}, Dir: dir}.Output(b.Context())
		took := time.Since(started)
		var report struct {
			Verdict string
			Commits []struct {
				Subject string
				Range   *struct{}
			}
			Findings     []struct{ Function string }
			Measurements []struct{ Blocks int }
		}
		if err := json.Unmarshal(out, &report); err != nil {
			b.Fatal(err)
		}
		if len(report.Commits) == 1 && report.Commits[0].Subject == fmt.Sprint(planted) && report.Commits[0].Range == nil {
			found++
		}
		if len(report.Findings) > 0 && strings.HasSuffix(report.Findings[0].Function, "verify") {
			placed++
		}
		trials, total, longest = trials+1, total+took, max(longest, took)
		b.Logf("planted in %d: %v after %.0f s", planted, report, took.Seconds())
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(trials, "trials")
	b.ReportMetric(found, "found")
	b.ReportMetric(placed, "lines-found")
	b.ReportMetric(total.Seconds()/trials, "s/trial")
	b.ReportMetric(longest.Seconds(), "longest-s")
}

// The code hashes 100 blocks, and from the planted commit on hashes 5 again.
// Each commit adds a function that never runs, and so moves the rest.
const (
	code = `package sum

var Extras []func(int) int

func init() {
%s}

func Sum(blocks [][]byte) (h uint64) {
	for _, block := range blocks {
		for _, c := range block {
			h = (h ^ uint64(c)) * 1099511628211
		}
	}
	return %s
}

func verify(blocks [][]byte, h uint64) uint64 {
	for _, block := range blocks[:5] {
		for _, c := range block {
			h = (h ^ uint64(c)) * 1099511628211
		}
	}
	return h
}
`
	benchmark = `package sum

import (
	"slices"
	"testing"
)

func BenchmarkSum(b *testing.B) {
	blocks := slices.Repeat([][]byte{make([]byte, 512)}, 100)
	for b.Loop() {
		Sum(blocks)
	}
}
`
)

// writeHistory makes a repository whose commits have their numbers for subjects.
func writeHistory(b *testing.B, dir string, planted int) {
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	run(b, dir, "git", "init", "-q")
	write("go.mod", "module sum\n\ngo 1.24\n")
	write("sum_test.go", benchmark)
	var extras strings.Builder
	for i := range commits + 1 {
		result := "h"
		if i >= planted {
			result = "verify(blocks, h)"
		}
		fmt.Fprintf(&extras, "\tExtras = append(Extras, func(n int) int { return n*%d + n/%d })\n", rand.N(1000), 1+rand.N(1000))
		write("sum.go", fmt.Sprintf(code, &extras, result))
		run(b, dir, "git", "add", ".")
		run(b, dir, "git", "-c", "user.name=t", "-c", "user.email=t@example.com", "commit", "-qm", fmt.Sprint(i))
	}
}

func run(b *testing.B, dir, program string, args ...string) {
	if _, err := (proc.Command{Path: program, Args: args, Dir: dir}).Output(b.Context()); err != nil {
		b.Fatal(err)
	}
}
