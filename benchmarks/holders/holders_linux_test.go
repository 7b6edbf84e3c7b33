// Package holders_test measures whet run --profile holders on a large heap, and
// beside it cloudwego/goref if its grf command is on the PATH.
package holders_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/whet/whet/internal/proc"
)

var toolchains = flag.String("toolchains", "local", "build the service with each of these values of GOTOOLCHAIN, as in go1.24.13,local")

// The targets.
const leastAttributed, leastTimesFaster = 0.95, 1.0

func run(b *testing.B, cmd proc.Command) (stdout string, exit proc.Exit) {
	b.Helper()
	var out, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &out, &stderr
	exit, err := cmd.Run(b.Context())
	if err != nil || exit.Status != 0 {
		b.Fatal(cmd.Path, exit, err, stderr.String())
	}
	return out.String(), exit
}

// startService returns the service's id, and its live heap by its own count.
func startService(b *testing.B, toolchain string) (pid string, bytes, objects float64) {
	b.Helper()
	// Outside whet's module, an older toolchain can build it.
	dir := b.TempDir()
	if err := os.CopyFS(dir, os.DirFS("service")); err != nil {
		b.Fatal(err)
	}
	run(b, proc.Command{Path: "go", Args: []string{"build", "-o", "service", "main.go"}, Dir: dir, Env: []string{"GOTOOLCHAIN=" + toolchain}})
	cmd := exec.CommandContext(b.Context(), filepath.Join(dir, "service"))
	_, _ = cmd.StdinPipe()
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = cmd.Wait() })
	if _, err := fmt.Fscan(stdout, &bytes, &objects); err != nil {
		b.Fatal(err)
	}
	return strconv.Itoa(cmd.Process.Pid), bytes, objects
}

// BenchmarkHolders times both whole commands. grf pauses the process for all of its time.
func BenchmarkHolders(b *testing.B) {
	dir := b.TempDir()
	whet := filepath.Join(dir, "whet")
	run(b, proc.Command{Path: "go", Args: []string{"build", "-o", whet, "../../cmd/whet"}})
	b.Setenv("WHET_HOME", dir)
	for toolchain := range strings.SplitSeq(*toolchains, ",") {
		b.Run(toolchain, func(b *testing.B) {
			pid, live, objects := startService(b, toolchain)
			var out string
			var ours proc.Exit
			for b.Loop() {
				out, ours = run(b, proc.Command{Path: whet, Args: []string{"run", "--json", "--pid", pid, "--profile", "holders"}})
			}
			var report struct {
				Holders  []struct{ Path string }
				Snapshot struct {
					Attributed float64       `json:"attributed_bytes"`
					Paused     time.Duration `json:"paused_ns"`
				}
			}
			if err := json.Unmarshal([]byte(out), &report); err != nil {
				b.Fatal(err)
			}
			attributed := report.Snapshot.Attributed / live
			if attributed < leastAttributed || report.Holders[0].Path != "main.sessions.byID" {
				b.Errorf("%.1f%% is attributed, the most to %s", 100*attributed, report.Holders[0].Path)
			}
			b.ReportMetric(live/(1<<20), "heap-MiB")
			b.ReportMetric(objects, "objects")
			b.ReportMetric(100*attributed, "%attributed")
			b.ReportMetric(float64(report.Snapshot.Paused.Milliseconds()), "paused-ms")
			b.ReportMetric(float64(ours.PeakMemory>>20), "MiB")
			compareWithGoref(b, pid, ours)
		})
	}
}

func compareWithGoref(b *testing.B, pid string, ours proc.Exit) {
	dir := b.TempDir()
	theirs, err := proc.Command{Path: "grf", Args: []string{"attach", pid}, Dir: dir}.Run(b.Context())
	if _, missing := os.Stat(filepath.Join(dir, "grf.out")); err != nil || theirs.Status != 0 || missing != nil {
		b.Log("grf is not on the PATH, or cannot read this release:", theirs, err)
		return
	}
	ratio := float64(theirs.Wall) / float64(ours.Wall)
	if ratio < leastTimesFaster {
		b.Errorf("whet took %v, and grf %v", ours.Wall, theirs.Wall)
	}
	b.ReportMetric(float64(theirs.Wall), "grf-ns")
	b.ReportMetric(float64(theirs.PeakMemory>>20), "grf-MiB")
	b.ReportMetric(ratio, "times-faster")
}
