package coverage_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/prove/check"
	"github.com/whet/whet/internal/prove/check/coverage"
	"github.com/whet/whet/internal/version"
)

// A change is an instrumented module, with the lines that its text marks.
type change struct {
	*coverage.Probe
	dir            string
	changed, unrun []check.Line
}

// instrument reads an archive of files in which "-" starts a line of the base
// alone, and "+" one of the head alone.
func instrument(t *testing.T, archive string) *change {
	t.Helper()
	c := &change{dir: must(filepath.EvalSymlinks(t.TempDir()))}
	overlay := gotool.Overlay{}
	files := txtar.Parse([]byte(archive)).Files
	slices.SortFunc(files, func(a, b txtar.File) int { return strings.Compare(a.Name, b.Name) })
	for _, file := range files {
		name := filepath.Join(c.dir, file.Name)
		var base, head []byte
		for line := range strings.Lines(string(file.Data)) {
			if line[0] != '+' {
				base = append(base, strings.TrimPrefix(line, "-")...)
			}
			if line[0] == '-' {
				continue
			}
			head = append(head, strings.TrimPrefix(line, "+")...)
			place := check.Line{File: name, Line: strings.Count(string(head), "\n")}
			if strings.Contains(line, "// unrun") {
				c.unrun = append(c.unrun, place)
			}
			if strings.Contains(line, "// unrun") || strings.Contains(line, "// ran") {
				c.changed = append(c.changed, place)
			}
		}
		if string(base) != string(head) {
			overlay[name] = head
		}
		if base != nil {
			must(0, os.MkdirAll(filepath.Dir(name), 0o777))
			must(0, os.WriteFile(name, base, 0o666))
		}
	}
	base := version.WorkingTree(must(gotool.Find(t.Context(), c.dir, nil)))
	c.Probe = must(coverage.Instrument(t.Context(), base, base.With(overlay)))
	return c
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(name string) string { return string(must(os.ReadFile(filepath.Join("testdata", name)))) }

func (c *change) build(t *testing.T, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), gotool.Executable("program"))
	if err := c.Version.Tool.WithFlags(flags...).Build(t.Context(), program, "."); err != nil {
		t.Fatal(err)
	}
	return program
}

func run(program string, env []string, args ...string) (string, error) {
	cmd := exec.Command(program, args...)
	cmd.Env = append(append(os.Environ(), "GORACE=atexit_sleep_ms=0"), env...)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func compareLines(t *testing.T, what string, got, want []check.Line) {
	t.Helper()
	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("%s:%d is wrongly %s", filepath.Base(line.File), line.Line, what)
		}
	}
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("%s:%d should be %s", filepath.Base(line.File), line.Line, what)
		}
	}
}

func TestLines(t *testing.T) {
	c := instrument(t, fixture("lines.txtar"))
	log := must(c.NewLog(t.TempDir()))
	compareLines(t, "changed", log.Unrun(), c.changed)

	if out, err := run(c.build(t), log.Env()); err != nil {
		t.Fatal(err, out)
	}
	result := c.Check(log, must(c.NewLog(t.TempDir())))
	if result.Status != check.Unknown || result.Cause != coverage.NotRun {
		t.Errorf("the result is %+v", result)
	}
	compareLines(t, "unrun", result.Lines, c.unrun)
	compareLines(t, "changed", append(result.Covered, result.Lines...), c.changed)
	if c.Complete() {
		t.Error("a change of constants is said to be complete")
	}
}

func TestMarksOutliveTheProcess(t *testing.T) {
	c := instrument(t, fixture("process.txtar"))
	program, log := c.build(t), must(c.NewLog(t.TempDir()))
	if !c.Complete() {
		t.Error("a change of statements alone is said to be incomplete")
	}
	if out, err := run(program, nil, "return"); err != nil || log.Any() {
		t.Errorf("without the log: %v, %s, marked %t", err, out, log.Any())
	}
	for _, ending := range []string{"return", "exit", "panic", "kill"} {
		out, err := run(program, log.Env(), ending)
		if (err == nil) != (ending == "return") || !log.Any() || c.Check(log).Status != check.Passed {
			t.Errorf("%s: %v, %s, unrun %v", ending, err, out, log.Unrun())
		}
		if err := log.Clear(); err != nil || log.Any() {
			t.Errorf("clearing gives %v, and leaves %v unrun", err, log.Unrun())
		}
	}
}

func TestCountersNeitherRaceNorHideRaces(t *testing.T) {
	needCgo(t)
	c := instrument(t, fixture("process.txtar"))
	program, log := c.build(t, "-race"), must(c.NewLog(t.TempDir()))
	if out, err := run(program, log.Env(), "parallel"); err != nil {
		t.Errorf("a program with no race: %v, %s", err, out)
	}
	if out, _ := run(program, log.Env(), "race"); !strings.Contains(out, "DATA RACE") {
		t.Errorf("a program with a race prints %q", out)
	}
}

func needCgo(t *testing.T) {
	if out := must(exec.Command("go", "env", "CGO_ENABLED").Output()); out[0] != '1' {
		t.Skip("needs cgo")
	}
}

const module = "-- go.mod --\nmodule example.com/m\ngo 1.21\n"

func TestBranchThatIsNotTakenIsStillReached(t *testing.T) {
	c := instrument(t, module+`-- main.go --
package main
import "os"
func main() {
	if len(os.Args) > 9 {
+		println(&os.Args)
	}
}
`)
	log := must(c.NewLog(t.TempDir()))
	if out, err := run(c.build(t), log.Env()); err != nil || !log.Any() || len(log.Unrun()) != 1 {
		t.Errorf("%v, %s, reached %t, unrun %v", err, out, log.Any(), log.Unrun())
	}
}

func TestCgo(t *testing.T) {
	needCgo(t)
	c := instrument(t, module+`-- main.go --
package main
// static int one(void) { return 1; }
import "C"
func main() {
+	C.one()
}
`)
	log := must(c.NewLog(t.TempDir()))
	if out, err := run(c.build(t), log.Env()); err != nil || !log.Any() {
		t.Errorf("%v, %s, unrun %v", err, out, log.Unrun())
	}
}

func TestChangesThatCannotBeSeen(t *testing.T) {
	const main = "-- main.go --\npackage main\nfunc main() {}\n"
	for _, test := range []struct {
		name, archive string
		cause         check.Cause
		file          string
	}{
		{"other platform", module + main + "-- a_plan9.go --\npackage main\n+func f() {}\n", coverage.NotBuilt, "a_plan9.go"},
		{"its comment", module + main + "-- a_plan9.go --\npackage main\n+// Hello.\n", "", ""},
		{"other module", module + main + "-- sub/go.mod --\nmodule sub\n-- sub/a.go --\npackage a\n+func f() {}\n", coverage.NotBuilt, "sub/a.go"},
		{"assembly", module + main + "-- a.s --\n+TEXT ·f(SB),0,$0\n", coverage.NotGo, "a.s"},
		{"included", module + main + "-- a.s --\n\n-- include/a.h --\n+#define N 1\n", coverage.NotGo, "include/a.h"},
		{"C in a manual", module + main + "-- docs/a.c --\n+int n;\n", "", ""},
		{"embedded", module + "-- main.go --\npackage main\nimport _ \"embed\"\n//go:embed data/a.txt\nvar s string\n-- data/a.txt --\n-a\n+b\n", coverage.NotGo, "data/a.txt"},
		{"language", "-- go.mod --\nmodule m\n-go 1.21\n+go 1.22\n" + main, coverage.NotGo, "go.mod"},
		{"go.mod's comment", module + "+// Hello.\n" + main, "", ""},
		{"moved package", module + "-- a/a.go --\n-package a\n-func F() { println() }\n-- b/b.go --\n+package b\n+func F() { println() }\n", "", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := instrument(t, test.archive)
			var want []check.Line
			if test.file != "" {
				want = []check.Line{{File: filepath.Join(c.dir, test.file)}}
			}
			got := c.Check()
			if got.Cause != test.cause || (got.Status == check.Passed) != (want == nil) || !slices.Equal(got.Lines, want) {
				t.Errorf("the result is %+v", got)
			}
		})
	}
}
