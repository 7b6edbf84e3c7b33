package rewrite

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet/whet/analyzers/obstacle"
	"github.com/whet/whet/internal/patch"
)

const growsTo40 = `package main

func evens(n int) []int {
	var out []int
	for i := 0; i < n; i++ {
		if i%2 == 0 {
			out = append(out, i)
		}
	}
	return out
}

func shadowed(n, make int) []int {
	var out []int
	for i := 0; i < n; i++ {
		if i%make == 0 {
			out = append(out, i)
		}
	}
	return out
}

func main() {
	for i := 0; i < 5000; i++ {
		evens(80)
	}
}
`

func TestSearchDeclinesAndUsesWhatARunShowed(t *testing.T) {
	dir := tree(t, "go.mod", "module m\ngo 1.24\n", "m.go", growsTo40)
	scope, log := Scope{Tool: tool(t, dir), Patterns: []string{"."}}, filepath.Join(t.TempDir(), "log")
	found, err := Search(t.Context(), scope, patch.Patch{})
	if err != nil {
		t.Fatal(err)
	}
	want := obstacle.Obstacle{Kind: obstacle.Shadowed, Name: "make"}
	declined := false
	for _, d := range found.Declines {
		declined = declined || d.Rule == "guesscap" && d.Obstacle == want && d.Costs(d.File, 17)
	}
	if !declined {
		t.Errorf("guesscap does not decline line 17 for its make; the declines are %+v", found.Declines)
	}

	instrumented, err := Instrument(patch.Patch{}, found.Probes, log)
	if err != nil {
		t.Fatal(err)
	}
	run, done, err := scope.Tool.WithOverlay(instrumented.Overlay()).Invocation("run")
	if err != nil {
		t.Fatal(err)
	}
	defer done()
	cmd := exec.CommandContext(t.Context(), "go", append(run.Args, ".")...)
	cmd.Dir, cmd.Env = run.Dir, append(os.Environ(), run.Env...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if scope.Observed, err = ReadObservations(found.Probes, log); err != nil {
		t.Fatal(err)
	}
	if calls := scope.Observed["m.evens:len(out)"].Values[40]; calls < 4900 || calls > 5100 {
		t.Errorf("the weights add up to %d calls of 5000: %v", calls, scope.Observed)
	}

	matches, err := Find(t.Context(), scope, patch.Patch{})
	if err != nil {
		t.Fatal(err)
	}
	p, err := matches[0].Apply(patch.Patch{})
	if err != nil {
		t.Fatal(err)
	}
	if after, _ := p.Read(matches[0].File); !strings.Contains(string(after), "make([]int, 0, 48)") {
		t.Errorf("the capacity does not fit the 40 elements seen:\n%s", after)
	}
}
