package locate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"
)

const tree = `
-- app/go.mod --
module example.com/app

go 1.26

require example.com/sibling v0.0.0

replace example.com/sibling => ../other
-- app/util.go --
package main

func unrelated() {}
-- app/cmd/server/main.go --
package main

// work has a closure.
func work() {
	f := func() {
		println()
	}

	f()
}
-- other/go.mod --
module example.com/sibling
-- other/util.go --
package sibling

func Help() {}
-- cache/github.com/!big/lib@v1.2.0/sub/lib.go --
package sub

func F() {}
-- vendored/go.mod --
module example.com/vendored
-- vendored/vendor/github.com/Big/lib/sub/lib.go --
package sub

func F() {}
`

func TestFind(t *testing.T) {
	root := t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(tree)))
	if err == nil {
		err = os.CopyFS(root, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOMODCACHE", filepath.Join(root, "cache"))
	for _, test := range []struct{ dir, function, recorded, want string }{
		{"app", "main.work", "/build/src/cmd/server/main.go", "app/cmd/server/main.go"},
		{"app", "main.work.func1", "example.com/app/cmd/server/main.go", "app/cmd/server/main.go"},
		{"app/cmd", "main.work", `C:\src\app\cmd\server\main.go`, "app/cmd/server/main.go"},
		{"app", "github.com/Big/lib/sub.F", "github.com/Big/lib@v1.2.0/sub/lib.go", "cache/github.com/!big/lib@v1.2.0/sub/lib.go"},
		{"app", "github.com/Big/lib/sub.F", "/go/pkg/mod/github.com/!big/lib@v1.2.0/sub/lib.go", "cache/github.com/!big/lib@v1.2.0/sub/lib.go"},
		{"vendored", "github.com/Big/lib/sub.F", "/go/pkg/mod/github.com/!big/lib@v1.3.0/sub/lib.go", "vendored/vendor/github.com/Big/lib/sub/lib.go"},
		{"app", "strings.(*Builder).Grow", "/opt/elsewhere/src/strings/builder.go", "/src/strings/builder.go"},
		{"app", "strings.Index", "strings/strings.go", "/src/strings/strings.go"},
		{"app", "example.com/sibling.Help", "example.com/sibling@v0.0.0/util.go", "other/util.go"},
		{"app", "example.com/absent.Help", "/src/absent/util.go", "nothing"},
	} {
		t.Chdir(filepath.Join(root, test.dir))
		got := "nothing"
		if file := NewFinder(nil).Find(test.function, test.recorded); file != nil {
			got = filepath.ToSlash(file.Path)
		}
		if !strings.HasSuffix(got, test.want) {
			t.Errorf("%s in %s: found %s, want %s", test.function, test.recorded, got, test.want)
		}
	}
}

func TestFits(t *testing.T) {
	file := newFile("main.go", txtar.Parse([]byte(tree)).Files[2].Data, InPlace)
	for _, test := range []struct {
		function    string
		start, line int
		want        bool
	}{
		{"main.work", 4, 9, true},
		{"main.work", 0, 9, true},
		{"main.work.func1", 5, 6, true},
		{"main.main.work.func1", 5, 6, true},
		{"main.work", 3, 9, false},  // it has moved
		{"main.work", 4, 8, false},  // the line is blank
		{"main.work", 4, 12, false}, // the file is shorter
		{"main.renamed", 4, 9, false},
	} {
		if got := file.Fits(test.function, test.start, []int{test.line}); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}
