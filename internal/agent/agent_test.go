package agent

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// library reads the toolchain's standard library, with one piece of text replaced.
func library(t *testing.T, old, replacement string) func(string) ([]byte, error) {
	t.Helper()
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	return func(name string) ([]byte, error) {
		text, err := os.ReadFile(filepath.Join(strings.TrimSpace(string(goroot)), "src", name))
		return bytes.ReplaceAll(text, []byte(old), []byte(replacement)), err
	}
}

func TestInternalsAreJudgedByTheirDeclarations(t *testing.T) {
	for _, tt := range []struct {
		change, old, replacement string
		want                     bool
	}{
		{"a comment", "type profBuf struct {", "type profBuf struct { // reworded", true},
		{"a new field", "type profBuf struct {", "type profBuf struct {\n\tadded int", false},
		{"a new result", "func timeSleepUntil() int64", "func timeSleepUntil() (int64, *p)", false},
	} {
		if got := HasInternals(library(t, tt.old, tt.replacement)); got != tt.want {
			t.Errorf("after %s: %t, want %t", tt.change, got, tt.want)
		}
	}
}

func TestHooksKeepLinesAndLeaveWhatTheyDoNotFit(t *testing.T) {
	read := library(t, "func AllocsPerRun(", "func allocsPerRun(")
	files := Hooks(read, func(string) bool { return true })
	if files["runtime/pprof/pprof.go"] == nil || files["testing/benchmark.go"] != nil {
		t.Errorf("want runtime/pprof edited and testing left alone")
	}
	read = library(t, "", "")
	for name, edited := range Hooks(read, func(string) bool { return true }) {
		if text, err := read(name); err == nil && bytes.Count(text, []byte("\n")) != bytes.Count(edited, []byte("\n")) {
			t.Errorf("the lines of %s moved", name)
		}
	}
}
