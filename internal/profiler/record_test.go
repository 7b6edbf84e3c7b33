package profiler

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/read/execution"
	"github.com/whet/whet/internal/read/stacks"
	"github.com/whet/whet/internal/store"
)

// These tests build with whichever toolchain GOTOOLCHAIN names, and CI runs them
// with the oldest and newest that whet supports.

// forms are the build flags that select each form of the agent.
var forms = map[string][]string{"full": nil, "public": {"-tags=whetpublic"}}

type silent struct{}

func (silent) Step(string, ...any) {}
func (silent) Note(string, ...any) {}
func (silent) Clear()              {}

// module writes out an archive of testdata, and returns the go command there.
func module(t *testing.T, archive string, flags []string) gotool.Tool {
	t.Helper()
	a, err := txtar.ParseFile(filepath.Join("testdata", archive+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(a)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	// Without its directory in it, a build is found in the cache the next time.
	tool, err := gotool.Find(t.Context(), dir, append([]string{"-trimpath"}, flags...))
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

type result struct {
	*testing.T
	run     *store.Run
	summary execution.Summary
	output  string
}

func record(t *testing.T, req Request) result {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "output"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	req.Target.Patterns, req.Stdout, req.Stderr, req.Progress = []string{"."}, file, file, silent{}
	if req.Duration == 0 {
		req.Duration = time.Minute // so that a hang is a failure
	}
	r := result{T: t}
	if r.run, err = Record(t.Context(), store.Store{Dir: t.TempDir()}, req); err != nil {
		t.Fatal(err)
	}
	if err := r.run.ReadJSON(execution.SummaryFile, &r.summary); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(file.Name())
	r.output = string(text)
	return r
}

func (r result) mustSucceed() result {
	r.Helper()
	if r.summary.Status != 0 || len(r.run.Warnings) > 0 {
		r.Fatalf("status %d, warnings %v, output:\n%s", r.summary.Status, r.run.Warnings, r.output)
	}
	return r
}

func (r result) profile(kind string) *stacks.Profile {
	r.Helper()
	return readFile(r.T, r.run.Path(execution.ProfileFile(kind)))
}

func readFile(t *testing.T, name string) *stacks.Profile {
	t.Helper()
	p, err := stacks.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// beneath returns the samples that have a function, named without its package.
func beneath(p *stacks.Profile, function string) *stacks.Profile {
	return p.Keep(func(s stacks.Sample) bool {
		return slices.ContainsFunc(s.Stack, func(id stacks.FrameID) bool { return strings.HasSuffix(p.Frame(id).Function, "."+function) })
	})
}

func labelled(p *stacks.Profile, key, text string) *stacks.Profile {
	return p.Keep(func(s stacks.Sample) bool {
		label, _ := s.Label(key)
		return label.Text == text
	})
}

// describe lists all that a profile says of each sample, in a fixed order.
func describe(p *stacks.Profile) string {
	var samples []string
	for s := range p.Samples() {
		text := fmt.Sprint(s.Values, s.Labels)
		for _, id := range s.Stack {
			f := p.Frame(id)
			text += fmt.Sprintln(f.Function, f.File, f.Line, f.StartLine, f.Inlined, f.Address, *f.Mapping)
		}
		samples = append(samples, text)
	}
	slices.Sort(samples)
	return strings.Join(samples, "\n")
}
