package main

import (
	"os/exec"
	"strings"
	"testing"
)

const module = "github.com/whet/whet/"

// floors gives each unit of the tree its floor; docs/architecture.md explains
// them. A name that ends in "/" makes a unit of each directory beneath it.
var floors = map[string]int{
	"cmd/whet":     12,
	"internal/cli": 11,

	"internal/mcpserver": 10,
	"internal/render":    10,
	"internal/web":       10,

	"internal/flow/": 9,

	"internal/search": 8,

	"internal/propose": 7,
	"internal/prove":   7,

	"internal/origin":   6,
	"internal/workload": 6,

	"internal/diagnose":   5,
	"internal/experiment": 5,
	"internal/lanes":      5,
	"internal/profiler":   5,
	"internal/query":      5,
	"internal/recording":  5,
	"internal/rewrite":    5,

	"internal/attribute":        4,
	"internal/heapwalk":         4,
	"internal/recording/locate": 4,
	"internal/version":          4,

	"internal/collect/": 3,
	"internal/patch":    3,
	"internal/read/":    3,

	"internal/gotool":  2,
	"internal/hook":    2,
	"internal/latency": 2,
	"internal/logtext": 2,
	"internal/store":   2,

	"analyzers":          1,
	"internal/endpoint":  1,
	"internal/finding":   1,
	"internal/plaintext": 1,
	"internal/proc":      1,
	"internal/progress":  1,
	"internal/source":    1,
	"internal/stats":     1,
	"internal/unit":      1,
	"profile":            1,

	"internal/agent":   0,
	"internal/layout":  0,
	"internal/effects": 0,
}

// unitOf takes the longest name that fits.
func unitOf(pkg string) (unit string, floor int, ok bool) {
	for name, f := range floors {
		if rest, under := strings.CutPrefix(pkg, name); under && strings.HasSuffix(name, "/") {
			first, _, _ := strings.Cut(rest, "/")
			name += first
		}
		if (pkg == name || strings.HasPrefix(pkg, name+"/")) && len(name) > len(unit) {
			unit, floor, ok = name, f, true
		}
	}
	return unit, floor, ok
}

func TestImportsPointDownwards(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		pkg := strings.TrimPrefix(fields[0], module)
		if strings.HasPrefix(pkg, "examples") || strings.HasPrefix(pkg, "benchmarks") || strings.HasPrefix(pkg, "scripts") {
			continue
		}
		unit, floor, ok := unitOf(pkg)
		if !ok {
			t.Errorf("%s has no floor", pkg)
			continue
		}
		for _, imported := range fields[1:] {
			inner, ours := strings.CutPrefix(imported, module)
			if first, _, _ := strings.Cut(imported, "/"); !ours && strings.Contains(first, ".") && (unit == "profile" || unit == "internal/agent") {
				t.Errorf("%s is linked into users' programs, and imports %s", pkg, imported)
			}
			if other, below, _ := unitOf(inner); ours && other != unit && below >= floor {
				t.Errorf("%s (floor %d) imports %s (floor %d)", pkg, floor, inner, below)
			}
		}
	}
}
