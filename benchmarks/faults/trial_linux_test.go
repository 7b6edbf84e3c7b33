// Package faults kills whet, fills its disk and feeds it too much, and checks
// what is left. These trials take minutes, so they are benchmarks and not tests.
package faults

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

type job struct{ name, command string }

func jobs() []job {
	return []job{
		{"run", "run --profile block ."},
		{"bench", "bench --base HEAD --budget 1s ."},
		{"fix", "fix --write --budget 15s ."},
		{"prove", "prove --base HEAD~ --budget 1s --fuzz 1s ."},
		{"with", "fix --disable builder,hoistregexp,regexpscan --with true --attempts 1 --budget 15s ."},
		{"extract", "extract join ."},
		{"bisect", "bisect --good HEAD~2 --bad HEAD~ --bench . ."},
		{"holders", "run --profile holders ."},
	}
}

// A trial is a git project, a store with one run in it, and a temporary directory.
type trial struct {
	*testing.B
	whet, project, home, temp string
	sources                   map[string]string
}

func build(b *testing.B) string {
	whet := filepath.Join(b.TempDir(), "whet")
	if out, err := exec.Command("go", "build", "-o", whet, "../../cmd/whet").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, out)
	}
	return whet
}

func newTrial(b *testing.B, whet, dir string) *trial {
	t := &trial{B: b, whet: whet, project: dir + "/project", home: dir + "/home", temp: dir + "/temp"}
	t.must(os.CopyFS(t.project, os.DirFS("testdata/project")))
	t.must(os.WriteFile(t.project+"/go.mod", []byte("module project\n\ngo 1.26\n"), 0o666))
	t.must(os.Mkdir(t.temp, 0o777))
	t.git("init")
	// The history has a commit that doubles the benchmark's work, and one that halves it again.
	match, err := os.ReadFile(t.project + "/match.go")
	t.must(err)
	twice := bytes.Replace(match, []byte("if regexp."), []byte("if regexp.MustCompile(`^\\w-\\w$`).MatchString(word) && regexp."), 1)
	for _, text := range [][]byte{match, twice, match} {
		t.must(os.WriteFile(t.project+"/match.go", text, 0o666))
		t.git("add", ".")
		t.git("-c", "user.name=whet", "-c", "user.email=whet@example.com", "commit", "-m", "Change")
	}
	t.sources = t.readSources()
	t.succeed("run --save first .")
	return t
}

func (t *trial) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (t *trial) git(args ...string) string {
	out, err := exec.Command("git", append([]string{"-C", t.project}, args...)...).Output()
	t.must(err)
	return string(out)
}

func (t *trial) command(words string) *exec.Cmd {
	cmd := exec.Command(t.whet, strings.Fields(words)...)
	cmd.Dir, cmd.Env = t.project, append(cmd.Environ(), "WHET_HOME="+t.home, "TMPDIR="+t.temp)
	return cmd
}

func (t *trial) succeed(words string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := t.command(words)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("whet %s: %v\n%s", words, err, &stderr)
	}
	return out
}

// processes returns those that this trial started, however indirectly.
func (t *trial) processes() (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if env, _ := os.ReadFile(file); slices.Contains(strings.Split(string(env), "\x00"), "WHET_HOME="+t.home) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			pids = append(pids, pid)
		}
	}
	return pids
}

func (t *trial) readSources() map[string]string {
	sources := map[string]string{}
	entries, err := os.ReadDir(t.project)
	t.must(err)
	for _, entry := range slices.DeleteFunc(entries, fs.DirEntry.IsDir) {
		text, err := os.ReadFile(filepath.Join(t.project, entry.Name()))
		t.must(err)
		sources[entry.Name()] = string(text)
	}
	return sources
}

// inspect checks all that a fault must not harm, and readies the trial for the next.
func (t *trial) inspect(fault, output string) {
	t.Helper()
	fail := func(format string, args ...any) {
		t.Helper()
		t.Fatalf("%s: "+format+"\nwhet said:\n%s", slices.Concat([]any{fault}, args, []any{output})...)
	}
	if strings.Contains(output, "panic: ") || strings.Contains(output, "fatal error: ") {
		fail("whet crashed")
	}
	for start := time.Now(); len(t.processes()) > 0; time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > 5*time.Second {
			fail("processes %v are left", t.processes())
		}
	}
	if list := t.git("worktree", "list"); strings.Count(list, "\n") != 1 {
		fail("a worktree is left:\n%s", list)
	}
	// Only a whole patch may have changed the project.
	if now := t.readSources(); !maps.Equal(now, t.sources) {
		if len(now) != len(t.sources) || exec.Command("go", "test", "-C", t.project).Run() != nil {
			fail("the project is damaged:\n%s", t.git("status", "--short"))
		}
		t.git("checkout", ".")
	}

	t.succeed("run .") // which sweeps up after a dead whet
	for _, place := range []string{t.temp, t.home + "/drafts"} {
		left, _ := os.ReadDir(place)
		// The empty file by which whets take turns is meant to stay.
		if left = slices.DeleteFunc(left, func(e fs.DirEntry) bool { return e.Name() == "whet.lock" }); len(left) > 0 {
			fail("left in %s: %v", place, left)
		}
	}
	var listing struct {
		Runs     []struct{ ID, Name string }
		Warnings []any
	}
	t.must(json.Unmarshal(t.succeed("runs --json"), &listing))
	stored, _ := os.ReadDir(t.home + "/runs")
	if len(listing.Warnings) > 0 || len(listing.Runs) != len(stored) {
		fail("%d of %d runs are listed: %v", len(listing.Runs), len(stored), listing.Warnings)
	}
	t.succeed("report first")
	for _, run := range listing.Runs {
		if run.Name == "" {
			t.succeed("web --out " + t.home + "/run.html " + run.ID)
			t.succeed("runs rm " + run.ID)
		}
	}
}
