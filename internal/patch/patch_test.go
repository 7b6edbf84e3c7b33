package patch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// tree writes files, given as pairs of name and contents, to a new directory.
func tree(t *testing.T, files ...string) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(files, 2) {
		writeFile(t, filepath.Join(dir, pair[0]), pair[1])
	}
	return dir
}

func writeFile(t *testing.T, path, contents string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(contents), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func replace(t *testing.T, p Patch, path, contents string) Patch {
	t.Helper()
	return p.With(path, []byte(readFile(t, path)), []byte(contents))
}

// Both git and ParseDiff must turn a diff back into the patch it came from.
func TestDiffRoundTrip(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	text := func(ending string) string {
		lines := make([]string, 1+rng.IntN(30))
		for i := range lines {
			lines[i] = []string{"a", "b", "", "-- c", "}", "é"}[rng.IntN(6)]
		}
		return strings.Join(lines, ending) + "z" + ending[:rng.IntN(2)*len(ending)]
	}
	dir := tree(t)
	var p Patch
	for i := range 100 {
		path := filepath.Join(dir, []string{"d", "with space", "naïve"}[i%3], fmt.Sprint(i, ".txt"))
		ending := []string{"\n", "\r\n"}[i%2]
		writeFile(t, path, "first"+ending+text(ending))
		p = replace(t, p, path, text(ending))
	}
	diff, err := p.Diff(dir)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := ParseDiff(strings.NewReader(diff), dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range p.Files() {
		if got, want := parsed.files[path].after, p.files[path].after; !sameContents(got, want) {
			t.Errorf("ParseDiff made %s %q, want %q", path, got, want)
		}
	}

	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	git := exec.Command("git", "apply")
	git.Dir, git.Stdin = dir, strings.NewReader(diff)
	if out, err := git.CombinedOutput(); err != nil {
		t.Fatalf("git apply: %v\n%s", err, out)
	}
	for _, path := range p.Files() {
		if got, want := readFile(t, path), string(p.files[path].after); got != want {
			t.Errorf("git made %s %q, want %q", path, got, want)
		}
	}
}

func TestManyChangesStaySmall(t *testing.T) {
	var before, after strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&before, i)
		fmt.Fprintln(&after, i, strings.Repeat("changed", 1-min(1, i%10)))
	}
	edits := LineEdits(strings.ReplaceAll(before.String(), "\n", " \n"), after.String())
	if len(edits) != 300 {
		t.Errorf("300 changed lines gave %d edits", len(edits))
	}
}

func TestRoot(t *testing.T) {
	dir := tree(t, "cmd/main.go", "", "lib/lib.go", "")
	p := replace(t, Patch{}, filepath.Join(dir, "lib", "lib.go"), "x")
	if got := p.Root(filepath.Join(dir, "cmd")); got != dir {
		t.Errorf("from a sibling, Root = %s, want %s", got, dir)
	}
	writeFile(t, filepath.Join(dir, ".git", "HEAD"), "")
	if got := p.Root(filepath.Join(dir, "lib")); got != dir {
		t.Errorf("in a work tree, Root = %s, want %s", got, dir)
	}
}

func TestLinesOfTheOriginal(t *testing.T) {
	path := filepath.Join(tree(t, "f", "a\nb\nc\nd\ne\nf\n"), "f")
	p := replace(t, Patch{}, path, "new\na\nB1\nB2\nc\nf\n")
	var got []int
	for line := 1; line <= 6; line++ {
		got = append(got, p.OriginalLine(path, line))
	}
	if want := []int{1, 1, 2, 2, 3, 6}; !slices.Equal(got, want) {
		t.Errorf("original lines = %v, want %v", got, want)
	}
	if got, want := p.Changed(), []Span{{path, 1, 1}, {path, 2, 2}, {path, 4, 5}}; !slices.Equal(got, want) {
		t.Errorf("Changed = %v, want %v", got, want)
	}
	if got, want := p.Added(), []Span{{path, 1, 1}, {path, 3, 4}}; !slices.Equal(got, want) {
		t.Errorf("Added = %v, want %v", got, want)
	}
}

func TestWriteKeepsModeAndLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions and links")
	}
	dir := tree(t, "real", "old")
	target, link := filepath.Join(dir, "real"), filepath.Join(dir, "link")
	if err := errors.Join(os.Chmod(target, 0o750), os.Symlink("real", link)); err != nil {
		t.Fatal(err)
	}
	if err := replace(t, Patch{}, link, "new").Write(); err != nil {
		t.Fatal(err)
	}
	if info, _ := os.Stat(target); readFile(t, target) != "new" || info.Mode() != 0o750 {
		t.Errorf("the target holds %q with mode %v", readFile(t, target), info.Mode())
	}
}

func TestWriteRefusesChangedFile(t *testing.T) {
	dir := tree(t, "a", "old", "b", "old")
	a, b := filepath.Join(dir, "a"), filepath.Join(dir, "b")
	p := replace(t, replace(t, Patch{}, a, "new"), b, "new")
	writeFile(t, b, "the user's edit")

	if changed, ok := errors.AsType[*ChangedError](p.Write()); !ok || changed.File != b {
		t.Errorf("Write gave %v, want a ChangedError for b", changed)
	}
	if readFile(t, a) != "old" || readFile(t, b) != "the user's edit" {
		t.Error("Write changed a file")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("Write left %v", entries)
	}
}
