package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/tools/txtar"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"whet": func() { os.Exit(Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }})
}

// notRun matches the examples that are only parsed, each line for one reason.
var notRun = regexp.MustCompile(strings.Join([]string{
	`://|--load|--pid|^whet load`,                // they need a server
	`^whet (fix|prove|tune|bench|bisect|doctor)`, // they measure for long, and scripts test them
	`^whet (time|completion)`,                    // they need other programs
	`^whet run .*(--duration|havlak)`,            // they run for long
	`^whet runs (rm|remove|prune)`,               // the others need the runs
	`\./bin/app|\.test$|--bench Convert`,         // they name a binary or a module of the reader's
	`--write|--fail |\*`,                         // they change the module, or need git or a shell
}, "|"))

func (e example) isRunnable() bool {
	text := e.String()
	serves := strings.HasPrefix(text, "whet web") && !strings.Contains(text, ".html")
	unfinished := e.inProse && !slices.ContainsFunc(e.args, func(arg string) bool { return strings.Contains(arg, ".") || arg == "Parse" })
	return e.alone && !e.isSketch() && !serves && !unfinished && !notRun.MatchString(text)
}

// TestManualRuns runs the quick commands of the manual: those on ./examples in
// the repository, and the rest in a module that has the files which they name.
func TestManualRuns(t *testing.T) {
	module := manualModule(t)
	seen := map[string]bool{}
	for _, p := range manual(t) {
		examples := slices.DeleteFunc(p.examples(), func(e example) bool {
			again := seen[e.String()]
			seen[e.String()] = true
			return again || !e.isRunnable()
		})
		// These pages' commands run for long, or on edits that are the reader's to make.
		if len(examples) == 0 || p.name == "docs/tutorial.md" || p.name == "docs/performance.md" {
			continue
		}
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(module)); err != nil {
				t.Fatal(err)
			}
			for _, e := range examples {
				runExample(t, dir, e)
			}
		})
	}
}

func runExample(t *testing.T, dir string, e example) {
	t.Helper()
	cmd := exec.Command("whet", e.args...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), "WHET_HOME="+filepath.Join(dir, ".whet"))
	if strings.Contains(e.String(), "./examples") {
		cmd.Dir = repository
	}
	want := 0
	if e.args[0] == "vet" && !slices.Contains(e.args, "--rules") {
		want = 1 // the module has a finding
	}
	if out, err := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
		t.Errorf("%s: want exit status %d, got the error %v\n%s", e, want, err, out)
	}
	t.Log(e)
}

// manualModule writes testdata/manual.txtar, and records in it a run and the
// files that the manual names.
func manualModule(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	archive, err := txtar.ParseFile("testdata/manual.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		"whet run --trace --save traced ./cmd/app",
		"whet run ./cmd/app",
		"whet export -o cpu.pprof",
		"whet export -o mem.pprof --profile allocs",
	} {
		runExample(t, dir, examplesIn(line, false)[0])
	}
	traces, _ := filepath.Glob(filepath.Join(dir, ".whet", "runs", "*", "trace.out"))
	if t.Failed() || len(traces) != 1 {
		t.FailNow()
	}
	for original, copies := range map[string][]string{
		traces[0]:                         {"trace.out"},
		filepath.Join(dir, "cpu.pprof"):   {"old.pprof", "new.pprof", "before.pprof", "after.pprof"},
		filepath.Join(dir, "results.txt"): {"old.txt", "new.txt", "a.txt", "b.txt"},
	} {
		for _, name := range copies {
			if err := os.Link(original, filepath.Join(dir, name)); err != nil {
				t.Fatal(err)
			}
		}
	}
	return dir
}
