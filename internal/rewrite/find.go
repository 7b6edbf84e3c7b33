// Package rewrite runs the rules, and turns the edits that they suggest into patches.
//
// [Find] runs the rules on the source as a patch leaves it, and [Match.Apply] adds
// one match's edits to that patch. Nothing here changes a file on disk.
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

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/packages"

	"github.com/whet/whet/analyzers"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
)

// A Scope names the packages in which to look for matches.
type Scope struct {
	Tool       gotool.Tool
	Patterns   []string
	Benchmarks bool     // also check the benchmarks in test files
	Disable    []string // names of rules to leave out

	Observed analyzers.Observations // what a run showed; see [Instrument]
}

// A BrokenError reports code that does not load or compile.
type BrokenError struct {
	Errors []string // at least one
}

func (e *BrokenError) Error() string {
	return "code that does not load or compile cannot be checked:\n" + strings.Join(e.Errors, "\n")
}

// A RuleError reports a rule that could not finish, which is a bug in whet.
type RuleError struct {
	Rule, Package string
	Err           error
}

func (e *RuleError) Error() string {
	return fmt.Sprintf("the rule %s failed on %s, and is left out there: %v", e.Rule, e.Package, e.Err)
}

// Found is all that the rules say of some packages, each list in source order.
type Found struct {
	Matches     []Match // advice, and rewrites that are safe as they stand
	Suggestions []Match // rewrites that have an Assumption
	Declines    []Match // places that have an Obstacle, and no rewrite
	Probes      []Probe
}

// Find returns the matches of [Search].
func Find(ctx context.Context, scope Scope, p patch.Patch) ([]Match, error) {
	found, err := Search(ctx, scope, p)
	return found.Matches, err
}

// Search runs every rule on the packages as p leaves them. Packages that do not
// compile give a [BrokenError], and rules that fail a [RuleError], together with
// what was found elsewhere.
func Search(ctx context.Context, scope Scope, p patch.Patch) (Found, error) {
	rules, err := without(analyzers.WithObservations(scope.Observed), scope.Disable)
	if err != nil {
		return Found{}, err
	}
	var sources sync.Map // file name to the bytes that were parsed
	pkgs, err := load(ctx, scope, p, &sources)
	if err != nil {
		return Found{}, err
	}
	pkgs, broken := analysable(pkgs)
	graph, err := checker.Analyze(rules, pkgs, nil)
	if err != nil {
		return Found{}, err
	}
	text := func(name string) []byte {
		if src, ok := sources.Load(name); ok {
			return src.([]byte)
		}
		src, _ := p.Read(name) // named by a line directive, and only quoted
		return src
	}
	var found Found
	failures := []error{broken}
	for _, action := range graph.Roots {
		if action.Err != nil && action.Package.ForTest == "" {
			failures = append(failures, &RuleError{action.Analyzer.Name, action.Package.PkgPath, action.Err})
		}
		found.add(action, text)
	}
	found.Matches, found.Suggestions, found.Declines = inSourceOrder(found.Matches), inSourceOrder(found.Suggestions), inSourceOrder(found.Declines)
	return found, errors.Join(failures...)
}

// add takes in what one rule said of one package.
func (f *Found) add(action *checker.Action, text func(string) []byte) {
	// A package built for a test repeats the files of the plain one.
	plain := action.Package.ForTest == ""
	for _, d := range action.Diagnostics {
		if plain || d.Category == analyzers.KindBenchmark {
			f.Matches = append(f.Matches, newMatch(action.Package, action.Analyzer, d, text))
		}
	}
	result, ok := action.Result.(*analyzers.Result)
	if !ok || !plain {
		return
	}
	for _, s := range result.Suggestions {
		if m := newMatch(action.Package, action.Analyzer, s.Diagnostic, text); m.Fixable() {
			m.Assumption, m.RestrictsInput = s.Assumption, s.RestrictsInput
			f.Suggestions = append(f.Suggestions, m)
		}
	}
	for _, d := range result.Declines {
		m := newMatch(action.Package, action.Analyzer, d.Diagnostic, text)
		m.Obstacle = d.Obstacle
		f.Declines = append(f.Declines, m)
	}
	for _, wanted := range result.Probes {
		if probe, ok := newProbe(action.Package, wanted, text); ok {
			f.Probes = append(f.Probes, probe)
		}
	}
}

// Rules returns the rules other than those named, all of which must exist.
func Rules(except []string) ([]*analysis.Analyzer, error) { return without(analyzers.All(), except) }

func without(rules []*analysis.Analyzer, except []string) ([]*analysis.Analyzer, error) {
	for _, name := range except {
		if !slices.ContainsFunc(rules, func(a *analysis.Analyzer) bool { return a.Name == name }) {
			return nil, fmt.Errorf("there is no rule called %q; \"whet vet --rules\" lists them", name)
		}
	}
	return slices.DeleteFunc(rules, func(a *analysis.Analyzer) bool { return slices.Contains(except, a.Name) }), nil
}

func load(ctx context.Context, scope Scope, p patch.Patch, sources *sync.Map) ([]*packages.Package, error) {
	// Config.Overlay would have every dependency type-checked from source. Given
	// to the go command instead, the overlay leaves their export data in use.
	overlay := p.Overlay()
	list, done, err := scope.Tool.WithOverlay(overlay).Invocation("list")
	if err != nil {
		return nil, err
	}
	defer done()
	config := &packages.Config{
		Context:    ctx,
		Mode:       packages.LoadSyntax | packages.NeedModule | packages.NeedForTest,
		Dir:        list.Dir,
		Env:        append(os.Environ(), list.Env...),
		BuildFlags: list.Args[1:],
		Tests:      scope.Benchmarks,
		ParseFile: func(fset *token.FileSet, name string, src []byte) (*ast.File, error) {
			if text, ok := overlay[name]; ok {
				src = text
			}
			sources.Store(name, src)
			return parser.ParseFile(fset, name, src, parser.AllErrors|parser.ParseComments|parser.SkipObjectResolution)
		},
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
	return pkgs, &BrokenError{messages[:min(len(messages), maxErrors)]}
}

// firstError prefers a parse or type error to the go command's echo of it.
func firstError(pkg *packages.Package) string {
	e := pkg.Errors[max(0, slices.IndexFunc(pkg.Errors, func(e packages.Error) bool { return e.Kind != packages.ListError }))]
	if e.Pos == "" {
		return e.Msg
	}
	return e.Error()
}
