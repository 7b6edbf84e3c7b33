package patch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/whet/whet/internal/source"
)

// FuzzDiff checks that the diff that whet writes between two texts, read back,
// turns the first into the second.
func FuzzDiff(f *testing.F) {
	f.Add(sampleFile, "one\n\n2\nthree")
	f.Add("-- a\n++ b\n\\ c\n", "@@ -1 +1 @@\n")
	f.Add("", "new\n")
	f.Fuzz(func(t *testing.T, before, after string) {
		// A patch takes on the line endings of its file.
		if before == after || strings.Contains(before+after, "\r") {
			return
		}
		diff, err := Patch{}.With("/m/f.go", append([]byte{}, before...), append([]byte{}, after...)).Diff("/m")
		if err != nil {
			t.Fatal(err)
		}
		files, err := parseFiles(splitLines(diff))
		if err != nil || len(files) != 1 {
			t.Fatalf("%d files, %v, in\n%s", len(files), err, diff)
		}
		if got, err := applyHunks([]byte(before), files[0].hunks); err != nil || string(got) != after {
			t.Fatalf("got %q, %v, from\n%s", got, err, diff)
		}
	})
}

// FuzzParseDiff checks that a diff stays within its directory, and adds
// and removes as many lines as its hunks say.
func FuzzParseDiff(f *testing.F) {
	f.Add(sampleDiff)
	f.Add("--- /dev/null\n+++ \"b/new \\303\\251.go\"\n@@ -0,0 +1 @@\n+y\n\\ No newline at end of file\n")
	f.Add("diff --git a/pkg/f.go b/g.go\nrename from pkg/f.go\nrename to g.go\n" + sampleDiff)
	dir := f.TempDir()
	file := filepath.Join(dir, "pkg", "f.go")
	if os.Mkdir(filepath.Dir(file), 0o777) != nil || os.WriteFile(file, []byte(sampleFile), 0o666) != nil {
		f.Fatal("cannot write", file)
	}
	f.Fuzz(func(t *testing.T, text string) {
		diffs, err := parseFiles(splitLines(text))
		place := location{dir: dir, root: dir, strip: 1}
		if err != nil || !place.holds(diffs) {
			return
		}
		p, err := place.apply(diffs)
		if err != nil {
			return
		}
		for path, c := range p.files {
			if !source.Within(dir, path) || c.before != nil && path != file {
				t.Fatalf("it changes %q", path)
			}
		}
		if len(diffs) != 1 || p.files[file].after == nil {
			return
		}
		want := strings.Count(sampleFile, "\n")
		for _, h := range diffs[0].hunks {
			if want += len(h.new) - len(h.old); h.unterminated {
				return
			}
		}
		if got := string(p.files[file].after); countLines(got) != want {
			t.Fatalf("%q does not have %d lines", got, want)
		}
	})
}
