// Soundness applies every rewrite that matches, hot or cold, to the named
// packages of the module in the current directory, so that their tests can be
// run on the result. It changes files in place: use it on a copy.
//
//	soundness ./... > rewrites.txt && go test $(cut -f1 rewrites.txt | uniq)
//
// It prints the package, rule and place of each rewrite. With -suggestions it
// also applies those, whose assumptions may be false: the result must compile,
// but its tests may fail. With -list it changes nothing, and also prints the
// assumption of each suggestion and the obstacle of each decline.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"slices"
	"strings"

	"github.com/whet/whet/analyzers"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/rewrite"
)

// maxRounds stops rules that would undo each other.
const maxRounds = 100

var (
	suggestions = flag.Bool("suggestions", false, "also apply the rewrites that rest on an assumption")
	only        = flag.String("rules", "", "use only these rules, separated by commas")
	list        = flag.Bool("list", false, "only list the rewrites, suggestions and declines")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(context.Background(), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, patterns []string) error {
	tool, err := gotool.Find(ctx, ".", nil)
	if err != nil {
		return err
	}
	scope := rewrite.Scope{Tool: tool, Patterns: patterns}
	for _, rule := range analyzers.All() {
		if *only != "" && !slices.Contains(strings.Split(*only, ","), rule.Name) {
			scope.Disable = append(scope.Disable, rule.Name)
		}
	}
	found, err := rewrite.Search(ctx, scope, patch.Patch{})
	if err != nil {
		log.Print(err) // what did not compile before is left out
	}
	if *list {
		for _, m := range slices.Concat(rewrites(found), found.Suggestions, found.Declines) {
			fmt.Printf("%s\t%s\t%s:%d\t%s%s\n", m.Package, m.Rule, m.File, m.Line, m.Assumption, m.Obstacle)
		}
		return nil
	}
	var packages []string
	byPackage := map[string][]rewrite.Match{}
	for _, m := range rewrites(found) {
		if byPackage[m.Package] == nil {
			packages = append(packages, m.Package)
		}
		byPackage[m.Package] = append(byPackage[m.Package], m)
	}
	// Write at the end, so that no round has to rebuild another package's dependents.
	var patches []patch.Patch
	var failures error
	for _, pkg := range packages {
		scope.Patterns = []string{pkg}
		p, err := exhaust(ctx, scope, byPackage[pkg])
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", pkg, err))
		}
		patches = append(patches, p)
	}
	for _, p := range patches {
		failures = errors.Join(failures, p.Write())
	}
	return failures
}

// rewrites returns the matches to apply.
func rewrites(found rewrite.Found) []rewrite.Match {
	matches := slices.DeleteFunc(found.Matches, func(m rewrite.Match) bool { return !m.Fixable() })
	if *suggestions {
		return append(matches, found.Suggestions...)
	}
	return matches
}

// exhaust rewrites one package until nothing matches. Each round applies as many
// matches of one rule as it can, and the next round's search type-checks the result.
func exhaust(ctx context.Context, scope rewrite.Scope, matches []rewrite.Match) (patch.Patch, error) {
	var p patch.Patch
	var failures error
	for range maxRounds {
		if len(matches) == 0 {
			return p, failures
		}
		batch := matches[0]
		for i, m := range matches {
			if joined, ok := batch.Join(m); ok || i == 0 {
				batch = joined
				fmt.Printf("%s\t%s\t%s:%d\n", m.Package, m.Rule, m.File, p.OriginalLine(m.File, m.Line))
			}
		}
		var found rewrite.Found
		next, err := batch.Apply(p)
		if err == nil {
			found, err = rewrite.Search(ctx, scope, next)
		}
		if err != nil {
			// Go on without this rule, to learn of the others.
			failures = errors.Join(failures, fmt.Errorf("after %s: %w", batch.Rule, err))
			scope.Disable = append(slices.Clip(scope.Disable), batch.Rule)
			matches = slices.DeleteFunc(matches, func(m rewrite.Match) bool { return m.Rule == batch.Rule })
			continue
		}
		p, matches = next, rewrites(found)
	}
	return p, errors.Join(failures, errors.New("the rewrites do not come to an end"))
}
