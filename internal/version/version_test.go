package version

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/proc"
)

// prelude starts each scenario in a repository whose main package prints value().
const prelude = `set -e
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
git() { command git -c user.name=t -c user.email=t@example.com -c protocol.file.allow=always "$@"; }
commit() { git add -A; git commit -qm change; }
module() { mkdir -p "$1"; printf 'module %s\ngo 1.24\n%b\n' "$2" "$3" >"$1/go.mod"; }
src() { file=$1; shift; mkdir -p "$(dirname "$file")"; printf '%s\n' "$@" >"$file"; }
returns() { src "$1" "package ${3:-main}" "func value() string { return \"$2\" }" 'var Value = value'; }
app() { module "$1" app "$2"; src "$1/main.go" 'package main' 'func main() { print(value()) }'; }
uses() { src "$1/value.go" 'package main' 'import "lib"' 'var value = lib.Value'; }
embeds() { src value.go 'package main' 'import "embed"' '//go:embed data' 'var data embed.FS' \
	'func value() (s string) { all, _ := data.ReadDir("data"); for _, e := range all { b, _ := data.ReadFile("data/" + e.Name()); s += string(b) }; return s }'; }
lib() { module "$1" lib; returns "$1/lib.go" "$2" lib; }
mkdir repo; cd repo; git init -q
`

// scenario runs a script after the prelude, and returns the go command in dir.
func scenario(t *testing.T, script, dir string) (top string, tool gotool.Tool) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil || runtime.GOOS == "windows" {
		t.Skip("needs git and a Unix shell")
	}
	top = t.TempDir()
	if _, err := (proc.Command{Path: "sh", Args: []string{"-c", prelude + script}, Dir: top}).Output(t.Context()); err != nil {
		t.Fatal(err)
	}
	tool, err := gotool.Find(t.Context(), filepath.Join(top, dir), []string{"-buildvcs=false"})
	if err != nil {
		t.Fatal(err)
	}
	return top, tool
}

// output builds and runs a version's main package.
func output(t *testing.T, v *Version, dir string) string {
	t.Helper()
	var printed bytes.Buffer
	cmd := proc.Command{Path: filepath.Join(t.TempDir(), "app"), Stderr: &printed}
	err := v.Tool.Build(t.Context(), cmd.Path, ".")
	if err == nil {
		cmd.Dir, err = v.RunDir(t.Context(), dir)
	}
	if err == nil {
		_, err = cmd.Run(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return printed.String()
}

// snapshot records every file under dir, git's own included.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	if err := filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() {
			data, _, _ := readEntry(path)
			info, _ := d.Info()
			files[path] = fmt.Sprint(info.ModTime(), string(data))
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

func TestRevisionBuildsWhatACleanCheckoutDoes(t *testing.T) {
	// A new profile is one of the things that force a copy.
	const forceCopy = "\n: >default.pgo"
	for name, c := range map[string]struct {
		script, dir string
		want        string // "old" if empty
		copied      bool
		warnings    string
		changed     string
	}{
		"edited, added and removed": {changed: "gone.go new.go value.go", script: `app .; returns value.go old; src gone.go 'package main'; commit
			returns value.go new; rm gone.go; src new.go 'package main' 'func init() { print("new") }'; touch main.go`},
		"assumed unchanged": {script: `app .; returns value.go old; commit; git update-index --assume-unchanged value.go; returns value.go new`},
		"module reached by a link in another repository": {dir: "other/link", changed: "value.go", script: `app sub; returns sub/value.go old; commit
			returns sub/value.go new; mkdir ../other; cd ../other; git init -q; ln -s ../repo/sub link; commit`},
		"module reached by an untracked link": {dir: "repo/link", script: `app sub; returns sub/value.go old; commit; returns sub/value.go new; ln -s sub link`},
		"replacement reached by a link": {script: `app . 'require lib v0.0.0\nreplace lib => ../link'; uses .; lib lib old; commit
			ln -s repo/lib ../link; lib lib new`},
		"link to an edited file": {copied: true, changed: "_shared/v.go value.go", script: `app .; returns _shared/v.go old; ln -s _shared/v.go value.go; commit; returns _shared/v.go new`},
		"link turned elsewhere": {copied: true, changed: "value.go", script: `app .; returns _a/v.go old; returns _b/v.go new; ln -s _a/v.go value.go; commit
			ln -sf _b/v.go value.go`},
		"untracked and ignored embedded files": {warnings: "base-omits", changed: "data/b data/c.tmp", script: `app .; embeds; mkdir data; printf old >data/a
			src .gitignore '*.tmp'; commit; src data/b new; src data/c.tmp new`},
		"ignored files, of which one is needed": {warnings: "base-borrows base-omits", changed: "debug.go", script: `app .; src .gitignore value.go debug.go; commit
			returns value.go old; src debug.go 'package main' 'func init() { print("new") }'`},
		"ignored embedded directory in a copy": {copied: true, warnings: "base-borrows", script: `app .; embeds; src .gitignore data; commit
			mkdir data; printf old >data/a` + forceCopy},
		"filter": {script: `app .; git config filter.store.smudge 'sed s/pointer/old/'; git config filter.store.clean 'sed s/old/pointer/'
			src .gitattributes 'value.go filter=store'; returns value.go old; commit; returns value.go new`},
		"line endings of the revision's attributes": {want: "old\r\n", script: `app .; embeds; src data/a old; src .gitattributes 'data/a text eol=crlf'; commit
			rm .gitattributes; git add -A`},
		"submodule moved on and edited": {changed: "lib/lib.go", script: `lib ../lib old; (cd ../lib; git init -q; commit); git submodule -q add ../lib lib
			app . 'require lib v0.0.0\nreplace lib => ./lib'; uses .; commit; lib lib newer; (cd lib; commit); lib lib new`},
		"submodule removed": {script: `lib ../lib old; (cd ../lib; git init -q; commit); git submodule -q add ../lib lib
			app . 'require lib v0.0.0\nreplace lib => ./lib'; uses .; commit; git rm -q lib; app .; returns value.go new`},
		"replacement outside a copy": {copied: true, script: `lib ../lib old; app . 'require lib v0.0.0\nreplace lib => ../lib'; uses .; commit; returns value.go new` + forceCopy},
		"workspace outside a copy": {copied: true, script: `lib ../lib old; app .; uses .; commit; returns value.go new
			src ../go.work 'go 1.24' "use $PWD" 'use ./lib'` + forceCopy},
		"absolute replacement in a copy": {copied: true, script: `lib lib old; app . "require lib v0.0.0\nreplace lib => $PWD/lib"; uses .; commit; lib lib new` + forceCopy},
		"workspace inside a copy":        {copied: true, script: `lib lib old; app .; uses .; src go.work 'go 1.24' 'use .' "use $PWD/lib"; commit; lib lib new` + forceCopy},
		"upgraded vendor directory and ignored embedded files": {copied: true, warnings: "base-borrows", script: `lib ../lib old; src .gitignore data
			app . 'require lib v0.0.0\nreplace lib => ../lib'; embeds; src use.go 'package main' 'import _ "lib"'; mkdir data; printf old >data/a; go mod vendor; commit
			app . 'require lib v0.1.0\nreplace lib => ../lib'; go mod vendor`},
		"untracked workspace": {warnings: "base-omits", script: `lib lib old; lib fast new; app . 'require lib v0.0.0\nreplace lib => ./lib'; uses .; commit
			src go.work 'go 1.24' 'use .' 'replace lib => ./fast'`},
		"ignored vendor directory": {warnings: "base-omits", script: `lib lib old; app . 'require lib v0.0.0\nreplace lib => ./lib'; uses .; src .gitignore vendor; commit
			lib lib new; go mod vendor`},
		"data files": {script: `app .; src value.go 'package main' 'import "os"' \
			'func value() (s string) { all, _ := os.ReadDir("inputs"); for _, e := range all { b, _ := os.ReadFile("inputs/" + e.Name()); s += string(b) }; return s }'
			mkdir inputs; printf ol >inputs/a; printf d >inputs/corpus; src .gitignore corpus; commit; src inputs/b new`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if c.dir == "" {
				c.dir = "repo"
			}
			if c.want == "" {
				c.want = "old"
			}
			top, tool := scenario(t, c.script, c.dir)
			before := snapshot(t, top)
			v, err := Revision(t.Context(), tool, "HEAD", t.TempDir(), ".")
			if err != nil {
				t.Fatal(err)
			}
			if got := output(t, v, tool.Dir); got != c.want {
				t.Errorf("it prints %q, want %q", got, c.want)
			}
			if copied := v.Place(tool.Dir) != tool.Dir; copied != c.copied || v.Origin(v.Place(tool.Dir)) != tool.Dir {
				t.Errorf("it is built in %s", v.Place(tool.Dir))
			}
			var kinds, changed []string
			for _, w := range v.Warnings {
				kinds = append(kinds, w.Kind)
			}
			if !slices.Equal(kinds, strings.Fields(c.warnings)) {
				t.Errorf("warnings = %v, want %q", v.Warnings, c.warnings)
			}
			for _, path := range Changed(v, v.Head()) {
				changed = append(changed, move(path, tool.Dir, "."))
			}
			if c.changed != "" && !slices.Equal(changed, strings.Fields(c.changed)) {
				t.Errorf("Changed = %v, want %s", changed, c.changed)
			}
			if !maps.Equal(before, snapshot(t, top)) {
				t.Error("the working tree or the repository was written to")
			}
		})
	}
}

func TestRevisionLacksANewProfile(t *testing.T) {
	for name, ignore := range map[string]string{"untracked": "", "ignored": "src .gitignore default.pgo;"} {
		_, tool := scenario(t, `app .; returns value.go old;`+ignore+`commit; : >default.pgo`, "repo")
		v, err := Revision(t.Context(), tool, "HEAD", t.TempDir(), ".")
		if err != nil {
			t.Fatal(err)
		}
		for side, want := range map[*Version]bool{v: false, v.Head(): true} {
			// Beside another package, go lists a variant of each dependency that the profile affects.
			plan, err := side.Tool.Output(t.Context(), "list", "-f", "{{.ImportPath}}", "-deps", ".", "errors")
			if err != nil || bytes.Contains(plan, []byte("runtime [app]")) != want {
				t.Errorf("%s profile: %s is built as\n%s%v", name, side.Name, plan, err)
			}
		}
	}
}

func TestWithLaysFilesOverTheWorkingTree(t *testing.T) {
	_, tool := scenario(t, `rm -r .git; app .; src testdata/a old; src testdata/b old; src testdata/c kept`, "repo")
	a, b := filepath.Join(tool.Dir, "testdata", "a"), filepath.Join(tool.Dir, "testdata", "b")
	base := WorkingTree(tool)
	base.Scratch = t.TempDir()
	v := base.With(gotool.Overlay{a: []byte("new\n"), filepath.Join(tool.Dir, "testdata", "c"): []byte("kept\n")}).With(gotool.Overlay{b: nil})
	if got := Changed(base, v); !slices.Equal(got, []string{a, b}) {
		t.Errorf("Changed = %v", got)
	}
	if _, err := v.ReadFile(b); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("reading a hidden file gave %v", err)
	}
	dir, err := v.RunDir(t.Context(), tool.Dir)
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		filepath.Join(dir, "testdata", "a"): "new\n", filepath.Join(dir, "testdata", "b"): "", a: "old\n", b: "old\n",
	} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
}
