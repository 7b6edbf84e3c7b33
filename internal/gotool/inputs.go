package gotool

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// Inputs are the files that the go command reads to build a package.
type Inputs struct {
	Name, Dir string
	Module    *Module
	Files     []string // compiled, assembled, linked or embedded; relative to Dir
	Native    bool     // it has C or assembly, which can include any file
}

// Inputs returns the inputs of the packages that patterns match, of their tests,
// and of all that those import outside the standard library. It passes over a
// package that cannot be found.
func (t Tool) Inputs(ctx context.Context, patterns ...string) ([]Inputs, error) {
	type listed struct {
		Name, Dir, ImportPath string
		Standard              bool
		Module                *Module

		GoFiles, CgoFiles, InvalidGoFiles, EmbedFiles       []string
		CFiles, CXXFiles, MFiles, FFiles, SFiles, SysoFiles []string
	}
	packages, err := listAs[listed](ctx, t, []string{"-deps", "-test"}, patterns)
	var inputs []Inputs
	for _, p := range packages {
		// Go writes the main package of a test binary itself.
		if p.Standard || p.Dir == "" || p.Name == "main" && strings.HasSuffix(p.ImportPath, ".test") {
			continue
		}
		inputs = append(inputs, Inputs{
			Name: p.Name, Dir: p.Dir, Module: p.Module, Native: len(p.CgoFiles)+len(p.SFiles) > 0,
			Files: slices.Concat(p.GoFiles, p.CgoFiles, p.InvalidGoFiles, p.EmbedFiles, p.CFiles, p.CXXFiles, p.MFiles, p.FFiles, p.SFiles, p.SysoFiles),
		})
	}
	return inputs, err
}

// CountBroken compiles the packages that patterns match and their tests, and
// returns how many of them fail.
func (t Tool) CountBroken(ctx context.Context, patterns ...string) (int, error) {
	type listed struct {
		Export     string
		Error      *struct{}
		DepsErrors []struct{}
	}
	packages, err := listAs[listed](ctx, t, []string{"-export", "-test"}, patterns)
	broken := 0
	for _, p := range packages {
		if p.Export == "" || p.Error != nil || len(p.DepsErrors) > 0 {
			broken++
		}
	}
	return broken, err
}

// ForCCompiler reports whether a file is of a kind that cgo's toolchain reads.
func ForCCompiler(name string) bool {
	return slices.Contains(strings.Fields(".c .h .cc .cpp .cxx .hh .hpp .hxx .m .s .S .inc .inl .def .a"), filepath.Ext(name))
}
