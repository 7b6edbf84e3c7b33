package rewrite

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/whet/whet/analyzers"
)

// A Scope names the packages in which to look for matches.
type Scope struct {
	Dir        string // where patterns are resolved; empty for the current directory
	Patterns   []string
	BuildFlags []string
	Benchmarks bool // also check the benchmarks in test files
}

// Find runs every rule on the packages as p leaves them, and returns the matches
// in source order. Packages that do not compile give an error, together with
// the matches in the others.
func Find(ctx context.Context, scope Scope, p Patch) ([]Match, error) {
	var sources sync.Map // file name to the bytes that were parsed
	pkgs, err := load(ctx, scope, p, &sources)
	if err != nil {
		return nil, err
	}
	pkgs, broken := analysable(pkgs)
	graph, err := checker.Analyze(analyzers.All(), pkgs, nil)
	if err != nil {
		return nil, err
	}
	source := func(name string) []byte {
		src, _ := sources.Load(name)
		return src.([]byte)
	}
	var matches []Match
	for _, action := range graph.Roots {
		if action.Err != nil {
			return nil, fmt.Errorf("%s: %w", action, action.Err)
		}
		for _, d := range action.Diagnostics {
			// A package built for a test repeats the files of the plain one.
			if action.Package.ForTest == "" || d.Category == analyzers.KindBenchmark {
				matches = append(matches, newMatch(action.Package, action.Analyzer, d, source))
			}
		}
	}
	return inSourceOrder(matches), broken
}

func load(ctx context.Context, scope Scope, p Patch, sources *sync.Map) ([]*packages.Package, error) {
	config := &packages.Config{
		Context:    ctx,
		Mode:       packages.LoadSyntax | packages.NeedModule | packages.NeedForTest,
		Dir:        scope.Dir,
		BuildFlags: scope.BuildFlags,
		Tests:      scope.Benchmarks,
		ParseFile: func(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
			if c, ok := p.files[name]; ok {
				src = c.after
			}
			sources.Store(name, src)
			return parser.ParseFile(fset, name, src, parser.AllErrors|parser.ParseComments|parser.SkipObjectResolution)
		},
	}
	// Config.Overlay would have every dependency type-checked from source. Given
	// to the go command instead, the overlay leaves their export data in use.
	if !p.Empty() {
		dir, err := os.MkdirTemp("", "whet-")
		if err != nil {
			return nil, err
		}
		defer os.RemoveAll(dir)
		overlay, err := p.Overlay(dir)
		if err != nil {
			return nil, err
		}
		config.BuildFlags = append(slices.Clone(scope.BuildFlags), "-overlay="+overlay)
	}
	pkgs, err := packages.Load(config, scope.Patterns...)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err != nil:
		return nil, fmt.Errorf("loading packages: %w", err)
	case len(pkgs) == 0:
		return nil, fmt.Errorf("%s matches no packages; name a directory with Go files, such as . or ./... in a module", strings.Join(scope.Patterns, " "))
	}
	return pkgs, nil
}

// analysable separates the packages that rules can run on from the errors of the
// rest. It cuts their imports of other packages, which have no syntax for the
// rules that pass facts along imports.
func analysable(pkgs []*packages.Package) ([]*packages.Package, error) {
	const maxErrors = 10
	var messages []string
	packages.Visit(pkgs, nil, func(pkg *packages.Package) {
		if len(pkg.Errors) > 0 && !slices.Contains(messages, firstError(pkg)) {
			messages = append(messages, firstError(pkg))
		}
	})
	pkgs = slices.DeleteFunc(pkgs, func(pkg *packages.Package) bool {
		return pkg.IllTyped || len(pkg.Errors) > 0
	})
	for _, pkg := range pkgs {
		maps.DeleteFunc(pkg.Imports, func(_ string, dep *packages.Package) bool { return !slices.Contains(pkgs, dep) })
	}
	if len(messages) == 0 {
		return pkgs, nil
	}
	return pkgs, errors.New(strings.Join(messages[:min(len(messages), maxErrors)], "\n"))
}

// firstError prefers a parse or type error to the go command's echo of it.
func firstError(pkg *packages.Package) string {
	e := pkg.Errors[max(0, slices.IndexFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind != packages.ListError }))]
	if e.Pos == "" {
		return e.Msg
	}
	return e.Error()
}
