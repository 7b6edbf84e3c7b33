package rewrite

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
)

const twoLoops = `package m

import "strings"

type T[E any] struct{}

func (*T[E]) words(s string) (n int) {
	for _, w := range strings.Fields(s) {
		n += len(w)
	}
	for _, w := range strings.Split(s, ",") {
		n += len(w)
	}
	return n
}
`

// tree writes files, given as pairs of name and contents, to a new directory.
func tree(t *testing.T, files ...string) string {
	t.Helper()
	contents := fstest.MapFS{}
	for pair := range slices.Chunk(files, 2) {
		contents[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err = errors.Join(err, os.CopyFS(dir, contents)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func tool(t *testing.T, dir string) gotool.Tool {
	t.Helper()
	tool, err := gotool.Find(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	return tool
}

func TestFindAndApplyInTurn(t *testing.T) {
	dir := tree(t, "go.mod", "module m\ngo 1.24\n", "m.go", twoLoops)
	scope, path := Scope{Tool: tool(t, dir), Patterns: []string{"."}}, filepath.Join(dir, "m.go")
	matches, err := Find(t.Context(), scope, patch.Patch{})
	if err != nil || len(matches) != 2 {
		t.Fatalf("Find = %v, %v; want two matches", matches, err)
	}
	if m := matches[0]; m.Function != "T.words" || !m.Costs(path, 8) || m.Costs(path, 11) {
		t.Errorf("first match = %+v", m)
	}
	p, err := matches[0].Apply(patch.Patch{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := matches[1].Apply(p); !errors.As(err, new(*patch.ChangedError)) {
		t.Errorf("applying a match from before the patch gave %v", err)
	}

	matches, err = Find(t.Context(), scope, p)
	if err != nil || len(matches) != 1 {
		t.Fatalf("through the patch, Find = %v, %v; want one match", matches, err)
	}
	if p, err = matches[0].Apply(p); err != nil {
		t.Fatal(err)
	}
	onDisk, _ := os.ReadFile(path)
	if got, _ := p.Read(path); strings.Count(string(got), "Seq(") != 2 || string(onDisk) != twoLoops {
		t.Errorf("patched file:\n%s\nfile on disk:\n%s", got, onDisk)
	}
}

func TestFindGoesOnPastBrokenPackage(t *testing.T) {
	dir := tree(t, "go.mod", "module m\ngo 1.24\n", "m.go", twoLoops, "bad/bad.go", "package bad\nvar x int = y\n")
	matches, err := Find(t.Context(), Scope{Tool: tool(t, dir), Patterns: []string{"./..."}}, patch.Patch{})
	if len(matches) != 2 || err == nil || !strings.Contains(err.Error(), "bad.go:2:13: undefined: y") {
		t.Errorf("Find = %d matches, %v", len(matches), err)
	}
}

func TestTidy(t *testing.T) {
	const (
		imports  = "package p\n\nimport (\n\t\"fmt\"\n\t\"os\"\n)\n\n"
		onlyOS   = "package p\n\nimport (\n\t\"os\"\n)\n\n"
		before   = "func f() {\n\tfmt.Print(os.Args)\n}\n"
		edited   = "func f() {\nprint( os.Args )\n}\n"
		after    = "func f() {\n\tprint(os.Args)\n}\n"
		untidy   = "\nvar  x  =  1\n"
		shadowed = "\nfunc g(fmt os.ProcAttr) string { return fmt.Dir }\n"
	)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for name, c := range map[string]struct{ original, edited, want string }{
		"drops the unused import":   {imports + before, imports + edited, onlyOS + after},
		"leaves untidy code alone":  {imports + before + untidy, imports + edited + untidy, onlyOS + after + untidy},
		"sees through a local name": {imports + before + shadowed, imports + edited + shadowed, onlyOS + after + shadowed},
		"keeps CRLF":                {crlf(imports + before), crlf(imports) + edited, crlf(onlyOS + after)},
	} {
		got, err := tidy([]byte(c.original), []byte(c.edited))
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}
