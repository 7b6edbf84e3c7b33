package rewrite

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/gotool"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/source"
)

// Mark sets Fix on the findings of a run that a rewrite addresses. costs holds
// the run's CPU time. A mark is only a hint, so code that cannot be analysed
// simply gets none.
func Mark(ctx context.Context, tool gotool.Tool, target gotool.Target, costs *attribute.Lines, findings []finding.Finding) {
	// Loading takes time, so only the packages that hold findings are searched,
	// and the main one, where a file that is read in small pieces is often opened.
	scope := Scope{Tool: tool}
	for _, f := range findings {
		if dir := filepath.Dir(f.File); filepath.IsAbs(dir) && !source.Within(tool.Env.GOMODCACHE, dir) && !slices.Contains(scope.Patterns, dir) {
			scope.Patterns = append(scope.Patterns, dir)
		}
	}
	if len(scope.Patterns) == 0 {
		return
	}
	switch {
	case strings.HasSuffix(target.Patterns[0], ".go"):
		scope.Patterns = target.Patterns
	case target.IsProgram() && slices.ContainsFunc(findings, func(f finding.Finding) bool { return isIO(f.Kind) }):
		scope.Patterns = append(scope.Patterns, target.Patterns...)
	}
	found, _ := Search(ctx, scope, patch.Patch{})
	matches := slices.Concat(found.Matches, found.Suggestions)
	for i, f := range findings {
		if j := slices.IndexFunc(matches, func(m Match) bool { return m.Fixable() && m.addresses(f, costs) }); j >= 0 {
			findings[i].Fix = matches[j].Rule
		}
	}
}

func isIO(k finding.Kind) bool { return k == finding.SmallIO || k == finding.Syscall }

func (m Match) addresses(f finding.Finding, costs *attribute.Lines) bool {
	lines := []patch.Span{patch.Line(f.File, f.Line)}
	for _, site := range f.Sites {
		if site.Role != finding.CalledFrom {
			lines = append(lines, patch.Line(site.File, site.Line))
		}
	}
	switch {
	case isIO(m.Kind) || isIO(f.Kind):
		// The system call may be made far beneath the line that the rule names.
		return isIO(m.Kind) == isIO(f.Kind) && costs.Beneath(m.Cost, lines[:1]).Share > 0
	case f.Kind == finding.Compute && m.Kind != finding.Compute && m.Kind != finding.Sorting:
		return false
	}
	return slices.ContainsFunc(lines, func(s patch.Span) bool { return m.Costs(s.File, s.First) })
}
