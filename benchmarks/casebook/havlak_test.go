package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet/whet/internal/experiment"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/proc"
)

// walk applies the tutorial's steps to a copy of the example, and calls visit
// with the copy's directory before the first and after each.
func walk(tb testing.TB, visit func(step, dir string)) {
	must := func(err error) {
		tb.Helper()
		if err != nil {
			tb.Fatal(err)
		}
	}
	root := tb.TempDir()
	dir := filepath.Join(root, "examples", "havlak")
	must(os.CopyFS(dir, os.DirFS("../../examples/havlak")))
	must(os.WriteFile(filepath.Join(root, "go.mod"), []byte("module walk\n\ngo 1.26\n"), 0o666))
	steps, err := filepath.Glob(filepath.Join(dir, "steps", "*.diff"))
	if err != nil || len(steps) == 0 {
		tb.Fatal("no steps: ", err)
	}
	visit("0-start", dir)
	for _, step := range steps {
		diff, err := os.ReadFile(step)
		must(err)
		change, err := patch.ParseDiff(strings.NewReader(string(diff)), root)
		must(err)
		must(change.Write())
		visit(strings.TrimSuffix(filepath.Base(step), ".diff"), dir)
	}
}

// The example's own tests want 76,000 loops, and the fast form's on random graphs.
func TestEachStepOfTheTutorialFindsTheSameLoops(t *testing.T) {
	walk(t, func(step, dir string) {
		if out, err := exec.Command("go", "test", "-C", dir, "-vet=off").CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", step, err, out)
		}
	})
}

// BenchmarkHavlak runs every step at full size, in three shuffled rounds, and
// reports each one's time and peak memory beside the first's.
func BenchmarkHavlak(b *testing.B) {
	var commands []experiment.Command
	walk(b, func(step, dir string) {
		binary := filepath.Join(dir, gotool.Executable(step))
		if out, err := exec.Command("go", "build", "-C", dir, "-o", binary).CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", step, err, out)
		}
		commands = append(commands, experiment.Command{Label: step, Command: proc.Command{Path: binary}})
	})
	result, err := experiment.Commands(b.Context(), experiment.Plan{Rounds: 3}, "havlak", commands)
	if err != nil || len(result.Failures) > 0 {
		b.Fatal(err, result.Failures)
	}
	median := func(unit string, step int) float64 { return result.Sample(unit, commands[step].Label).Median }
	for step, c := range commands {
		b.Run(c.Label, func(b *testing.B) {
			b.ReportMetric(median(experiment.Time, step), "ns/op")
			b.ReportMetric(median(experiment.PeakMemory, step)/(1<<20), "peak-MiB")
			b.ReportMetric(median(experiment.Time, 0)/median(experiment.Time, step), "x-speed")
			b.ReportMetric(median(experiment.PeakMemory, 0)/median(experiment.PeakMemory, step), "x-less-memory")
		})
	}
}
