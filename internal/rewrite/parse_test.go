package rewrite

import (
	"path/filepath"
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
		"no unified diff":   "hello\n",
		"cut short":         strings.TrimSuffix(sampleDiff, " three\n"),
		"its header counts": sampleDiff + "+extra\n",
		"does not match":    strings.Replace(sampleDiff, "-two", "-deux", 1),
		"spaces or tabs":    strings.ReplaceAll(sampleDiff, "\n", " \n"),
		"than 1000 files":   strings.Repeat(sampleDiff, maxDiffFiles+1),
		"applied already":   strings.Replace(sampleDiff, "-two\n+2", "-2\n+two", 1),
		"a/pkg/g.go":        strings.ReplaceAll(sampleDiff, "f.go", "g.go"),
		"is not under":      "--- /dev/null\n+++ b/../../outside.go\n@@ -0,0 +1 @@\n+y\n",
		"exists already":    "--- /dev/null\n+++ b/pkg/f.go\n@@ -0,0 +1 @@\n+y\n",
		"binary":            "Binary files a/x and b/x differ\n",
		"should follow":     "--- a/pkg/f.go\n+++ b/pkg/f.go\n",
		"comes before":      sampleHunk,
		"changes nothing":   strings.Replace(sampleDiff, "+2", "+two", 1),
		"larger than":       strings.Repeat("\n", MaxDiffSize+1),
	} {
		_, err := ParseDiff(strings.NewReader(diff), tree(t, "pkg/f.go", sampleFile))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got error %v, want one with %q", err, want)
		}
	}
}
