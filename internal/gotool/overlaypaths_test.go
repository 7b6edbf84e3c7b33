package gotool

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestWithoutOverlayPaths(t *testing.T) {
	cmd, remove, err := Tool{Overlay: Overlay{"/m/a.go": []byte("package m")}}.Invocation("build")
	if err != nil {
		t.Fatal(err)
	}
	defer remove()
	file := filepath.Join(filepath.Base(filepath.Dir(strings.TrimPrefix(cmd.Args[1], "-overlay="))), "0_a.go")
	if got := WithoutOverlayPaths("../a b/" + file + ":1: x redeclared at /t/" + file + ":2"); got != "a.go:1: x redeclared at a.go:2" {
		t.Errorf("got %q", got)
	}
}
