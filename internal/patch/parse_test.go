package patch

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	sampleFile = "one\n\ntwo\nthree\n"
	sampleHunk = "@@ -1,4 +1,4 @@\n one\n \n-two\n+2\n three\n"
	sampleDiff = "--- a/pkg/f.go\n+++ b/pkg/f.go\n" + sampleHunk
)

func TestParseDiffAsPeopleSaveIt(t *testing.T) {
	crlf := strings.ReplaceAll(sampleDiff, "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
	for name, diff := range map[string]string{
		"git":            "diff --git a/pkg/f.go b/pkg/f.go\nindex 1..2 100644\n" + sampleDiff,
		"mail":           "Subject: [PATCH] x\n\n---\n pkg/f.go | 2 +-\n\n" + sampleDiff + "-- \n2.43.0\n",
		"no prefix":      "--- pkg/f.go\n+++ pkg/f.go\n" + sampleHunk,
		"diff -u":        "--- f.go.orig\t2024-01-01 10:00:00\n+++ f.go\t2024-01-01 10:01:00\n" + sampleHunk,
		"moved":          strings.Replace(sampleDiff, "-1,4 +1,4", "-31,4 +31,4", 1),
		"stripped space": strings.Replace(sampleDiff, "\n \n", "\n\n", 1),
		"unterminated":   strings.TrimSuffix(sampleDiff, "\n"),
		"CRLF":           crlf,
		"BOM":            "\ufeff" + sampleDiff,
		"PowerShell":     utf16,
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(tree(t, "pkg/f.go", sampleFile), "pkg")
			p, err := ParseDiff(strings.NewReader(diff), dir)
			if err != nil {
				t.Fatal(err)
			}
			if got, _ := p.Read(filepath.Join(dir, "f.go")); string(got) != "one\n\n2\nthree\n" {
				t.Errorf("patched file = %q", got)
			}
		})
	}
}

func TestParseDiffCreatesRemovesAndRenames(t *testing.T) {
	dir := tree(t, "gone.go", "x\n", "old.go", sampleFile)
	p, err := ParseDiff(strings.NewReader("--- /dev/null\n+++ b/sub/new.go\n@@ -0,0 +1 @@\n+y\n"+
		"--- a/gone.go\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"+
		"diff --git a/old.go b/moved.go\nrename from old.go\nrename to moved.go\n--- a/old.go\n+++ b/moved.go\n"+sampleHunk), dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := p.Write(); err != nil {
		t.Fatal(err)
	}
	if exists(filepath.Join(dir, "gone.go")) || exists(filepath.Join(dir, "old.go")) {
		t.Error("a removed file is still there")
	}
	if got := readFile(t, filepath.Join(dir, "sub", "new.go")) + readFile(t, filepath.Join(dir, "moved.go")); got != "y\none\n\n2\nthree\n" {
		t.Errorf("new files hold %q", got)
	}
}

func TestParseDiffErrors(t *testing.T) {
	for want, diff := range map[string]string{
		"no unified diff":     "hello\n",
		"cut short":           strings.TrimSuffix(sampleDiff, " three\n"),
		"its header counts":   sampleDiff + "+extra\n",
		"does not match":      strings.Replace(sampleDiff, "-two", "-deux", 1),
		"spaces or tabs":      strings.ReplaceAll(sampleDiff, "\n", " \n"),
		"than 1000 files":     strings.Repeat(sampleDiff, maxDiffFiles+1),
		"applied already":     strings.Replace(sampleDiff, "-two\n+2", "-2\n+two", 1),
		"changes a/pkg/g.go":  strings.ReplaceAll(sampleDiff, "f.go", "g.go"),
		"is not under":        "--- /dev/null\n+++ b/../../outside.go\n@@ -0,0 +1 @@\n+y\n",
		"exists already":      "--- /dev/null\n+++ b/pkg/f.go\n@@ -0,0 +1 @@\n+y\n",
		"binary":              "Binary files a/x and b/x differ\n",
		"should follow":       "--- a/pkg/f.go\n+++ b/pkg/f.go\n",
		"without file header": sampleHunk,
		"diff -ruN":           "Only in new: g.go\n" + sampleDiff,
		"symbolic link":       "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+pkg\n",
		"changes nothing":     strings.Replace(sampleDiff, "+2", "+two", 1),
		"larger than":         strings.Repeat("\n", MaxDiffSize+1),
	} {
		_, err := ParseDiff(strings.NewReader(diff), tree(t, "pkg/f.go", sampleFile))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}

func TestParseDiffFindsTheUsersFiles(t *testing.T) {
	const (
		epoch   = "\t1970-01-01 00:00:00.000000000 +0000\n"
		newFile = "@@ -0,0 +1 @@\n+y\n"
		byGit   = "index 1..2 100644\n"
	)
	edit := func(from, to string) string { return "--- " + from + "\n+++ " + to + "\n" + sampleHunk }
	create := func(from, to string) string { return "--- " + from + epoch + "+++ " + to + "\n" + newFile }
	for name, c := range map[string]struct{ diff, want string }{
		"go fix -diff":           {edit("TOP/repo/mod/f.go (old)", "TOP/repo/mod/f.go (new)"), "mod/f.go"},
		"go fix -diff, above":    {edit("TOP/repo/f.go (old)", "TOP/repo/f.go (new)"), "f.go"},
		"to a copy outside":      {edit("f.go", "TOP/faster.go"), "mod/f.go"},
		"from a copy outside":    {edit("TOP/copy/f.go", "f.go"), "mod/f.go"},
		"to a copy beside it":    {edit("f.go", "g.go"), "mod/f.go"},
		"diff -ruN old new":      {edit("old/f.go", "new/f.go") + create("old/n.go", "new/n.go"), "mod/f.go mod/n.go"},
		"diff -ruN . copy":       {create("./n.go", "TOP/copy/n.go") + edit("./f.go", "TOP/copy/f.go"), "mod/f.go mod/n.go"},
		"diff -ruN of two paths": {edit("../../copy/f.go", "../../next/f.go") + create("../../copy/n.go", "../../next/n.go"), "mod/f.go mod/n.go"},
		"git, in a subfolder":    {"diff --git a/f.go b/f.go\n" + byGit + edit("a/f.go", "b/f.go"), "f.go"},
		"git --relative":         {"diff --git a/g.go b/g.go\n" + byGit + edit("a/g.go", "b/g.go"), "mod/g.go"},
		"git --no-prefix":        {"diff --git mod/f.go mod/f.go\n" + byGit + edit("mod/f.go", "mod/f.go"), "mod/f.go"},
		"git, only a new file":   {"diff --git a/mod/n.go b/mod/n.go\nnew file mode 100644\n--- /dev/null\n+++ b/mod/n.go\n" + newFile, "mod/n.go"},
		"git --no-index": {"diff --git a/mod/f.go b/copy/f.go\n" + byGit + edit("a/mod/f.go", "b/copy/f.go") +
			"diff --git a/copy/n.go b/copy/n.go\nnew file mode 100644\n" + byGit + "--- /dev/null\n+++ b/copy/n.go\n" + newFile, "mod/f.go mod/n.go"},
		"BSD diff -ruN": {edit("old/f.go", "new/f.go") + "--- old/n.go\tWed Dec 31 16:00:00 1969\n+++ new/n.go\n" + newFile, "mod/f.go mod/n.go"},
		"git, a copy":   {"diff --git a/mod/f.go b/mod/c.go\ncopy from mod/f.go\ncopy to mod/c.go\n", "mod/c.go"},
	} {
		top := tree(t, "repo/.git/HEAD", "", "repo/f.go", sampleFile, "repo/mod/f.go", sampleFile, "repo/mod/g.go", sampleFile, "copy/f.go", sampleFile)
		p, err := ParseDiff(strings.NewReader(strings.ReplaceAll(c.diff, "TOP", filepath.ToSlash(top))), filepath.Join(top, "repo", "mod"))
		var want []string
		for file := range strings.FieldsSeq(c.want) {
			want = append(want, filepath.Join(top, "repo", file))
		}
		if err != nil || !slices.Equal(p.Files(), want) {
			t.Errorf("%s: it changes %v, with error %v; want %s", name, p.Files(), err, c.want)
		}
	}
}

func TestParseDiffLeavesTheCopyAlone(t *testing.T) {
	top := tree(t, "mod/f.go", "one\n\n2\nthree\n", "copy/f.go", sampleFile)
	for _, copied := range []string{filepath.ToSlash(top) + "/copy/f.go", "../copy/f.go"} {
		_, err := ParseDiff(strings.NewReader("--- "+copied+"\n+++ f.go\n"+sampleHunk), filepath.Join(top, "mod"))
		if err == nil || !strings.Contains(err.Error(), "applied already") {
			t.Errorf("against %s, got %v", copied, err)
		}
	}
}

func TestDiffOfAModuleInASubfolder(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git and symbolic links")
	}
	top := tree(t, "repo/mod/f.go", "old\n", "other/.git/HEAD", "")
	git := func(dir, input string, args ...string) {
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Stdin = filepath.Join(top, dir), strings.NewReader(input)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v in %s: %v\n%s", args, dir, err, out)
		}
	}
	git("repo", "", "init")
	if err := os.Symlink("../repo/mod", filepath.Join(top, "other", "link")); err != nil {
		t.Fatal(err)
	}
	for _, made := range []string{"repo/mod", "other/link"} {
		dir := filepath.Join(top, made)
		file := filepath.Join(dir, "f.go")
		p := replace(t, Patch{}, file, "new\n")
		diff, err := p.Diff(p.Root(dir))
		if err != nil {
			t.Fatal(err)
		}
		if parsed, err := ParseDiff(strings.NewReader(diff), dir); err != nil || !parsed.Equal(p) {
			t.Errorf("in %s it is read as a change to %v: %v", made, parsed.Files(), err)
		}
		for _, applied := range []string{"repo", made} {
			if git(applied, diff, "apply"); readFile(t, file) != "new\n" {
				t.Errorf("made in %s, it does nothing in %s", made, applied)
			}
			writeFile(t, file, "old\n")
		}
	}
}
