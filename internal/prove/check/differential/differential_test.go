package differential

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/tools/txtar"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/prove/check/differential/catalog"
	"github.com/whet/whet/internal/prove/check/differential/inputs"
	"github.com/whet/whet/internal/version"
)

// optionsFor lays out an archive as a module. Its files under head/ are on disk,
// and those under base/ are laid over them for the base.
func optionsFor(t *testing.T, name string) Options {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name))
	must(t, err)
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	old := gotool.Overlay{}
	for _, file := range slices.Insert(archive.Files, 0, txtar.File{Name: "go.mod", Data: []byte("module example.com/p\n\ngo 1.24\n")}) {
		if rest, ok := strings.CutPrefix(file.Name, "base/"); ok {
			old[filepath.Join(dir, rest)] = file.Data
		} else {
			path := filepath.Join(dir, strings.TrimPrefix(file.Name, "head/"))
			must(t, os.MkdirAll(filepath.Dir(path), 0o700))
			must(t, os.WriteFile(path, file.Data, 0o600))
		}
	}
	tool, err := gotool.Find(t.Context(), dir, nil)
	must(t, err)
	affected, err := tool.List(t.Context(), ".")
	must(t, err)
	head := version.WorkingTree(tool)
	return Options{
		Base: head.With(old), Head: head, Affected: affected, Tested: []string{"example.com/p"},
		Budget: time.Second, Scratch: t.TempDir(), Progress: progress.Discard{},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// failures runs a printed test file with a version, and returns the tests that fail.
func failures(t *testing.T, v *version.Version, files gotool.Overlay, flags ...string) (failed []string) {
	t.Helper()
	out, err := v.With(files).Tool.Output(t.Context(), "test", append(flags, ".")...)
	for _, m := range regexp.MustCompile(`--- FAIL: (\w+)`).FindAllStringSubmatch(string(out), -1) {
		failed = append(failed, m[1])
	}
	if err != nil && failed == nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return failed
}

func TestFindsEachKindOfMistake(t *testing.T) {
	t.Parallel()
	c := &comparison{Options: optionsFor(t, "wrong.txtar"), evidence: map[catalog.Name]*evidence{}}
	var err error
	c.probe, err = coverage.Instrument(t.Context(), c.Base, c.Head)
	must(t, err)
	c.log, err = c.probe.NewLog(c.Scratch)
	must(t, err)
	must(t, c.prepare(t.Context()))
	must(t, c.buildServers(t.Context()))

	dir := c.Affected[0].Dir
	source, err := c.Head.ReadFile(filepath.Join(dir, "p.go"))
	must(t, err)
	tests := gotool.Overlay{}
	for _, m := range regexp.MustCompile(`// want (.*)\nfunc (?:\(.*?\) )?(\w+)`).FindAllStringSubmatch(string(source), -1) {
		found := firstDifference(t, c, m[2])
		if found == nil {
			t.Errorf("%s: no difference was found", m[2])
			continue
		}
		t.Logf("%s\n%s: %s, then %s", found.Input, found.Observed, found.Before, found.After)
		if !regexp.MustCompile(m[1]).MatchString(found.Observed) {
			t.Errorf("%s: the difference is in %s, want %s", m[2], found.Observed, m[1])
		}
		const shrunk = 400
		if len(found.Input) > shrunk {
			t.Errorf("%s: the input has %d bytes", m[2], len(found.Input))
		}
		// Two tests may bring the same helper.
		tests[filepath.Join(dir, m[2]+"_test.go")] = []byte(strings.ReplaceAll(found.Test, "overlap(", "overlap"+m[2]+"("))
	}
	if failed := failures(t, c.Base, tests); len(failed) > 0 {
		t.Errorf("printed tests fail before the change: %v", failed)
	}
	// Without the sort, the keys are in order by chance in some runs.
	failed := failures(t, c.Head, tests, "-count=300")
	if slices.Sort(failed); len(slices.Compact(failed)) != len(tests) {
		t.Errorf("of %d printed tests, only these fail after the change: %v", len(tests), slices.Compact(failed))
	}
}

// firstDifference explores the exported entries of a name for a fixed number of inputs.
func firstDifference(t *testing.T, c *comparison, name string) *check.Counterexample {
	for _, entry := range c.plan.Entries {
		if entry.Func.Object.Name() != name || entry.Catalog.Internal() {
			continue
		}
		words := inputs.NewDictionary(c.change.Constants(entry.Reaches, nil))
		err := c.newExplorer(entry, inputs.NewGenerator(entry, words, nil, 1), words).explore(t.Context(), 0, map[bool]int{true: 2000, false: 30000}[len(entry.Func.TypeArgs) > 0])
		if found, ok := errors.AsType[*difference](err); ok {
			return found.Counterexample
		}
		must(t, err)
	}
	return nil
}

func TestRaisesNoFalseAlarm(t *testing.T) {
	t.Parallel()
	results, err := Run(t.Context(), optionsFor(t, "right.txtar"))
	must(t, err)
	unknown := map[string]check.Cause{"p.initial": "", "p.Unused": NotCalled, "": coverage.NotRun}
	var seen []string
	for _, r := range results {
		seen = append(seen, string(r.Kind)+" "+r.Function)
		if r.Function == "p.initial" {
			// It panics on the empty name, which its caller never passes.
			unknown[r.Function] = DiffersInside
		}
		if want := unknown[r.Function]; r.Cause != want || (r.Status == check.Passed) != (want == "") {
			t.Errorf("%s of %q: %s (%s), want cause %q; %s %+v", r.Kind, r.Function, r.Status, r.Cause, want, r.Output, r.Counterexample)
		}
		switch {
		case r.Kind == check.Coverage && len(r.Lines) != 1:
			t.Errorf("the lines that did not run are %v, want the one of Unused", r.Lines)
		case r.Function == "p.Save" && (r.Calls.Recorded != 1 || r.Calls.Generated != 0 || r.Calls.Effect != "os.WriteFile"):
			t.Errorf("Save writes a file, and its calls are %+v", r.Calls)
		case r.Function == "p.quote" && !slices.Equal(r.Calls.Through, []string{"Join"}):
			t.Errorf("quote has a new signature, and is called through %v", r.Calls.Through)
		}
	}
	for _, want := range []string{"differential p.Values", "differential p.Stamp", "differential p.Fib", "differential p.Set.Has", "differential p.initial"} {
		if !slices.Contains(seen, want) {
			t.Errorf("no result for %s among %q", want, seen)
		}
	}
}

func TestFindsARace(t *testing.T) {
	t.Parallel()
	if out, _ := exec.Command("go", "env", "CGO_ENABLED").Output(); string(out) != "1\n" {
		t.Skip("the race detector needs cgo")
	}
	opts := optionsFor(t, "race.txtar")
	results, err := Run(t.Context(), opts)
	must(t, err)
	r := results[0]
	if r.Kind != check.Race || r.Status != check.Failed || !strings.Contains(r.Output, "p.go:") {
		t.Fatalf("got %+v", results)
	}
	t.Log(r.Output, r.Counterexample.Test)
	test := gotool.Overlay{filepath.Join(opts.Affected[0].Dir, "race_test.go"): []byte(r.Counterexample.Test)}
	if len(failures(t, opts.Head, test, "-race", "-count=20")) == 0 {
		t.Errorf("this test does not race:\n%s", r.Counterexample.Test)
	}
}

func TestFindsALostWriteError(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("writes are made to fail on Linux only")
	}
	results, err := Run(t.Context(), optionsFor(t, "flush.txtar"))
	must(t, err)
	if r := results[0]; r.Cause != DiffersOnFailedWrite || r.Counterexample.After != `"<nil>"` {
		t.Fatalf("got %+v", results)
	}
	t.Logf("%+v", results[0].Counterexample)
}

func TestProtobufSpacingIsNoDifference(t *testing.T) {
	t.Parallel()
	results, err := Run(t.Context(), optionsFor(t, "protobuf.txtar"))
	must(t, err)
	if len(results) == 0 || slices.ContainsFunc(results, func(r check.Result) bool { return r.Status != check.Passed }) {
		t.Errorf("the results are %+v", results)
	}
}
