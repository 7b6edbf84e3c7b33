package fix

import (
	"context"
	"errors"
	"slices"

	"github.com/whet/whet/internal/rewrite"
)

// found holds the matches in the code as a patch leaves it.
type found struct {
	patch   rewrite.Patch
	matches []rewrite.Match
}

// find runs the rules on the user's packages that are built into the target.
func (l *lab) find(ctx context.Context, p rewrite.Patch) ([]rewrite.Match, error) {
	if l.found != nil && l.found.patch.Equal(p) {
		return l.found.matches, nil
	}
	patterns := map[bool][]string{} // go cannot be given files and packages at once
	for _, pkg := range l.workspace.linked(!l.Target.IsProgram()) {
		if len(pkg.Files()) > 0 {
			patterns[pkg.NamedByFiles()] = append(patterns[pkg.NamedByFiles()], pkg.BuildArgs()...)
		}
	}
	var matches []rewrite.Match
	for _, byFiles := range []bool{true, false} {
		if len(patterns[byFiles]) == 0 {
			continue
		}
		some, err := rewrite.Find(ctx, rewrite.Scope{Tool: l.Tool, Patterns: patterns[byFiles], Disable: l.Disable}, p)
		if errors.As(err, new(*rewrite.RuleError)) && !errors.As(err, new(*rewrite.BrokenError)) {
			l.warnings.add("rule-failed", "%v", err)
		} else if err != nil {
			return nil, err
		}
		matches = append(matches, some...)
	}
	l.found = &found{p, matches}
	return matches, nil
}

// apply makes one rewrite at a time, and runs the rules again before the next.
// So each is checked against the code that it really changes, and two cannot
// overlap or choose the same name.
func (l *lab) apply(ctx context.Context, p rewrite.Patch, sites []site) (rewrite.Patch, error) {
	at := func(s site) ([]rewrite.Match, error) {
		matches, err := l.find(ctx, p)
		return slices.DeleteFunc(slices.Clone(matches), func(m rewrite.Match) bool { return !m.Fixable() || !s.holds(m) }), err
	}
	start := p
	for _, s := range sites {
		// A site that has gone was taken care of by an earlier rewrite.
		matches, err := at(s)
		for left := len(matches); left > 0 && len(matches) > 0 && err == nil; left-- {
			if p, err = p.Apply(matches[0]); err == nil && left > 1 {
				matches, err = at(s)
			}
		}
		if malformed, ok := errors.AsType[*rewrite.BrokenError](err); ok {
			err = rejection(reasonUnbuilt + malformed.Errors[0])
		}
		if err != nil {
			return p, err
		}
	}
	if len(sites) > 0 && p.Equal(start) {
		return p, rejection("it no longer applies after the other rewrites")
	}
	return p, nil
}
