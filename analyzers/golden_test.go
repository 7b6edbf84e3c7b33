package analyzers

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/analysistest"
	"golang.org/x/tools/txtar"
)

// golden runs a rule on the module in testdata/NAME.txtar. Its "// want"
// comments give the diagnostics, and its .golden files the rewritten code.
func golden(t *testing.T, name string) {
	t.Helper()
	archive, err := txtar.ParseFile(filepath.Join("testdata", name+".txtar"))
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	rules := All()
	i := slices.IndexFunc(rules, func(a *analysis.Analyzer) bool { return a.Name == name })
	analysistest.RunWithSuggestedFixes(t, dir, rules[i], "./...")
}

func TestSplitSeq(t *testing.T) { golden(t, "splitseq") }
