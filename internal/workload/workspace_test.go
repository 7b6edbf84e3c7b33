package workload

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/whet/whet/internal/gotool"
)

const layouts = `
-- lib/go.mod --
module example.com/lib
go 1.22
-- lib/lib.go --
package lib
-- replacing/go.mod --
module example.com/app
go 1.22
require example.com/lib v1.0.0
replace example.com/lib => ../lib
-- replacing/main.go --
package main
import _ "example.com/lib"
-- working/go.work --
go 1.22
use (
	.
	../lib
)
-- working/go.mod --
module example.com/app
go 1.22
-- working/main.go --
package main
import _ "example.com/lib"
-- vendoring/go.mod --
module example.com/app
go 1.22
require example.com/lib v1.0.0
replace example.com/lib => ../lib
-- vendoring/main.go --
package main
import _ "example.com/lib"
-- vendoring/vendor/modules.txt --
# example.com/lib v1.0.0 => ../lib
## explicit; go 1.22
example.com/lib
# example.com/lib => ../lib
-- vendoring/vendor/example.com/lib/lib.go --
package lib
`

func TestWhichPackagesMayBeRewritten(t *testing.T) {
	root := filepath.Join(t.TempDir(), "é and space")
	files, err := txtar.FS(txtar.Parse([]byte(layouts)))
	if err == nil {
		err = os.CopyFS(root, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct {
		dir, pattern string
		want         bool
	}{{"replacing", ".", true}, {"replacing", "main.go", true}, {"working", ".", true}, {"vendoring", ".", false}} {
		tool, err := gotool.Find(t.Context(), filepath.Join(root, tt.dir), nil)
		if err != nil {
			t.Fatal(err)
		}
		target := gotool.Target{Patterns: []string{tt.pattern}}
		targets, err := tool.Resolve(t.Context(), target)
		if err != nil {
			t.Fatal(err)
		}
		w, err := LoadWorkspace(t.Context(), tool, target, targets)
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Contains(w.Linked(false), w.byPath["example.com/lib"]); got != tt.want {
			t.Errorf("%s in %s: the library is included = %v", tt.pattern, tt.dir, got)
		}
	}
}

func TestFilesThatAnOverlayCannotChange(t *testing.T) {
	w := workspaceOf(&gotool.Package{Dir: filepath.FromSlash("/m"), CgoFiles: []string{"m.go"}})
	for file, want := range map[string]bool{"/m/m.go": false, "/m/own.c": false, "/m/src/included.c": true, "/m/vendor/modules.txt": true} {
		if got := w.PastOverlay([]string{filepath.FromSlash(file)}) != ""; got != want {
			t.Errorf("%s: %v", file, got)
		}
	}
}

func workspaceOf(packages ...*gotool.Package) *Workspace {
	w := &Workspace{targets: packages[:1], byPath: map[string]*gotool.Package{}, byDir: map[string]*gotool.Package{}}
	for _, pkg := range packages {
		w.add(pkg)
	}
	return w
}

func TestAffected(t *testing.T) {
	in := func(name string) string { return filepath.Join("/m", name) }
	w := workspaceOf(
		&gotool.Package{ImportPath: "root", Dir: in(""), Imports: []string{"mid"}},
		&gotool.Package{ImportPath: "mid", Dir: in("mid"), Imports: []string{"leaf"}},
		&gotool.Package{ImportPath: "leaf", Dir: in("leaf")},
		&gotool.Package{ImportPath: "tester", Dir: in("tester"), XTestImports: []string{"mid"}},
		&gotool.Package{ImportPath: "apart", Dir: in("apart"), Imports: []string{"tester"}},
	)
	for file, want := range map[string]string{
		"leaf/a.go":          "root mid leaf tester",
		"main.go":            "root",
		"leaf/a_test.go":     "leaf",
		"leaf/testdata/a.go": "leaf",
		"README.md":          "",
		"go.mod":             "root mid leaf tester apart",
		"vendor/x/a.go":      "root mid leaf tester apart",
	} {
		var got []string
		for _, pkg := range w.Affected([]string{in(file)}) {
			got = append(got, pkg.ImportPath)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s affects %q, want %q", file, got, want)
		}
	}
}
