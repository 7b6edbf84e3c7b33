package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/tools/imports"
)

const (
	trialModule = "example.com/trial"
	whetModule  = "github.com/whet/whet"
)

// A repository holds a copy of one package, committed as the base. It is at the
// same place in every run, so that the build cache stays warm.
type repository struct {
	*suite
	root   string
	source string // the directory that packages are copied from
	copied map[string]bool
}

func newRepository(s *suite, dir string) (*repository, error) {
	r := &repository{suite: s, root: filepath.Join(dir, "repositories", s.name), copied: map[string]bool{}}
	locate := []string{"list", "-m", "-f={{.Dir}}", whetModule}
	if s.origin == "std" {
		locate = []string{"list", "-f={{.Root}}/src", "errors"}
	}
	out, err := exec.Command("go", locate...).Output()
	if err != nil {
		return nil, fmt.Errorf("cannot find %s; run this in whet's repository: %w", s.path, err)
	}
	r.source = strings.TrimSpace(string(out))

	if err := os.RemoveAll(r.root); err != nil {
		return nil, err
	}
	if err := writeFile(filepath.Join(r.root, "go.mod"), []byte("module "+trialModule+"\n\ngo 1.26\n")); err != nil {
		return nil, err
	}
	if err := r.copyPackage(s.path); err != nil {
		return nil, err
	}
	if strings.TrimSpace(s.benchmarks) != "" {
		if err := r.addTests("trial_test.go", s.benchmarks); err != nil {
			return nil, err
		}
	}
	for _, args := range [][]string{
		{"init", "-q"},
		{"add", "."},
		{"-c", "user.name=Trial", "-c", "user.email=trial@example.com", "-c", "commit.gpgsign=false", "commit", "-q", "-m", "Copy " + s.path},
	} {
		if _, err := r.run("git", args...); err != nil {
			return nil, err
		}
	}
	return r, nil
}

func (r *repository) target() string { return "./" + r.path }

func (r *repository) dir() string { return filepath.Join(r.root, filepath.FromSlash(r.path)) }

// importLine matches an import, alone or in a group.
var importLine = regexp.MustCompile(`(?m)^(import |\t)([\w.]+ )?"([\w./-]+)"$`)

// copyPackage copies a package, and the internal packages that it imports. Of
// those, one that is tied to the runtime has a stand-in in testdata/support.
func (r *repository) copyPackage(pkg string) error {
	if r.copied[pkg] {
		return nil
	}
	r.copied[pkg] = true
	to := filepath.Join(r.root, filepath.FromSlash(pkg))
	if text, err := testdata.ReadFile("testdata/support/" + path.Base(pkg) + ".go"); err == nil {
		return writeFile(filepath.Join(to, path.Base(pkg)+".go"), text)
	}
	from := os.DirFS(filepath.Join(r.source, filepath.FromSlash(pkg)))
	names, err := fs.Glob(from, "*.go")
	if len(names) == 0 {
		return errors.Join(err, fmt.Errorf("%s has no package %s", r.source, pkg))
	}
	for _, name := range names {
		if pkg != r.path && strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := fs.ReadFile(from, name)
		if err != nil {
			return err
		}
		var needed []string
		rewritten := importLine.ReplaceAllStringFunc(string(text), func(line string) string {
			parts := importLine.FindStringSubmatch(line)
			imported := strings.TrimPrefix(parts[3], whetModule+"/")
			if imported != r.path && !strings.Contains("/"+imported+"/", "/internal/") {
				return line
			}
			needed = append(needed, imported)
			return parts[1] + parts[2] + strconv.Quote(trialModule+"/"+imported)
		})
		if err := writeFile(filepath.Join(to, name), []byte(rewritten)); err != nil {
			return err
		}
		for _, imported := range needed {
			if err := r.copyPackage(imported); err != nil {
				return err
			}
		}
	}
	return nil
}

// addTests writes declarations to a test file inside the package.
func (r *repository) addTests(name, declarations string) error {
	pkg, err := r.run("go", "list", "-find", "-f={{.Name}}", r.target())
	if err != nil {
		return err
	}
	return writeGo(filepath.Join(r.dir(), name), "package "+pkg+declarations)
}

// reset undoes every change to the base.
func (r *repository) reset() error {
	if _, err := r.run("git", "checkout", "-q", "."); err != nil {
		return err
	}
	_, err := r.run("git", "clean", "-q", "-f", "-d")
	return err
}

// apply leaves the working tree with one case's change.
func (r *repository) apply(c *testCase) error {
	if err := r.reset(); err != nil {
		return err
	}
	return edit(r.dir(), c.code)
}

func (r *repository) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = r.root
	cmd.Env = append(cmd.Environ(), "GOWORK=off")
	return cmd
}

func (r *repository) run(name string, args ...string) (string, error) {
	out, err := r.command(name, args...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s", name, strings.Join(args, " "), err, out)
	}
	return string(out), err
}

// writeGo formats a file and sets its imports right, as an editor would.
func writeGo(name, text string) error {
	formatted, err := imports.Process(name, []byte(text), nil)
	if err != nil {
		return err
	}
	return writeFile(name, formatted)
}

func writeFile(name string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.WriteFile(name, data, 0o666)
}
