package gotool

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Target is something to execute: a main package, or the benchmarks or the
// tests of some packages.
type Target struct {
	Patterns []string // packages, or the files of one main package
	Args     []string // for the program or the test binaries
	Bench    string   // a -bench pattern
	Test     string   // a -run pattern
}

// IsProgram reports whether the target is a main package.
func (t Target) IsProgram() bool { return t.Bench == "" && t.Test == "" }

// String returns the target as it is typed, without the arguments, which can
// hold secrets.
func (t Target) String() string {
	patterns := strings.Join(t.Patterns, " ")
	switch {
	case t.Bench != "":
		return "--bench " + t.Bench + " " + patterns
	case t.Test != "":
		return "--test " + t.Test + " " + patterns
	}
	return patterns
}

// Resolve returns the target's packages: exactly one main package, or at least
// one package with tests.
func (t Tool) Resolve(ctx context.Context, target Target) ([]*Package, error) {
	if err := t.check(target); err != nil {
		return nil, err
	}
	packages, err := t.List(ctx, target.Patterns...)
	if err != nil {
		return nil, err
	}
	patterns := strings.Join(target.Patterns, " ")
	if !target.IsProgram() {
		if packages = slices.DeleteFunc(packages, func(p *Package) bool { return !p.HasTests() }); len(packages) == 0 {
			return nil, fmt.Errorf("%s has no test files; to measure a main package, leave out --bench and --test", patterns)
		}
		return packages, nil
	}
	switch packages = slices.DeleteFunc(packages, func(p *Package) bool { return p.Name != "main" }); len(packages) {
	case 0:
		return nil, fmt.Errorf("%s is not a main package; to measure its benchmarks or tests, add --bench . or --test . to the command", patterns)
	case 1:
		return packages, nil
	}
	return nil, fmt.Errorf("%s matches %d main packages; name one, such as %s", patterns, len(packages), packages[0].ImportPath)
}

// check catches the mistakes that go list would describe poorly.
func (t Tool) check(target Target) error {
	for _, element := range slices.Concat(SplitPattern(target.Bench + target.Test)...) {
		if _, err := regexp.Compile(element); err != nil {
			return fmt.Errorf("%q is not a valid pattern: %w", target.Bench+target.Test, err)
		}
	}
	for i, pattern := range target.Patterns {
		isGoFile := strings.HasSuffix(pattern, ".go")
		if i > 0 && target.IsProgram() && (!isGoFile || !strings.HasSuffix(target.Patterns[0], ".go")) {
			return fmt.Errorf("put -- before the program's arguments: %s -- %s",
				strings.Join(target.Patterns[:i], " "), strings.Join(target.Patterns[i:], " "))
		}
		file := pattern
		if !filepath.IsAbs(file) {
			file = filepath.Join(t.Dir, file)
		}
		if info, err := os.Stat(file); err != nil || info.IsDir() || isGoFile {
			continue
		}
		if built, err := buildinfo.ReadFile(file); err == nil {
			return fmt.Errorf("%s is a prebuilt binary, and whet builds from source; name its main package (%s) instead, or use \"whet time\" to time it as it is", pattern, built.Path)
		}
		return fmt.Errorf("%s is a file, not a Go package; name the directory of a main package, or use \"whet report\" to read a profile", pattern)
	}
	return nil
}

// BuildArgs returns the words that name the package to go build.
func (p *Package) BuildArgs() []string {
	if p.NamedByFiles() {
		return p.Files()
	}
	return []string{p.ImportPath}
}

// ProgramName returns the name that go build gives the package's executable.
func (p *Package) ProgramName() string {
	if files := p.Files(); p.NamedByFiles() && len(files) > 0 {
		return strings.TrimSuffix(filepath.Base(files[0]), ".go")
	}
	return path.Base(regexp.MustCompile(`/v([2-9]|[1-9][0-9]+)$`).ReplaceAllString(p.ImportPath, ""))
}

// NamedByFiles reports whether the package is a list of files, as in
// "go run main.go", and so has no import path.
func (p *Package) NamedByFiles() bool { return p.ImportPath == "command-line-arguments" }
