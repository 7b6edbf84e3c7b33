package fix

import (
	"os"
	"path/filepath"
	"slices"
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
		w, err := loadWorkspace(t.Context(), tool, gotool.Target{Patterns: []string{tt.pattern}})
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Contains(w.linked(false), w.find("example.com/lib")); got != tt.want {
			t.Errorf("%s in %s: the library is included = %v", tt.pattern, tt.dir, got)
		}
	}
}

func TestFilesThatAnOverlayCannotChange(t *testing.T) {
	pkgs := []*gotool.Package{{Dir: filepath.FromSlash("/m"), CgoFiles: []string{"m.go"}}}
	w := &workspace{packages: pkgs, targets: pkgs}
	for file, want := range map[string]bool{"/m/m.go": false, "/m/own.c": false, "/m/src/included.c": true, "/m/vendor/modules.txt": true} {
		if got := w.pastOverlay([]string{filepath.FromSlash(file)}) != ""; got != want {
			t.Errorf("%s: %v", file, got)
		}
	}
}
