package optlog_test

import (
	"bytes"
	"errors"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/whet/whet/internal/collect/compiler"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/read/optlog"
)

// extract writes the test module to a directory with an awkward name.
func extract(t *testing.T) (string, *txtar.Archive) {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/routes.txtar")
	if err != nil {
		t.Fatal(err)
	}
	files, err := txtar.FS(archive)
	dir := filepath.Join(t.TempDir(), "my größe")
	if err := errors.Join(err, os.CopyFS(dir, files)); err != nil {
		t.Fatal(err)
	}
	return dir, archive
}

func compile(t *testing.T, dir string, options compiler.Options, flags []string, patterns ...string) *optlog.Log {
	t.Helper()
	tool, err := gotool.Find(t.Context(), dir, flags)
	if err != nil {
		t.Fatal(err)
	}
	raw, err := compiler.Log(t.Context(), tool, patterns, options)
	if err != nil {
		t.Fatal(err)
	}
	log, err := optlog.Read(bytes.NewReader(raw))
	if err != nil {
		t.Fatal(err)
	}
	return log
}

func TestDecisions(t *testing.T) {
	dir, archive := extract(t)
	log := compile(t, dir, compiler.Options{Tests: true, Copies: true}, nil, "./...")
	for _, file := range archive.Files {
		for i, line := range strings.Split(string(file.Data), "\n") {
			_, want, ok := strings.Cut(line, "// want ")
			kind, words, _ := strings.Cut(want, ": ")
			got := log.At(filepath.Join(dir, file.Name), i+1)
			if ok && !slices.ContainsFunc(got, func(d optlog.Decision) bool { return string(d.Kind) == kind && strings.Contains(d.Detail, words) }) {
				t.Errorf("%s:%d: want %s; got %+v", file.Name, i+1, want, got)
			}
		}
	}
	for _, d := range log.Decisions() {
		if _, err := os.Stat(d.File); err != nil || d.Function == "" {
			t.Errorf("a decision outside any function of the module: %+v", d)
		}
	}
	if d, _ := log.Inlining(filepath.Join(dir, "main.go"), 50); d.Subject != "main" || d.Cost <= d.Budget || d.Budget != 80 {
		t.Errorf("the verdict on main is %+v", d)
	}
	buf := log.At(filepath.Join(dir, "main.go"), 11)[0]
	if last := buf.Flow[len(buf.Flow)-1]; buf.Route != optlog.ByInterfaceMethod || last.Line != 12 || last.Expression != "r.Read(buf[:])" {
		t.Errorf("buf escapes by %s, in %+v", buf.Route, buf.Flow)
	}
}

func TestCachedMessagesKeepTheirPlace(t *testing.T) {
	dir, _ := extract(t)
	lib := filepath.Join(dir, "lib")
	for _, from := range []string{lib, dir, lib} {
		if got := compile(t, from, compiler.Options{}, nil, "example.com/routes/lib").At(filepath.Join(lib, "lib.go"), 8); len(got) != 2 {
			t.Errorf("asked from %s: got %+v, want At's verdict and its bounds check", from, got)
		}
	}
}

func TestUsersFlagsApply(t *testing.T) {
	dir, _ := extract(t)
	got := compile(t, dir, compiler.Options{}, []string{"-gcflags=-B"}, "./lib").At(filepath.Join(dir, "lib", "lib.go"), 8)
	if len(got) != 1 || got[0].Kind != optlog.Inline {
		t.Errorf("with -B: got %+v, want no bounds check", got)
	}
}

func TestCopyInCgoFile(t *testing.T) {
	if !build.Default.CgoEnabled {
		t.Skip("cgo is off")
	}
	dir, _ := extract(t)
	name := filepath.Join(dir, "lib", "c.go")
	if err := os.WriteFile(name, []byte("package lib\n\nimport \"C\"\n\nvar A, B [50]int\n\nfunc Copy() { A = B }\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got := compile(t, dir, compiler.Options{Copies: true}, nil, "./lib").At(name, 7)
	if !slices.ContainsFunc(got, func(d optlog.Decision) bool { return d.Kind == optlog.Copy }) {
		t.Errorf("got %+v, want a copy", got)
	}
}

func TestTrimmedPaths(t *testing.T) {
	log, err := optlog.Read(strings.NewReader(`#dir /work
#package example.com/m/v2/sub sub /cache/m/v2@v2.1.0/sub
example.com/m/v2@v2.1.0/sub/a.go:3:9: Found IsInBounds
example.com/m/v2/sub/parser.y:7[example.com/m/v2/sub/y.go:90:2]: Found IsSliceInBounds
sync/atomic/type.go:3:9: Found IsInBounds
`))
	if err != nil {
		t.Fatal(err)
	}
	if len(log.Decisions()) != 2 || len(log.At("/cache/m/v2@v2.1.0/sub/a.go", 3)) != 1 || len(log.At("/cache/m/v2@v2.1.0/sub/parser.y", 7)) != 1 {
		t.Errorf("got %+v", log.Decisions())
	}
}
