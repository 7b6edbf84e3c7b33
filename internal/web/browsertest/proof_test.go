package browsertest

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// The change is judged by the real command, so that the page keeps up with what that stores.
func TestACounterexample(t *testing.T) {
	dir, edit := edited(t, "testdata/split")
	for _, args := range []string{"init", "add .", "-c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -m base"} {
		if out, err := exec.Command("git", append([]string{"-C", dir}, strings.Fields(args)...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	}
	edit("split.go", "fields := []string{}", "var fields []string")
	whetIn(t, dir, 1, "prove", ".")
	run := lastRun(t)
	url, _ := serve(t, run)
	p := open(t, url)
	showsTheEvidence := func() {
		t.Helper()
		p.showsAll(map[string][]string{
			".verdict.worse":       {"differs", "Fields behaves differently", "Against HEAD"},
			".pair > :first-child": {"[]string{}"},
			".pair > :last-child":  {"[]string(nil)"},
			".quoted":              {`Fields("")`, "(t *testing.T) {"},
			".sheet":               {"whet prove --base HEAD "},
		})
	}
	showsTheEvidence()
	p.tour("proof*", "runs")
	p.export(run)
	showsTheEvidence()
}

// Measuring takes too long to repeat here, so this is what whet prove --each once stored for testdata/split.
func TestAProvedChange(t *testing.T) {
	dir, _ := filepath.Abs("testdata/proof")
	url, _ := serve(t, dir)
	p := open(t, url)
	p.showsAll(map[string][]string{
		".verdict.better":   {"proved", "not a theorem"},
		".figures":          {"Calls compared", "3 of 3"},
		"tr:has(.interval)": {"BenchmarkJoin", "times as fast", "118 → 1 allocations"},
		"tr":                {"split.go:18", "It pays.", "ruled out"},
	})
	p.tour("proof*", "runs")
}

func TestThePageRepeatsItsToken(t *testing.T) {
	dir, _ := filepath.Abs("testdata/proof")
	url, _ := serve(t, dir)
	p := open(t, url+"?token=abc")
	p.click("header a[data-view=runs]", "")
	p.until(`((asked) => asked.length > 2 && asked.every((r) => r.name.includes("token=abc")))
		(performance.getEntriesByType("resource").filter((r) => r.name.includes("/api/")))`)
}
