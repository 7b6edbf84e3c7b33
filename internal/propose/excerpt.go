package propose

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/whet/whet/internal/attribute"
	"github.com/whet/whet/internal/finding"
	"github.com/whet/whet/internal/patch"
	"github.com/whet/whet/internal/source"
)

// An Excerpt is the source of a costly function, or of its costly parts, with what
// the profile shows of it. Shares are of the whole recording, callees included.
type Excerpt struct {
	patch.Span
	Function string
	Share    float64
	Lines    []CostedLine // in order, perhaps with gaps
	Findings []finding.Finding
	Callers  []CostedLine // the costliest way here, nearest first
}

// A CostedLine is a line of source with its share.
type CostedLine struct {
	attribute.Caller
	Text string
}

// Bounds that keep a brief to a few thousand words.
const (
	mostExcerpts = 5
	mostCallers  = 5
	longestWhole = 60 // lines; a longer function is shown around its costliest ones
)

// Excerpts returns the costliest functions of the code as a patch leaves it.
func (r *Rules) Excerpts(ctx context.Context, p patch.Patch) ([]Excerpt, error) {
	profile, err := r.profile(ctx, p)
	if err != nil {
		return nil, err
	}
	var all []Excerpt
	for _, f := range profile.findings {
		i := slices.IndexFunc(all, func(e Excerpt) bool { return e.Contains(f.File, f.Line) })
		if i >= 0 {
			all[i].Findings = append(all[i].Findings, f)
		} else if text, err := p.Read(f.File); err == nil && len(all) < mostExcerpts {
			all = append(all, r.excerpt(p, profile.lines, f, text))
		}
	}
	return all, nil
}

func (r *Rules) excerpt(p patch.Patch, costs *attribute.Lines, f finding.Finding, text []byte) Excerpt {
	function := patch.Line(f.File, f.Line)
	outline := source.NewOutline(text)
	if fn := outline.DeclarationAt(f.Line); fn != nil {
		function.First, function.Last = outline.Span(fn)
	}
	e := Excerpt{Span: function, Function: f.Function, Share: costs.Beneath([]patch.Span{function}).Share, Findings: []finding.Finding{f}}
	for i, line := range strings.Split(string(text), "\n") {
		if n := i + 1; e.Contains(f.File, n) {
			share := costs.Beneath([]patch.Span{patch.Line(f.File, n)}).Share
			e.Lines = append(e.Lines, CostedLine{attribute.Caller{File: f.File, Line: n, Share: share}, strings.TrimRight(line, "\r")})
		}
	}
	if len(e.Lines) > longestWhole {
		e.Lines = aroundCostliest(e.Lines)
	}
	for _, c := range costs.Callers(function, mostCallers, func(file string) bool { return r.Workspace.Owner(file) != nil }) {
		text, _ := p.Read(c.File) // the line is then left blank
		e.Callers = append(e.Callers, CostedLine{c, source.Line(text, c.Line)})
	}
	return e
}

// aroundCostliest returns the first line, and the costliest few with their neighbours.
func aroundCostliest(lines []CostedLine) []CostedLine {
	const neighbours, least = 5, 0.005
	costliest := slices.SortedStableFunc(slices.Values(lines), func(a, b CostedLine) int { return cmp.Compare(b.Share, a.Share) })
	shown := map[int]bool{lines[0].Line: true}
	for i := 0; len(shown) < longestWhole && (i == 0 || costliest[i].Share >= least); i++ {
		for n := costliest[i].Line - neighbours; n <= costliest[i].Line+neighbours; n++ {
			shown[n] = true
		}
	}
	return slices.DeleteFunc(lines, func(l CostedLine) bool { return !shown[l.Line] })
}
