package propose

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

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

	Disable     []string      // rules not to try
	Allocations bool          // a benchmark's allocations make a line costly too
	BenchTime   time.Duration // of each benchmark, for a profile

	Progress progress.Reporter
	Warnings *finding.Warnings

	found    *found    // the latest matches
	profiled *profiled // the latest profile
}

// Propose implements [Proposer]. One rule's costly matches in one function are
// one proposal, as a person would change them together.
func (r *Rules) Propose(ctx context.Context, current patch.Patch) ([]*Proposal, error) {
	profile, err := r.profile(ctx, current)
	if err != nil {
		return nil, err
	}
	var proposals []*Proposal
	byFunction := map[Key]*Proposal{}
	for _, m := range profile.rewrites {
		if Largest(m.shares) < attribute.MinShare {
			continue
		}
		key := Key{rule: m.Rule, file: m.File, function: m.Function}
		p := byFunction[key]
		if p == nil {
			p = &Proposal{Shares: map[workload.Case]float64{}}
			p.Apply = func(ctx context.Context, to patch.Patch) (patch.Patch, error) { return r.apply(ctx, to, p.Edits) }
			byFunction[key], proposals = p, append(proposals, p)
		}
		for c, share := range m.shares {
			p.Shares[c] = min(1, p.Shares[c]+share)
		}
		if !slices.ContainsFunc(p.Edits, func(e Edit) bool { return e.Key() == keyOf(m.Match) }) {
			p.Edits = append(p.Edits, m.edit(current))
		}
	}
	slices.SortStableFunc(proposals, func(a, b *Proposal) int { return cmp.Compare(Largest(b.Shares), Largest(a.Shares)) })
	return proposals, nil
}

func keyOf(m rewrite.Match) Key { return Key{m.Rule, m.File, m.Function, m.Source} }

// edit describes a match that was found in the code as a patch leaves it.
func (m costedMatch) edit(p patch.Patch) Edit {
	e := Edit{
		Rule: m.Rule, File: m.File, Line: p.OriginalLine(m.File, m.Line), Function: m.Function,
		Change: m.Advice, Share: Largest(m.shares), Source: m.Source,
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
		matches, err := r.find(ctx, p)
		return slices.DeleteFunc(slices.Clone(matches), func(m rewrite.Match) bool { return !m.Fixable() || keyOf(m) != e.Key() }), err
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

// found holds the matches in the code as a patch leaves it.
type found struct {
	patch   patch.Patch
	matches []rewrite.Match
}

// find runs the rules on the user's packages that are built into the workload.
func (r *Rules) find(ctx context.Context, p patch.Patch) ([]rewrite.Match, error) {
	if r.found != nil && r.found.patch.Equal(p) {
		return r.found.matches, nil
	}
	patterns := map[bool][]string{} // go cannot be given files and packages at once
	for _, pkg := range r.Workspace.Linked(r.onBenchmarks()) {
		if len(pkg.Files()) > 0 {
			patterns[pkg.NamedByFiles()] = append(patterns[pkg.NamedByFiles()], pkg.BuildArgs()...)
		}
	}
	var matches []rewrite.Match
	for _, byFiles := range []bool{true, false} {
		if len(patterns[byFiles]) == 0 {
			continue
		}
		some, err := rewrite.Find(ctx, rewrite.Scope{Tool: r.Base.Tool, Patterns: patterns[byFiles], Disable: r.Disable}, p)
		if errors.As(err, new(*rewrite.RuleError)) && !errors.As(err, new(*rewrite.BrokenError)) {
			r.Warnings.Add("rule-failed", "%v", err)
		} else if err != nil {
			return nil, err
		}
		matches = append(matches, some...)
	}
	r.found = &found{p, matches}
	return matches, nil
}

func (r *Rules) onBenchmarks() bool {
	_, ok := r.Workload.(*workload.Benchmarks)
	return ok
}
