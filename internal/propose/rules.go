package propose

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/analysis"

	"github.com/whet/whet/analyzers"
	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/progress"
	"github.com/whet/whet/internal/rewrite"
	"github.com/whet/whet/internal/version"
	"github.com/whet/whet/internal/workload"
)

// Rules proposes the rules' rewrites of the lines that a profile shows to be costly.
type Rules struct {
	Base      *version.Version
	Workload  workload.Workload // prepared
	Workspace *workload.Workspace

	Disable     []string // rules not to try
	Allocations bool     // a benchmark's allocations make a line costly too
	// How long each benchmark runs for the first profile, and for later ones.
	FirstProfile, LaterProfiles time.Duration

	Progress progress.Reporter
	Warnings *finding.Warnings

	found    []found   // the latest last
	profiled *profiled // the latest
	original *profiled
	observed analyzers.Observations
	probed   map[string]bool // by key, whether or not anything was seen
}

// Propose implements [Proposer], with the rewrites that are safe as they stand.
func (r *Rules) Propose(ctx context.Context, current patch.Patch) ([]*Proposal, error) {
	profile, err := r.profile(ctx, current)
	if err != nil {
		return nil, err
	}
	// One rule's matches in one function are one proposal, as a person would change
	// them together. Its small matches elsewhere may add up too, as when each of
	// fifty methods formats a number.
	var costly [][]rewrite.Match
	rest := slices.DeleteFunc(slices.Clone(profile.rewrites), func(m rewrite.Match) bool { return Largest(r.shares(profile, m)) == 0 })
	for _, key := range []func(rewrite.Match) Key{
		func(m rewrite.Match) Key { return Key{rule: m.Rule, file: m.File, function: m.Function} },
		func(m rewrite.Match) Key { return Key{rule: m.Rule} },
	} {
		groups := groupBy(rest, key)
		rest = nil
		for _, group := range groups {
			if Largest(r.shares(profile, group...)) >= attribute.MinShare {
				costly = append(costly, group)
			} else {
				rest = append(rest, group...)
			}
		}
	}
	return r.proposals(profile, costly), nil
}

// Suggest returns the rewrites that are right only under an assumption, hot or
// cold, most promising first.
func (r *Rules) Suggest(ctx context.Context, current patch.Patch) ([]*Proposal, error) {
	profile, err := r.profile(ctx, current)
	if err != nil {
		return nil, err
	}
	return r.proposals(profile, groupBy(profile.suggestions, func(m rewrite.Match) Key { return Key{m.Rule, m.File, m.Function, m.Assumption} })), nil
}

// groupBy puts together the matches that have one key, in order.
func groupBy(matches []rewrite.Match, key func(rewrite.Match) Key) [][]rewrite.Match {
	var groups [][]rewrite.Match
	index := map[Key]int{}
	for _, m := range matches {
		i, ok := index[key(m)]
		if !ok {
			i, index[key(m)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], m)
	}
	return groups
}

// proposals makes one of each group of matches.
func (r *Rules) proposals(profile *profiled, groups [][]rewrite.Match) []*Proposal {
	var proposals []*Proposal
	for _, group := range groups {
		p := &Proposal{Shares: r.shares(profile, group...)}
		p.Apply = func(ctx context.Context, to patch.Patch) (patch.Patch, error) { return r.apply(ctx, to, p.Edits) }
		for _, m := range group {
			if !slices.ContainsFunc(p.Edits, func(e Edit) bool { return e.Key() == keyOf(m) }) {
				p.Edits = append(p.Edits, newEdit(m, Largest(r.shares(profile, m)), profile.patch))
			}
		}
		proposals = append(proposals, p)
	}
	// Two rules may address the same lines, and the one that is kept leaves no room for the other.
	rules := analyzers.All()
	rank := func(p *Proposal) int {
		return slices.IndexFunc(rules, func(rule *analysis.Analyzer) bool { return rule.Name == p.Edits[0].Rule })
	}
	slices.SortStableFunc(proposals, func(a, b *Proposal) int {
		return cmp.Or(cmp.Compare(Largest(b.Shares), Largest(a.Shares)), cmp.Compare(rank(a), rank(b)))
	})
	return proposals
}

func keyOf(m rewrite.Match) Key { return Key{m.Rule, m.File, m.Function, m.Source} }

// newEdit describes a match that was found in the code as a patch leaves it.
func newEdit(m rewrite.Match, share float64, p patch.Patch) Edit {
	e := Edit{
		Rule: m.Rule, File: m.File, Line: p.OriginalLine(m.File, m.Line), Function: m.Function,
		Change: m.Advice, Share: share, Source: m.Source, Assumption: m.Assumption, RestrictsInput: m.RestrictsInput,
	}
	if m.Assumption != "" {
		// The id must be the same in another clone, and must not stand for another assumption.
		digest := sha256.Sum256(fmt.Append(nil, m.Package, " ", filepath.Base(m.File), " ", m.Function, " ", m.Assumption))
		e.ID = fmt.Sprintf("%s-%x", m.Rule, digest[:3])
	}
	for _, s := range m.Reach {
		if s.Contains(m.File, m.Line) {
			e.Within = patch.Span{File: s.File, First: p.OriginalLine(s.File, s.First), Last: p.OriginalLine(s.File, s.Last)}
		}
	}
	return e
}

// apply makes one rewrite at a time, and runs the rules again before the next.
// So each is checked against the code that it really changes, and two cannot
// overlap or choose the same name.
func (r *Rules) apply(ctx context.Context, p patch.Patch, edits []Edit) (patch.Patch, error) {
	at := func(e Edit) ([]rewrite.Match, error) {
		found, err := r.find(ctx, p)
		return slices.DeleteFunc(slices.Concat(found.Matches, found.Suggestions), func(m rewrite.Match) bool {
			return !m.Fixable() || keyOf(m) != e.Key() || m.Assumption != e.Assumption
		}), err
	}
	for _, e := range edits {
		// A match that has gone was taken care of by an earlier rewrite.
		matches, err := at(e)
		for left := len(matches); left > 0 && len(matches) > 0 && err == nil; left-- {
			if p, err = matches[0].Apply(p); err == nil && left > 1 {
				matches, err = at(e)
			}
		}
		if broken, ok := errors.AsType[*rewrite.BrokenError](err); ok {
			err = &gotool.BuildError{Target: e.File, Output: strings.Join(broken.Errors, "\n")}
		}
		if err != nil {
			return p, err
		}
	}
	return p, nil
}

// found holds what the rules say of the code as a patch leaves it.
type found struct {
	patch patch.Patch
	rewrite.Found
}

// find runs the rules on the user's packages that are built into the workload.
func (r *Rules) find(ctx context.Context, p patch.Patch) (rewrite.Found, error) {
	// Each trial of a round starts from one patch, which must outlast their own.
	const kept = 16
	if i := slices.IndexFunc(r.found, func(f found) bool { return f.patch.Equal(p) }); i >= 0 {
		f := r.found[i]
		r.found = append(slices.Delete(r.found, i, i+1), f)
		return f.Found, nil
	}
	patterns := map[bool][]string{} // go cannot be given files and packages at once
	for _, pkg := range r.Workspace.Linked(!r.onProgram()) {
		if len(pkg.Files()) > 0 {
			patterns[pkg.NamedByFiles()] = append(patterns[pkg.NamedByFiles()], pkg.BuildArgs()...)
		}
	}
	var all rewrite.Found
	for _, byFiles := range []bool{true, false} {
		if len(patterns[byFiles]) == 0 {
			continue
		}
		some, err := rewrite.Search(ctx, rewrite.Scope{Tool: r.Base.Tool, Patterns: patterns[byFiles], Disable: r.Disable, Observed: r.observed}, p)
		if errors.As(err, new(*rewrite.RuleError)) && !errors.As(err, new(*rewrite.BrokenError)) {
			r.Warnings.Add("rule-failed", "%v", err)
		} else if err != nil {
			return all, err
		}
		all.Matches, all.Suggestions = append(all.Matches, some.Matches...), append(all.Suggestions, some.Suggestions...)
		all.Declines, all.Probes = append(all.Declines, some.Declines...), append(all.Probes, some.Probes...)
	}
	r.found = append(r.found[max(0, len(r.found)-kept):], found{p, all})
	return all, nil
}

func (r *Rules) onProgram() bool {
	switch r.Workload.(type) {
	case *workload.Program, *workload.Server:
		return true
	}
	return false
}
