// Soundness applies every rewrite that matches, hot or cold, to the named
// packages of the module in the current directory, so that their tests can be
// run on the result. It changes files in place: use it on a copy.
//
//	soundness ./... > rewrites.txt && go test $(cut -f1 rewrites.txt | uniq)
//
// It prints the package, rule and place of each rewrite.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/rewrite"
)

// maxRounds stops rules that would undo each other.
const maxRounds = 300

func main() {
	log.SetFlags(0)
	if err := run(context.Background(), os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, patterns []string) error {
	tool, err := gotool.Find(ctx, ".", nil)
	if err != nil {
		return err
	}
	matches, err := rewrite.Find(ctx, rewrite.Scope{Tool: tool, Patterns: patterns}, patch.Patch{})
	if err != nil {
		log.Print(err) // what did not compile before is left out
	}
	var packages []string
	byPackage := map[string][]rewrite.Match{}
	for _, m := range slices.DeleteFunc(matches, isAdvice) {
		if byPackage[m.Package] == nil {
			packages = append(packages, m.Package)
		}
		byPackage[m.Package] = append(byPackage[m.Package], m)
	}
	// Write at the end, so that no round has to rebuild another package's dependents.
	var patches []patch.Patch
	var failures error
	for _, pkg := range packages {
		p, err := exhaust(ctx, rewrite.Scope{Tool: tool, Patterns: []string{pkg}}, byPackage[pkg])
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

func isAdvice(m rewrite.Match) bool { return !m.Fixable() }

// exhaust rewrites one package until nothing matches. Each round applies one
// match per file, and the next round's search type-checks the result.
func exhaust(ctx context.Context, scope rewrite.Scope, matches []rewrite.Match) (patch.Patch, error) {
	var p patch.Patch
	for range maxRounds {
		if len(matches) == 0 {
			return p, nil
		}
		for _, m := range matches {
			next, err := m.Apply(p)
			if _, stale := errors.AsType[*patch.ChangedError](err); stale {
				continue
			}
			if err != nil {
				return p, fmt.Errorf("%s at %s:%d: %w", m.Rule, m.File, m.Line, err)
			}
			fmt.Printf("%s\t%s\t%s:%d\n", m.Package, m.Rule, m.File, p.OriginalLine(m.File, m.Line))
			p = next
		}
		found, err := rewrite.Find(ctx, scope, p)
		if err != nil {
			return p, err
		}
		matches = slices.DeleteFunc(found, isAdvice)
	}
	return p, errors.New("the rewrites do not come to an end")
}
