package gotool

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// A Package is the part of "go list -json" that whet uses. File names are
// relative to Dir.
type Package struct {
	ImportPath, Name, Dir string
	ForTest               string
	Goroot, DepOnly       bool
	Module                *Module

	GoFiles, CgoFiles, TestGoFiles, XTestGoFiles []string
	Imports, TestImports, XTestImports           []string

	Error *struct{ Pos, Err string }
}

// A Module is the module that holds a package.
type Module struct {
	Path, Version, Dir, GoMod, GoVersion string
	Main                                 bool
	Replace                              *Module
}

// HasTests reports whether the package has test files.
func (p *Package) HasTests() bool { return len(p.TestGoFiles)+len(p.XTestGoFiles) > 0 }

// Local reports whether the package is in the workspace, or in a module that
// is replaced by a directory and not vendored from there.
func (p *Package) Local() bool {
	m := p.Module
	return m != nil && (m.Main || m.Replace != nil && m.Replace.Version == "" && !strings.Contains(filepath.ToSlash(p.Dir), "/vendor/"))
}

// Files returns the absolute names of the package's Go files, without tests.
func (p *Package) Files() []string { return p.absolute(p.GoFiles, p.CgoFiles) }

// TestFiles returns the absolute names of the package's test files.
func (p *Package) TestFiles() []string { return p.absolute(p.TestGoFiles, p.XTestGoFiles) }

func (p *Package) absolute(lists ...[]string) []string {
	files := slices.Concat(lists...)
	for i, file := range files {
		if !filepath.IsAbs(file) {
			files[i] = filepath.Join(p.Dir, file)
		}
	}
	return files
}

// List returns the packages that patterns match. It is an error if there is
// none, or if one cannot be loaded.
func (t Tool) List(ctx context.Context, patterns ...string) ([]*Package, error) {
	return t.list(ctx, nil, patterns)
}

// ListDeps is like [Tool.List], and adds all dependencies, marked DepOnly. With
// tests it also adds what the tests import, and the variants that go builds for them.
func (t Tool) ListDeps(ctx context.Context, tests bool, patterns ...string) ([]*Package, error) {
	return t.list(ctx, []string{"-deps", fmt.Sprintf("-test=%t", tests)}, patterns)
}

func (t Tool) list(ctx context.Context, flags, patterns []string) ([]*Package, error) {
	packages, err := listAs[Package](ctx, t, flags, patterns)
	if err != nil {
		return nil, err
	}
	for _, p := range packages {
		if p.Error != nil && !p.DepOnly {
			return nil, loadError(p)
		}
	}
	if len(packages) == 0 {
		return nil, fmt.Errorf("%s matches no packages; \"go list ./...\" shows the ones here", strings.Join(patterns, " "))
	}
	return packages, nil
}

// listAs runs go list, and decodes each package as a T.
func listAs[T any](ctx context.Context, t Tool, flags, patterns []string) ([]*T, error) {
	// Naming the fields spares go the work of finding stale packages.
	var fields []string
	for field := range reflect.TypeFor[T]().Fields() {
		fields = append(fields, field.Name)
	}
	out, err := t.Output(ctx, "list", slices.Concat(flags, []string{"-e", "-json=" + strings.Join(fields, ","), "--"}, patterns)...)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", strings.Join(patterns, " "), err)
	}
	var packages []*T
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		p := new(T)
		if err := decoder.Decode(p); err != nil {
			return nil, fmt.Errorf("reading the output of go list: %w", err)
		}
		packages = append(packages, p)
	}
	return packages, nil
}

func loadError(p *Package) error {
	if p.Error.Pos != "" {
		return &BuildError{Target: p.ImportPath, Output: p.Error.Pos + ": " + p.Error.Err}
	}
	return fmt.Errorf("cannot load %s: %s\nName a package as you would to go build, such as . or ./cmd/app; \"go list ./...\" shows the ones here",
		p.ImportPath, p.Error.Err)
}
