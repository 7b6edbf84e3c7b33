// Package fix measures what whet fix gains with no help, and how long it takes.
// Each benchmark is one whole job, so run them with -benchtime=1x.
package fix

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/whet/whet/internal/flow/fix"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/search"
)

func BenchmarkFix(b *testing.B) {
	whet := filepath.Join(b.TempDir(), gotool.Executable("whet"))
	if out, err := exec.Command("go", "build", "-o", whet, "../../cmd/whet").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	b.Setenv("WHET_HOME", b.TempDir())
	for _, job := range []struct {
		name, dir string
		target    []string
	}{
		{"words", "../../examples/words", []string{"."}},
		{"rle", "../../examples/rle", []string{"."}},
		{"wordfreq", "../../examples/wordfreq", []string{"--bench", "Count$"}},
		{"ten", "testdata/ten", []string{"--bench", "."}},
		{"hundred", "testdata/ten", []string{"--tags", "hundred", "--bench", "Hundred"}},
		{"havlak", "../../examples/havlak", []string{".", "--", "-rounds", "3"}},
	} {
		b.Run(job.name, func(b *testing.B) {
			var report fix.Report
			for b.Loop() {
				cmd := exec.Command(whet, append([]string{"fix", "--json"}, job.target...)...)
				cmd.Dir = job.dir
				out, err := cmd.Output()
				if err == nil {
					err = json.Unmarshal(out, &report)
				}
				if err != nil {
					b.Fatalf("%v\n%s", err, out)
				}
			}
			kept, best := 0.0, 1.0
			for _, f := range report.Fixes {
				if f.Status == search.Kept {
					kept++
				}
			}
			for _, m := range report.Confirmed {
				best = max(best, 100/(100+m.Time.Percent))
			}
			b.ReportMetric(kept, "kept")
			b.ReportMetric(best, "speed-up")
		})
	}
}
